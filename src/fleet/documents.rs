//! Finds the connectors in one text of properties, JSON or YAML.

use std::path::Path;

use culvert_config::{
    ConnectorFile, Finding, Settings, TargetState, connector_from_json, parse_properties, yaml_documents,
};
use culvert_worker::keys::{CONNECTOR_CLASS, CONNECTOR_NAME};
use serde_json::{Map, Value};
use yaml_rust2::Yaml;

use super::{Unreadable, strimzi};

type Found = Vec<Result<ConnectorFile, Unreadable>>;

/// What a text holds.
pub enum Contents {
    /// There may be none.
    Connectors(Found),
    /// Properties that are no connector's.
    Properties(Settings),
}

/// The extension of `origin` says what the text is, or else the text itself does.
pub fn parse(origin: &str, text: &str) -> Result<Contents, String> {
    let extension = Path::new(origin).extension().unwrap_or_default().to_ascii_lowercase();
    let is_json = extension == "json" || text.trim_start().starts_with(['{', '[']);
    let has_kind =
        text.split(['\n', '\r']).any(|line| line.trim_start_matches([' ', '-']).starts_with("kind:"));
    let documents = if extension == "yaml" || extension == "yml" || (has_kind && !is_json) {
        yaml_documents(text)?.into_iter().map(to_json).collect()
    } else if is_json {
        let values = serde_json::Deserializer::from_str(text).into_iter();
        values.collect::<Result<Vec<_>, _>>().map_err(|error| format!("invalid JSON: {error}"))?
    } else {
        let settings = Settings::new(origin, parse_properties(text)?);
        if !is_connector(|key| settings.get(key).is_some()) {
            return Ok(Contents::Properties(settings));
        }
        return Ok(Contents::Connectors(vec![Ok(ConnectorFile { settings, target: TargetState::Running })]));
    };
    let is_alone = documents.len() == 1;
    let mut found = Vec::new();
    for document in documents {
        collect(origin, document, is_alone, &mut found)?;
    }
    Ok(Contents::Connectors(found))
}

/// The connectors in the reply to `GET /connectors?expand=info`, with their states if it also has `expand=status`.
pub fn from_reply(origin: &str, reply: Map<String, Value>) -> Result<Found, String> {
    let mut found = Vec::new();
    for (name, mut entry) in reply {
        let state = entry["status"]["connector"]["state"].as_str();
        let target = state.and_then(target_state).unwrap_or_default();
        let Some(Value::Object(mut config)) = entry.pointer_mut("/info/config").map(Value::take) else {
            return Err("the reply has no configs; ask for `/connectors?expand=info`".to_owned());
        };
        config.insert(CONNECTOR_NAME.to_owned(), name.as_str().into());
        found.push(one_of_many(origin, &name, |origin| {
            Ok(ConnectorFile { target, ..connector_from_json(origin, config)? })
        }));
    }
    Ok(found)
}

/// The state that a word names, in any case.
pub fn target_state(word: &str) -> Option<TargetState> {
    match &*word.to_lowercase() {
        "running" => Some(TargetState::Running),
        "paused" => Some(TargetState::Paused),
        "stopped" => Some(TargetState::Stopped),
        _ => None,
    }
}

/// A config that lacks its class still counts as a connector's, so that it gets an error and is not passed over.
fn is_connector(has: impl Fn(&str) -> bool) -> bool {
    has(CONNECTOR_CLASS)
        || (has(CONNECTOR_NAME) && ["topics", "topics.regex", "tasks.max"].into_iter().any(&has))
}

/// `is_alone` says that `document` is all that its text holds.
fn collect(origin: &str, document: Value, is_alone: bool, found: &mut Found) -> Result<(), String> {
    let mut members = match document {
        Value::Object(members) => members,
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_string) => {
            return Err("it lists only names; ask Connect for `/connectors?expand=info`".to_owned());
        }
        Value::Array(items) => {
            return items.into_iter().try_for_each(|item| collect(origin, item, false, found));
        }
        _ => return Ok(()),
    };
    let has = |key: &str| {
        members.contains_key(key) || members.get("config").is_some_and(|it| it.get(key).is_some())
    };
    let kind = members.get("kind").and_then(Value::as_str).unwrap_or_default();
    let is_entry =
        |entry: &Value| entry["info"]["config"].is_object() || entry["status"]["connector"].is_object();
    if strimzi::is_meant_as_connector(&members) {
        let name = strimzi::name(&members);
        found.push(one_of_many(origin, &name, |origin| strimzi::connector(origin, members)));
    } else if kind.ends_with("List") {
        collect(origin, members.remove("items").unwrap_or_default(), false, found)?;
    } else if is_connector(has) && is_alone {
        found.push(Ok(connector_from_json(origin, members)?));
    } else if is_connector(has) {
        let name = members.get(CONNECTOR_NAME).or_else(|| members.get("config")?.get(CONNECTOR_NAME));
        let name = name.and_then(Value::as_str).unwrap_or_default().to_owned();
        found.push(one_of_many(origin, &name, |origin| connector_from_json(origin, members)));
    } else if members.values().any(is_entry) {
        found.extend(from_reply(origin, members)?);
    }
    Ok(())
}

/// Gives a connector an origin of its own, by which its findings are told from its neighbours'.
fn one_of_many(
    origin: &str,
    name: &str,
    read: impl FnOnce(&str) -> Result<ConnectorFile, String>,
) -> Result<ConnectorFile, Unreadable> {
    let origin = format!(
        "{origin} ({})",
        if name.is_empty() { "no name" } else { name }.replace(char::is_control, "?")
    );
    read(&origin)
        .map_err(|problem| Unreadable { name: name.to_owned(), error: Finding::in_file(&origin, problem) })
}

