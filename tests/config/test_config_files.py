"""The forms that a config file may take."""

import json

import pytest

from harness.kafka import Record
from harness.worker import STRING_CONVERTER
from support.culvert import drain_and_stop


def flat(config):
    return config


def nested(config):
    return {"name": config["name"], "config": {key: value for key, value in config.items() if key != "name"}}


@pytest.mark.parametrize("shape", [flat, nested])
def test_a_connector_file_may_be_json_with_numbers_and_booleans(shape, culvert, new_job):
    job = new_job({"tasks.max": 1, "file.max.records": 1, "format.output.envelope": True})
    job.send_numbered(3)
    connector_file = culvert.folder / "sink.json"
    connector_file.write_text(json.dumps(shape(job.config), indent=2))
    drain_and_stop(culvert.start_on([*culvert.files(), connector_file]), job)
    assert job.objects() == {f"{job.topic}-0-{n}": record.value for n, record in enumerate(job.records)}


REWRITES = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "a UTF-8 byte-order mark": lambda text: text.encode("utf-8-sig"),
    "a UTF-16 byte-order mark": lambda text: text.encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", " \t \n").encode(),
    "all that an editor adds": lambda text: text.replace("\n", "  \r\n").encode("utf-8-sig"),
    "comments and colons": lambda text: ("# one\n! two\n\n" + text.replace("=", " : ")).encode(),
    "continued lines": lambda text: text.replace("=", "=\\\n    ").encode(),
}


@pytest.mark.parametrize("form", REWRITES)
def test_properties_may_have(form, culvert, new_job):
    job = new_job({"file.name.template": "logs/{{topic}}-{{partition}}-{{start_offset}}.txt"})
    job.send_numbered(1)
    files = culvert.files(job)
    for file in files:
        file.write_bytes(REWRITES[form](file.read_text()))
    drain_and_stop(culvert.start_on(files), job)
    assert job.objects() == {f"logs/{job.topic}-0-0.txt": job.records[0].value}


def test_a_connector_without_a_converter_gets_the_workers(culvert, new_job):
    job = new_job({"format.output.type": "jsonl"})
    job.send([Record(job.topic, b"text")])
    culvert.drain(job, {"value.converter": STRING_CONVERTER})
    assert list(job.objects().values()) == [b'{"value":"text"}']
