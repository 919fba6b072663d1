//! The lag of sinks and of their tasks. One that is not known is left out.

use std::collections::BTreeMap;
use std::time::Instant;

use culvert_plugin::ConnectorPlugin;
use culvert_worker::WorkerContext;
use culvert_worker::metrics::WorkerMetrics;
use culvert_worker::state::ConnectorTaskId;

use super::page::MetricsPage;
use crate::views::plugin;

pub(super) fn add_all(page: &mut MetricsPage, worker: &WorkerContext, metrics: &WorkerMetrics) {
    let mut task_lags = BTreeMap::new();
    for (id, (task_metrics, _)) in &metrics.tasks {
        task_lags.extend(task_metrics.lock().sample().lag.map(|lag| (id.clone(), lag)));
    }
    let configs = worker.state.configs();
    for ConnectorTaskId { connector, .. } in metrics.statuses.keys().filter(|id| id.task.is_none()) {
        let Some(definition) = configs.connectors.get(connector) else { continue };
        if !matches!(plugin(worker, &definition.written), Some(ConnectorPlugin::Sink(_))) {
            continue;
        }
        let tasks = configs.tasks(connector, &worker.settings);
        let task_id = |task| ConnectorTaskId::new(connector, Some(task));
        let status_map = worker.state.status_map.lock();
        let now = Instant::now();
        let lag = status_map.samples.lag(connector, tasks, now);
        let has_lag = |id| {
            task_lags.contains_key(&id) || status_map.samples.at(&id, now).is_some_and(|it| it.lag.is_some())
        };
        // If no task holds partitions, the first stands for all, so that a sum over the tasks stays true.
        if tasks > 0 && !(0..tasks).map(task_id).any(has_lag) {
            task_lags.extend(lag.map(|lag| (task_id(0), lag)));
        }
        add_connector(page, connector, lag);
    }
    for (ConnectorTaskId { connector, task }, lag) in task_lags {
        let task = task.unwrap_or_default().to_string();
        let help = "The offsets that the task has yet to read. Absent while that is unknown.";
        page.group("culvert_task", &[("connector", &connector), ("task", &task)]).add_count(
            "lag_records",
            lag,
            help,
        );
    }
}

fn add_connector(page: &mut MetricsPage, connector: &str, lag: Option<u64>) {
    let mut group = page.group("culvert_connector", &[("connector", connector)]);
    group.add_count("lag_known", lag.is_some().into(), "1 if the sink's lag is known, or else 0.");
    if let Some(lag) = lag {
        let help = "The offsets that the sink has yet to read, in any state. Absent while that is unknown.";
        group.add_count("lag_records", lag, help);
    }
}
