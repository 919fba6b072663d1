//! The routes that read and move a connector's offsets.

use std::collections::BTreeMap;
use std::time::Instant;

use axum::Json;
use axum::extract::{Path, State};
use culvert_config::TargetState;
use culvert_error::Error;
use culvert_kafka::{Group, Partition, is_topic_name};
use culvert_task::TICK;
use culvert_task::source::{Offset, SourcePlan};
use culvert_worker::state::{RunState, Status};
use culvert_worker::{Connector, Work, WorkerContext};
use serde_json::{Value, json};

use crate::reply::{ApiError, Reply};
use crate::request::{JsonObject, WRITE_TIMEOUT, WorkerHandle};
use crate::views::ConnectorView;

pub(crate) async fn get(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    let view = ConnectorView::find(&worker, name)?;
    let show = |Offset { partition, position }| json!({"partition": partition, "offset": position});
    Ok(Json(json!({"offsets": Value::from_iter(read(&worker, connector(&view)?)?.into_iter().map(show))})))
}

pub(crate) async fn alter(
    State(worker): WorkerHandle,
    Path(name): Path<String>,
    JsonObject(body): JsonObject,
) -> Reply {
    let entries = body.get("offsets").and_then(Value::as_array).filter(|entries| !entries.is_empty());
    let entries = entries
        .ok_or_else(|| ApiError::invalid(r#"Write the body as {"offsets": [{"partition", "offset"}]}"#))?;
    let offset =
        |entry: &Value| Offset { partition: entry["partition"].clone(), position: entry["offset"].clone() };
    if entries.iter().any(|entry| !entry["partition"].is_object() || entry.get("offset").is_none()) {
        return Err(ApiError::invalid(
            "Each entry needs a `partition` and an `offset`, which is null to delete it",
        ));
    }
    write(&worker, name, Some(entries.iter().map(offset).collect()))?;
    Ok(Json(json!({"message": "The offsets for this connector have been altered successfully"})))
}

pub(crate) async fn reset(State(worker): WorkerHandle, Path(name): Path<String>) -> Reply {
    write(&worker, name, None)?;
    Ok(Json(json!({"message": "The offsets for this connector have been reset successfully"})))
}

pub(crate) fn connector<'a>(view: &'a ConnectorView<'_>) -> Result<&'a Connector, Error> {
    view.definition().read(&view.worker.settings).as_ref().map_err(|errors| Error::config(errors.clone()))
}

fn read(worker: &WorkerContext, connector: &Connector) -> Result<Vec<Offset>, Error> {
    if let Work::Source(_) = connector.work {
        return Ok(worker.backend()?.read_offsets(&connector.name)?.into_vec());
    }
    let offset = |(Partition { topic, number }, offset)| Offset {
        partition: json!({"kafka_partition": number, "kafka_topic": topic}),
        position: json!({"kafka_offset": offset}),
    };
    Ok(group(connector)?.offsets()?.into_iter().map(offset).collect())
}

/// `None` deletes them all.
fn write(worker: &WorkerContext, name: String, offsets: Option<Vec<Offset>>) -> Reply<()> {
    worker.backend()?.catch_up()?;
    let view = ConnectorView::find(worker, name)?;
    if view.configs.target(&view.name) != TargetState::Stopped {
        return Err(ApiError::invalid(
            "Connectors must be in the STOPPED state before their offsets can be modified",
        ));
    }
    let connector = connector(&view)?;
    await_end("the connector's tasks have not ended yet", || {
        let (own, tasks) = view.statuses();
        let is_gone = |(_, status): &(usize, Status)| status.state == RunState::Unassigned;
        Ok(own.state == RunState::Stopped && tasks.iter().all(is_gone))
    })?;
    match &connector.work {
        Work::Source(source) => write_source(&view, connector, source, offsets),
        Work::Sink(sink) => match sink.connector.own_offsets() {
            Some(place) => {
                Err(ApiError::invalid(format!("This sink goes by its offsets in {place}; change them there")))
            }
            None => write_sink(connector, offsets),
        },
    }
}

fn write_source(
    view: &ConnectorView<'_>,
    connector: &Connector,
    source: &SourcePlan,
    wanted: Option<Vec<Offset>>,
) -> Reply<()> {
    for Offset { partition, position } in wanted.iter().flatten().filter(|offset| !offset.position.is_null())
    {
        source.connector.check_offset(partition, position).map_err(ApiError::invalid)?;
    }
    if let Some(transactions) = &source.transactions {
        transactions.fence(&connector.source_clients(), view.configs.writers(&view.name))?;
    }
    // Keys are compared as bytes, so a stored partition keeps the order of its members, however a person writes it.
    let mut offsets = Vec::new();
    for Offset { partition, .. } in read(view.worker, connector)? {
        let position = match &wanted {
            None => Some(Value::Null),
            Some(wanted) => {
                wanted.iter().rfind(|new| new.partition == partition).map(|new| new.position.clone())
            }
        };
        offsets.extend(position.map(|position| Offset { partition, position }));
    }
    let mut new = wanted.unwrap_or_default();
    new.retain(|new| !new.position.is_null() && offsets.iter().all(|old| old.partition != new.partition));
    Ok(view.worker.backend()?.write_offsets(&view.name, &[offsets, new].concat())?)
}

fn write_sink(connector: &Connector, wanted: Option<Vec<Offset>>) -> Reply<()> {
    const FORM: &str = r#"Write a partition as {"kafka_topic": "t", "kafka_partition": 0}, and an offset as {"kafka_offset": 0}"#;
    let group = group(connector)?;
    let offsets: BTreeMap<_, _> = match wanted {
        Some(wanted) => {
            wanted.iter().map(sink_offset).collect::<Option<_>>().ok_or_else(|| ApiError::invalid(FORM))?
        }
        None => group.offsets()?.into_keys().map(|partition| (partition, None)).collect(),
    };
    await_end("the connector's consumer group still has members", || Ok(group.members()?.is_empty()))?;
    Ok(group.alter(&offsets)?)
}

/// Java takes numbers as text too.
fn sink_offset(Offset { partition, position }: &Offset) -> Option<(Partition, Option<i64>)> {
    let whole =
        |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok()).filter(|number| *number >= 0);
    let topic = partition["kafka_topic"].as_str().filter(|name| is_topic_name(name))?.to_owned();
    let number = whole(&partition["kafka_partition"])?.try_into().ok()?;
    let offset = if position.is_null() { None } else { Some(whole(&position["kafka_offset"])?) };
    Some((Partition { topic, number }, offset))
}

fn group(connector: &Connector) -> Result<Group, Error> {
    Group::of(&connector.client())
}

/// A script moves offsets as soon as it has asked for the stop.
fn await_end(otherwise: &str, has_ended: impl Fn() -> Result<bool, Error>) -> Result<(), Error> {
    let started = Instant::now();
    while !has_ended()? {
        if started.elapsed() > WRITE_TIMEOUT / 2 {
            return Err(Error::retry(otherwise));
        }
        std::thread::sleep(TICK);
    }
    Ok(())
}
