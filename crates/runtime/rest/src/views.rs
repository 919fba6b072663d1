//! The routes that read a connector.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use culvert_config::Settings;
use culvert_plugin::ConnectorPlugin;
use culvert_worker::keys::CONNECTOR_CLASS;
use culvert_worker::state::{
    ConfigMap, ConnectorDefinition, ConnectorTaskId, RestartScope, RunState, Status,
};
use culvert_worker::{VERSION, WorkerContext};
use serde_json::{Value, json};

use crate::reply::{ApiError, Reply};
use crate::request::{Parameters, WorkerHandle, has_parameter};

/// One connector, in one snapshot of the configs.
pub(crate) struct ConnectorView<'a> {
    pub worker: &'a WorkerContext,
    pub configs: Arc<ConfigMap>,
    pub name: String,
}

impl<'a> ConnectorView<'a> {
    pub fn find(worker: &'a WorkerContext, name: String) -> Reply<Self> {
        let backend = worker.backend()?;
        // Another worker may have created it a moment ago.
        if worker.state.configs().get(&name).is_err() {
            backend.catch_up()?;
        }
        let configs = worker.state.configs();
        configs.get(&name)?;
        Ok(Self { worker, configs, name })
    }

    pub fn all(worker: &'a WorkerContext) -> Reply<Vec<Self>> {
        let configs = worker.backend().map(|_| worker.state.configs())?;
        let view = |name: &String| Self { worker, configs: configs.clone(), name: name.clone() };
        Ok(configs.connectors.keys().map(view).collect())
    }

    pub fn definition(&self) -> &ConnectorDefinition {
        &self.configs.connectors[&self.name]
    }

    pub fn task_count(&self) -> usize {
        self.configs.tasks(&self.name, &self.worker.settings)
    }

    /// The number of one of its tasks.
    pub fn task(&self, text: &str) -> Reply<usize> {
        let number = text.parse().ok().filter(|number| *number < self.task_count());
        number.ok_or_else(|| ApiError::unknown(format!("Unknown task: {}-{text}", self.name)))
    }

    /// The connector's status, and its tasks'.
    pub fn statuses(&self) -> (Status, Vec<(usize, Status)>) {
        let count = self.task_count();
        let status_map = self.worker.state.status_map.lock();
        (status_map.status(&ConnectorTaskId::new(&self.name, None)), status_map.tasks(&self.name, count))
    }

    /// Whatever a `restart` covers is shown as restarting.
    pub fn status(&self, restart: Option<RestartScope>) -> Value {
        let (own, tasks) = self.statuses();
        let show = |task, status: &Status| {
            let mut shown = status_json(task, status);
            if restart.is_some_and(|scope| scope.covers(task, status.state == RunState::Failed)) {
                shown["state"] = RunState::Restarting.name().into();
            }
            shown
        };
        let tasks: Value = tasks.iter().map(|(task, status)| show(Some(*task), status)).collect();
        let kind = kind(self.worker, &self.definition().written);
        json!({"name": self.name, "connector": show(None, &own), "tasks": tasks, "type": kind})
    }

    pub fn info(&self) -> Value {
        info_json(self.worker, &self.name, &self.definition().written, self.task_count())
    }
}

pub(crate) fn info_json(worker: &WorkerContext, name: &str, written: &Settings, tasks: usize) -> Value {
    let tasks: Value = (0..tasks).map(|task| json!({"connector": name, "task": task})).collect();
    json!({"name": name, "config": Value::from_iter(written.iter()), "tasks": tasks, "type": kind(worker, written)})
}

pub(crate) fn plugin(worker: &WorkerContext, written: &Settings) -> Option<ConnectorPlugin> {
    worker.settings.plugins.find_connector(written.get(CONNECTOR_CLASS).unwrap_or_default().trim()).ok()
}

/// A connector's `type`.
pub(crate) fn kind(worker: &WorkerContext, written: &Settings) -> &'static str {
    plugin(worker, written).map_or("unknown", |plugin| plugin.info().kind.name())
}

fn status_json(task: Option<usize>, Status { state, trace, worker, .. }: &Status) -> Value {
    let members = [
        ("id", task.map(Value::from)),
        ("state", Some(state.name().into())),
        ("worker_id", Some(worker.as_str().into())),
        ("version", Some(VERSION.into())),
        ("trace", trace.as_deref().map(Value::from)),
    ];
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub(crate) async fn list(State(worker): WorkerHandle, parameters: Parameters) -> Reply {
    let views = ConnectorView::all(&worker)?.into_iter();
    if parameters.iter().all(|(name, _)| name != "expand") {
        return Ok(Json(views.map(|view| view.name).collect()));
    }
    let expand = |view: ConnectorView<'_>| {
        let status = has_parameter(&parameters, "expand", "status").then(|| ("status", view.status(None)));
        let info = has_parameter(&parameters, "expand", "info").then(|| ("info", view.info()));
        (view.name, Value::from_iter(status.into_iter().chain(info)))
    };
    Ok(Json(views.map(expand).collect()))
}

pub(crate) async fn info(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    Ok(Json(ConnectorView::find(&worker, name)?.info()))
}

pub(crate) async fn config(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    Ok(Json(ConnectorView::find(&worker, name)?.definition().written.iter().collect()))
}

pub(crate) async fn status(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    Ok(Json(ConnectorView::find(&worker, name)?.status(None)))
}

/// Every task runs on its connector's config.
pub(crate) async fn tasks(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    let view = ConnectorView::find(&worker, name)?;
    let definition = view.definition();
    let class = definition
        .read(&worker.settings)
        .as_ref()
        .ok()
        .map(|connector| ("task.class", connector.task_class()));
    let config = Value::from_iter(definition.written.iter().chain(class));
    let show = |task| json!({"id": {"connector": view.name, "task": task}, "config": config});
    Ok(Json((0..view.task_count()).map(show).collect()))
}

pub(crate) async fn task_status(
    State(worker): WorkerHandle,
    Path((name, task)): Path<(String, String)>,
) -> Reply {
    let view = ConnectorView::find(&worker, name)?;
    let task = Some(view.task(&task)?);
    Ok(Json(status_json(
        task,
        &worker.state.status_map.lock().status(&ConnectorTaskId::new(&view.name, task)),
    )))
}

/// As in Java, a connector that does not exist has used none.
pub(crate) async fn topics(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    if !worker.settings.tracks_topics {
        return Err(ApiError::new(StatusCode::FORBIDDEN, "Topic tracking is disabled"));
    }
    let topics = Value::from_iter(worker.backend().map(|_| worker.state.status_map.lock())?.topics_of(&name));
    Ok(Json(json!({name: {"topics": topics}})))
}
