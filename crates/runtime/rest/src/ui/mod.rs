//! The status page: three static files, and the one request with which they draw the whole cluster.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use culvert_config::simple_name;
use culvert_task::metrics::{SAMPLE_INTERVAL, Sample};
use culvert_worker::WorkerContext;
use culvert_worker::keys::CONNECTOR_CLASS;
use culvert_worker::state::{ConnectorTaskId, HISTORY, Status};
use serde_json::{Value, json};

use crate::reply::Reply;
use crate::request::WorkerHandle;
use crate::views::{ConnectorView, kind};

pub(crate) fn routes() -> Router<Arc<WorkerContext>> {
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("index.html")))
        .route("/page.css", file("text/css; charset=utf-8", include_str!("page.css")))
        .route("/page.js", file("text/javascript; charset=utf-8", include_str!("page.js")))
        .route("/overview", get(overview))
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Arc<WorkerContext>> {
    get(([(header::CONTENT_TYPE, kind)], text))
}

/// It holds no part of a config but the class.
async fn overview(State(worker): WorkerHandle) -> Reply {
    let connectors: Value = ConnectorView::all(&worker)?.iter().map(connector).collect();
    Ok(Json(json!({
        "worker": worker.id,
        "cluster": worker.settings.group_id(),
        "workers": worker.state.status_map.lock().workers.as_ref().map_or(1, |all| all.len().max(1)),
        "interval": SAMPLE_INTERVAL.as_secs(),
        "history": HISTORY.as_secs(),
        "connectors": connectors,
    })))
}

fn connector(view: &ConnectorView<'_>) -> Value {
    let (written, (own, tasks)) = (&view.definition().written, view.statuses());
    let status_map = view.worker.state.status_map.lock();
    let task = |(number, Status { state, trace, worker }): (usize, Status)| {
        let history =
            status_map.samples.get(&ConnectorTaskId::new(&view.name, Some(number))).into_iter().flatten();
        let samples = history.map(|(time, Sample { records_per_second, lag, unwritten_seconds })| {
            json!({"age": time.elapsed().as_secs(), "rate": records_per_second, "lag": lag, "unwritten": unwritten_seconds})
        });
        json!({"id": number, "state": state.name(), "trace": trace, "worker": worker, "samples": Value::from_iter(samples)})
    };
    json!({
        "name": view.name,
        "type": kind(view.worker, written),
        "class": written.get(CONNECTOR_CLASS).map(simple_name),
        "state": own.state.name(),
        "trace": own.trace,
        "tasks": Value::from_iter(tasks.into_iter().map(task)),
    })
}
