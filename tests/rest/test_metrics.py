"""What `/metrics` says, as Prometheus's own tools read it, and what the rules and the dashboard make of it."""

import json
import re
import subprocess

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from harness import provision
from harness.kafka import Record
from harness.names import unique_name
from harness.provision import ROOT
from harness.rest import connector_path
from harness.servers import free_port
from support.connectors import Lines, await_states, new_cluster
from support.culvert import NO_FLUSH, await_outage
from support.job import JSON_LINES

RULES = ROOT / "deploy/prometheus-alerts.yaml"
RULE_CASES = ROOT / "tests/rest/alert_cases.yaml"
DASHBOARD = ROOT / "deploy/grafana-dashboard.json"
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


def promtool(*arguments, text=None):
    return subprocess.run([provision.promtool(), *arguments], input=text, capture_output=True, text=True)


def rules():
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def panel_queries():
    return [target["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"] for target in panel["targets"]]


def assert_promtool_objects_only_to_connects_names(text):
    result = promtool("check", "metrics", text=text)
    about_names = r'kafka_connect_\w+ (metric names should not contain abbreviated units|non-\w+ .* "_count" suffix)'
    assert [line for line in result.stderr.splitlines() if not re.fullmatch(about_names, line)] == []
    assert result.returncode == 3, "that is the status for a page that parses, and has such remarks"


def assert_queries_name_only_what_exists(text):
    """Each metric in a query exists, and so does each label that the query selects or groups by."""
    labels = {}
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            labels.setdefault(sample.name, {"job", "instance"}).update(sample.labels)
    variables = [variable["query"] for variable in json.loads(DASHBOARD.read_text())["templating"]["list"][1:]]
    for query in [*panel_queries(), *variables, *(rule["expr"] for rule in rules())]:
        selectors = re.findall(r"((?:culvert|kafka)_\w+)(\{.*?})?", query)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \((.*?)\)", query)))
        assert selectors, query
        for name, matchers in selectors:
            assert {*re.findall(r"(\w+)=", matchers), *grouped} <= labels[name], query


def test_the_names_are_those_that_java_the_manual_the_rules_and_the_dashboard_use(culvert, kafka, tmp_path):
    worker, lines, name = culvert.serve(settings=new_cluster()), Lines(kafka, tmp_path), 'a "b" \\ é'
    worker.api.put(lines.source | {"name": name})
    worker.api.put(lines.sink)
    worker.api.put(lines.source | {"name": "waits", "file": tmp_path / "missing"})
    lines.add(7)
    await_samples(worker, name, poll_total=7, write_total=7, active_count=0, running_task_count=1)
    await_samples(worker, lines.sink["name"], read_total=7, send_total=7, partition_count=1, lag_known=1)
    await_samples(worker, "waits", outages=1)
    javas = {
        f"kafka_connect_{group}_{it}" for group, all in JAVAS.items() for word in all.split() for it in expand(word)
    }
    assert set(samples(worker)) == javas | set(re.findall(r"culvert_\w+", (ROOT / "docs/monitoring.md").read_text()))
    text = worker.api.call("GET", "/metrics").text
    assert_promtool_objects_only_to_connects_names(text)
    assert_queries_name_only_what_exists(text)


def test_every_alert_fires_in_its_case():
    result = promtool("test", "rules", RULE_CASES)
    assert result.returncode == 0, result.stdout + result.stderr
    cases = [case for test in yaml.safe_load(RULE_CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    alerts = {rule["alert"] for rule in rules()}
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == alerts
    assert set(re.findall(r"`(Culvert\w+)`", (ROOT / "docs/monitoring.md").read_text())) == alerts


def test_the_dashboards_queries_parse(tmp_path):
    queries = [query.replace("$__rate_interval", "1m") for query in panel_queries()]
    records = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": records}]}))
    result = promtool("check", "rules", tmp_path / "rules.yaml")
    assert f"SUCCESS: {len(records)} rules" in result.stdout, result.stderr


@pytest.mark.parametrize("is_cluster", [False, True], ids=["standalone", "cluster"])
def test_a_sink_that_has_failed_or_is_stopped_still_has_its_lag(culvert, new_job, is_cluster):
    job = new_job(JSON_LINES | {"tasks.max": 2, "topics": None}, partitions=2)
    job.settings["topics.regex"] = job.topic
    worker = culvert.serve(settings=new_cluster() if is_cluster else {})
    job.send(Record(job.topic, value, partition) for partition in (0, 1) for value in (b"1", b"{", b"2"))
    worker.api.put(job.config)
    await_states(worker, job.name, "RUNNING", "FAILED", "FAILED")
    # Both tasks may have failed on one partition, and left the other unread.
    lag = len(job.records) - job.committed()
    assert lag in (4, 5)
    await_samples(worker, job.name, connector_lag_records=lag, task_lag_records=lag, lag_known=1)
    worker.api.call_json("PUT", f"{connector_path(job.name)}/stop")
    job.send([Record(job.topic, b"3")])
    await_samples(worker, job.name, connector_lag_records=lag + 1, total_task_count=0)


def test_a_lag_that_is_unknown_is_left_out(culvert, new_job):
    job = new_job()
    worker = culvert.serve(job, settings={"bootstrap.servers": f"127.0.0.1:{free_port()}"})
    await_outage(worker, job, "broker")
    assert {name: value for name, value in samples(worker).items() if "_lag_" in name} == {
        "culvert_connector_lag_known": 0
    }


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
