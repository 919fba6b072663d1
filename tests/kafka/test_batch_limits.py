"""Small records reach a topic with a small `max.message.bytes`, each once and in order, whoever writes them."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.servers import servers_folder
from support.acls import grant, guarded_broker
from support.backup import LOSSLESS, contents
from support.batch import cdap, kafka_sink, new_topic, values_in
from support.connectors import EXACTLY_ONCE, Lines, await_states, new_cluster
from support.job import JSON_LINES, Job, noise

# Enough for several batches of a megabyte, and they do not compress.
TEXTS = [f"{number:06}{noise(94, number).decode()}" for number in range(25_000)]
LIMITS = [262_144, 20_000, 2000]
# A debug build is too slow to fill a batch otherwise.
LINGERING = {"producer.linger.ms": 500}
LARGE_BATCHES = LINGERING | {"producer.batch.size": 4 << 20, "producer.max.request.size": 8 << 20}

pytestmark = pytest.mark.long


@dataclass
class Access:
    """A broker's superuser, and the client properties that Culvert gets."""

    kafka: Kafka
    settings: dict


@pytest.fixture(scope="module")
def guarded():
    """Its user may do all that the manual lists, and so cannot read a topic's configs."""
    with servers_folder() as folder, guarded_broker(folder) as (kafka, login):
        grant(kafka, "TOPIC", "*", "READ WRITE CREATE")
        grant(kafka, "GROUP", "*", "READ")
        grant(kafka, "TRANSACTIONAL_ID", "*", "WRITE")
        yield Access(kafka, login)


@pytest.fixture(params=["told", "hidden"])
def access(request, kafka):
    return Access(kafka, {}) if request.param == "told" else request.getfixturevalue("guarded")


