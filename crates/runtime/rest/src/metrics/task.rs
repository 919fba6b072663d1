//! The metrics of each task that has a thread here.

use culvert_plugin::{ConnectorPlugin, Outage};
use culvert_task::metrics::{ErrorCounts, TaskMetrics, ratio};
use culvert_worker::WorkerContext;
use culvert_worker::metrics::WorkerMetrics;
use culvert_worker::state::ConnectorTaskId;

use super::page::{Labels, MetricsPage};
use crate::views::plugin;

pub(super) fn add_all(page: &mut MetricsPage, worker: &WorkerContext, worker_metrics: &WorkerMetrics) {
    let configs = worker.state.configs();
    for (ConnectorTaskId { connector, task }, (metrics, outages)) in &worker_metrics.tasks {
        let task = task.unwrap_or_default().to_string();
        let metrics = metrics.lock().clone();
        let labels = [("connector", &**connector), ("task", &task)];
        add_common(page, &labels, &metrics);
        add_errors(page, &labels, &metrics.errors);
        add_outages(page, &labels, &outages.all());
        match configs.connectors.get(connector).and_then(|definition| plugin(worker, &definition.written)) {
            Some(ConnectorPlugin::Source(_)) => add_source(page, &labels, &metrics),
            Some(ConnectorPlugin::Sink(_)) | None => add_sink(page, &labels, &metrics),
        }
    }
}

fn add_common(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    let paused = ratio(metrics.resting_samples as f64, metrics.samples as f64);
    let mut group = page.group("kafka_connect_connector_task", labels);
    group.add("running_ratio", 1.0 - paused, "The share of its time in which the task was not paused.");
    group.add("pause_ratio", paused, "The share of its time in which the task was paused.");
    group.add(
        "batch_size_avg",
        metrics.read.mean(),
        "The mean number of records in a batch of the last 30 s.",
    );
    group.add("batch_size_max", metrics.read.max(), "The most records in a batch of the last 30 s.");
    group.add_times("offset_commit", &metrics.commit_millis, "a commit");
    let (commits, failed) = (metrics.commit_millis.count as f64, metrics.failed_commits as f64);
    for (outcome, count, verb) in [("success", commits, "worked"), ("failure", failed, "failed")] {
        let help = format!("The share of the attempts at a commit that {verb}, from 0 to 1.");
        group.add(&format!("offset_commit_{outcome}_percentage"), ratio(count, commits + failed), &help);
    }
    page.group("culvert_task", labels).add(
        "oldest_unwritten_seconds",
        metrics.unwritten_for().as_secs_f64(),
        "How long ago the oldest record that is not yet committed was read.",
    );
}

fn add_errors(page: &mut MetricsPage, labels: Labels<'_>, errors: &ErrorCounts) {
    let last = errors.last.map_or(0, |time| time.as_millisecond().cast_unsigned());
    let mut group = page.group("kafka_connect_task_error", labels);
    for (suffix, count, help) in [
        ("total_record_failures", errors.failures, "The failed attempts at a record, with those retried."),
        ("total_record_errors", errors.failures - errors.retries, "The records that failed for good."),
        ("total_records_skipped", errors.skipped, "The records that were skipped under errors.tolerance."),
        ("total_retries", errors.retries, "The attempts at a record that met an outage."),
        ("total_errors_logged", errors.logged, "The skipped records that were logged."),
        ("deadletterqueue_produce_requests", errors.letters, "The dead letters that were queued."),
        ("deadletterqueue_produce_failures", errors.lost_letters, "The dead letters that were not taken."),
        ("last_error_timestamp", last, "When a record last failed, in milliseconds since 1970, or else 0."),
    ] {
        group.add_count(suffix, count, help);
    }
}

fn add_outages(page: &mut MetricsPage, labels: Labels<'_>, outages: &[Outage]) {
    let help = "The services that the task waits for.";
    page.group("culvert_task", labels).add("outages", outages.len() as f64, help);
    for Outage { service, since, .. } in outages {
        let labels = [labels, &[("service", service.trim_start_matches("the "))]].concat();
        let help = "For how long the task has waited for this service.";
        page.group("culvert_task", &labels).add("outage_seconds", since.elapsed().as_secs_f64(), help);
    }
}

fn add_sink(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    let mut group = page.group("kafka_connect_sink_task", labels);
    group.add_records("sink_record_read", &metrics.read, "read from Kafka");
    group.add_records("sink_record_send", &metrics.sent, "passed to the sink");
    group.add_times("put_batch", &metrics.batch_millis, "converting a batch and passing it to the sink");
    for (suffix, count, help) in [
        ("sink_record_active_count", metrics.active, "The records that are read, but not yet committed."),
        ("partition_count", metrics.partitions as u64, "The partitions that the task holds."),
        ("offset_commit_completion_total", metrics.commit_millis.count, "The commits that were completed."),
        ("offset_commit_skip_total", metrics.discarded_cuts, "The cuts that were dropped, to be read again."),
    ] {
        group.add_count(suffix, count, help);
    }
    let mut group = page.group("culvert_task", labels);
    let footprint = &metrics.footprint;
    group.add("buffered_bytes", footprint.buffered_bytes as f64, "What the sink holds in memory.");
    group.add("spilled_bytes", footprint.spilled_bytes as f64, "What the sink holds in its spill file.");
    for (suffix, count, help) in [
        ("replays_total", metrics.replays, "The partitions whose cut was replayed after a crash."),
        ("replay_mismatches_total", metrics.mismatches, "The replays that differed, and may repeat records."),
        (
            "gap_records_total",
            metrics.gap_records,
            "The offsets that retention removed before they were read.",
        ),
    ] {
        group.add_count(suffix, count, help);
    }
}

fn add_source(page: &mut MetricsPage, labels: Labels<'_>, metrics: &TaskMetrics) {
    let mut group = page.group("kafka_connect_source_task", labels);
    group.add_records("source_record_poll", &metrics.read, "read from the source");
    group.add_records("source_record_write", &metrics.sent, "passed to the producer");
    group.add_times("poll_batch", &metrics.batch_millis, "reading a batch");
    let help = "The records that are read, but whose offsets are not yet stored.";
    group.add_count("source_record_active_count", metrics.active, help);
}
