//! The routes that pause, stop, restart and delete a connector.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use culvert_config::Target;

use super::reply::{Fault, Reply};
use super::views::Subject;
use super::{Api, Parameters, WRITE_PATIENCE, says};
use crate::service::Service;
use crate::state::{Change, Report, Scope};

pub(super) async fn pause(State(service): Api, Path(name): Path<String>) -> Reply<StatusCode> {
    aim(&service, &name, Target::Paused).and(Ok(StatusCode::ACCEPTED))
}

pub(super) async fn resume(State(service): Api, Path(name): Path<String>) -> Reply<StatusCode> {
    aim(&service, &name, Target::Running).and(Ok(StatusCode::ACCEPTED))
}

pub(super) async fn stop(State(service): Api, Path(name): Path<String>) -> Reply<StatusCode> {
    aim(&service, &name, Target::Stopped).and(Ok(StatusCode::NO_CONTENT))
}

/// Its offsets remain.
pub(super) async fn delete(State(service): Api, Path(name): Path<String>) -> Reply<StatusCode> {
    change(&service, &name, Change::Config { name: name.clone(), written: None })?;
    forget_topics(&service, &name).and(Ok(StatusCode::NO_CONTENT))
}

pub(super) async fn restart(
    State(service): Api,
    Path(name): Path<String>,
    parameters: Parameters,
) -> Reply<Response> {
    let [includes_tasks, only_failed] =
        ["includeTasks", "onlyFailed"].map(|name| says(&parameters, name, "true"));
    let scope = Scope::Connector { includes_tasks, only_failed };
    let status = Subject::find(&service, name.clone())?.status(Some(scope));
    change(&service, &name, Change::Restart { name: name.clone(), scope })?;
    Ok(match includes_tasks || only_failed {
        true => (StatusCode::ACCEPTED, Json(status)).into_response(),
        false => StatusCode::NO_CONTENT.into_response(),
    })
}

pub(super) async fn restart_task(
    State(service): Api,
    Path((name, task)): Path<(String, String)>,
) -> Reply<StatusCode> {
    let scope = Scope::Task(Subject::find(&service, name.clone())?.task(&task)?);
    change(&service, &name, Change::Restart { name: name.clone(), scope }).and(Ok(StatusCode::NO_CONTENT))
}

pub(super) async fn reset_topics(State(service): Api, Path(name): Path<String>) -> Reply<StatusCode> {
    if !(service.settings.tracks_topics && service.settings.resets_topics) {
        return Err(Fault::new(StatusCode::FORBIDDEN, "Topic tracking, or its reset, is disabled"));
    }
    forget_topics(&service, &name).and(Ok(StatusCode::ACCEPTED))
}

fn aim(service: &Service, name: &str, target: Target) -> Reply<()> {
    change(service, name, Change::Target { name: name.to_owned(), target })
}

/// Makes a change, if the connector exists.
fn change(service: &Service, name: &str, change: Change) -> Reply<()> {
    Ok(service
        .store()?
        .amend(WRITE_PATIENCE, &mut |catalog| catalog.get(name).map(|_| vec![change.clone()]))?)
}

fn forget_topics(service: &Service, connector: &str) -> Reply<()> {
    let topics: Vec<_> = service.view.board.lock().topics_of(connector).map(str::to_owned).collect();
    for topic in topics {
        service.store()?.report(Report::Topic { connector: connector.to_owned(), topic, task: None });
    }
    Ok(())
}
