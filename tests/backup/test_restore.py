"""`culvert restore`, on what the sink has written."""

import gzip
import json
import os
import random
import time
from dataclasses import replace
from itertools import cycle

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import ConfigResource
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer

from harness.kafka import Record, watermarks
from harness.names import unique_name
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.backup import (
    FIRST_TIME,
    LOSSLESS,
    PLAIN_NAMES,
    awkward_records,
    contents,
    findings,
    restore,
    restored,
    send_in_transactions,
)
from support.culvert import QUICK_RESTART
from support.job import Job, noise
from support.s3_proxy import s3_error
from support.serdes import BY_TOPIC, value_of

RECORDS = int(os.environ.get("CULVERT_RECORDS", 100_000))
HOUR = 3_600_000


def simple_records(job, count):
    """What every format can hold."""
    for n in range(count):
        value = None if n % 7 == 3 else b"value,%d" % n
        yield Record(
            job.topic, value, n % job.partitions, b"k%d" % (n % 5), FIRST_TIME + n * HOUR // 4, [("h", b"%d" % n)]
        )


def filled_job(culvert, new_job, settings, count=40, partitions=2):
    job = new_job(LOSSLESS | PLAIN_NAMES | {"file.max.records": "2"} | settings, partitions)
    job.send(simple_records(job, count))
    culvert.drain(job)
    return job


def put(job, name, lines):
    job.store.s3.put_object(Bucket=job.name, Key=name.replace("@", job.topic), Body=gzip.compress(b"\n".join(lines)))


