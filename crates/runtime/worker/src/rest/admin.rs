//! The routes about the worker itself.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::reply::{Fault, Object, Reply};
use super::{Api, Parameters, WRITE_PATIENCE, says};
use crate::VERSION;
use crate::loggers::{self, Logger};
use crate::state::Change;

/// A supervisor that has been silent for this long is stuck.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub(super) async fn identity(State(service): Api) -> Json<Value> {
    Json(json!({"version": VERSION, "commit": "unknown", "kafka_cluster_id": service.kafka_id()}))
}

/// An outage is no illness, since a restart would not mend it.
pub(super) async fn health(State(service): Api) -> (StatusCode, Json<Value>) {
    let (code, status, message) = match service.vitals.lock().seen {
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting", "The worker is still starting up"),
        Some(seen) if seen.elapsed() > LONGEST_SILENCE => {
            (StatusCode::INTERNAL_SERVER_ERROR, "unhealthy", "The worker has stopped looking after its tasks")
        }
        Some(_) => (StatusCode::OK, "healthy", "The worker is ready to handle requests"),
    };
    (code, Json(json!({"status": status, "message": message})))
}

pub(super) async fn loggers() -> Json<Value> {
    Json(loggers::all().iter().map(|(name, logger)| (name, show(logger))).collect())
}

pub(super) async fn logger(Path(name): Path<String>) -> Reply {
    loggers::all()
        .get(&name)
        .map(show)
        .map(Json)
        .ok_or_else(|| Fault::unknown(format!("Logger {name} not found")))
}

pub(super) async fn set_logger(
    State(service): Api,
    Path(name): Path<String>,
    parameters: Parameters,
    Object(body): Object,
) -> Reply<Response> {
    let level =
        body.get("level").and_then(Value::as_str).ok_or_else(|| Fault::invalid("The body has no `level`"))?;
    let level =
        loggers::level_named(level).ok_or_else(|| Fault::unknown(format!("There is no level {level}")))?;
    if !says(&parameters, "scope", "cluster") {
        return Ok(Json(loggers::set(&name, level)).into_response());
    }
    service
        .store()?
        .amend(WRITE_PATIENCE, &mut |_| Ok(vec![Change::Logger { name: name.clone(), level }]))?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn show(logger: &Logger) -> Value {
    json!({"level": loggers::name_of(logger.level), "last_modified": logger.modified.map(|it| it.as_millisecond())})
}
