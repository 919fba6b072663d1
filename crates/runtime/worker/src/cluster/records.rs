//! Changes and reports as records: Connect's own for the config and status topics, and Culvert's for the status page.
//!
//! Reading gives `None` for a record that is of no use here, such as a task's config or Java's session key.

use culvert_config::{Settings, TargetState, flat_settings};
use culvert_task::metrics::Sample;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::state::{ConfigChange, ConnectorTaskId, Report, RestartScope, RunState, Status};
use crate::{VERSION, loggers};

/// A key and a value. Null is a tombstone.
pub type Entry = (String, Json);

pub fn write_change(change: &ConfigChange) -> Vec<Entry> {
    // Culvert keeps no configs for tasks. An empty set makes Java derive them anew, and not run old ones.
    let no_tasks = |name| (format!("commit-{name}"), json!({"tasks": 0}));
    match change {
        ConfigChange::Config { name, written: Some(written) } => {
            vec![
                (format!("connector-{name}"), json!({"properties": Json::from_iter(written.iter())})),
                no_tasks(name),
            ]
        }
        ConfigChange::Config { name, written: None } => {
            vec![(format!("connector-{name}"), Json::Null), (format!("target-state-{name}"), Json::Null)]
        }
        ConfigChange::Target { name, target } => {
            let state = |old, new| (format!("target-state-{name}"), json!({"state": old, "state.v2": new}));
            match target {
                TargetState::Running => vec![state("STARTED", "STARTED")],
                TargetState::Paused => vec![state("PAUSED", "PAUSED")],
                TargetState::Stopped => vec![no_tasks(name), state("PAUSED", "STOPPED")],
            }
        }
        ConfigChange::Fenced { name, tasks } => {
            vec![(format!("tasks-fencing-{name}"), json!({"task-count": tasks}))]
        }
        ConfigChange::Restart { name, scope } => {
            let value = match scope {
                RestartScope::Connector { includes_tasks, only_failed } => {
                    json!({"include-tasks": includes_tasks, "only-failed": only_failed})
                }
                RestartScope::Task(task) => {
                    json!({"include-tasks": false, "only-failed": true, "task": task})
                }
            };
            vec![(format!("restart-connector-{name}"), value)]
        }
        ConfigChange::Logger { name, level } => {
            vec![(format!("logger-cluster-{name}"), json!({"level": loggers::name_of(*level)}))]
        }
    }
}

pub fn read_change((key, value): &Entry) -> Option<ConfigChange> {
    let after = |prefix| key.strip_prefix(prefix).map(str::to_owned);
    if let Some(name) = after("connector-") {
        let written = if value.is_null() { None } else { Some(read_settings(&name, value)?) };
        Some(ConfigChange::Config { name, written })
    } else if let Some(name) = after("target-state-") {
        let target = match value["state.v2"].as_str().or(value["state"].as_str())? {
            "STARTED" => TargetState::Running,
            "STOPPED" => TargetState::Stopped,
            "PAUSED" => TargetState::Paused,
            // A state of a later release must not start a connector that someone has halted.
            _ => TargetState::Paused,
        };
        Some(ConfigChange::Target { name, target })
    } else if let Some(name) = after("tasks-fencing-") {
        Some(ConfigChange::Fenced { name, tasks: number(&value["task-count"])? })
    } else if let Some(name) = after("restart-connector-") {
        let (includes_tasks, only_failed) = (value["include-tasks"] == true, value["only-failed"] == true);
        let scope = number(&value["task"])
            .map_or(RestartScope::Connector { includes_tasks, only_failed }, RestartScope::Task);
        Some(ConfigChange::Restart { name, scope })
    } else {
        let name = after("logger-cluster-")?;
        Some(ConfigChange::Logger { name, level: loggers::level_named(value["level"].as_str()?)? })
    }
}

