//! The routes about the worker itself.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use culvert_worker::VERSION;
use culvert_worker::loggers::{self, Logger};
use culvert_worker::state::ConfigChange;
use serde_json::{Value, json};

use crate::reply::{ApiError, Reply};
use crate::request::{JsonObject, Parameters, WRITE_TIMEOUT, WorkerHandle, has_parameter};

/// A supervisor that has been silent for this long is stuck.
const MAX_SILENCE: Duration = Duration::from_secs(30);

pub(crate) async fn identity(State(worker): WorkerHandle) -> Json<Value> {
    Json(json!({"version": VERSION, "commit": "unknown", "kafka_cluster_id": worker.kafka_id()}))
}

/// An outage is no illness, since a restart would not mend it.
pub(crate) async fn health(State(worker): WorkerHandle) -> (StatusCode, Json<Value>) {
    let (code, status, message) = match worker.metrics.lock().last_round {
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting", "The worker is still starting up"),
        Some(seen) if seen.elapsed() > MAX_SILENCE => {
            (StatusCode::INTERNAL_SERVER_ERROR, "unhealthy", "The worker has stopped looking after its tasks")
        }
        Some(_) => (StatusCode::OK, "healthy", "The worker is ready to handle requests"),
    };
    (code, Json(json!({"status": status, "message": message})))
}

pub(crate) async fn loggers() -> Json<Value> {
    Json(loggers::all().iter().map(|(name, logger)| (name, show(logger))).collect())
}

pub(crate) async fn logger(Path(name): Path<String>) -> Reply {
    loggers::all()
        .get(&name)
        .map(show)
        .map(Json)
        .ok_or_else(|| ApiError::unknown(format!("Logger {name} not found")))
}

pub(crate) async fn set_logger(
    State(worker): WorkerHandle,
    Path(name): Path<String>,
    parameters: Parameters,
    JsonObject(body): JsonObject,
) -> Reply<Response> {
    let level = body
        .get("level")
        .and_then(Value::as_str)
        .ok_or_else(|| ApiError::invalid("The body has no `level`"))?;
    let level =
        loggers::level_named(level).ok_or_else(|| ApiError::unknown(format!("There is no level {level}")))?;
    if !has_parameter(&parameters, "scope", "cluster") {
        return Ok(Json(loggers::set(&name, level)).into_response());
    }
    worker.backend()?.update_configs(WRITE_TIMEOUT, &mut |_| {
        Ok(vec![ConfigChange::Logger { name: name.clone(), level }])
    })?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn show(logger: &Logger) -> Value {
    json!({"level": loggers::name_of(logger.level), "last_modified": logger.modified.map(|time| time.as_millisecond())})
}
