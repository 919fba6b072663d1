//! The stages in an exported pipeline's JSON.

use std::path::Path;

use culvert_config::{Config, Finding, Settings};
use serde_json::{Map, Value as Json};

use super::json_file::read_json;
use super::macros::Macros;

const SHAPE: &str = "Culvert runs one File or Database source that is connected to one Kafka sink";

pub struct Pipeline {
    /// `None` for a bare sink.
    pub source: Option<Stage>,
    pub sink: Stage,
}

pub struct Stage {
    /// What messages call it.
    pub origin: String,
    pub plugin: String,
    properties: Map<String, Json>,
}

impl Pipeline {
    pub fn load(path: &Path) -> Result<Self, Finding> {
        let origin = path.display().to_string();
        read_json(path)
            .and_then(|json| Self::parse(&json, &origin))
            .map_err(|cause| Finding::in_file(&origin, cause))
    }

    fn parse(json: &Json, origin: &str) -> Result<Self, String> {
        let config = json.get("config").unwrap_or(json);
        let Some(stages) = config["stages"].as_array() else {
            let (sink, _) = Stage::parse(json, origin.to_owned(), &[("Kafka", "batchsink")])?;
            return Ok(Self { source: None, sink });
        };
        let list = |name: &str| config[name].as_array().into_iter().flatten();
        let known = [("Kafka", "batchsink"), ("File", "batchsource"), ("Database", "batchsource")];
        let mut sources = Vec::new();
        let mut sinks = Vec::new();
        for stage in stages.iter().chain(list("postActions")) {
            let name = stage["name"].as_str().unwrap_or_default();
            let parsed = Stage::parse(stage, format!("{origin}: stage `{name}`"), &known);
            let (stage, kind) = parsed.map_err(|cause| format!("stage `{name}`: {cause}"))?;
            if kind == "batchsink" { &mut sinks } else { &mut sources }.push((name, stage));
        }
        let (Ok([(from, source)]), Ok([(to, sink)])) =
            (<[_; 1]>::try_from(sources), <[_; 1]>::try_from(sinks))
        else {
            return Err(format!("the pipeline has another number of sources or sinks; {SHAPE}"));
        };
        if !list("connections").any(|link| link["from"] == from && link["to"] == to) {
            return Err(format!("no connection leads from `{from}` to `{to}`"));
        }
        Ok(Self { source: Some(source), sink })
    }
}

impl Stage {
    /// Takes a stage or its bare `plugin`, and also returns the plug-in's type.
    fn parse(
        json: &Json,
        origin: String,
        known: &[(&str, &'static str)],
    ) -> Result<(Self, &'static str), String> {
        let plugin = json.get("plugin").unwrap_or(json);
        let (Some(name), Some(kind), Some(properties)) =
            (plugin["name"].as_str(), plugin["type"].as_str(), plugin["properties"].as_object())
        else {
            return Err(
                "it is neither a pipeline, nor a plug-in with `name`, `type` and `properties`".to_owned()
            );
        };
        let found = known.iter().find(|(its_name, its_kind)| {
            its_name.eq_ignore_ascii_case(name) && its_kind.eq_ignore_ascii_case(kind)
        });
        let &(name, kind) =
            found.ok_or_else(|| format!("the {kind} plug-in `{name}` is not supported; {SHAPE}"))?;
        Ok((Self { origin, plugin: name.to_owned(), properties: properties.clone() }, kind))
    }

    /// The stage's properties, with those of its saved connection. The settings have their secrets still as macros.
    pub fn config(&self, macros: &Macros) -> Result<(Config, Settings), Finding> {
        let fault =
            |key: &str, cause| Finding { key: Some(key.to_owned()), ..Finding::in_file(&self.origin, cause) };
        let expand = |properties: &Map<String, Json>| {
            let expand = |(key, text): (&String, String)| {
                Ok((key.clone(), macros.expand(&text).map_err(|cause| fault(key, cause))?))
            };
            let given = properties.iter().filter_map(|(key, value)| Some((key, text_of(value)?)));
            given
                .map(expand)
                .filter(|entry| !entry.as_ref().is_ok_and(|(_, text)| text.is_empty()))
                .collect::<Result<Vec<_>, _>>()
        };
        let mut entries = expand(&self.properties)?;
        let mut take = |key| entries.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value);
        match (take("useConnection").map(|flag| flag.eq_ignore_ascii_case("true")), take("connection")) {
            (None | Some(true), Some(connection)) => {
                let no_object = |_| fault("connection", "write it as ${conn(name)}".to_owned());
                entries.extend(expand(&serde_json::from_str(&connection).map_err(no_object)?)?);
            }
            (None | Some(false), None) => {}
            _ => {
                return Err(fault(
                    "useConnection",
                    "it must be `true` exactly when `connection` is set".to_owned(),
                ));
            }
        }
        let written = Settings::new(&self.origin, entries);
        let reveal = |(key, text)| Ok((key, macros.reveal(text).map_err(|cause| fault(key, cause))?));
        let revealed =
            Settings::new(&self.origin, written.iter().map(reveal).collect::<Result<Vec<_>, Finding>>()?);
        Ok((Config::new(written.clone()).filled_in(revealed), written))
    }
}

/// An export has only strings, but a person may write `true` or a schema as it is.
fn text_of(value: &Json) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
