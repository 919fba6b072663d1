//! What a connector shows once it is opened.

use axum::Json;
use axum::extract::{Path, State};
use culvert_config::redact;
use culvert_kafka::{LagReader, PartitionLag};
use culvert_task::source::Offset;
use culvert_worker::Work;
use culvert_worker::state::LoggedError;
use serde_json::{Value, json};

use super::masking::masked_config;
use crate::offsets::connector;
use crate::reply::Reply;
use crate::request::WorkerHandle;
use crate::views::{ConnectorView, plugin};

/// It needs no broker, unlike [`offsets`].
pub(super) async fn config_and_errors(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    let view = ConnectorView::find(&worker, name)?;
    let written = &view.definition().written;
    let own = plugin(&worker, written).map(|plugin| plugin.info());
    let config = masked_config(written, own, worker.settings.plugins);
    let show =
        |LoggedError { task, time, text }| json!({"task": task, "time": time.as_millisecond(), "text": text});
    let errors: Value = worker.state.status_map.lock().errors.of(&view.name).into_iter().map(show).collect();
    Ok(Json(json!({"config": config, "errors": errors})))
}

/// Offsets are sent as text, since a script's numbers have only 53 bits.
pub(super) async fn offsets(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    let view = ConnectorView::find(&worker, name)?;
    let connector = connector(&view)?;
    let Work::Sink(sink) = &connector.work else {
        let show = |Offset { partition, position }| json!({"partition": redact(&partition.to_string()), "offset": redact(&position.to_string())});
        let offsets = worker.backend()?.read_offsets(&connector.name)?.into_vec();
        return Ok(Json(offsets.into_iter().map(show).collect()));
    };
    let show = |PartitionLag { partition, committed, end, lag }| {
        json!({
            "topic": redact(&partition.topic),
            "partition": partition.number,
            "committed": committed.map(|offset| offset.to_string()),
            "end": end.map(|offset| offset.to_string()),
            "lag": lag,
        })
    };
    let consumer = connector.client();
    let partitions = LagReader::new(&consumer)?.read(&consumer, &sink.topics)?;
    Ok(Json(partitions.into_iter().map(show).collect()))
}
