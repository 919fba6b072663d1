//! The routes that pause, stop, restart and delete a connector.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use culvert_config::TargetState;
use culvert_worker::WorkerContext;
use culvert_worker::state::{ConfigChange, Report, RestartScope};

use crate::reply::{ApiError, Reply};
use crate::request::{Parameters, WRITE_TIMEOUT, WorkerHandle, has_parameter};
use crate::views::ConnectorView;

pub(crate) async fn pause(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply<StatusCode> {
    set_target(&worker, &name, TargetState::Paused)?;
    Ok(StatusCode::ACCEPTED)
}

pub(crate) async fn resume(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply<StatusCode> {
    set_target(&worker, &name, TargetState::Running)?;
    Ok(StatusCode::ACCEPTED)
}

pub(crate) async fn stop(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply<StatusCode> {
    set_target(&worker, &name, TargetState::Stopped)?;
    Ok(StatusCode::NO_CONTENT)
}

/// The connector's offsets remain.
pub(crate) async fn delete(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply<StatusCode> {
    change(&worker, &name, ConfigChange::Config { name: name.clone(), written: None })?;
    forget_topics(&worker, &name)?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn restart(
    State(worker): WorkerHandle,
    Path(name): Path<String>,
    parameters: Parameters,
) -> Reply<Response> {
    let [includes_tasks, only_failed] =
        ["includeTasks", "onlyFailed"].map(|name| has_parameter(&parameters, name, "true"));
    let scope = RestartScope::Connector { includes_tasks, only_failed };
    let status = ConnectorView::find(&worker, name.clone())?.status(Some(scope));
    change(&worker, &name, ConfigChange::Restart { name: name.clone(), scope })?;
    if includes_tasks || only_failed {
        return Ok((StatusCode::ACCEPTED, Json(status)).into_response());
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub(crate) async fn restart_task(
    State(worker): WorkerHandle,
    Path((name, task)): Path<(String, String)>,
) -> Reply<StatusCode> {
    let scope = RestartScope::Task(ConnectorView::find(&worker, name.clone())?.task(&task)?);
    change(&worker, &name, ConfigChange::Restart { name: name.clone(), scope })?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn reset_topics(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply<StatusCode> {
    if !(worker.settings.tracks_topics && worker.settings.resets_topics) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, "Topic tracking, or its reset, is disabled"));
    }
    forget_topics(&worker, &name)?;
    Ok(StatusCode::ACCEPTED)
}

fn set_target(worker: &WorkerContext, name: &str, target: TargetState) -> Reply<()> {
    change(worker, name, ConfigChange::Target { name: name.to_owned(), target })
}

/// Makes a change, if the connector exists.
fn change(worker: &WorkerContext, name: &str, change: ConfigChange) -> Reply<()> {
    Ok(worker
        .backend()?
        .update_configs(WRITE_TIMEOUT, &mut |configs| configs.get(name).map(|_| vec![change.clone()]))?)
}

fn forget_topics(worker: &WorkerContext, connector: &str) -> Reply<()> {
    let topics: Vec<_> = worker.state.status_map.lock().topics_of(connector).map(str::to_owned).collect();
    for topic in topics {
        worker.backend()?.report(Report::Topic { connector: connector.to_owned(), topic, task: None });
    }
    Ok(())
}
