//! Every connector's states and figures, in one reply. It holds no part of a config but the class.

use std::time::Instant;

use axum::Json;
use axum::extract::State;
use culvert_config::{TargetState, simple_name};
use culvert_task::metrics::SAMPLE_INTERVAL;
use culvert_worker::keys::CONNECTOR_CLASS;
use culvert_worker::metrics::WorkerMetrics;
use culvert_worker::state::{ConnectorTaskId, HISTORY, RunState, Status};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::reply::Reply;
use crate::request::WorkerHandle;
use crate::views::{ConnectorView, kind};

const POINTS: u32 = (HISTORY.as_secs() / SAMPLE_INTERVAL.as_secs()) as u32;

pub(super) async fn get(State(worker): WorkerHandle) -> Reply {
    let metrics = worker.metrics.lock().clone();
    let connectors: Value =
        ConnectorView::all(&worker)?.iter().map(|view| connector(view, &metrics)).collect();
    let outage = worker.outage();
    let workers = worker.state.status_map.lock().workers.as_ref().map_or(1, |all| all.len().max(1));
    Ok(Json(json!({
        "now": Timestamp::now().as_millisecond(),
        "worker": worker.id,
        "cluster": worker.settings.group_id(),
        "workers": workers,
        "isStopping": metrics.is_stopping,
        "outageSeconds": outage.map(|length| length.as_secs()),
        "connectors": connectors,
    })))
}

fn connector(view: &ConnectorView<'_>, metrics: &WorkerMetrics) -> Value {
    let ConnectorView { worker, name, .. } = view;
    let written = &view.definition().written;
    let (own, tasks) = view.statuses();
    let task_count = view.task_count();
    let status_map = worker.state.status_map.lock();
    let samples = &status_map.samples;
    let now = Instant::now();
    let show_task = |(number, reported)| {
        let id = ConnectorTaskId::new(name, Some(number));
        let mut shown = status(&id, reported, &worker.id, metrics);
        shown["id"] = number.into();
        shown["rates"] = chart(now, |time| Some(samples.at(&id, time)?.records_per_second));
        shown["lags"] = chart(now, |time| samples.at(&id, time)?.lag);
        shown["unwritten"] = samples.at(&id, now).map(|sample| sample.unwritten_seconds).into();
        shown
    };
    let mut shown = status(&ConnectorTaskId::new(name, None), own, &worker.id, metrics);
    shown["name"] = name.as_str().into();
    shown["type"] = kind(worker, written).into();
    shown["class"] = written.get(CONNECTOR_CLASS).map(simple_name).into();
    shown["target"] = target_name(view.configs.target(name)).into();
    shown["lags"] = chart(now, |time| samples.lag(name, task_count, time));
    shown["tasks"] = tasks.into_iter().map(show_task).collect();
    shown
}

/// What this worker knows of its own tasks comes before what it has `reported`, which an outage may hold up.
fn status(id: &ConnectorTaskId, reported: Status, here: &str, metrics: &WorkerMetrics) -> Value {
    let status = match metrics.statuses.get(id) {
        Some(own) => own,
        None if reported.worker == here => {
            return json!({"state": RunState::Unassigned.name(), "worker": here});
        }
        None => &reported,
    };
    json!({
        "state": status.state.name(),
        "trace": status.trace,
        "worker": status.worker,
        "since": status.since.map(Timestamp::as_millisecond),
        "isWaiting": status.is_waiting(),
        "isStopping": status.is_stopping,
    })
}

/// One value for each interval up to `now`, the oldest first. Null stands for unknown.
fn chart<T: Into<Value>>(now: Instant, value_at: impl Fn(Instant) -> Option<T>) -> Value {
    (0..POINTS).rev().map(|point| now.checked_sub(SAMPLE_INTERVAL * point).and_then(&value_at)).collect()
}

fn target_name(target: TargetState) -> &'static str {
    match target {
        TargetState::Running => RunState::Running.name(),
        TargetState::Paused => RunState::Paused.name(),
        TargetState::Stopped => RunState::Stopped.name(),
    }
}
