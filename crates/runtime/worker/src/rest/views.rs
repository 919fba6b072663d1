//! The routes that read a connector.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use culvert_config::Settings;
use culvert_plugin::{ConnectorPlugin, PluginInfo};
use serde_json::{Value, json};

use super::reply::{Fault, Reply};
use super::{Api, Parameters, says};
use crate::service::Service;
use crate::state::{self, Catalog, Id, Scope, Status};
use crate::{VERSION, keys};

/// One connector, in one version of the catalog.
pub(super) struct Subject<'a> {
    pub service: &'a Service,
    pub catalog: Arc<Catalog>,
    pub name: String,
}

impl<'a> Subject<'a> {
    pub fn find(service: &'a Service, name: String) -> Reply<Self> {
        let store = service.store()?;
        // Another worker may have created it a moment ago.
        if service.view.catalog().get(&name).is_err() {
            store.catch_up()?;
        }
        let catalog = service.view.catalog();
        catalog.get(&name)?;
        Ok(Self { service, catalog, name })
    }

    pub fn all(service: &'a Service) -> Reply<Vec<Self>> {
        let catalog = service.store().map(|_| service.view.catalog())?;
        let subject = |name: &String| Self { service, catalog: catalog.clone(), name: name.clone() };
        Ok(catalog.connectors.keys().map(subject).collect())
    }

    pub fn definition(&self) -> &state::Definition {
        &self.catalog.connectors[&self.name]
    }

    pub fn task_count(&self) -> usize {
        self.catalog.tasks(&self.name, &self.service.settings)
    }

    /// The number of one of its tasks.
    pub fn task(&self, text: &str) -> Reply<usize> {
        let number = text.parse().ok().filter(|number| *number < self.task_count());
        number.ok_or_else(|| Fault::unknown(format!("Unknown task: {}-{text}", self.name)))
    }

    /// Its own, and then its tasks'.
    pub fn statuses(&self) -> (Status, Vec<(usize, Status)>) {
        let (count, board) = (self.task_count(), self.service.view.board.lock());
        (board.status(&Id::new(&self.name, None)), board.tasks(&self.name, count))
    }

    /// Whatever a `restart` covers is shown as restarting.
    pub fn status(&self, restart: Option<Scope>) -> Value {
        let (own, tasks) = self.statuses();
        let show = |task, status: &Status| {
            let mut shown = status_json(task, status);
            if restart.is_some_and(|scope| scope.covers(task, status.state == state::State::Failed)) {
                shown["state"] = state::State::Restarting.name().into();
            }
            shown
        };
        let tasks: Value = tasks.iter().map(|(task, status)| show(Some(*task), status)).collect();
        let kind = kind(self.service, &self.definition().written);
        json!({"name": self.name, "connector": show(None, &own), "tasks": tasks, "type": kind})
    }

    pub fn info(&self) -> Value {
        info_json(self.service, &self.name, &self.definition().written, self.task_count())
    }
}

pub(super) fn info_json(service: &Service, name: &str, written: &Settings, tasks: usize) -> Value {
    let tasks: Value = (0..tasks).map(|task| json!({"connector": name, "task": task})).collect();
    json!({"name": name, "config": Value::from_iter(written.iter()), "tasks": tasks, "type": kind(service, written)})
}

pub(super) fn kind(service: &Service, written: &Settings) -> &'static str {
    let plugin =
        service.settings.plugins.find_connector(written.get(keys::CLASS.name).unwrap_or_default().trim());
    plugin.map(ConnectorPlugin::info).map_or("unknown", |PluginInfo { kind, .. }| kind)
}

fn status_json(task: Option<usize>, Status { state, trace, worker }: &Status) -> Value {
    let members = [
        ("id", task.map(Value::from)),
        ("state", Some(state.name().into())),
        ("worker_id", Some(worker.as_str().into())),
        ("version", Some(VERSION.into())),
        ("trace", trace.as_deref().map(Value::from)),
    ];
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub(super) async fn list(State(service): Api, parameters: Parameters) -> Reply {
    let subjects = Subject::all(&service)?.into_iter();
    if parameters.iter().all(|(name, _)| name != "expand") {
        return Ok(Json(subjects.map(|subject| subject.name).collect()));
    }
    let expand = |subject: Subject<'_>| {
        let status = says(&parameters, "expand", "status").then(|| ("status", subject.status(None)));
        let info = says(&parameters, "expand", "info").then(|| ("info", subject.info()));
        (subject.name, Value::from_iter(status.into_iter().chain(info)))
    };
    Ok(Json(subjects.map(expand).collect()))
}

pub(super) async fn info(State(service): Api, Path(name): Path<String>) -> Reply {
    Ok(Json(Subject::find(&service, name)?.info()))
}

pub(super) async fn config(State(service): Api, Path(name): Path<String>) -> Reply {
    Ok(Json(Subject::find(&service, name)?.definition().written.iter().collect()))
}

pub(super) async fn status(State(service): Api, Path(name): Path<String>) -> Reply {
    Ok(Json(Subject::find(&service, name)?.status(None)))
}

/// Every task runs on its connector's config.
pub(super) async fn tasks(State(service): Api, Path(name): Path<String>) -> Reply {
    let subject = Subject::find(&service, name)?;
    let definition = subject.definition();
    let class = definition.read(&service.settings).as_ref().ok().map(|it| ("task.class", it.task_class()));
    let config = Value::from_iter(definition.written.iter().chain(class));
    let show = |task| json!({"id": {"connector": subject.name, "task": task}, "config": config});
    Ok(Json((0..subject.task_count()).map(show).collect()))
}

pub(super) async fn task_status(State(service): Api, Path((name, task)): Path<(String, String)>) -> Reply {
    let subject = Subject::find(&service, name)?;
    let task = Some(subject.task(&task)?);
    Ok(Json(status_json(task, &service.view.board.lock().status(&Id::new(&subject.name, task)))))
}

/// As in Java, a connector that does not exist has used none.
pub(super) async fn topics(State(service): Api, Path(name): Path<String>) -> Reply {
    if !service.settings.tracks_topics {
        return Err(Fault::new(StatusCode::FORBIDDEN, "Topic tracking is disabled"));
    }
    let topics = Value::from_iter(service.store().map(|_| service.view.board.lock())?.topics_of(&name));
    Ok(Json(json!({name: {"topics": topics}})))
}
