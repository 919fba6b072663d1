//! `${name}`, `${secure(key)}`, `${conn(name)}` and `${logicalStartTime(…)}`.
//!
//! Secrets go in last, and by themselves: what they hold is never split, expanded or shown.

use std::collections::BTreeMap;
use std::path::Path;

use culvert_config::{Finding, hide, load_connector};
use culvert_record::java;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::{Map, Value as Json};

use super::Supplies;
use super::json_file::read_json;
use culvert_job::time_pattern::{Dialect, TimePattern};

const MAX_DEPTH: usize = 10;
const MAX_BYTES: usize = 16 << 20;
const SECURE: &str = "${secure(";

#[derive(Default)]
pub struct Macros {
    arguments: BTreeMap<String, String>,
    secrets: BTreeMap<String, String>,
    connections: Map<String, Json>,
    started: Timestamp,
}

impl Macros {
    pub fn load(supplies: &Supplies) -> Result<Self, Finding> {
        let pairs = |path: Option<&Path>| {
            let file = path.map(load_connector).transpose()?;
            let entries = file.iter().flat_map(|file| file.settings.iter());
            Ok(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect::<BTreeMap<_, _>>())
        };
        let mut arguments = pairs(supplies.arguments_file.as_deref())?;
        arguments.extend(supplies.arguments.iter().cloned());
        let read =
            |path| connections(path).map_err(|cause| Finding::in_file(&path.display().to_string(), cause));
        Ok(Self {
            arguments,
            secrets: pairs(supplies.secrets_file.as_deref())?,
            connections: supplies.connections_file.as_deref().map(read).transpose()?.unwrap_or_default(),
            started: Timestamp::now(),
        })
    }

    /// Expands all but the secrets.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        self.expand_at(text, 0)
    }

    /// Puts the secrets into what [`Self::expand`] has returned.
    pub fn reveal(&self, text: &str) -> Result<String, String> {
        let mut pieces = text.split(SECURE);
        let mut revealed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (key, rest) = piece.split_once(")}").ok_or("a `${secure(` is not closed")?;
            let secret = self
                .secrets
                .get(key.trim())
                .ok_or(format!("the secret `{key}` is not in the file of --secrets"))?;
            hide("", &format!("{SECURE}{key})}}"), secret);
            revealed.extend([secret, rest]);
        }
        Ok(revealed)
    }

    /// From right to left, so that the inner of two nested macros comes first.
    fn expand_at(&self, text: &str, depth: usize) -> Result<String, String> {
        let (mut text, mut searched) = (text.to_owned(), text.len());
        while let Some(start) = text[..searched].rfind("${") {
            searched = start;
            if text[start..].starts_with(SECURE) {
                continue;
            }
            let end = start + text[start..].find('}').ok_or("a `${` is not closed")?;
            if depth == MAX_DEPTH || text.len() > MAX_BYTES {
                return Err(format!(
                    "macros go on for more than {MAX_DEPTH} levels or 16 MiB; does one hold itself?"
                ));
            }
            let value = self.evaluate(&text[start + 2..end], depth + 1)?;
            text.replace_range(start..=end, &value);
        }
        Ok(text)
    }

    fn evaluate(&self, name: &str, depth: usize) -> Result<String, String> {
        match name.strip_suffix(')').and_then(|call| call.split_once('(')) {
            None => {
                let missing = || format!("the argument `{name}` is not set; pass --arg {name}=…");
                self.expand_at(self.arguments.get(name).ok_or_else(missing)?, depth)
            }
            // Its properties are expanded once they have been taken out of the JSON.
            Some(("conn", name)) => (self.connections.get(name.trim()).map(Json::to_string))
                .ok_or_else(|| format!("the connection `{name}` is not in the file of --connections")),
            Some(("logicalStartTime", arguments)) => self.start_time(arguments),
            Some((function, _)) => {
                Err(format!("`{function}` is not one of secure, conn and logicalStartTime"))
            }
        }
    }

    fn start_time(&self, arguments: &str) -> Result<String, String> {
        let given = self
            .arguments
            .get("logical.start.time")
            .map(|text| Timestamp::from_millisecond(text.parse().ok()?).ok());
        let start = given
            .unwrap_or(Some(self.started))
            .ok_or("`logical.start.time` is not a count of milliseconds")?;
        let mut arguments = arguments
            .split(',')
            .map(str::trim)
            .map(|argument| Some(argument).filter(|argument| !argument.is_empty()));
        let [pattern, offset, zone] = std::array::from_fn(|_| arguments.next().flatten());
        let Some(pattern) = pattern else { return Ok(start.as_millisecond().to_string()) };
        let time = offset.map_or(Some(start), |offset| start.checked_sub(duration(offset)?).ok());
        let time = time.ok_or("write the offset as a sum such as 1d-4h+30m")?;
        let zone = zone.map_or(Ok(TimeZone::system()), java::zone)?;
        Ok(TimePattern::java(pattern, Dialect::SimpleDateFormat, zone)?.format(time))
    }
}

fn duration(text: &str) -> Option<SignedDuration> {
    let term = Regex::new(r"([+-]?\d{1,9})([smhd])").expect("a valid pattern");
    let text = text.replace(' ', "");
    let seconds = |(_, [count, unit]): (&str, [&str; 2])| {
        Some(count.parse::<i64>().ok()? * [1, 60, 3600, 86_400]["smhd".find(unit)?])
    };
    let sum =
        term.captures_iter(&text).try_fold(0_i64, |sum, found| sum.checked_add(seconds(found.extract())?))?;
    term.replace_all(&text, "").is_empty().then(|| SignedDuration::from_secs(sum))
}

/// A map from names to properties, or the list that CDAP's own API returns.
fn connections(path: &Path) -> Result<Map<String, Json>, String> {
    let listed = |connection: &Json| {
        Some((connection["name"].as_str()?.to_owned(), connection["plugin"]["properties"].clone()))
    };
    let found = match read_json(path)? {
        Json::Object(map) => Some(map),
        Json::Array(list) => list.iter().map(listed).collect(),
        _ => None,
    };
    found
        .filter(|map| map.values().all(Json::is_object))
        .ok_or(r#"write it as {"name": {"property": "value"}}"#.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn macros() -> Macros {
        let owned = |pairs: &[(&str, &str)]| {
            pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
        };
        let arguments = [
            ("env", "prod"),
            ("topic.prod", "t-${env}"),
            ("loop", "${loop}"),
            ("logical.start.time", "86400000"),
        ];
        Macros { arguments: owned(&arguments), secrets: owned(&[("prod", "a,${b}")]), ..Macros::default() }
    }

    #[test]
    fn macros_nest_and_secrets_come_last() {
        let text = "${topic.${env}} ${logicalStartTime()} ${logicalStartTime(yyyy-MM-dd'T'HH:mmXXX,1d-4h+30m,UTC)} ${secure(${env})}";
        let expanded = macros().expand(text).unwrap();
        assert_eq!(expanded, "t-prod 86400000 1970-01-01T03:30Z ${secure(prod)}");
        assert!(macros().reveal(&expanded).unwrap().ends_with(" a,${b}"));
    }

    #[test]
    fn a_faulty_macro_is_named() {
        for (text, words) in [
            ("${none}", "--arg none="),
            ("${loop}", "hold itself"),
            ("${env", "not closed"),
            ("${f(x)}", "`f`"),
        ] {
            assert!(macros().expand(text).unwrap_err().contains(words), "{text}");
        }
    }
}
