//! The routes that describe plug-ins, from their key tables.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::{Path, State};
use culvert_config::key_type::Text;
use culvert_config::{Finding, Key, KeyInfo, Kind, class_matches, flat_settings};
use culvert_plugin::{PluginInfo, PluginKind};
use culvert_worker::keys::{self, CONNECTOR_CLASS};
use culvert_worker::{Connector, VERSION};
use serde_json::{Value, json};

use crate::reply::{ApiError, Reply};
use crate::request::{JsonObject, Parameters, WorkerHandle, has_parameter};

const COMMON: &str = "Common";
const OWN: &str = "Plug-in";

pub(crate) async fn list(State(worker): WorkerHandle, parameters: Parameters) -> Json<Value> {
    let wants_all = has_parameter(&parameters, "connectorsOnly", "false");
    let infos = worker
        .settings
        .plugins
        .infos()
        .filter(|info| wants_all || matches!(info.kind, PluginKind::Sink | PluginKind::Source));
    Json(
        infos
            .map(|info| json!({"class": info.class, "type": info.kind.name(), "version": VERSION}))
            .collect(),
    )
}

pub(crate) async fn definitions(State(worker): WorkerHandle, Path(class): Path<String>) -> Reply {
    let info = worker.settings.plugins.infos().find(|info| class_matches(info.class, &class));
    let info = info.ok_or_else(|| ApiError::unknown(format!("Unknown plugin {class}")))?;
    Ok(Json(
        rows(info).enumerate().map(|(order, (group, key))| definition(key.name, key, group, order)).collect(),
    ))
}

/// A config that is wrong is still a request that is right.
pub(crate) async fn validate(
    State(worker): WorkerHandle,
    Path(class): Path<String>,
    JsonObject(config): JsonObject,
) -> Reply {
    let written = flat_settings("the config", config).map_err(ApiError::invalid)?;
    let named = written
        .get(CONNECTOR_CLASS)
        .ok_or_else(|| ApiError::invalid("The config has no `connector.class`"))?;
    let find = |class: &str| worker.settings.plugins.find_connector(class.trim()).map_err(ApiError::invalid);
    let info = find(named)?.info();
    if find(&class)?.info().class != info.class {
        return Err(ApiError::invalid(format!("The config is for {named}, and not for {class}")));
    }
    let findings: Vec<_> =
        Connector::read(&written, &worker.settings).1.into_iter().filter(Finding::is_error).collect();
    let key_of = |finding: &'_ Finding| finding.key.clone().unwrap_or(CONNECTOR_CLASS.to_owned());
    // Keys under a prefix, such as a transform's, are in none of the tables.
    let mut others: BTreeSet<_> = findings.iter().map(key_of).collect();
    others.retain(|name| rows(info).all(|(_, key)| key.name != name));
    let other = *Key::<Text>::new("");
    let all = rows(info).map(|(group, key)| (key.name, group, key));
    let all = all.chain(others.iter().map(|name| (name.as_str(), COMMON, &other)));
    let show = |(order, (name, group, key)): (usize, (&str, &str, &KeyInfo))| {
        let errors =
            findings.iter().filter(|finding| key_of(finding) == name).map(|finding| &*finding.message);
        let is_hidden = key.kind == Kind::Secret || key.name.is_empty();
        let value = written.get(name).map(|value| if is_hidden { "[hidden]" } else { value }).or(key.default);
        let choices = if let Kind::Choice(words) = key.kind { words } else { &[] };
        let errors = Value::from_iter(errors);
        json!({
            "definition": definition(name, key, group, order),
            "value": {"name": name, "value": value, "recommended_values": choices, "errors": errors, "visible": true},
        })
    };
    let configs: Value = all.enumerate().map(show).collect();
    Ok(Json(
        json!({"name": named, "error_count": findings.len(), "groups": [COMMON, OWN], "configs": configs}),
    ))
}

/// Each key that a plug-in's config may have, with its group.
fn rows(info: PluginInfo) -> impl Iterator<Item = (&'static str, &'static KeyInfo)> {
    let common: &[&[KeyInfo]] = match info.kind {
        PluginKind::Sink => &[keys::CONNECTOR, keys::CONVERTERS, keys::SINK],
        PluginKind::Source => &[keys::CONNECTOR, keys::CONVERTERS, keys::SOURCE],
        PluginKind::Transformation
        | PluginKind::Predicate
        | PluginKind::Converter
        | PluginKind::HeaderConverter => &[],
    };
    common.iter().copied().flatten().map(|key| (COMMON, key)).chain(info.keys.iter().map(|key| (OWN, key)))
}

fn definition(name: &str, key: &KeyInfo, group: &str, order: usize) -> Value {
    let kind = match key.kind {
        Kind::Text | Kind::Choice(_) | Kind::Ignored => "STRING",
        Kind::Secret => "PASSWORD",
        Kind::Boolean => "BOOLEAN",
        Kind::Integer(_, max) if max > i32::MAX.into() => "LONG",
        Kind::Integer(..) => "INT",
        Kind::List => "LIST",
    };
    let importance = match key.kind {
        _ if key.required => "HIGH",
        Kind::Ignored => "LOW",
        _ => "MEDIUM",
    };
    json!({
        "name": name,
        "type": kind,
        "required": key.required,
        "default_value": key.default,
        "importance": importance,
        "documentation": key.doc.trim(),
        "group": group,
        "width": "NONE",
        "display_name": name,
        "dependents": [],
        "order": order + 1,
    })
}
