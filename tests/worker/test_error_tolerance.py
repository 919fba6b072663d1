"""Records that fail are skipped, logged or dead-lettered as `errors.` says, and none is lost on the way."""

import re

import psutil
import pytest

from harness.kafka import Kafka, Record
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.broker import small_broker
from support.culvert import await_outage, drain_and_stop
from support.job import JSON_LINES, noise
from support.manual import example_settings

CONTEXT = "__connect.errors."
MALFORMED = b"{not json"
SKIPPING = example_settings("docs/errors.md", "Skip bad records")
DEAD_LETTERS = example_settings("docs/errors.md", "Keep them in a dead letter topic")


def with_dead_letters(job, settings=None):
    """Applies the manual's example, with a topic of the job's own, and returns that topic."""
    topic = f"{job.name}-dead"
    job.settings |= DEAD_LETTERS | {"errors.deadletterqueue.topic.name": topic} | (settings or {})
    return topic


def context(letter):
    return {name.removeprefix(CONTEXT): value.decode() for name, value in letter.headers if name.startswith(CONTEXT)}


def send_around(job, bad):
    """Sends `bad` at offset 1, between two good records, and returns those."""
    good = [Record(job.topic, b'{"n":%d}' % n, key=b"1") for n in (0, 2)]
    job.send([good[0], bad, good[1]])
    return good


def lines_with(worker, phrase):
    return [line for line in worker.log().splitlines() if phrase in line]


@pytest.mark.parametrize("with_contents", [False, True])
def test_a_skipped_record_is_logged_with_its_contents_only_on_request(with_contents, culvert, new_job):
    job = new_job(JSON_LINES | SKIPPING | {"errors.log.include.messages": with_contents})
    good = send_around(job, Record(job.topic, b"[\nprivate", key=b"personal"))
    worker = culvert.drain(job)
    job.assert_stored_once(good)
    [line] = lines_with(worker, f"topic {job.topic}, partition 0, offset 1")
    assert "value.converter" in line
    assert (r"key `personal`, value `[\nprivate`" in line) == ("personal" in line) == with_contents


def test_a_cut_of_nothing_but_skipped_records_is_committed_and_counted(culvert, new_job):
    job = new_job(JSON_LINES | {"errors.tolerance": "all"}, partitions=2)
    job.send_numbered(10)
    worker = culvert.drain(job)
    assert job.objects() == {}
    assert sum(map(int, re.findall(r"skipped (\d+) record", worker.log()))) == 10


def test_a_dead_letter_is_the_original_record_with_connects_headers(culvert, new_job, kafka):
    job = new_job(JSON_LINES)
    topic = with_dead_letters(job)
    headers = [("trace", b"\xff"), ("empty", b""), ("trace", None)]
    good = send_around(job, Record(job.topic, MALFORMED, key=b"\0key", timestamp=1_600_000_000_000, headers=headers))
    culvert.drain(job)
    job.assert_stored_once(good)

    [letter] = kafka.read(topic)
    assert (letter.key, letter.value, letter.timestamp) == (b"\0key", MALFORMED, 1_600_000_000_000)
    assert letter.headers[:3] == headers
    message = context(letter)["exception.message"]
    assert "value.converter" in message
    assert list(context(letter).items()) == [
        ("topic", job.topic),
        ("partition", "0"),
        ("offset", "1"),
        ("connector.name", job.name),
        ("task.id", "0"),
        ("stage", "VALUE_CONVERTER"),
        ("class.name", JSON_CONVERTER),
        ("exception.class.name", "org.apache.kafka.connect.errors.DataException"),
        ("exception.message", message),
        ("exception.stacktrace", f"org.apache.kafka.connect.errors.DataException: {message}\n"),
    ]


MASK = "org.apache.kafka.connect.transforms.MaskField$Value"
STAGES = {
    "KEY_CONVERTER": ({"key.converter": JSON_CONVERTER, "key.converter.schemas.enable": "false"}, JSON_CONVERTER),
    "HEADER_CONVERTER": (
        {"header.converter": JSON_CONVERTER, "format.output.envelope": "true", "format.output.fields": "value,headers"},
        JSON_CONVERTER,
    ),
    "TRANSFORMATION": ({"transforms": "mask", "transforms.mask.type": MASK, "transforms.mask.fields": "n"}, MASK),
    "TASK_PUT": (
        {"key.converter": STRING_CONVERTER, "file.name.template": "{{key}}"},
        "org.apache.kafka.connect.sink.SinkTask",
    ),
}


@pytest.mark.parametrize("stage", STAGES)
def test_a_dead_letter_names_its_stage(stage, culvert, new_job, kafka):
    settings, java_class = STAGES[stage]
    job = new_job(JSON_LINES)
    topic = with_dead_letters(job, settings)
    # Its key is not JSON and too long for a name, its header is not JSON, and its value has no fields.
    send_around(job, Record(job.topic, b"1", key=b"k" * 2000, headers=[("h", MALFORMED)]))
    culvert.drain(job)
    [found] = map(context, kafka.read(topic))
    assert (found["offset"], found["stage"], found["class.name"]) == ("1", stage, java_class)
    assert job.objects()