fn read_settings(name: &str, value: &Json) -> Option<Settings> {
    let settings =
        value["properties"].as_object().and_then(|members| flat_settings(name, members.clone()).ok());
    if settings.is_none() {
        tracing::error!("ignoring a config of {name} in the config topic, since it is not a map of strings");
    }
    settings
}

pub fn write_report(report: &Report) -> Entry {
    match report {
        Report::Status { id: ConnectorTaskId { connector, task }, status } => {
            let key = match task {
                Some(task) => format!("status-task-{connector}-{task}"),
                None => format!("status-connector-{connector}"),
            };
            let value = status.as_ref().map(|status| {
                json!({
                    "state": status.state.name(),
                    "trace": status.trace,
                    "worker_id": status.worker,
                    "generation": 0,
                    "version": VERSION,
                    "since": status.since.map(Timestamp::as_millisecond),
                    "stopping": status.is_stopping,
                })
            });
            (key, value.into())
        }
        Report::Topic { connector, topic, task } => {
            let now = Timestamp::now().as_millisecond();
            let value = task.map(|task| {
                json!({"topic": {"name": topic, "connector": connector, "task": task, "discoverTimestamp": now}})
            });
            (format!("status-topic-{topic}:connector-{connector}"), value.into())
        }
        Report::Samples { worker, samples } => {
            let row = |(id, sample): &(ConnectorTaskId, Sample)| {
                json!([
                    id.connector,
                    id.task,
                    sample.records_per_second,
                    sample.lag,
                    sample.unwritten_seconds
                ])
            };
            (format!("pulses-v1-{worker}"), samples.iter().map(row).collect())
        }
        Report::Skipped { id, time, text } => (
            format!("skipped-v1-{}", id.connector),
            json!({"task": id.task, "time": time.as_millisecond(), "text": text}),
        ),
    }
}

pub fn read_report((key, value): &Entry) -> Option<Report> {
    let status_of = |id| {
        let status = if value.is_null() { None } else { Some(read_status(value)?) };
        Some(Report::Status { id, status })
    };
    if let Some(connector) = key.strip_prefix("status-connector-") {
        status_of(ConnectorTaskId::new(connector, None))
    } else if let Some(task) = key.strip_prefix("status-task-") {
        let (connector, number) = task.rsplit_once('-')?;
        status_of(ConnectorTaskId::new(connector, Some(number.parse().ok()?)))
    } else if let Some(usage) = key.strip_prefix("status-topic-") {
        let (topic, connector) = usage.split_once(":connector-")?;
        let task = number(&value["topic"]["task"]);
        Some(Report::Topic { connector: connector.to_owned(), topic: topic.to_owned(), task })
    } else if let Some(connector) = key.strip_prefix("skipped-v1-") {
        let id = ConnectorTaskId::new(connector, number(&value["task"]));
        Some(Report::Skipped { id, time: time(&value["time"])?, text: value["text"].as_str()?.to_owned() })
    } else {
        let worker = key.strip_prefix("pulses-v1-")?.to_owned();
        Some(Report::Samples { worker, samples: value.as_array()?.iter().filter_map(read_sample).collect() })
    }
}

fn read_status(value: &Json) -> Option<Status> {
    Some(Status {
        state: RunState::ALL
            .into_iter()
            .find(|state| value["state"] == state.name())
            .unwrap_or(RunState::Unassigned),
        trace: value["trace"].as_str().map(str::to_owned),
        worker: value["worker_id"].as_str()?.to_owned(),
        since: time(&value["since"]),
        is_stopping: value["stopping"] == true,
    })
}

fn read_sample(row: &Json) -> Option<(ConnectorTaskId, Sample)> {
    let sample = Sample {
        records_per_second: row[2].as_f64()?,
        lag: row[3].as_u64(),
        unwritten_seconds: row[4].as_u64()?,
    };
    Some((ConnectorTaskId::new(row[0].as_str()?, number(&row[1])), sample))
}

