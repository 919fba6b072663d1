//! `/metrics`: Connect's metrics under the names that the JMX exporter's rules give them, and Culvert's own.
//!
//! As in Java, each worker tells of its own tasks.

use std::collections::BTreeMap;
use std::fmt::Write;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use culvert_plugin::ConnectorPlugin;
use culvert_task::metrics::{Series, TaskMetrics, ratio};
use culvert_worker::WorkerContext;
use culvert_worker::metrics::{StartCounts, WorkerMetrics};
use culvert_worker::state::{ConnectorTaskId, RunState};

use crate::request::WorkerHandle;
use crate::views::plugin;

type Labels<'a> = &'a [(&'a str, &'a str)];

/// The lines of each metric, which the format wants together.
#[derive(Default)]
struct MetricsPage(BTreeMap<String, String>);

impl MetricsPage {
    fn add(&mut self, prefix: &str, labels: Labels<'_>, samples: &[(&str, f64)]) {
        let escape = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<_> =
            labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        for (suffix, value) in samples {
            let name = format!("{prefix}_{suffix}");
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let lines = self.0.entry(name.clone()).or_insert_with(|| format!("# TYPE {name} {kind}\n"));
            _ = writeln!(lines, "{name}{labels} {value}");
        }
    }

    fn add_times(&mut self, prefix: &str, labels: Labels<'_>, millis: &Series) {
        self.add(prefix, labels, &[("avg_time_ms", millis.mean()), ("max_time_ms", millis.max())]);
    }

    fn add_records(&mut self, prefix: &str, labels: Labels<'_>, records: &Series) {
        self.add(prefix, labels, &[("rate", records.rate()), ("total", records.sum)]);
    }
}

pub(crate) async fn scrape(State(worker): WorkerHandle) -> impl IntoResponse {
    let mut page = MetricsPage::default();
    let worker_metrics = worker.metrics.lock().clone();
    let configs = worker.state.configs();
    add_worker(&mut page, &worker, &worker_metrics);
    add_states(&mut page, &worker);
    for (ConnectorTaskId { connector, task }, (metrics, outages)) in &worker_metrics.tasks {
        let task = task.unwrap_or_default().to_string();
        let metrics = metrics.lock().clone();
        let labels = [("connector", &**connector), ("task", &task)];
        add_task(&mut page, &labels, &metrics);
        match configs.connectors.get(connector).and_then(|definition| plugin(&worker, &definition.written)) {
            Some(ConnectorPlugin::Source(_)) => add_source(&mut page, &labels, &metrics),
            Some(ConnectorPlugin::Sink(_)) | None => add_sink(&mut page, &labels, &metrics),
        }
        let outages = outages.all();
        page.add("culvert_task", &labels, &[("outages", outages.len() as f64)]);
        for outage in outages {
            let labels = [labels[0], labels[1], ("service", outage.service.trim_start_matches("the "))];
            page.add("culvert_task", &labels, &[("outage_seconds", outage.since.elapsed().as_secs_f64())]);
        }
    }
    (
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        page.0.into_values().collect::<String>(),
    )
}

fn add_worker(page: &mut MetricsPage, worker: &WorkerContext, worker_metrics: &WorkerMetrics) {
    let counts = [
        ("connector_count", worker_metrics.connectors as f64),
        ("task_count", worker_metrics.tasks.len() as f64),
    ];
    page.add("kafka_connect_worker", &[], &counts);
    for (part, StartCounts { successes, failures }) in
        [("connector", worker_metrics.connector_starts), ("task", worker_metrics.task_starts)]
    {
        let counts = [
            ("attempts_total", successes + failures),
            ("success_total", successes),
            ("failure_total", failures),
        ];
        page.add(
            &format!("kafka_connect_worker_{part}_startup"),
            &[],
            &counts.map(|(name, count)| (name, count as f64)),
        );
    }
    if worker.settings.group_id().is_some() {
        let (count, since) = (
            worker_metrics.rebalance_millis.count as f64,
            worker_metrics.rebalanced.map(|time| time.elapsed()),
        );
        let samples = [
            ("rebalancing", u8::from(worker_metrics.rebalancing_since.is_some()).into()),
            ("completed_rebalances_total", count),
            ("epoch", count),
            ("time_since_last_rebalance_ms", since.unwrap_or_default().as_millis() as f64),
        ];
        page.add("kafka_connect_worker_rebalance", &[], &samples);
        page.add_times("kafka_connect_worker_rebalance_rebalance", &[], &worker_metrics.rebalance_millis);
    }
}