def test_the_record_that_stops_a_task_is_sent_to_an_existing_topic_without_context(culvert, new_job, kafka):
    job = new_job(JSON_LINES)
    topic = job.settings["errors.deadletterqueue.topic.name"] = f"{job.name}-dead"
    kafka.create_topic(topic, partitions=2)
    good = send_around(job, Record(job.topic, MALFORMED))
    assert culvert.start(job).wait_for_exit() == 1
    assert job.committed() == 1
    job.assert_stored_once(good[:1])
    assert [(letter.value, letter.headers) for letter in kafka.read(topic)] == [(MALFORMED, ())]


def test_a_topic_that_cannot_be_created_stops_the_task_before_it_reads(culvert, new_job):
    job = new_job(JSON_LINES)
    with_dead_letters(job, {"errors.deadletterqueue.topic.replication.factor": None})
    send_around(job, Record(job.topic, MALFORMED))
    worker = culvert.start(job)
    assert worker.wait_for_exit() == 1
    assert len(lines_with(worker, "replication factor to at most the number of brokers")) == 1
    assert (job.committed(), job.objects()) == (0, {})


@pytest.mark.parametrize("refuser", ["producer", "broker"])
def test_no_offset_passes_a_dead_letter_that_is_refused(refuser, culvert, new_job, kafka):
    job = new_job(JSON_LINES)
    topic = with_dead_letters(job)
    large = {"producer.max.request.size": 8 << 20}
    if refuser == "broker":
        kafka.create_topic(topic, settings={"max.message.bytes": "10000"})
    good = send_around(job, Record(job.topic, b"{" + noise(5 << 20, seed=1)))
    worker = culvert.start(job, settings=large if refuser == "broker" else None)
    assert worker.wait_for_exit() == 1
    assert len(lines_with(worker, "raise `max.request.size`")) == 1
    assert job.committed() <= 1

    topic = job.settings["errors.deadletterqueue.topic.name"] = f"{topic}-large"
    job.settings["producer.override.max.request.size"] = 8 << 20
    culvert.drain(job, {"producer.max.request.size": 1000})
    job.assert_stored_once(good)
    assert [letter.value for letter in kafka.read(topic)] == [job.records[1].value]


@pytest.mark.long
def test_reading_waits_for_dead_letters_in_bounded_memory(culvert, new_job, tmp_path):
    with small_broker(tmp_path / "kafka") as server:
        job = new_job(JSON_LINES)
        elsewhere = {f"{client}.override.bootstrap.servers": server.bootstrap for client in ("producer", "admin")}
        topic = with_dead_letters(job, elsewhere)
        job.send([Record(job.topic, MALFORMED)])
        worker = culvert.serve(job, settings={"offset.flush.interval.ms": 5000})
        job.wait_until_drained(worker)
        memory = psutil.Process(worker.process.pid).memory_info
        before = memory().rss

        server.stop()
        # The producer's own limit would not count these 80 MiB.
        job.send(Record(job.topic, MALFORMED, headers=[("large", bytes(100 << 10))]) for _ in range(800))
        await_outage(worker, job, "dead letter topic")
        assert job.committed() == 1
        assert memory().rss - before < 50 << 20

        server.start()
        drain_and_stop(worker, job)
        offsets = [int(context(letter)["offset"]) for letter in Kafka(server.bootstrap).read(topic)]
        assert offsets == list(range(801))


@pytest.mark.parametrize(
    ("settings", "worker_settings", "phrase"),
    [
        ({"errors.tolerance": "some"}, {}, "use one of none, all"),
        ({"errors.deadletterqueue.topic.name": '"dead"'}, {}, "is not a topic's name"),
        ({"topics": "a,dead", "errors.deadletterqueue.topic.name": "dead"}, {}, "the connector reads `dead`"),
        ({"topics": None, "topics.regex": "d.*", "errors.deadletterqueue.topic.name": "dead"}, {}, "reads `dead`"),
        ({"admin.override.security.protocol": "TLS"}, {}, "admin.override.security.protocol"),
        ({"producer.override.acks": "1"}, {"connector.client.config.override.policy": "None"}, "override.acks"),
        (
            {"errors.deadletterqueue.topic.name": "dead", "producer.override.acks": "1"},
            {"producer.enable.idempotence": "true"},
            "`acks` must be set to `all`",
        ),
    ],
)
def test_check_refuses(settings, worker_settings, phrase, culvert, new_job):
    result = culvert.execute("check", *culvert.files(new_job(settings), settings=worker_settings))
    assert result.returncode == 2
    assert phrase in result.stdout + result.stderr
