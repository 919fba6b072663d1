//! YAML, within limits. The loader recurses and copies each alias, with no limit on either.

use std::collections::HashMap;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

const MAX_LEVELS: usize = 100;
const MAX_BYTES: usize = 64 << 20;
/// About what a node takes beside its text.
const NODE_BYTES: usize = 64;

#[derive(Clone, Copy)]
struct Extent {
    levels: usize,
    bytes: usize,
}

/// The documents that are not empty.
pub fn yaml_documents(text: &str) -> Result<Vec<Yaml>, String> {
    check_extent(text)?;
    let mut documents = YamlLoader::load_from_str(text).map_err(|error| format!("invalid YAML: {error}"))?;
    documents.retain(|document| !matches!(document, Yaml::Null | Yaml::BadValue));
    Ok(documents)
}

/// Mistakes of syntax are left to the loader.
fn check_extent(text: &str) -> Result<(), &'static str> {
    const LEAF: Extent = Extent { levels: 0, bytes: NODE_BYTES };
    let mut parser = Parser::new_from_str(text);
    let mut anchors = HashMap::new();
    let mut open: Vec<(usize, Extent)> = Vec::new();
    let mut total_bytes = 0;
    while let Ok((event, _)) = parser.next_token() {
        let (anchor, node) = match event {
            Event::StreamEnd => break,
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) if open.len() <= MAX_LEVELS => {
                open.push((anchor, LEAF));
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => (0, LEAF),
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or((0, LEAF)),
            Event::Scalar(text, _, anchor, _) => (anchor, Extent { bytes: NODE_BYTES + text.len(), ..LEAF }),
            Event::Alias(anchor) => (0, anchors.get(&anchor).copied().unwrap_or(LEAF)),
            _ => continue,
        };
        anchors.insert(anchor, node);
        // A node counts again in each one around it, since an anchor there keeps a copy.
        total_bytes += node.bytes;
        if open.len() + node.levels > MAX_LEVELS {
            return Err("the YAML nests deeper than 100 levels");
        } else if total_bytes > MAX_BYTES {
            return Err("the YAML is too large, with its aliases filled in");
        }
        if let Some((_, parent)) = open.last_mut() {
            *parent = Extent { levels: parent.levels.max(node.levels + 1), bytes: parent.bytes + node.bytes };
        }
    }
    Ok(())
}