fn to_json(node: Yaml) -> Value {
    match node {
        Yaml::String(text) | Yaml::Real(text) => text.into(),
        Yaml::Integer(number) => number.into(),
        Yaml::Boolean(truth) => truth.into(),
        Yaml::Array(items) => items.into_iter().map(to_json).collect(),
        Yaml::Hash(entries) => {
            let mut members = Map::new();
            for (key, value) in entries {
                match (to_json(key), to_json(value)) {
                    (Value::String(key), parents) if key == "<<" => merge(&mut members, parents),
                    (Value::String(key), value) => _ = members.insert(key, value),
                    (key, value) => _ = members.insert(key.to_string(), value),
                }
            }
            members.into()
        }
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    }
}

/// YAML's `<<`, under which a map's own keys win, and then those of its first parent.
fn merge(members: &mut Map<String, Value>, parents: Value) {
    match parents {
        Value::Array(parents) => parents.into_iter().for_each(|parent| merge(members, parent)),
        Value::Object(parent) => {
            for (key, value) in parent {
                members.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line for each connector: its state and keys, or its error.
    fn connectors(text: &str) -> Vec<String> {
        let Ok(Contents::Connectors(found)) = parse("in", text) else { panic!("no connectors in {text}") };
        let show = |connector: Result<ConnectorFile, Unreadable>| match connector {
            Ok(ConnectorFile { settings, target }) => {
                let keys: Vec<_> = settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
                format!("{target:?} {}", keys.join(" "))
            }
            Err(unreadable) => unreadable.error.to_string(),
        };
        found.into_iter().map(show).collect()
    }

    fn resource(spec: &str) -> String {
        format!("kind: KafkaConnector\nmetadata: {{name: a}}\nspec: {spec}\n")
    }

    #[test]
    fn every_form_gives_the_same_connector() {
        let config = r#"{"name": "a", "connector.class": "C", "tasks.max": 2, "on": true}"#;
        let strimzi = resource("{class: C, tasksMax: 2, config: {on: true, unset: null}}");
        for text in [
            "name=a\nconnector.class=C\ntasks.max=2\non=true".to_owned(),
            config.to_owned(),
            format!("[{config}]"),
            format!(r#"{{"name": "a", "config": {config}, "tasks": [], "type": "sink"}}"#),
            format!(r#"{{"a": {{"info": {{"name": "a", "config": {config}}}}}}}"#),
            format!(
                "# ours\n---\nkind: KafkaTopic\nspec: {{config: {{name: t, topics: t}}}}\n---\n{strimzi}---\n"
            ),
            format!("kind: List\nitems:\n- kind: Secret\n- {}", strimzi.replace('\n', "\n  ")),
            format!(
                "x: &x {{on: true, tasks.max: 9}}\n{}",
                resource("{class: C, config: {tasks.max: 2, <<: *x}}")
            ),
            resource(
                "{class: C, tasksMax: 2, config: {on: true, name: b, tasks.max: 9, connector.class: D}}",
            ),
        ] {
            assert_eq!(connectors(&text), ["Running connector.class=C name=a on=true tasks.max=2"], "{text}");
        }
    }

    #[test]
    fn a_paused_or_stopped_connector_stays_so() {
        let reply = r#"{"a": {"info": {"config": {"connector.class": "C"}}, "status": {"connector": {"state": "?"}}}}"#;
        for (text, state) in [
            (resource("{class: C, pause: true}"), "Paused"),
            (resource("{class: C, pause: false}"), "Running"),
            (resource("{class: C, state: stopped}"), "Stopped"),
            (resource("{class: C, state: running, pause: true}"), "Running"),
            (reply.replace('?', "PAUSED"), "Paused"),
            (reply.replace('?', "FAILED"), "Running"),
        ] {
            assert_eq!(connectors(&text), [format!("{state} connector.class=C name=a")], "{text}");
        }
    }

    #[test]
    fn a_faulty_resource_names_its_cause_and_spares_the_next() {
        for (spec, cause) in [
            ("{}", "`spec.class`"),
            ("{class: C, state: asleep}", "`spec.state`"),
            ("{class: C, pause: maybe}", "`spec.pause`"),
            ("{class: C, config: [a]}", "`spec.config`"),
            ("{class: C, topics: t}", "`spec.topics`"),
            ("{class: C, config: {topics: [a, b]}}", "topics: the value must be a string"),
        ] {
            let found = connectors(&format!("{}---\n{}", resource(spec), resource("{class: C}")));
            assert!(found[0].starts_with("in (a): ") && found[0].contains(cause), "{found:?}");
            assert_eq!(found[1], "Running connector.class=C name=a");
        }
    }

    #[test]
    fn a_connector_of_a_mistyped_kind_is_not_passed_over() {
        let text = resource("{class: C, config: {}}").replace("KafkaConnector", "kafkaConnector");
        assert_eq!(connectors(&text), ["in (a): `kind` must be KafkaConnector"]);
    }

    #[test]
    fn a_reply_without_configs_names_the_right_request() {
        for text in [r#"["a", "b"]"#, r#"{"a": {"status": {"connector": {}}}}"#] {
            assert!(parse("in", text).is_err_and(|problem| problem.contains("?expand=info")), "{text}");
        }
    }
}
