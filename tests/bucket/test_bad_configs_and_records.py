"""Each mistake gets one message that says where it is. No offset passes an unwritten record."""

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER

JSON_LINES = {
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "format.output.type": "jsonl",
    "format.output.envelope": "false",
}


def only_message(worker, phrase):
    messages = [line for line in worker.log().splitlines() if phrase in line]
    assert len(messages) == 1
    return messages[0]


def failed_worker(culvert, job, status):
    worker = culvert.start(job)
    assert worker.wait_for_exit() == status
    assert (job.committed(), job.objects()) == (0, {})
    return worker


@pytest.mark.parametrize("multipart", [False, True], ids=["put", "multipart"])
def test_a_missing_bucket(multipart, culvert, new_job):
    job = new_job({"aws.s3.bucket.name": "no-such-bucket"})
    if multipart:
        job.send_multipart()
    job.send_numbered(5)
    message = only_message(failed_worker(culvert, job, 1), "aws.s3.bucket.name")
    assert "no-such-bucket" in message
    assert job.name in message


@pytest.mark.parametrize("key", ["aws.access.key.id", "aws.secret.access.key"])
def test_wrong_credentials_and_their_repair(key, culvert, new_job):
    job = new_job({key: "not-the-right-one"}, partitions=3)
    job.send_numbered(9)
    worker = failed_worker(culvert, job, 1)
    assert job.name in only_message(worker, "aws.access.key.id")
    assert job.config["aws.secret.access.key"] not in worker.log()

    del job.settings[key]
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.parametrize(
    "template",
    [
        "no-variables",
        "{{topic}}-{{partition}}",
        "{{topic}}-{{partition}}-{{start_offset:}}",
        "{{topic}}-{{partition}}-{{start_offset}}-{{timestamp:unit=mm}}",
        "a//{{topic}}-{{partition}}-{{start_offset}}",
        "../{{topic}}-{{partition}}-{{start_offset}}",
    ],
)
def test_a_bad_template(template, culvert, new_job):
    job = new_job({"file.name.template": template})
    job.send_numbered(1)
    assert only_message(failed_worker(culvert, job, 2), "file.name.template")


def test_a_template_that_starts_with_a_slash_runs_without_it(culvert, new_job):
    job = new_job({"file.name.template": "/logs/{{topic}}-{{partition}}-{{start_offset}}"})
    job.send_numbered(1)
    result = culvert.execute("check", *culvert.files(job))
    assert result.returncode == 0
    assert "file.name.template: the slash at its start is left out" in result.stdout
    culvert.drain(job)
    assert job.objects() == {f"logs/{job.topic}-0-0": b"record-0"}


def test_an_unknown_connector_class_is_answered_with_the_known_ones(culvert, new_job):
    job = new_job({"connector.class": "com.example.CarrierPigeonSink"})
    message = only_message(failed_worker(culvert, job, 2), "CarrierPigeonSink")
    assert "AivenKafkaConnectS3SinkConnector" in message


def test_a_misspelt_key(culvert, new_job):
    job = new_job({"file.name.tempalte": "{{key}}"})
    job.send_numbered(5)
    message = only_message(culvert.drain(job), "file.name.tempalte")
    assert "did you mean" in message
    assert "file.name.template" in message
    job.assert_stored_once()


@pytest.mark.parametrize("malformed", [b'{"n":', b"[" * 100_000], ids=["cut short", "nested too deeply"])
def test_a_malformed_record_stops_the_sink_just_before_it(malformed, culvert, new_job):
    job = new_job(JSON_LINES | {"file.compression.type": "gzip"}, partitions=2)
    good = [Record(job.topic, b'{"n":%d}' % n, partition=1) for n in range(7)]
    job.send([*good, Record(job.topic, malformed, partition=1), Record(job.topic, b'{"n":8}', partition=1)])
    for _ in range(2):  # A restart fails at the same place.
        worker = culvert.start(job)
        assert worker.wait_for_exit() == 1
        message = only_message(worker, f"topic {job.topic}, partition 1, offset 7")
        assert "value.converter" in message
        assert job.committed() == 7
        job.assert_stored_once(good)
