//! Strimzi's `KafkaConnector` resource.

use culvert_config::{ConnectorFile, TargetState, flat_settings};
use culvert_worker::keys::{CONNECTOR_CLASS, CONNECTOR_NAME};
use serde_json::{Map, Value};

use super::documents::target_state;

const KIND: &str = "KafkaConnector";

/// A resource with a connector's fields counts whatever its kind, so that it gets an error and is not passed over.
pub fn is_meant_as_connector(resource: &Map<String, Value>) -> bool {
    let has = |field| resource.get("spec").is_some_and(|spec| spec.get(field).is_some());
    has_kind(resource) || (has("class") && has("config"))
}

fn has_kind(resource: &Map<String, Value>) -> bool {
    resource.get("kind").is_some_and(|kind| kind == KIND)
}

/// The connector's name, or nothing.
pub fn name(resource: &Map<String, Value>) -> String {
    match resource.get("metadata").map(|metadata| &metadata["name"]) {
        Some(Value::String(name)) => name.clone(),
        Some(Value::Number(number)) => number.to_string(),
        _ => String::new(),
    }
}

/// The config that Strimzi's operator would send. As there, the resource's own fields beat the keys in `spec.config`.
pub fn connector(origin: &str, mut resource: Map<String, Value>) -> Result<ConnectorFile, String> {
    if !has_kind(&resource) {
        return Err(format!("`kind` must be {KIND}"));
    }
    let name = name(&resource);
    if name.is_empty() {
        return Err("`metadata.name` is missing".to_owned());
    }
    let Some(Value::Object(mut spec)) = resource.remove("spec") else {
        return Err("`spec` must be a map, with `class` and `config`".to_owned());
    };
    // Kubernetes would drop a key that has slipped out of `config`, and the connector would run without it.
    if let Some(key) = spec.keys().find(|key| key.contains('.') || *key == "topics") {
        return Err(format!("`spec.{key}` belongs under `spec.config`; indent it"));
    }
    let mut take = |field: &str| spec.remove(field).unwrap_or_default();
    let mut config = match take("config") {
        Value::Object(config) => config,
        Value::Null => Map::new(),
        _ => return Err("`spec.config` must be a map of keys".to_owned()),
    };
    let class @ Value::String(_) = take("class") else {
        return Err("`spec.class` must name the connector's class".to_owned());
    };
    config.insert(CONNECTOR_NAME.to_owned(), name.into());
    config.insert(CONNECTOR_CLASS.to_owned(), class);
    let tasks = take("tasksMax");
    if !tasks.is_null() {
        config.insert("tasks.max".to_owned(), tasks);
    }
    let target = match (take("state"), take("pause")) {
        (Value::Null, Value::Null | Value::Bool(false)) => TargetState::Running,
        (Value::Null, Value::Bool(true)) => TargetState::Paused,
        (Value::Null, _) => return Err("`spec.pause` must be true or false".to_owned()),
        (state, _) => {
            state.as_str().and_then(target_state).ok_or("`spec.state` must be running, paused or stopped")?
        }
    };
    Ok(ConnectorFile { settings: flat_settings(origin, config)?, target })
}
