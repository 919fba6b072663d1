//! Properties files, and the JSON forms of a connector file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use java_properties::{LineContent, PropertiesIter};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::{Finding, Settings, misplaced_secret};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A connector as its file describes it.
#[derive(Clone)]
pub struct ConnectorFile {
    /// Its keys, with `name` among them.
    pub settings: Settings,
    /// Its `initial_state`.
    pub target: TargetState,
}

/// The state that a connector is meant to be in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TargetState {
    /// Its tasks work.
    #[default]
    Running,
    /// Its tasks wait.
    Paused,
    /// It has no tasks.
    Stopped,
}

/// Reads a Java properties file.
pub fn load_properties(path: &Path) -> Result<Settings, Finding> {
    load(path, |origin, text| Ok(Settings::new(origin, parse_properties(text)?)))
}

/// Reads properties, a flat JSON object, or the JSON body of a request that creates a connector.
pub fn load_connector(path: &Path) -> Result<ConnectorFile, Finding> {
    load(path, |origin, text| {
        if origin.ends_with(".json") || text.trim_start().starts_with(['{', '[']) {
            parse_json(origin, text)
        } else {
            Ok(ConnectorFile {
                settings: Settings::new(origin, parse_properties(text)?),
                target: TargetState::Running,
            })
        }
    })
}

fn load<T>(path: &Path, parse: impl FnOnce(&str, &str) -> Result<T, String>) -> Result<T, Finding> {
    let origin = path.display().to_string();
    let text = read_text(path).map_err(|error| format!("cannot read the file: {error}"));
    text.and_then(|text| parse(&origin, &text)).map_err(|message| Finding::in_file(&origin, message))
}

/// Reads a config file of any kind. Undecodable bytes become U+FFFD, which is reported later, under the key
/// that holds them.
pub fn read_text(path: &Path) -> io::Result<String> {
    read_text_from(File::open(path)?)
}

/// As [`read_text`], from a stream.
pub fn read_text_from(stream: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if stream.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The keys and values in the text of a Java properties file, in its order.
pub fn parse_properties(text: &str) -> Result<Vec<(String, String)>, String> {
    // The blank line ends a continuation on the last line, which the parser would drop.
    let text = join_surrogate_escapes(text) + "\n\n";
    let line_at = |number: usize| text.lines().nth(number - 1).unwrap_or_default();
    let is_comment = |number| line_at(number).trim_start().starts_with(['#', '!']);
    let mut entries = Vec::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        match line.map(|line| (line.line_number(), line.consume_content())) {
            Ok((number, LineContent::KVPair(key, value))) => {
                if value.is_empty() && misplaced_secret::lacks_separator(line_at(number)) {
                    return Err(format!("line {number} has no `=` after its key"));
                }
                misplaced_secret::hide_in_value(&key, &value);
                entries.push((key, value));
            }
            Ok((_, LineContent::Comment(_))) => {}
            // Java reads no escapes in a comment, so `# see C:\users` is fine.
            Err(error) if error.line_number().is_some_and(is_comment) => {}
            Err(error) => {
                let line = error.line_number().unwrap_or_default();
                return Err(format!("line {line} has a malformed \\u escape; write a backslash as \\\\"));
            }
        }
    }
    Ok(entries)
}

/// Java spells a character beyond U+FFFF as two escapes, and the parser takes only whole characters.
fn join_surrogate_escapes(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})")
            .expect("a valid pattern")
    });
    let join = |escape: &Captures<'_>| {
        let unit = |group| u16::from_str_radix(escape.get(group)?.as_str(), 16).ok();
        unit(1)
            .zip(unit(2))
            .map_or_else(|| escape[0].to_owned(), |(high, low)| String::from_utf16_lossy(&[high, low]))
    };
    ESCAPE.replace_all(text, join).into_owned()
}

fn parse_json(origin: &str, text: &str) -> Result<ConnectorFile, String> {
    match serde_json::from_str(text).map_err(|error| format!("invalid JSON: {error}"))? {
        Value::Object(members) => connector_from_json(origin, members),
        _ => Err("the file holds no JSON object; give each connector a file with one".to_owned()),
    }
}

