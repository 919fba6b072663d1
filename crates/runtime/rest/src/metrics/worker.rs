//! The metrics of the worker itself, and the states of its connectors and tasks.

use std::collections::BTreeMap;

use culvert_worker::WorkerContext;
use culvert_worker::metrics::{StartCounts, WorkerMetrics};
use culvert_worker::state::{ConnectorTaskId, RunState};

use super::page::MetricsPage;

pub(super) fn add_all(page: &mut MetricsPage, worker: &WorkerContext, metrics: &WorkerMetrics) {
    add_counts(page, metrics);
    add_states(page, metrics);
    if worker.settings.group_id().is_some() {
        add_rebalances(page, metrics);
    }
    page.group("culvert_worker", &[]).add(
        "outage_seconds",
        worker.outage().unwrap_or_default().as_secs_f64(),
        "For how long a cluster's worker has been out of touch with the brokers, or else 0.",
    );
}

fn add_counts(page: &mut MetricsPage, metrics: &WorkerMetrics) {
    let mut group = page.group("kafka_connect_worker", &[]);
    group.add("connector_count", metrics.connectors as f64, "The connectors that this worker holds.");
    group.add("task_count", metrics.tasks.len() as f64, "The tasks that run here, or have failed here.");
    for (part, StartCounts { successes, failures }) in
        [("connector", metrics.connector_starts), ("task", metrics.task_starts)]
    {
        for (outcome, count, which) in [
            ("attempts", successes + failures, "attempts"),
            ("success", successes, "successful attempts"),
            ("failure", failures, "failed attempts"),
        ] {
            let help = format!("This worker's {which} to start a {part}.");
            group.add_count(&format!("{part}_startup_{outcome}_total"), count, &help);
        }
    }
}

fn add_rebalances(page: &mut MetricsPage, metrics: &WorkerMetrics) {
    let is_rebalancing = metrics.rebalancing_since.is_some();
    let count = metrics.rebalance_millis.count;
    let since = metrics.rebalanced.map(|time| time.elapsed()).unwrap_or_default();
    let mut group = page.group("kafka_connect_worker_rebalance", &[]);
    group.add_count("rebalancing", is_rebalancing.into(), "1 while this worker takes part in a rebalance.");
    group.add_count("completed_rebalances_total", count, "The rebalances that this worker has completed.");
    group.add_count("epoch", count, "A number that grows with each of this worker's rebalances.");
    group.add(
        "time_since_last_rebalance_ms",
        since.as_millis() as f64,
        "The milliseconds since this worker last completed a rebalance.",
    );
    let millis = &metrics.rebalance_millis;
    group.add("rebalance_avg_time_ms", millis.mean(), "The mean time of a rebalance, in milliseconds.");
    group.add("rebalance_max_time_ms", millis.max(), "The longest time of a rebalance, in milliseconds.");
}

fn add_states(page: &mut MetricsPage, metrics: &WorkerMetrics) {
    let mut task_states = BTreeMap::<_, Vec<_>>::new();
    for (ConnectorTaskId { connector, task }, status) in metrics.statuses.iter() {
        let number = task.map(|task| task.to_string());
        let state = status.state.name().to_lowercase();
        let mut labels = vec![("connector", connector.as_str())];
        labels.extend(number.as_deref().map(|number| ("task", number)));
        labels.push(("status", &state));
        let help = "1 for the state that a connector or a task is in.";
        page.group("kafka_connect_connector", &labels).add("status", 1.0, help);
        task_states.entry(connector).or_default().extend(task.and(Some(status.state)));
    }
    for (connector, states) in task_states {
        // Strimzi's rules give the first name, and the exporter's own the second.
        for prefix in ["kafka_connect_worker_connector", "kafka_connect_connect_worker_connector"] {
            let mut group = page.group(prefix, &[("connector", connector)]);
            group.add("total_task_count", states.len() as f64, "The connector's tasks on this worker.");
            group.add("destroyed_task_count", 0.0, "Always 0, since a task that is deleted is forgotten.");
            for state in RunState::ALL.into_iter().filter(|state| *state != RunState::Stopped) {
                let name = state.name().to_lowercase();
                let count = states.iter().filter(|other| **other == state).count();
                let help = format!("The connector's {name} tasks on this worker.");
                group.add(&format!("{name}_task_count"), count as f64, &help);
            }
        }
    }
}
