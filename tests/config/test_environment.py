"""A worker takes its config from `CONNECT_*` variables, and can log as JSON."""

import json
import os
from datetime import datetime

import pytest
import yaml

from harness.names import unique_name
from harness.provision import ROOT
from harness.rest import Api
from harness.worker import STRING_CONVERTER
from support.connectors import Lines
from support.culvert import await_failure
from support.jdbc import ONCE, TableSource
from support.manual import example

STANDALONE = {
    "CONNECT_BOOTSTRAP_SERVERS": "127.0.0.1:9092",
    "CONNECT_KEY_CONVERTER": STRING_CONVERTER,
    "CONNECT_VALUE_CONVERTER": STRING_CONVERTER,
}
SINK = {"name": "lines", "connector.class": "FileStreamSink", "topics": "lines", "file": "lines.txt"}


def entries(worker):
    return [json.loads(line) for line in worker.log().splitlines()]


def test_a_worker_starts_from_the_compose_files_environment_alone(culvert, kafka, tmp_path):
    service = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["culvert"]
    assert service["ports"][0].endswith(f":{service['environment']['CONNECT_REST_PORT']}")
    api, cluster = Api(), unique_name()
    environment = {name: str(value).replace("culvert", cluster) for name, value in service["environment"].items()}
    environment |= {
        "CONNECT_BOOTSTRAP_SERVERS": kafka.bootstrap,
        "CONNECT_REST_HOST_NAME": "127.0.0.1",
        "CONNECT_REST_PORT": str(api.port),
        "PATH": os.pathsep.join([str(culvert.binary.parent), os.environ["PATH"]]),
    }
    worker = culvert.launch([ROOT / "deploy/entrypoint.sh"], [], environment)
    worker.wait_until(api.is_healthy, "a healthy worker")
    lines = Lines(kafka, tmp_path)
    lines.add(3)
    api.put(lines.source)
    api.put(lines.sink)
    lines.await_copy(worker)
    assert lines.copied() == lines.written
    assert set(api.placement().values()) == {f"{cluster}:{api.port}"}
    assert worker.stop() == 0
    checked = culvert.execute("check", "--connect", environment=environment)
    assert (checked.returncode, checked.stdout.splitlines()[-1]) == (0, "0 error(s), 0 warning(s)")

    assigned = next(entry for entry in entries(worker) if entry["message"] == "assigned 1 partition(s)")
    assert datetime.fromisoformat(assigned["time"]).tzinfo is not None
    assert list(assigned) == list(json.loads(example("docs/containers.md", "Logs", "json")))
    named = [assigned[member] for member in ("level", "logger", "connector", "task")]
    assert named == ["INFO", "culvert.task.sink.task", lines.sink["name"], 0]


def test_a_standalone_worker_takes_connector_files_and_log_levels(culvert, kafka, tmp_path):
    lines = Lines(kafka, tmp_path)
    lines.add(2)
    files = [culvert.write(f"{it['name']}.json", it | {"file": str(it["file"])}) for it in (lines.source, lines.sink)]
    environment = STANDALONE | {
        "CONNECT_BOOTSTRAP_SERVERS": kafka.bootstrap,
        "CONNECT_OFFSET_STORAGE_FILE_FILENAME": str(tmp_path / "offsets"),
        "CONNECT_REST_PORT": str(Api().port),
        "CONNECT_LOG4J_ROOT_LOGLEVEL": "warn",
        "CONNECT_LOG4J_LOGGERS": "org.reflections=ERROR, culvert.task=INFO",
    }
    worker = culvert.start_on(files, environment, command=["run", "--log-format", "json"])
    lines.await_copy(worker)
    assert worker.stop() == 0
    informing = {entry["logger"] for entry in entries(worker) if entry["level"] == "INFO"}
    assert {logger.split(".")[1] for logger in informing} == {"task"}
    assert "CONNECT_LOG4J_LOGGERS: `org.reflections` is ignored" in worker.log()


@pytest.mark.parametrize(
    ("name", "value", "status", "line"),
    [
        ("CONNECT_REST_PORT", "http", 2, "error: CONNECT_REST_PORT: rest.port: `http` is not a whole number"),
        ("CONNECT_CONFIG_STORAGE_TOPIC", "configs", 2, "error: CONNECT_GROUP_ID: group.id: a cluster needs this key"),
        ("CONNECT_BOOTSTRAP_SERVERS", "", 2, "error: CONNECT_BOOTSTRAP_SERVERS: set this variable"),
        ("CONNECT_PLUGIN_PATH", "C:\\users", 2, "error: CONNECT_PLUGIN_PATH: a \\u escape is malformed"),
        ("CONNECT_PLUGIN_PATH", "caf\udce9", 2, "error: CONNECT_PLUGIN_PATH: plugin.path: the value is not valid UTF"),
        ("CONNECT_PLUGIN__PATH", "a", 0, "warning: CONNECT_PLUGIN__PATH: plugin_path: unknown key, ignored; did you"),
        ("CONNECT_CUB_KAFKA_TIMEOUT", "300", 0, "warning: CONNECT_CUB_KAFKA_TIMEOUT: ignored"),
        ("CONNECT_INTERNAL_KEY_CONVERTER", "Json", 0, "warning: CONNECT_INTERNAL_KEY_CONVERTER: ignored"),
        ("CONNECT_LOG4J_APPENDER_STDOUT", "%m", 0, "warning: CONNECT_LOG4J_APPENDER_STDOUT: ignored"),
        ("CONNECT_LOG4J_ROOT_LOGLEVEL", "LOUD", 0, "warning: CONNECT_LOG4J_ROOT_LOGLEVEL: the level `LOUD`"),
        ("CONNECT_REST_PORT", "tcp://10.0.0.1:8083", 0, "0 error(s), 0 warning(s)"),
    ],
)
def test_check_names_the_variable(name, value, status, line, culvert):
    result = culvert.execute("check", environment=STANDALONE | {name: value})
    assert (result.returncode, line in result.stdout) == (status, True)


def test_a_worker_file_beats_the_variables_and_says_so(culvert):
    files = culvert.files(settings={"bootstrap.servers": "127.0.0.1:9092"})
    environment = {"CONNECT_BOOTSTRAP_SERVERS": "a:1", "CONNECT_SSL_KEY_PASSWORD": "hush", "CONNECT_REST_PORT": "bad"}
    result = culvert.execute("check", *files, culvert.write("sink.json", SINK), environment=environment)
    assert (result.returncode, "hush" in result.stdout) == (0, False)
    assert f"variables are ignored: {', '.join(sorted(environment))}\n" in result.stdout


def test_json_hides_a_secret_that_it_would_have_to_escape(culvert, kafka, postgres):
    source = TableSource(kafka, postgres, ONCE | {"connection.user": "${env:ROLE}"})
    settings = {"config.providers": "env", "config.providers.env.class": "EnvVarConfigProvider"}
    environment = {"ROLE": 'hush"\\\thush', "CULVERT_LOG_FORMAT": "json"}
    worker = culvert.serve(source, settings=settings, environment=environment)
    await_failure(worker, source)
    [failure] = [entry for entry in entries(worker) if entry["level"] == "ERROR"]
    assert (failure["connector"], 'user "${env:ROLE}"' in failure["message"]) == (source.name, True)
    assert "hush" not in worker.log()
