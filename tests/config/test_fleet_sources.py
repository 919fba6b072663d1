"""`check` and `run` take connectors as people keep them."""

import json

import pytest
import yaml

from harness.properties import properties
from harness.worker import STRING_CONVERTER
from support.connectors import STRINGS, Lines, await_states
from support.manual import example
from support.verdicts import check_json, messages, verdicts

SECRET = "hunter2-in-clear"
LINES = {"connector.class": "FileStreamSink", "topics": "t"} | STRINGS
FLEET = {
    "plain": LINES,
    "lettered": LINES | {"errors.deadletterqueue.topic.name": "dead"},
    "mongo": {"connector.class": "com.mongodb.kafka.connect.MongoSinkConnector", "connection.uri": SECRET},
}
VERDICTS = {"plain": "runs", "lettered": "differs", "mongo": "needs"}
OTHER_KIND = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": SECRET}}


def resource(name, config, **spec):
    own = {key: value for key, value in config.items() if key not in ("name", "connector.class")}
    spec = {"class": config["connector.class"], "tasksMax": 1, "config": own} | spec
    return {"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaConnector", "metadata": {"name": name}, "spec": spec}


RESOURCES = [OTHER_KIND, *(resource(name, config) for name, config in FLEET.items())]
TEXTS = {
    "reply.json": json.dumps({name: {"info": {"name": name, "config": it}} for name, it in FLEET.items()}),
    "documents.yaml": yaml.safe_dump_all(RESOURCES),
    "list.yml": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": RESOURCES}),
    "list.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": RESOURCES}),
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_or_standard_input_gets_a_verdict_for_each_connector(name, culvert):
    path = culvert.write(name, TEXTS[name])
    with path.open() as stdin:
        for status, entries in (check_json(culvert, path), check_json(culvert, "-", stdin=stdin)):
            assert (status, verdicts(entries)) == (2, VERDICTS)
    report = culvert.execute("check", path).stdout
    assert {"plain: runs", "lettered: runs, with these differences", "mongo: needs this"} < set(report.splitlines())
    assert SECRET not in report + json.dumps(entries)


def test_a_folder_is_read_whole_but_for_what_is_hidden_or_no_connector(culvert):
    culvert.write("fleet/a.properties", properties({"name": "plain"} | FLEET["plain"]))
    culvert.write("fleet/team/b.JSON", {"name": "lettered", "config": FLEET["lettered"]})
    culvert.write("fleet/team/c.yaml", yaml.safe_dump(resource("mongo", FLEET["mongo"])))
    culvert.write("fleet/..data/a.properties", properties({"name": "hidden"} | LINES))
    culvert.write("fleet/a.properties.bak", properties({"name": "old"} | LINES))
    culvert.write("fleet/secrets.properties", f"password={SECRET}")
    worker = culvert.write("fleet/worker.properties", "bootstrap.servers=127.0.0.1:1")
    for sources in (["fleet"], [worker, "fleet"]):
        assert verdicts(check_json(culvert, *sources)[1]) == VERDICTS
    report = culvert.execute("check", "fleet").stdout
    assert "fleet/secrets.properties: passed over" in report
    assert SECRET not in report


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", yaml.safe_dump(OTHER_KIND), "neither a config with `connector.class` nor a KafkaConnector"),
        ("a.yaml", "kind: KafkaConnector\n  spec: {{ .Values }}", "invalid YAML"),
        ("a.json", '{"error_code": 401, "message": "no"}', "neither a config"),
        ("a.json", '["plain"]', "?expand=info"),
        ("a.properties", "name=a\ntopics=t", "connector.class: this key is required"),
    ],
)
def test_a_source_without_a_usable_connector_fails(name, text, cause, culvert):
    result = culvert.execute("check", culvert.write(name, text))
    assert (result.returncode, cause in result.stdout) == (2, True)


def test_an_empty_pipe_or_folder_does_not_pass(culvert):
    (culvert.folder / "empty").mkdir()
    assert [culvert.execute("check", source).returncode for source in ("-", "empty")] == [2, 2]


def test_a_connector_file_alone_is_checked_as_a_connector(culvert):
    path = culvert.write("sink.properties", properties({"name": "a", "tasks.max": 0} | LINES))
    status, entries = check_json(culvert, path)
    assert (status, "tasks.max" in messages(entries["a"], "error")) == (2, True)
    assert "name the worker's file first" in culvert.execute("check", "--connect", path).stdout


def test_what_only_a_worker_file_could_settle_is_assumed(culvert):
    source = {
        "name": "a",
        "connector.class": "io.confluent.connect.jdbc.JdbcSourceConnector",
        "connection.url": "${file:/elsewhere/db.properties:url}",
        "mode": "incrementing",
        "exactly.once.support": "required",
        "producer.override.sasl.mechanism": "PLAIN",
        "key.converter": STRING_CONVERTER,
    }
    status, entries = check_json(culvert, culvert.write("a.json", source))
    assert (status, verdicts(entries)) == (0, {"a": "runs"})
    for assumption, words in zip(
        entries["a"]["assumptions"], ["value.converter", "connection.url", "security", "exactly.once"], strict=True
    ):
        assert words in assumption
    source["connection.password"] = "${secrets:kafka/db:password}"
    assert "connection.password" in messages(check_json(culvert, culvert.write("a.json", source))[1]["a"], "warning")


def test_an_error_in_the_worker_file_holds_every_connector_up(culvert):
    worker = culvert.write("worker.properties", "offset.flush.interval.ms=soon")
    status, entries = check_json(culvert, worker, culvert.write("a.json", {"name": "a"} | LINES))
    assert (status, verdicts(entries)) == (2, {"a": "needs"})


def test_json_shows_a_placeholder_in_place_of_its_value(culvert):
    provider = "config.providers=env\nconfig.providers.env.class=EnvVarConfigProvider"
    sink = culvert.write("a.json", {"name": "a", "file": "${env:PLACE}"} | LINES)
    files = culvert.write("worker.properties", provider), sink
    _, entries = check_json(culvert, *files, environment={"PLACE": f'"{SECRET}\\'})
    assert "${env:PLACE}" in entries["a"]["description"][0]
    assert SECRET not in json.dumps(entries)


def test_the_manuals_resource_runs(culvert):
    resource_file = culvert.write("orders.yaml", example("docs/check.md", "Strimzi", "yaml"))
    status, entries = check_json(culvert, resource_file)
    assert (status, verdicts(entries)) == (0, {"orders-to-s3": "runs"})


def test_run_takes_a_folder_with_yaml_and_keeps_its_states(culvert, kafka, tmp_path):
    lines = Lines(kafka, tmp_path)
    sink = json.loads(json.dumps(lines.sink, default=str)) | {"errors.log.enable": True}
    resources = [
        OTHER_KIND,
        resource("copy", sink),
        resource("paused", LINES | {"topics": lines.topic}, pause=True),
        resource("stopped", LINES, state="stopped"),
    ]
    culvert.write("fleet/sinks.yaml", yaml.safe_dump_all(resources))
    culvert.write("fleet/source.properties", properties(lines.source))
    worker = culvert.serve(connector_files=[tmp_path / "fleet"])
    lines.add(3)
    lines.await_copy(worker)
    assert lines.copied() == lines.written
    await_states(worker, "paused", "PAUSED", "PAUSED")
    await_states(worker, "stopped", "STOPPED")
    assert worker.api.call_json("GET", "/connectors/copy/config")["errors.log.enable"] == "true"