/// Reads a flat object, or one with `name`, `config` and `initial_state`.
pub fn connector_from_json(origin: &str, mut outer: Map<String, Value>) -> Result<ConnectorFile, String> {
    let Some(Value::Object(mut config)) = outer.get_mut("config").map(Value::take) else {
        return Ok(ConnectorFile { settings: flat_settings(origin, outer)?, target: TargetState::Running });
    };
    if let Some(name) = outer.remove("name")
        && *config.entry("name").or_insert_with(|| name.clone()) != name
    {
        return Err("`name` and `config.name` differ; keep one of them".to_owned());
    }
    let target = match outer.get("initial_state").and_then(Value::as_str).map(str::to_uppercase).as_deref() {
        None | Some("RUNNING") => TargetState::Running,
        Some("PAUSED") => TargetState::Paused,
        Some("STOPPED") => TargetState::Stopped,
        Some(other) => return Err(format!("`initial_state` is `{other}`; use RUNNING, PAUSED or STOPPED")),
    };
    Ok(ConnectorFile { settings: flat_settings(origin, config)?, target })
}

/// Numbers and booleans become text, and nulls are left out.
pub fn flat_settings(origin: &str, members: Map<String, Value>) -> Result<Settings, String> {
    let entries = members.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| match value {
        Value::String(text) => Ok((key, text)),
        Value::Array(_) | Value::Object(_) => {
            Err(format!("{key}: the value must be a string; write a list as \"a,b\""))
        }
        scalar => Ok((key, scalar.to_string())),
    });
    Ok(Settings::new(origin, entries.collect::<Result<Vec<_>, _>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connector(bytes: &[u8]) -> Result<Vec<String>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let loaded = load_connector(file.path()).map_err(|finding| finding.message)?;
        Ok(loaded.settings.iter().map(|(key, value)| format!("{key}={value}")).collect())
    }

    #[test]
    fn properties_follow_javas_rules() {
        let text = "# C:\\users\n! no\na = 1\nb:x\\\n   y\nc \\d+\\u00e9\\uD83D\\uDE00 # kept\na=2\nd=\\\\uD83D\\\\uDE00\nlast=z\\";
        assert_eq!(
            connector(text.as_bytes()).unwrap(),
            ["a=2", "b=xy", "c=d+é😀 # kept", "d=\\uD83D\\uDE00", "last=z"]
        );
    }

    #[test]
    fn line_ends_and_byte_order_marks_make_no_difference() {
        let long = "é日😀".repeat(300);
        let clean = format!("name=n\npath={long}\n");
        let utf16 = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            [clean.replace('\n', "\r\n").into_bytes(), format!("\u{FEFF}{clean}").into_bytes(), utf16]
        {
            assert_eq!(connector(&bytes).unwrap(), ["name=n".to_owned(), format!("path={long}")]);
        }
    }

    #[test]
    fn both_json_forms_give_the_same_settings() {
        let flat = br#"{"name": "n", "tasks.max": 2, "on": true, "off": null}"#;
        let nested = br#"{"name": "n", "config": {"tasks.max": 2, "on": true}}"#;
        assert_eq!(connector(flat).unwrap(), ["name=n", "on=true", "tasks.max=2"]);
        assert_eq!(connector(nested), connector(flat));
    }

    #[test]
    fn unusable_files_name_the_cause() {
        let cases: [(&[u8], &str); 5] = [
            (br#"{"name": "a", "config": {"name": "b"}}"#, "differ"),
            (br#"{"topics": ["a"]}"#, "topics: the value must be a string"),
            (b"{\"a\": 1,\n}", "trailing comma at line 2"),
            (b"[]", "no JSON object"),
            (b"a=1\ndir=C:\\users", "line 2 has a malformed"),
        ];
        for (bytes, cause) in cases {
            let message = connector(bytes).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
