//! The status page: three static files, and the one request with which they draw the whole cluster.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use culvert_config::simple_name;
use culvert_task::metrics::{SAMPLE_INTERVAL, Sample};
use serde_json::{Value, json};

use super::Api;
use super::reply::Reply;
use super::views::{Subject, kind};
use crate::keys;
use crate::service::Service;
use crate::state::{HISTORY, Id, Status};

pub(super) fn routes() -> Router<Arc<Service>> {
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("index.html")))
        .route("/page.css", file("text/css; charset=utf-8", include_str!("page.css")))
        .route("/page.js", file("text/javascript; charset=utf-8", include_str!("page.js")))
        .route("/overview", get(overview))
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Arc<Service>> {
    get(([(header::CONTENT_TYPE, kind)], text))
}

/// It holds no part of a config but the class.
async fn overview(State(service): Api) -> Reply {
    let connectors: Value = Subject::all(&service)?.iter().map(connector).collect();
    Ok(Json(json!({
        "worker": service.id,
        "cluster": service.settings.cluster.as_ref().map(|cluster| &cluster.group),
        "workers": service.view.board.lock().workers.as_ref().map_or(1, |all| all.len().max(1)),
        "beat": SAMPLE_INTERVAL.as_secs(),
        "history": HISTORY.as_secs(),
        "connectors": connectors,
    })))
}

fn connector(subject: &Subject<'_>) -> Value {
    let (written, (own, tasks)) = (&subject.definition().written, subject.statuses());
    let board = subject.service.view.board.lock();
    let task = |(number, Status { state, trace, worker }): (usize, Status)| {
        let history = board.pulses.get(&Id::new(&subject.name, Some(number))).into_iter().flatten();
        let pulses = history.map(|(time, Sample { records_per_second, lag, unwritten_seconds })| {
            json!({"age": time.elapsed().as_secs(), "rate": records_per_second, "lag": lag, "unwritten": unwritten_seconds})
        });
        json!({"id": number, "state": state.name(), "trace": trace, "worker": worker, "pulses": Value::from_iter(pulses)})
    };
    json!({
        "name": subject.name,
        "type": kind(subject.service, written),
        "class": written.get(keys::CLASS.name).map(simple_name),
        "state": own.state.name(),
        "trace": own.trace,
        "tasks": Value::from_iter(tasks.into_iter().map(task)),
    })
}
