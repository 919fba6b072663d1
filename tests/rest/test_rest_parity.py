"""Culvert answers as Apache's own worker does, and so existing clients work."""

import re

import pytest
import yaml
from kafka_connect import KafkaConnect
from openapi_spec_validator import validate

from harness.names import unique_name
from support.connectors import JAVA, STRINGS, Lines, await_states, new_cluster
from support.rest_series import Series


def replies(culvert, kafka, settings, java):
    prefix = unique_name()
    kafka.create_topic(f"{prefix}-lines")
    (culvert.folder / prefix).mkdir()
    worker = culvert.serve(settings=STRINGS | JAVA | settings, java=java)
    lines = Series(worker.api, prefix, culvert.folder / prefix).run()
    worker.kill()
    return lines


def is_javas_slip(java, ours):
    """Java answers 500 to some mistakes of the caller. Culvert gives 400, or 404 for an unknown connector."""
    return " -> 500 " in java and ours == java.replace("500", "404" if "/nobody" in java else "400")


@pytest.mark.long
@pytest.mark.parametrize(("settings", "slips"), [(dict, 13), (new_cluster, 10)], ids=["standalone", "distributed"])
def test_every_route_answers_as_javas_does(culvert, kafka, settings, slips):
    pairs = zip(*(replies(culvert, kafka, settings(), java) for java in (True, False)), strict=True)
    different = [(java, ours) for java, ours in pairs if java != ours]
    assert "".join(f"\n{java}\n{ours}\n" for java, ours in different if not is_javas_slip(java, ours)) == ""
    assert len(different) == slips


def test_a_third_party_client_manages_a_connector(culvert, kafka, tmp_path):
    worker, lines = culvert.serve(settings=new_cluster()), Lines(kafka, tmp_path)
    client, config = KafkaConnect(worker.api.url), {key: str(value) for key, value in lines.source.items()}
    name = config["name"]
    assert re.match(r"4\.1\.", client.get_cluster_info()["version"])
    assert any(plugin["class"].endswith("FileStreamSourceConnector") for plugin in client.list_connector_plugins())
    assert client.validate_connector_config("FileStreamSource", config)["error_count"] == 0
    assert client.create_connector({"name": name, "config": config})["config"] == config
    lines.add(1)
    worker.wait_until(lambda: client.list_connector_topics(name) == {name: {"topics": [lines.topic]}}, "the topic")
    for act, states in (
        (client.pause_connector, ["PAUSED"] * 2),
        (client.stop_connector, ["STOPPED"]),
        (client.resume_connector, ["RUNNING"] * 2),
    ):
        act(name)
        await_states(worker, name, *states)
    client.update_connector(name, config | {"errors.tolerance": "all"})
    assert client.list_connector_tasks(name)[0]["config"]["errors.tolerance"] == "all"
    assert client.restart_connector(name, include_tasks=True)["tasks"][0]["state"] == "RESTARTING"
    client.restart_connector_task(name, 0)
    await_states(worker, name, "RUNNING", "RUNNING")
    assert client.list_connectors(state="running") == [name]
    client.delete_connector(name)
    assert (client.list_connectors(), lines.in_topic()) == ([], lines.written)


def test_the_openapi_document_is_valid_and_lists_the_routes_and_statuses(culvert, kafka):
    api = culvert.serve().api
    document = yaml.safe_load(api.call("GET", "/openapi.yaml").text)
    validate(document)
    paths = {re.sub(r"\{\w+}", "[^/]+", path): item for path, item in document["paths"].items()}
    used = {("/metrics", "get"), ("/ui", "get"), ("/openapi.yaml", "get")}
    for line in replies(culvert, kafka, {}, java=False):
        method, path, status = re.match(r"(\w+) (/[^ ?]*?)/?[ ?].*-> (\d+)", line).groups()
        if status < "300":
            [pattern] = [pattern for pattern in paths if re.fullmatch(pattern, path)]
            assert status in paths[pattern][method.lower()]["responses"] or path == "/health", line
            used.add((pattern, method.lower()))
    assert used == {(pattern, method) for pattern, item in paths.items() for method in item if method != "parameters"}


def test_every_connector_class_validates_with_only_a_topic(culvert):
    """Consoles build their forms this way."""
    api = culvert.serve().api
    for plugin in api.call_json("GET", "/connector-plugins"):
        config = {"connector.class": plugin["class"], "topics": "t"}
        reply = api.call_json("PUT", f"/connector-plugins/{plugin['class']}/config/validate", config)
        names = [row["definition"]["name"] for row in reply["configs"]]
        assert reply["error_count"] > 0
        assert len(set(names)) == len(names) > 10, plugin
