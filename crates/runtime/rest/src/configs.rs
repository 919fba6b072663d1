//! The routes that write a connector's config.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use culvert_config::{ConnectorFile, Finding, Settings, TargetState, connector_from_json, flat_settings};
use culvert_worker::keys::CONNECTOR_NAME;
use culvert_worker::state::{ConfigChange, ConfigMap, RequestError};
use culvert_worker::{Connector, WorkerContext};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value};

use crate::reply::{ApiError, Reply};
use crate::request::{JsonObject, Scheme, WRITE_TIMEOUT, WorkerHandle};
use crate::views::info_json;

/// What cannot stand in one segment of a path.
const RESERVED: &AsciiSet = &{
    let (mut set, mut rest) = (CONTROLS.add(b' '), b"\"#%/;<>?[\\]^`{|}".as_slice());
    while let [byte, tail @ ..] = rest {
        (set, rest) = (set.add(*byte), tail);
    }
    set
};

/// A config that has passed its checks.
struct Draft {
    name: String,
    written: Settings,
    tasks: usize,
}

impl Draft {
    fn check(
        worker: &WorkerContext,
        name: &str,
        mut config: Map<String, Value>,
    ) -> Result<Self, RequestError> {
        let invalid = |cause| RequestError::Invalid(format!("Connector configuration is invalid: {cause}"));
        if config.entry(CONNECTOR_NAME).or_insert(name.into()) != name {
            return Err(invalid(format!("its `name` is not {name}")));
        }
        // The config's name is trimmed when it is read, and no URL can reach a path segment of dots.
        if name != name.trim() || matches!(name, "." | "..") {
            return Err(invalid("a name cannot be a dot or two, or have spaces around it".to_owned()));
        }
        let written = flat_settings(name, config).map_err(invalid)?;
        match Connector::read(&written, &worker.settings) {
            (Some(connector), _) if connector.name == name => {
                Ok(Self { name: name.to_owned(), written, tasks: connector.tasks })
            }
            (Some(_), _) => Err(invalid("a name cannot hold a placeholder".to_owned())),
            (None, findings) => Err(invalid(Finding::errors(&findings))),
        }
    }

    /// Tools put the same config again and again, which must not restart its tasks.
    fn changes(&self, configs: &ConfigMap, initial: TargetState) -> Vec<ConfigChange> {
        let name = || self.name.clone();
        let config = ConfigChange::Config { name: name(), written: Some(self.written.clone()) };
        match configs.connectors.get(&self.name) {
            Some(old) if old.written.iter().eq(self.written.iter()) => Vec::new(),
            None if configs.target(&self.name) != initial => {
                vec![ConfigChange::Target { name: name(), target: initial }, config]
            }
            _ => vec![config],
        }
    }

    fn info(&self, worker: &WorkerContext) -> Json<Value> {
        let has_tasks = worker.state.configs().target(&self.name) != TargetState::Stopped;
        Json(info_json(worker, &self.name, &self.written, if has_tasks { self.tasks } else { 0 }))
    }

    fn created(&self, worker: &WorkerContext, Scheme(scheme): Scheme, headers: &HeaderMap) -> Response {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or(&worker.id);
        let location = format!("{scheme}://{host}/connectors/{}", utf8_percent_encode(&self.name, RESERVED));
        (StatusCode::CREATED, [(header::LOCATION, location)], self.info(worker)).into_response()
    }
}

pub(crate) async fn create(
    State(worker): WorkerHandle,
    Extension(scheme): Extension<Scheme>,
    headers: HeaderMap,
    JsonObject(mut body): JsonObject,
) -> Reply<Response> {
    let name = body.get(CONNECTOR_NAME).and_then(Value::as_str).unwrap_or_default().trim().to_owned();
    if name.is_empty() || !body.get("config").is_some_and(Value::is_object) {
        return Err(ApiError::invalid(r#"Write the body as {"name": "…", "config": {…}}"#));
    }
    body.insert(CONNECTOR_NAME.to_owned(), name.as_str().into());
    let ConnectorFile { settings, target } = connector_from_json(&name, body).map_err(ApiError::invalid)?;
    let draft = Draft::check(&worker, &name, members(&settings))?;
    worker.backend()?.update_configs(WRITE_TIMEOUT, &mut |configs| match configs.get(&name) {
        Ok(_) => Err(RequestError::Conflict(format!("Connector {name} already exists"))),
        Err(_) => Ok(draft.changes(configs, target)),
    })?;
    Ok(draft.created(&worker, scheme, &headers))
}

pub(crate) async fn put(
    State(worker): WorkerHandle,
    Path(name): Path<String>,
    Extension(scheme): Extension<Scheme>,
    headers: HeaderMap,
    JsonObject(config): JsonObject,
) -> Reply<Response> {
    let draft = Draft::check(&worker, &name, config)?;
    let mut is_new = false;
    worker.backend()?.update_configs(WRITE_TIMEOUT, &mut |configs| {
        is_new = configs.get(&name).is_err();
        Ok(draft.changes(configs, TargetState::Running))
    })?;
    Ok(if is_new { draft.created(&worker, scheme, &headers) } else { draft.info(&worker).into_response() })
}

/// A null removes its key.
pub(crate) async fn patch(
    State(worker): WorkerHandle,
    Path(name): Path<String>,
    JsonObject(patch): JsonObject,
) -> Reply {
    let mut draft = None;
    worker.backend()?.update_configs(WRITE_TIMEOUT, &mut |configs| {
        let mut config = members(&configs.get(&name)?.written);
        config.extend(patch.clone());
        Ok(draft.insert(Draft::check(&worker, &name, config)?).changes(configs, TargetState::Running))
    })?;
    Ok(draft.expect("an update that succeeds has been decided").info(&worker))
}

fn members(settings: &Settings) -> Map<String, Value> {
    settings.iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}
