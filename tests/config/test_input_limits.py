"""Input past a limit is refused in a sentence, by a process whose memory and CPU time are capped."""

import gzip
import json

import pytest

from harness.kafka import Record
from harness.names import unique_name
from harness.worker import JSON_CONVERTER, STRING_CONVERTER

CAPS = ["prlimit", f"--data={512 << 20}", "--cpu=30"]
DEEP = 200_000
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def refusal(culvert, status, *arguments):
    process = culvert.launch([*CAPS, culvert.binary], arguments)
    assert process.wait_for_exit() == status
    return process.log()


@pytest.mark.parametrize("command", ["check", "run", "embulk run", "cdap run"])
def test_an_endless_config_file(command, culvert):
    assert "larger than 16 MiB" in refusal(culvert, 2, *command.split(), "/dev/zero")


@pytest.mark.parametrize(
    ("command", "name", "text", "cause"),
    [
        ("cdap", "a.json", "[" * DEEP, "recursion limit"),
        ("embulk", "a.yml", "in: " + "[" * DEEP, "recursion limit"),
        ("embulk", "a.yml", "in:\n" + "- " * DEEP + "x", "deeper than 100 levels"),
        ("embulk", "a.yml", "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)), "deeper"),
        ("embulk", "a.yml", LAUGHS, "too large"),
    ],
    ids=["json", "yaml-flow", "yaml-block", "yaml-aliases", "yaml-doubling"],
)
def test_a_jobs_config_that_nests_or_grows_without_bound(command, name, text, cause, culvert):
    assert cause in refusal(culvert, 2, command, "run", culvert.write(name, text))


def test_a_resource_that_grows_without_bound(culvert):
    assert "too large" in refusal(culvert, 2, "check", culvert.write("a.yaml", LAUGHS))


def test_a_connector_file_that_nests_without_bound(culvert):
    assert "recursion limit" in refusal(culvert, 2, "check", *culvert.files(), culvert.write("a.json", '{"a":' * DEEP))


@pytest.mark.parametrize(
    ("settings", "key", "value", "cause"),
    [
        ({"format.output.type": "jsonl", "value.converter": JSON_CONVERTER}, b"k", b"[" * DEEP, "1000 levels"),
        ({"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER}, b"k" * 1025, b"v", "1024"),
    ],
    ids=["nesting", "name"],
)
def test_a_record_past_a_limit(settings, key, value, cause, culvert, new_job):
    job = new_job(settings | {"value.converter.schemas.enable": "false"})
    job.send([Record(job.topic, value, key=key)])
    assert cause in refusal(culvert, 1, "run", *culvert.files(job))
    assert job.objects() == {}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv.gz", gzip.compress(b"x" * (1 << 20)) * 1024, "longer than 64 MiB"),
        ("a.avro", b"Obj\x01\x02\x80\x80\x80\x80\x80\x01", "larger than 256 MiB"),
    ],
    ids=["line", "block"],
)
def test_a_jobs_input_past_a_limit(name, content, cause, culvert, kafka):
    kafka.create_topic(topic := unique_name())
    sink = {"name": "Kafka", "type": "batchsink", "properties": {"brokers": kafka.bootstrap, "topic": topic}}
    arguments = [culvert.write("sink.json", json.dumps(sink)), "--input", culvert.write(name, content)]
    assert cause in refusal(culvert, 1, "cdap", "run", *arguments)
