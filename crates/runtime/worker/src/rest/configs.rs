//! The routes that write a connector's config.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use culvert_config::{ConnectorFile, Finding, Settings, Target, connector_from_json, flat_settings};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value};

use super::reply::{Fault, Object, Reply};
use super::views::info_json;
use super::{Api, Scheme, WRITE_PATIENCE};
use crate::keys::NAME;
use crate::service::Service;
use crate::state::{Catalog, Change, Refusal};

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
    fn check(service: &Service, name: &str, mut config: Map<String, Value>) -> Result<Self, Refusal> {
        let invalid = |cause| Refusal::Invalid(format!("Connector configuration is invalid: {cause}"));
        if config.entry(NAME.name).or_insert(name.into()) != name {
            return Err(invalid(format!("its `name` is not {name}")));
        }
        // The config's name is trimmed when it is read, and no URL can reach a path segment of dots.
        if name != name.trim() || matches!(name, "." | "..") {
            return Err(invalid("a name cannot be a dot or two, or have spaces around it".to_owned()));
        }
        let written = flat_settings(name, config).map_err(invalid)?;
        match service.settings.read_connector(&written) {
            (Some(connector), _) if connector.name == name => {
                Ok(Self { name: name.to_owned(), written, tasks: connector.tasks })
            }
            (Some(_), _) => Err(invalid("a name cannot hold a placeholder".to_owned())),
            (None, findings) => Err(invalid(Finding::errors(&findings))),
        }
    }

    /// Tools put the same config again and again, which must not restart its tasks.
    fn changes(&self, catalog: &Catalog, initial: Target) -> Vec<Change> {
        let name = || self.name.clone();
        let config = Change::Config { name: name(), written: Some(self.written.clone()) };
        match catalog.connectors.get(&self.name) {
            Some(old) if old.written.iter().eq(self.written.iter()) => Vec::new(),
            None if catalog.target(&self.name) != initial => {
                vec![Change::Target { name: name(), target: initial }, config]
            }
            _ => vec![config],
        }
    }

    fn info(&self, service: &Service) -> Json<Value> {
        let has_tasks = service.view.catalog().target(&self.name) != Target::Stopped;
        Json(info_json(service, &self.name, &self.written, if has_tasks { self.tasks } else { 0 }))
    }

    fn created(&self, service: &Service, Scheme(scheme): Scheme, headers: &HeaderMap) -> Response {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or(&service.id);
        let location = format!("{scheme}://{host}/connectors/{}", utf8_percent_encode(&self.name, RESERVED));
        (StatusCode::CREATED, [(header::LOCATION, location)], self.info(service)).into_response()
    }
}

pub(super) async fn create(
    State(service): Api,
    Extension(scheme): Extension<Scheme>,
    headers: HeaderMap,
    Object(mut body): Object,
) -> Reply<Response> {
    let name = body.get(NAME.name).and_then(Value::as_str).unwrap_or_default().trim().to_owned();
    if name.is_empty() || !body.get("config").is_some_and(Value::is_object) {
        return Err(Fault::invalid(r#"Write the body as {"name": "…", "config": {…}}"#));
    }
    body.insert(NAME.name.to_owned(), name.as_str().into());
    let ConnectorFile { settings, target } = connector_from_json(&name, body).map_err(Fault::invalid)?;
    let draft = Draft::check(&service, &name, members(&settings))?;
    service.store()?.amend(WRITE_PATIENCE, &mut |catalog| match catalog.get(&name) {
        Ok(_) => Err(Refusal::Conflict(format!("Connector {name} already exists"))),
        Err(_) => Ok(draft.changes(catalog, target)),
    })?;
    Ok(draft.created(&service, scheme, &headers))
}

pub(super) async fn put(
    State(service): Api,
    Path(name): Path<String>,
    Extension(scheme): Extension<Scheme>,
    headers: HeaderMap,
    Object(config): Object,
) -> Reply<Response> {
    let (draft, mut is_new) = (Draft::check(&service, &name, config)?, false);
    service.store()?.amend(WRITE_PATIENCE, &mut |catalog| {
        is_new = catalog.get(&name).is_err();
        Ok(draft.changes(catalog, Target::Running))
    })?;
    Ok(if is_new { draft.created(&service, scheme, &headers) } else { draft.info(&service).into_response() })
}

/// A null removes its key.
pub(super) async fn patch(State(service): Api, Path(name): Path<String>, Object(patch): Object) -> Reply {
    let mut draft = None;
    service.store()?.amend(WRITE_PATIENCE, &mut |catalog| {
        let mut config = members(&catalog.get(&name)?.written);
        config.extend(patch.clone());
        Ok(draft.insert(Draft::check(&service, &name, config)?).changes(catalog, Target::Running))
    })?;
    Ok(draft.expect("an amendment that succeeds has been decided").info(&service))
}

fn members(settings: &Settings) -> Map<String, Value> {
    settings.iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}