@pytest.mark.long
def test_records_go_to_the_bucket_and_back_with_kills_on_both_ways(culvert, new_job, kafka):
    job, chance, target = new_job(LOSSLESS, partitions=3), random.Random(1), unique_name()
    ends = send_in_transactions(job, awkward_records(job, RECORDS), size=RECORDS // 50)
    files = culvert.files(job, settings=QUICK_RESTART)
    assert f"{job.name} is lossless" in culvert.execute("check", *files).stdout

    def kill_after_progress(worker, progress):
        before = progress()
        worker.wait_until(lambda: progress() > before or not worker.alive(), "progress")
        time.sleep(chance.uniform(0, 0.3))
        was_alive = worker.alive()
        worker.kill()
        return was_alive

    for _ in range(3):
        assert kill_after_progress(culvert.start_on(files), job.committed)
    worker = culvert.start_on(files)
    while (done := job.committed()) < ends:
        worker.wait_until(lambda: job.committed() > done, "a commit")
    assert findings(culvert, job) == []

    def restoring():
        groups = kafka.admin.list_consumer_groups().result().valid
        return sum(kafka.committed(it.group_id) for it in groups if it.group_id.startswith(f"culvert-restore-{target}"))

    kills = 0
    while kill_after_progress(culvert.start_on(files, command=("restore", "--to-topic", target)), restoring):
        kills += 1
    print(f"{kills} kills of the restore")
    assert kills >= 2
    assert "sent 0 records" in restore(culvert, job, to=target).stdout
    assert contents(kafka.read(target)) == contents(job.records)


@pytest.mark.parametrize(
    ("kind", "codec"),
    [
        *((kind, codec) for kind in ("csv", "parquet") for codec in ("none", "gzip", "snappy", "zstd")),
        ("json", "snappy"),
        ("jsonl", "gzip"),
        *(("avro", codec) for codec in ("null", "deflate", "snappy", "zstandard", "bzip2", "xz")),
    ],
)
def test_each_format_and_codec_gives_back_what_it_stores(culvert, new_job, kind, codec):
    compression = {"avro.codec": codec} if kind == "avro" else {"file.compression.type": codec}
    job = filled_job(culvert, new_job, {"format.output.type": kind} | compression)
    assert restored(culvert, job) == contents(job.records)
    assert findings(culvert, job) == []


@pytest.mark.parametrize(
    "names",
    [
        {"file.name.template": "{{key}}/{{topic}}-{{partition}}-{{start_offset}}"},
        {"culvert.name.template": "h={{header:name=h}}/{{topic}}/{{partition}}_{{start_offset}}"},
        {
            "file.name.template": "{{topic}}/{{timestamp:unit=HH}}/{{partition}}-{{start_offset}}",
            "file.name.timestamp.source": "EVENT",
        },
        {"file.name.template": None, "aws.s3.prefix": "old/{{utc_date}}/"},
    ],
    ids=["key", "header", "event-time", "legacy"],
)
def test_objects_that_overlap_are_merged_by_offset(culvert, new_job, names):
    job = filled_job(culvert, new_job, {"file.max.records": None, "key.converter": STRING_CONVERTER} | names, 200)
    assert restored(culvert, job) == contents(job.records)
    assert findings(culvert, job) == []


@pytest.mark.parametrize(("kind", "is_hoisted"), [("jsonl", False), ("json", True)])
def test_a_value_at_the_limit_of_nesting_comes_back(culvert, new_job, kind, is_hoisted):
    plain_json = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
    hoist = {"type": "org.apache.kafka.connect.transforms.HoistField$Value", "field": "f"}
    chain = {"transforms": "t"} | {f"transforms.t.{key}": text for key, text in hoist.items()} if is_hoisted else {}
    job = new_job(plain_json | chain | {"format.output.type": kind, "format.output.fields": "value,offset"}, 1)
    values = [b"1", b'[{"a":' * 500 + b"2" + b"}]" * 500, b"3"]
    job.send(Record(job.topic, value) for value in values)
    culvert.drain(job)
    wanted = [b'{"f":%s}' % value for value in values] if is_hoisted else values
    assert [record.value for record in restored(culvert, job)] == wanted
    assert findings(culvert, job) == []


def test_values_alone_come_back_in_offset_order_and_the_rest_is_named_as_lost(culvert, new_job, tmp_path):
    job = new_job({"file.max.records": "2", "aws.s3.endpoint": (tmp_path / "store").as_uri()})
    job.send_numbered(24)
    culvert.drain(job)
    result = restore(culvert, job)
    assert [record.value for record in job.kafka.read(result.topic)] == [record.value for record in job.records]
    assert "does not store:\n  - keys\n  - headers\n  - timestamps\n" in result.stderr


@pytest.mark.parametrize("kind", ["avro", "parquet", "jsonl"])
def test_avro_comes_back_as_avro_if_its_schema_was_stored(culvert, new_job, registry, kind):
    converter = {"value.converter": "io.confluent.connect.avro.AvroConverter"}
    job = new_job(LOSSLESS | converter | {"value.converter.schema.registry.url": registry, "format.output.type": kind})
    fields = [{"name": "id", "type": "long"}, {"name": "tags", "type": {"type": "array", "items": "string"}}]
    client = SchemaRegistryClient({"url": registry})
    write = AvroSerializer(client, json.dumps({"type": "record", "name": "Order", "fields": fields}), conf=BY_TOPIC)
    orders = [None, {"id": 1, "tags": ["a", "b"]}, None, {"id": 2, "tags": []}]
    job.send(Record(job.topic, write(order, value_of(job.topic))) for order in orders)
    culvert.drain(job)
    result = restore(culvert, job)
    values = [record.value for record in job.kafka.read(result.topic)]
    if kind == "jsonl":
        assert "the schemas of values, which come back as JSON" in result.stderr
        assert [value and json.loads(value) for value in values] == orders
    else:
        assert [AvroDeserializer(client, conf=BY_TOPIC)(value, value_of(result.topic)) for value in values] == orders
        assert [value and value[5:] for value in values] == [it.value and it.value[5:] for it in job.records]
    assert findings(culvert, job) == []


@pytest.mark.parametrize(
    ("settings", "value"),
    [
        ({"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}, b'{"a":[1,"\xc3\xa9"]}'),
        ({"culvert.output.value.verbatim": "true"}, b'{"b": 1.50, "a": 2}'),
        ({"value.converter": "org.apache.kafka.connect.converters.LongConverter"}, bytes(range(8))),
        ({"value.converter": STRING_CONVERTER, "value.converter.converter.encoding": "ISO-8859-1"}, b'caf\xe9 "\n'),
    ],
    ids=["json", "verbatim", "long", "latin-1"],
)
def test_json_lines_go_back_through_the_converters(culvert, new_job, settings, value):
    job = new_job(LOSSLESS | {"key.converter": STRING_CONVERTER, "header.converter": None} | settings)
    job.send([Record(job.topic, value, 0, "ключ".encode(), FIRST_TIME, [("n", b"42"), ("n", b"text")])])
    culvert.drain(job)
    assert restored(culvert, job) == contents(job.records)


def test_objects_named_by_key_give_each_keys_last_record(culvert, new_job):
    job = new_job({"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER})
    job.send(Record(job.topic, value, key=key) for key, value in [(b"a", b"1"), (b"/b", b"2"), (b"a", b"3")])
    culvert.drain(job)
    assert {record.key: record.value for record in restored(culvert, job)} == {b"a": b"3", b"/b": b"2"}


@pytest.mark.parametrize("fields", ["offset,value", "value"])
def test_the_repeats_that_a_crash_of_javas_leaves_are_dropped(culvert, new_job, fields):
    """Java's names lack the suffix, and its second life has cut the same records otherwise."""
    job = new_job({"format.output.fields": fields, "file.compression.type": None})
    for start, end in [(0, 5), (5, 12), (8, 10), (10, 15)]:
        put(job, f"@-0-{start}", [(b"%d," % n if "offset" in fields else b"") + b"v%d" % n for n in range(start, end)])
    put(job, "another-topic-0-0", [b"0,stranger"])
    result = restore(culvert, job)
    assert [record.value for record in job.kafka.read(result.topic)] == [b"v%d" % n for n in range(15)]
    assert result.stdout.splitlines()[1].split()[2:4] == ["15", "4"]


def test_objects_that_java_gave_one_start_as_the_hour_turned_are_no_repeats(culvert, new_job):
    template = "{{timestamp:unit=HH}}/{{topic}}-{{partition}}-{{start_offset}}"
    job = new_job({"file.name.template": template, "file.compression.type": "gzip"})
    job.send_numbered(9)
    values = [record.value for record in job.records]
    for name, lines in [("09/@-0-0", values[:3]), ("10/@-0-0", values[3:7]), ("10/@-0-7", values[7:])]:
        put(job, name, lines)
    job.kafka.commit(job.group, [TopicPartition(job.topic, 0, 9)])
    assert [record.value for record in restored(culvert, job)] == values
    assert findings(culvert, job) == []


def test_selection_and_a_dry_run(culvert, new_job, kafka):
    job = filled_job(culvert, new_job, {})
    odd = contents(job.records[1::2])
    assert restored(culvert, job, "--partition", "1", "--from-offset", "9", "--to-offset", "12") == odd[9:13]
    times = ["--from-time", "2026-03-01", "--before-time", "2026-03-01T03:00:00+02:00"]
    assert restored(culvert, job, *times) == contents(job.records[:4])
    dry = restore(culvert, job, *times, "--dry-run")
    assert dry.stdout.splitlines()[2].split() == (
        f"{job.topic} 1 2 0 0 to 1 2026-03-01T00:15:00Z to 2026-03-01T00:45:00Z".split()
    )
    assert dry.stdout.endswith(f"would send 4 records to {dry.topic}\n")
    assert dry.topic not in kafka.admin.list_topics().topics


def test_both_commands_show_progress_on_a_terminal(culvert, new_job):
    files = culvert.files(filled_job(culvert, new_job, {}))
    assert b"%, " in culvert.on_terminal("restore", *files, "--to-topic", unique_name())
    assert b"%, " in culvert.on_terminal("verify", *files)


def test_several_topics_need_a_choice(culvert, new_job, kafka):
    job = new_job(LOSSLESS)
    kafka.create_topic(other := f"{job.topic}-1")
    job.settings["topics"] += f",{other}"
    job.send([Record(job.topic, b"a", timestamp=FIRST_TIME), Record(other, b"b", timestamp=FIRST_TIME)])
    culvert.drain(job)
    assert f"the bucket holds the topics {job.topic}, {other}; choose with --topic" in restore(culvert, job).stderr
    assert restored(culvert, job, "--topic", other) == contents(job.records[1:])
    assert restored(culvert, job, "--topic", other, "--topic", job.topic) == contents(job.records)


def test_a_topic_with_other_data_is_refused_unless_told_to_append(culvert, new_job, kafka):
    job = filled_job(culvert, new_job, {}, count=4)
    target = restore(culvert, job).topic
    [described] = kafka.admin.describe_configs([ConfigResource("topic", target)]).values()
    assert described.result()["retention.ms"].value == "-1"
    assert "are not from a restore with these options" in restore(culvert, job, "--partition", "0", to=target).stderr

    stranger = Record(target, b"stranger", timestamp=FIRST_TIME)
    kafka.produce([stranger])
    job.send([later := replace(job.records[0], value=b"later")])
    culvert.drain(job)
    refused = restore(culvert, job, to=target)
    assert (refused.returncode, "--append adds to them" in refused.stderr) == (1, True)
    assert restore(culvert, job, "--append", to=target).returncode == 0
    assert contents(kafka.read(target)) == contents([*job.records[:4], stranger, later])


def test_a_damaged_object_stops_it_and_it_resumes_once_that_is_mended(culvert, new_job, kafka):
    job = filled_job(culvert, new_job, {"format.output.fields": "value", "format.output.type": "csv"})
    name = f"{job.topic}-1-10"
    whole = job.store.read(job.name, name)
    job.store.s3.put_object(Bucket=job.name, Key=name, Body=whole[:-4])
    failed = restore(culvert, job)
    assert (failed.returncode, f"{name}: row " in failed.stderr, "cut short" in failed.stderr) == (1, True, True)
    job.store.s3.put_object(Bucket=job.name, Key=name, Body=whole)
    assert "after those of an earlier run" in restore(culvert, job, to=failed.topic).stdout
    assert [it.value for it in kafka.read(failed.topic)] == [it.value for it in contents(job.records)]


def test_stored_progress_is_found_and_resumed(culvert, kafka, store):
    """The group's name and its metadata are a stored format."""
    job = Job(kafka, store, "fixture", {"topics": "fixture"} | LOSSLESS | PLAIN_NAMES, 1, name="fixture")
    kafka.create_topic("fixture")
    job.send_numbered(3)
    culvert.drain_in_one_cut(job)
    kafka.create_topic("fixture-again")
    progress = "culvert-restore/1 from=0 offset=1 row=0 topic=fixture/"
    kafka.commit("culvert-restore-fixture-again-50f4aa5a7b9c50b0", [TopicPartition("fixture-again", 0, 0, progress)])
    assert restore(culvert, job, to="fixture-again").returncode == 0
    assert [record.value for record in kafka.read("fixture-again")] == [b"record-2"]


def test_a_large_object_comes_in_ranges_and_failed_requests_are_repeated(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send(Record(job.topic, noise(500_000, seed)) for seed in range(12))
    job = culvert.drain_in_one_cut(job)
    answers = cycle([lambda _: s3_error(503, "SlowDown"), proxy.forward])
    proxy.intercept = lambda request: next(answers)(request)
    assert [record.value for record in restored(culvert, job)] == [record.value for record in job.records]
    assert len(proxy.seen("GET")) == 2 * (1 + 3)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ([], 1, "no object of this sink is named like s3://"),
        (["--from-time", "2026-03-01"], 2, "the objects have no timestamps"),
        (["--from-time", "2026-03-01T10:00"], 2, "a time with its offset"),
        (["--from-offset", "5", "--to-offset", "4"], 2, "a range ends before it starts"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(culvert, new_job, options, status, cause):
    result = restore(culvert, new_job(), *options)
    assert (result.returncode, cause in result.stderr) == (status, True)


def test_a_sink_on_the_topic_of_a_killed_restore_stores_each_record_once(culvert, new_job, kafka, proxy):
    """The kill leaves a transaction with records, which the resumed restore aborts."""
    job, copy = new_job(proxy.settings | {"file.max.records": 10}), new_job()
    job.send_numbered(400)
    culvert.drain(job)

    def stall_at_the_last_object(request):
        if request.method == "GET" and request.target.endswith("-0-390"):
            return s3_error(503, "SlowDown")
        return proxy.forward(request)

    proxy.intercept = stall_at_the_last_object
    restoring = culvert.start_on(culvert.files(job), command=("restore", "--to-topic", copy.topic))
    consumer = Consumer(kafka.client_config | {"group.id": "unused", "isolation.level": "read_uncommitted"})
    restoring.wait_until(lambda: watermarks(consumer, copy.topic, 0)[1] >= 390, "records in an open transaction")
    restoring.kill()
    consumer.close()
    proxy.intercept = proxy.forward
    assert restore(culvert, job, to=copy.topic).returncode == 0

    worker = culvert.start(copy)
    worker.wait_until(lambda: b"record-399" in b"".join(copy.objects().values()), "the last record")
    copy.assert_stored_once(job.records)