def set_limit(kafka, topic, limit):
    entry = ConfigEntry("max.message.bytes", str(limit), incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()


def limited_topic(kafka, limit, partitions=1):
    return new_topic(kafka, [], partitions, {"max.message.bytes": str(limit)})


def lines_into(kafka, topic, folder):
    path = folder / "lines"
    path.write_text("".join(f"{text}\n" for text in TEXTS))
    return Lines(kafka, folder).source | {"file": path, "topic": topic}


def await_last_text(worker, kafka, topic):
    worker.wait_until(lambda: values_in(kafka, topic)[-1:] == TEXTS[-1:], "the last record")


@pytest.mark.parametrize(
    ("limit", "tuning"),
    [(262_144, {}), (20_000, {"producer.compression.type": "lz4"}), (2000, {}), (1_048_588, LARGE_BATCHES)],
)
def test_a_source(limit, tuning, access, culvert, tmp_path):
    topic = limited_topic(access.kafka, limit)
    source = SimpleNamespace(config=lines_into(access.kafka, topic, tmp_path))
    worker = culvert.start(source, settings=access.settings | tuning)
    await_last_text(worker, access.kafka, topic)
    assert (worker.stop(), "going back" in worker.log()) == (0, False)
    assert values_in(access.kafka, topic) == TEXTS


@pytest.mark.parametrize("limit", LIMITS)
def test_an_exactly_once_source(limit, access, culvert, tmp_path):
    topic = limited_topic(access.kafka, limit)
    worker = culvert.serve(settings=new_cluster() | EXACTLY_ONCE | access.settings)
    worker.api.put(lines_into(access.kafka, topic, tmp_path))
    await_last_text(worker, access.kafka, topic)
    assert values_in(access.kafka, topic) == TEXTS


def serve_source(culvert, access, config, is_exact):
    worker = culvert.serve(settings=(new_cluster() | EXACTLY_ONCE if is_exact else {}) | access.settings)
    worker.api.put(config)
    return worker


@pytest.mark.parametrize("is_exact", [False, True])
def test_a_source_stops_at_a_record_that_the_topic_cannot_take(is_exact, access, culvert, tmp_path):
    topic = limited_topic(access.kafka, 262_144)
    config = lines_into(access.kafka, topic, tmp_path)
    config["file"].write_text("\n".join([*TEXTS[:10], "x" * 300_000, *TEXTS[10:], ""]))
    worker = serve_source(culvert, access, config, is_exact)
    await_states(worker, config["name"], "RUNNING", "FAILED")
    trace = worker.api.status(config["name"])["tasks"][0]["trace"]
    assert ("lines, byte 1010: " in trace, "the topic's `max.message.bytes`" in trace) == (True, True)
    access.kafka.await_transactions(topic)
    assert values_in(access.kafka, topic) == TEXTS[:10]


@pytest.mark.parametrize("is_exact", [False, True])
@pytest.mark.parametrize("codec", ["none", "lz4"])
def test_a_source_skips_only_the_records_that_the_topic_cannot_take(codec, is_exact, access, culvert, tmp_path):
    topic = limited_topic(access.kafka, 262_144)
    refused = [noise(size, size).decode() for size in (400_000, 300_000, 2_000_000, 500_000)]
    compressible, large = "x" * 600_000, noise(200_000, 0).decode()
    lines = [refused[0], *TEXTS[:3000], compressible, refused[1], large, *TEXTS[3000:-1], *refused[2:], TEXTS[-1]]
    skipping = {"errors.tolerance": "all", "errors.log.enable": "true", "producer.override.compression.type": codec}
    skipping["producer.override.enable.idempotence"] = str(is_exact or codec == "lz4").lower()
    config = lines_into(access.kafka, topic, tmp_path) | skipping
    config["file"].write_text("\n".join([*lines, ""]))
    worker = serve_source(culvert, access, config, is_exact)
    await_last_text(worker, access.kafka, topic)
    refused += [compressible] if codec == "none" else []
    assert values_in(access.kafka, topic) == [line for line in lines if line not in refused]
    for line in refused:
        assert f"lines, byte {config['file'].read_text().index(line)}: " in worker.log()


def test_a_limit_that_is_lowered_under_a_running_source_loses_nothing(access, culvert, tmp_path):
    lines = Lines(access.kafka, tmp_path)
    worker = culvert.start(SimpleNamespace(config=lines.source), settings=access.settings | LINGERING)
    lines.add(200_000)
    worker.wait_until(lambda: lines.in_topic() == lines.written, "the first lines")
    set_limit(access.kafka, lines.topic, 20_000)
    lines.add(30_000)

    def last_copies():
        """The task goes back to its stored offsets, and so may repeat lines."""
        return list(dict.fromkeys(reversed(lines.in_topic())))[::-1]

    worker.wait_until(lambda: last_copies() == lines.written, "every line, in order")
    assert worker.stop() == 0


@pytest.mark.parametrize("limit", LIMITS)
def test_dead_letters(limit, access, culvert, store):
    topic = limited_topic(access.kafka, limit)
    settings = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": topic}
    job = Job.create(access.kafka, store, JSON_LINES | settings)
    job.send(Record(job.topic, f"x{text}".encode(), key=b"k", headers=[("h", None)]) for text in TEXTS[:8000])
    culvert.drain(job, access.settings | LINGERING)
    letters = [(letter.key, letter.value, letter.headers) for letter in access.kafka.read(topic)]
    assert letters == [(record.key, record.value, record.headers) for record in job.records]


def run_cdap(culvert, access, topic, rows, *client_properties, **more):
    login = {key: value for key, value in access.settings.items() if key != "bootstrap.servers"}
    properties = ",".join([*(f"{key}:{value}" for key, value in login.items()), *client_properties])
    brokers = access.settings.get("bootstrap.servers", access.kafka.bootstrap)
    sink = kafka_sink(brokers, topic, kafkaProperties=properties, **more)
    return cdap(culvert, sink, "--input", culvert.write("rows.jsonl", "\n".join(map(json.dumps, rows))))


@pytest.mark.parametrize("limit", LIMITS)
def test_cdap_keeps_each_key_in_javas_partition(limit, access, culvert):
    """Of twelve partitions, Java's partitioner picks these for the three keys."""
    topic, partitions = limited_topic(access.kafka, limit, 12), {"a": 4, "日本": 3, "": 9}
    rows = [{"k": list(partitions)[number % 3], "text": text} for number, text in enumerate(TEXTS)]
    javas = "partitioner.class:org.apache.kafka.clients.producer.internals.DefaultPartitioner"
    assert "sent 25,000 records" in run_cdap(culvert, access, topic, rows, javas, "linger.ms:500", key="k").stderr
    found = [(record.partition, json.loads(record.value)) for record in access.kafka.read(topic)]
    assert found == sorted(((partitions[row["k"]], row) for row in rows), key=lambda pair: pair[0])


def test_cdap_names_the_one_record_that_the_topic_cannot_take(access, culvert):
    topic = limited_topic(access.kafka, 20_000)
    rows = [{"text": text} for text in [*TEXTS[:3000], "x" * 30_000]]
    result = run_cdap(culvert, access, topic, rows, format="CSV")
    assert (result.returncode, "line 3001: " in result.stderr, "sent 3,000 records" in result.stderr) == (1, True, True)
    assert "raise `max.request.size`, and the topic's `max.message.bytes`" in result.stderr
    assert values_in(access.kafka, topic) == TEXTS[:3000]


def backed_up(culvert, access, store, values):
    """The sink, and a function that restores it to a topic."""
    job = Job.create(access.kafka, store, LOSSLESS)
    job.send(Record(job.topic, value, timestamp=1000 + number) for number, value in enumerate(values))
    culvert.drain(job, access.settings)
    files = culvert.files(job, settings=access.settings)

    def restore(topic):
        result = culvert.execute("restore", *files, "--to-topic", topic)
        job.kafka.await_transactions(topic)
        return result

    return job, restore


def test_a_restore(access, culvert, store):
    job, restore_to = backed_up(culvert, access, store, [text.encode() for text in TEXTS])
    for limit in LIMITS:
        topic = limited_topic(access.kafka, limit)
        assert "sent 25,000 records" in restore_to(topic).stdout
        assert contents(access.kafka.read(topic)) == contents(job.records)


def test_large_records_are_restored_wherever_they_fit(access, culvert, store):
    values = [b"first", noise(1_500_000, seed=1), b"between", noise(12_000_000, seed=2), b"last"]
    job, restore_to = backed_up(culvert, access, store, values)
    created = unique_name()
    for topic in (created, limited_topic(access.kafka, 16 << 20)):
        assert restore_to(topic).returncode == 0
        assert contents(access.kafka.read(topic)) == contents(job.records)
    # The tests' brokers take large records by default, which others do not.
    [described] = access.kafka.admin.describe_configs([ConfigResource("topic", created)]).values()
    assert described.result()["max.message.bytes"].value == str(100 << 20)

    refused = restore_to(limited_topic(access.kafka, 1 << 20))
    assert (refused.returncode, "the topic's `max.message.bytes`" in refused.stderr) == (1, True)