fn add_states(page: &mut MetricsPage, worker: &WorkerContext) {
    let mut task_states = BTreeMap::<_, Vec<_>>::new();
    let status_map = worker.state.status_map.lock();
    for (ConnectorTaskId { connector, task }, status) in
        status_map.statuses.iter().filter(|(_, status)| status.worker == worker.id)
    {
        let (number, state) = (task.map(|task| task.to_string()), status.state.name().to_lowercase());
        let labels = [("connector", Some(connector)), ("task", number.as_ref()), ("status", Some(&state))];
        let labels: Vec<_> =
            labels.into_iter().filter_map(|(name, value)| Some((name, value?.as_str()))).collect();
        page.add("kafka_connect_connector", &labels, &[("status", 1.0)]);
        task_states.entry(connector).or_default().extend(task.and(Some(status.state)));
    }
    for (connector, states) in task_states {
        let count = |state: RunState| (state.name(), states.iter().filter(|other| **other == state).count());
        let counted = RunState::ALL.into_iter().filter(|state| *state != RunState::Stopped).map(count);
        for (name, count) in counted.chain([("total", states.len()), ("destroyed", 0)]) {
            let name = format!("connector_{}_task_count", name.to_lowercase());
            // Strimzi's rules give the first name, and the exporter's own the second.
            for prefix in ["kafka_connect_worker", "kafka_connect_connect_worker"] {
                page.add(prefix, &[("connector", connector)], &[(&name, count as f64)]);
            }
        }
    }
}

fn add_task(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    let TaskMetrics { errors, read, commit_millis, .. } = metrics;
    let (commits, failed) = (commit_millis.count as f64, metrics.failed_commits as f64);
    let paused = ratio(metrics.resting_samples as f64, metrics.samples as f64);
    let samples = [
        ("running_ratio", 1.0 - paused),
        ("pause_ratio", paused),
        ("batch_size_avg", read.mean()),
        ("batch_size_max", read.max()),
        ("offset_commit_success_percentage", ratio(commits, commits + failed)),
        ("offset_commit_failure_percentage", ratio(failed, commits + failed)),
    ];
    page.add("kafka_connect_connector_task", labels, &samples);
    page.add_times("kafka_connect_connector_task_offset_commit", labels, commit_millis);
    let counts = [
        ("total_record_failures", errors.failures),
        ("total_record_errors", errors.failures - errors.retries),
        ("total_records_skipped", errors.skipped),
        ("total_retries", errors.retries),
        ("total_errors_logged", errors.logged),
        ("deadletterqueue_produce_requests", errors.letters),
        ("deadletterqueue_produce_failures", errors.lost_letters),
        ("last_error_timestamp", errors.last.map_or(0, |time| time.as_millisecond().cast_unsigned())),
    ];
    page.add("kafka_connect_task_error", labels, &counts.map(|(name, count)| (name, count as f64)));
    page.add("culvert_task", labels, &[("oldest_unwritten_seconds", metrics.unwritten_for().as_secs_f64())]);
}

fn add_sink(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    page.add_records("kafka_connect_sink_task_sink_record_read", labels, &metrics.read);
    page.add_records("kafka_connect_sink_task_sink_record_send", labels, &metrics.sent);
    page.add_times("kafka_connect_sink_task_put_batch", labels, &metrics.batch_millis);
    let samples = [
        ("sink_record_active_count", metrics.active as f64),
        ("partition_count", metrics.partitions as f64),
        ("offset_commit_completion_total", metrics.commit_millis.count as f64),
        ("offset_commit_skip_total", metrics.discarded_cuts as f64),
    ];
    page.add("kafka_connect_sink_task", labels, &samples);
    let samples = [
        ("buffered_bytes", metrics.footprint.buffered_bytes as f64),
        ("spilled_bytes", metrics.footprint.spilled_bytes as f64),
        ("replays_total", metrics.replays as f64),
        ("replay_mismatches_total", metrics.mismatches as f64),
        ("gap_records_total", metrics.gap_records as f64),
    ];
    page.add("culvert_task", labels, &samples);
    page.add("culvert_task", labels, metrics.lag.map(|lag| ("lag_records", lag as f64)).as_slice());
}

fn add_source(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    page.add_records("kafka_connect_source_task_source_record_poll", labels, &metrics.read);
    page.add_records("kafka_connect_source_task_source_record_write", labels, &metrics.sent);
    page.add_times("kafka_connect_source_task_poll_batch", labels, &metrics.batch_millis);
    page.add("kafka_connect_source_task", labels, &[("source_record_active_count", metrics.active as f64)]);
}