fn time(millis: &Json) -> Option<Timestamp> {
    Timestamp::from_millisecond(millis.as_i64()?).ok()
}

fn number(value: &Json) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored records: every later release must read them.
    #[test]
    fn each_kind_of_change_is_written_as_it_was_read() {
        for entry in [
            ("connector-a-1", json!({"properties": {"name": "a-1", "topics": "${env:T}"}})),
            ("connector-a-1", Json::Null),
            ("target-state-a", json!({"state": "STARTED", "state.v2": "STARTED"})),
            ("target-state-a", json!({"state": "PAUSED", "state.v2": "PAUSED"})),
            ("target-state-a", json!({"state": "PAUSED", "state.v2": "STOPPED"})),
            ("tasks-fencing-a", json!({"task-count": 3})),
            ("restart-connector-a", json!({"include-tasks": true, "only-failed": false})),
            ("restart-connector-a", json!({"include-tasks": false, "only-failed": true, "task": 2})),
            ("logger-cluster-culvert.sql", json!({"level": "DEBUG"})),
        ] {
            let entry = (entry.0.to_owned(), entry.1);
            assert!(write_change(&read_change(&entry).unwrap()).contains(&entry), "{entry:?}");
        }
    }

    #[test]
    fn what_only_java_needs_and_what_is_damaged_changes_nothing() {
        for key in ["task-a-0", "commit-a", "session-key", "connector-a", "target-state-a", "tasks-fencing-a"]
        {
            assert!(read_change(&(key.to_owned(), json!({"tasks": 1}))).is_none(), "{key}");
        }
    }

    #[test]
    fn stored_reports_are_read() {
        let read = |key: &str, value| read_report(&(key.to_owned(), value)).unwrap();
        let status = Some(Status::new(RunState::Failed, Some("why".into()), "w:1".into()));
        let stored = json!({"state": "FAILED", "trace": "why", "worker_id": "w:1", "generation": 0});
        for (key, task) in [("status-task-a-2", Some(2)), ("status-connector-a", None)] {
            assert_eq!(
                read(key, stored.clone()),
                Report::Status { id: ConnectorTaskId::new("a", task), status: status.clone() }
            );
        }
        assert_eq!(
            read("status-topic-t:connector-a", json!({"topic": {"name": "t", "connector": "a", "task": 1}})),
            Report::Topic { connector: "a".into(), topic: "t".into(), task: Some(1) }
        );
    }

    #[test]
    fn each_kind_of_report_is_read_as_it_was_written() {
        let time = Timestamp::from_millisecond(1_700_000_000_123).unwrap();
        let status = Status::new(RunState::Failed, Some("why".into()), "w:1".into());
        let status = Some(Status { since: Some(time), is_stopping: true, ..status });
        let (id, sample) = (
            ConnectorTaskId::new("a-1", Some(2)),
            Sample { records_per_second: 0.2, lag: Some(7), unwritten_seconds: 9 },
        );
        let samples = Report::Samples { worker: "w:1".into(), samples: vec![(id.clone(), sample)] };
        assert_eq!(write_report(&samples), ("pulses-v1-w:1".to_owned(), json!([["a-1", 2, 0.2, 7, 9]])));
        for report in [
            Report::Skipped { id: id.clone(), time, text: "why".into() },
            Report::Samples { worker: "w:1".into(), samples: vec![(id.clone(), Sample::default())] },
            Report::Status { id, status: status.clone() },
            Report::Status { id: ConnectorTaskId::new("a-1", None), status },
            Report::Status { id: ConnectorTaskId::new("a", None), status: None },
            Report::Topic { connector: "a:connector-b".into(), topic: "t".into(), task: Some(0) },
            Report::Topic { connector: "a".into(), topic: "t".into(), task: None },
            samples,
        ] {
            assert_eq!(read_report(&write_report(&report)), Some(report));
        }
    }
}
