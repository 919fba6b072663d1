"""What `/metrics` says, as Prometheus's own parser reads it."""

import re

from prometheus_client.parser import text_string_to_metric_families

from harness.kafka import Record
from harness.names import unique_name
from harness.provision import ROOT
from harness.rest import connector_path
from support.connectors import Lines, await_states, new_cluster
from support.culvert import NO_FLUSH
from support.job import JSON_LINES

# The attributes of Java's beans, under the prefixes that the JMX exporter's rules give them.
JAVAS = {
    "worker": "(connector|task)_count (connector|task)_startup_(attempts|success|failure)_total "
    "connector_(total|running|paused|failed|unassigned|destroyed|restarting)_task_count",
    "connect_worker": "connector_(total|running|paused|failed|unassigned|destroyed|restarting)_task_count",
    "worker_rebalance": "rebalancing completed_rebalances_total epoch time_since_last_rebalance_ms "
    "rebalance_(avg|max)_time_ms",
    "connector": "status",
    "connector_task": "(running|pause)_ratio batch_size_(avg|max) offset_commit_(avg|max)_time_ms "
    "offset_commit_(success|failure)_percentage",
    "sink_task": "sink_record_(read|send)_(rate|total) sink_record_active_count partition_count "
    "put_batch_(avg|max)_time_ms offset_commit_(completion|skip)_total",
    "source_task": "source_record_(poll|write)_(rate|total) source_record_active_count poll_batch_(avg|max)_time_ms",
    "task_error": "total_record_(errors|failures) total_records_skipped total_retries total_errors_logged "
    "deadletterqueue_produce_(requests|failures) last_error_timestamp",
}


def expand(pattern):
    choice = re.search(r"\((.*?)\)", pattern)
    return (
        [it for word in choice[1].split("|") for it in expand(pattern.replace(choice[0], word))]
        if choice
        else [pattern]
    )


def samples(worker, connector=None):
    """By name, of one connector or of all."""
    families = text_string_to_metric_families(worker.api.call("GET", "/metrics").text)
    found = (sample for family in families for sample in family.samples)
    return {it.name: it.value for it in found if connector in (None, it.labels.get("connector"))}


def await_samples(worker, connector, **wanted):
    """Each keyword is the end of a name."""

    def has_all():
        found = samples(worker, connector).items()
        return all(any(name.endswith(end) and value == wanted[end] for name, value in found) for end in wanted)

    worker.wait_until(has_all, str(wanted))
    return samples(worker, connector)


def test_the_names_are_those_of_javas_dashboards_and_the_manuals(culvert, kafka, tmp_path):
    worker, lines, name = culvert.serve(settings=new_cluster()), Lines(kafka, tmp_path), 'a "b" \\ é'
    worker.api.put(lines.source | {"name": name})
    worker.api.put(lines.sink)
    worker.api.put(lines.source | {"name": "waits", "file": tmp_path / "missing"})
    lines.add(7)
    await_samples(worker, name, poll_total=7, write_total=7, active_count=0, running_task_count=1)
    await_samples(worker, lines.sink["name"], read_total=7, send_total=7, partition_count=1)
    await_samples(worker, "waits", outages=1)
    javas = {
        f"kafka_connect_{group}_{it}" for group, all in JAVAS.items() for word in all.split() for it in expand(word)
    }
    assert set(samples(worker)) == javas | set(re.findall(r"culvert_task_\w+", (ROOT / "docs/worker.md").read_text()))


def test_lag_age_and_bytes_follow_a_sink_through_a_pause(culvert, new_job):
    job = new_job(partitions=2)
    job.send_numbered(10)
    worker, path = culvert.serve(job, settings=NO_FLUSH), connector_path(job.name)
    found = await_samples(worker, job.name, active_count=10, lag_records=0)
    assert min(found["culvert_task_oldest_unwritten_seconds"], found["culvert_task_buffered_bytes"]) > 0
    worker.api.call_json("PUT", f"{path}/pause")
    await_states(worker, job.name, "PAUSED", "PAUSED")
    job.assert_stored_once()
    job.send_numbered(4)
    await_samples(worker, job.name, lag_records=4, unwritten_seconds=0, completion_total=1, paused_task_count=1)
    worker.api.call_json("PUT", f"{path}/resume")
    await_samples(worker, job.name, lag_records=0, read_total=14, active_count=4)


def test_bad_records_are_counted(culvert, new_job):
    letters = {"errors.deadletterqueue.topic.name": unique_name(), "errors.deadletterqueue.topic.replication.factor": 1}
    job = new_job(JSON_LINES | letters | {"errors.tolerance": "all"})
    job.send(Record(job.topic, value) for value in (b"1", b"{", b"2", b"}"))
    counts = {"read_total": 4, "send_total": 2, "records_skipped": 2, "record_errors": 2, "produce_requests": 2}
    assert await_samples(culvert.serve(job), job.name, **counts)["kafka_connect_task_error_last_error_timestamp"] > 0


def test_an_outage_shows_in_the_status_and_a_restart_amid_it_is_a_replay(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_numbered(3)
    proxy.inject_fault("put", float("inf"), lambda _: None)
    worker = culvert.serve(job, settings={"task.shutdown.graceful.timeout.ms": 100})
    await_samples(worker, job.name, outages=1)
    trace = worker.wait_until(lambda: worker.api.status(job.name)["tasks"][0].get("trace"), "the cause")
    assert (trace[:11], worker.api.states(job.name)) == ("waiting for", ["RUNNING"] * 2)
    worker.api.call_json("POST", f"/connectors/{job.name}/tasks/0/restart")
    await_samples(worker, job.name, replays_total=1)
    proxy.intercept = proxy.forward
    await_samples(worker, job.name, outages=0, completion_total=1, mismatches_total=0)
    job.assert_stored_once()
