//! The config's YAML.

use std::path::Path;

use culvert_config::{Finding, Settings, read_text, yaml_documents};
use yaml_rust2::Yaml;
use yaml_rust2::yaml::Hash;

use super::template;

/// Nested keys are joined by dots, and a list's maps numbered from 0. Other lists are joined by commas.
pub fn load(path: &Path, overrides: Option<Yaml>) -> Result<Settings, Finding> {
    let mut document = parse(path)?;
    if let Some(overrides) = overrides {
        merge(&mut document, overrides);
    }
    let mut entries = Vec::new();
    flatten("", &document, &mut entries);
    Ok(Settings::new(&path.display().to_string(), entries))
}

pub fn map(entries: impl IntoIterator<Item = (impl Into<String>, Yaml)>) -> Yaml {
    Yaml::Hash(entries.into_iter().map(|(key, value)| (Yaml::String(key.into()), value)).collect())
}

pub fn parse(path: &Path) -> Result<Yaml, Finding> {
    let read = || {
        let mut text = read_text(path).map_err(|error| format!("cannot read the file: {error}"))?;
        if path.extension().is_some_and(|extension| extension == "liquid") {
            text = template::render(&text, path.parent().unwrap_or(Path::new("")))?;
        }
        let mut documents = yaml_documents(&text)?;
        match documents.pop() {
            None => Ok(Yaml::Hash(Hash::new())),
            Some(document @ Yaml::Hash(_)) if documents.is_empty() => Ok(document),
            Some(_) => Err("the file must hold one map, with keys such as `in` and `out`".to_owned()),
        }
    };
    read().map_err(|message: String| Finding::in_file(&path.display().to_string(), message))
}

/// Maps merge by key, and lists by index.
fn merge(base: &mut Yaml, over: Yaml) {
    match (base, over) {
        (Yaml::Hash(base), Yaml::Hash(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Yaml::Null), value);
            }
        }
        (Yaml::Array(base), Yaml::Array(over)) => {
            base.resize(base.len().max(over.len()), Yaml::Null);
            for (base, over) in base.iter_mut().zip(over) {
                merge(base, over);
            }
        }
        (base, over) => *base = over,
    }
}

fn flatten(path: &str, node: &Yaml, entries: &mut Vec<(String, String)>) {
    let within = |name: String| if path.is_empty() { name } else { format!("{path}.{name}") };
    match node {
        Yaml::Hash(members) => {
            // What `<<` merges in comes first, so that the map's own keys win.
            let (merged, own): (Vec<_>, Vec<_>) =
                members.iter().partition(|(key, _)| key.as_str() == Some("<<"));
            for (_, parents) in merged {
                let parents = parents.as_vec().map_or(std::slice::from_ref(parents), Vec::as_slice);
                for parent in parents.iter().rev() {
                    flatten(path, parent, entries);
                }
            }
            for (key, value) in own {
                flatten(&within(scalar(key).unwrap_or_default()), value, entries);
            }
        }
        Yaml::Array(items) => match items.iter().map(scalar).collect::<Option<Vec<_>>>() {
            Some(texts) => entries.push((path.to_owned(), texts.join(","))),
            None => {
                for (index, item) in items.iter().filter(|item| !item.is_null()).enumerate() {
                    flatten(&within(index.to_string()), item, entries);
                }
            }
        },
        other => entries.extend(scalar(other).map(|text| (path.to_owned(), text))),
    }
}

fn scalar(node: &Yaml) -> Option<String> {
    match node {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}
