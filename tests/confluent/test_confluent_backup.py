"""`restore` and `verify` on the objects of Confluent's dialect, siblings included."""

import json

import pytest

from harness.kafka import Record
from harness.worker import BYTES_CONVERTER, JSON_CONVERTER, STRING_CONVERTER
from support.backup import findings, restore, restored, send_in_transactions
from support.confluent import AVRO, BYTES, JSON, PARQUET, ConfluentJob, by_time

SIBLINGS = {"store.kafka.keys": "true", "store.kafka.headers": "true", "header.converter": STRING_CONVERTER}


def parts(records):
    return [(record.partition, record.key, record.value, list(record.headers)) for record in records]


def backed_up(culvert, kafka, store, settings, value=lambda number: b'{"n":%d}' % number):
    job = ConfluentJob.create(kafka, store, SIBLINGS | settings, partitions=2)
    job.send(Record(job.topic, value(n), n // 6, b"key-%d" % n, 1 + n * 1000, [("h", b"%03d" % n)]) for n in range(12))
    culvert.drain(job)
    return job


@pytest.mark.parametrize(
    "settings",
    [
        {"format.class": AVRO},
        {"format.class": BYTES, "keys.format.class": JSON, "headers.format.class": JSON, "s3.compression.type": "gzip"},
        {"format.class": JSON, "value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"},
        {"format.bytearray.separator": "<>", "keys.format.class": BYTES} | by_time("Record", 2000, "ss"),
    ],
)
def test_keys_values_and_headers_come_back_in_order(settings, culvert, kafka, store):
    job = backed_up(culvert, kafka, store, settings)
    assert parts(restored(culvert, job)) == parts(job.records)


def test_tombstones_come_back_and_the_loss_of_their_order_is_told(culvert, kafka, store):
    settings = {"behavior.on.null.values": "write", "format.class": AVRO}
    job = backed_up(culvert, kafka, store, settings, lambda number: None if number % 3 == 1 else b"%d" % number)
    result = restore(culvert, job)
    assert sorted(parts(kafka.read(result.topic))) == sorted(parts(job.records))
    assert "the order between a partition's objects" in result.stdout + result.stderr


@pytest.mark.parametrize("suffix", ["0000000000.bin", "0000000000.keys.avro", "0000000003.headers.avro"])
def test_a_missing_object_or_sibling_is_found_and_stops_a_restore(suffix, culvert, kafka, store):
    job = backed_up(culvert, kafka, store, {})
    store.s3.delete_object(Bucket=job.name, Key=f"topics/{job.topic}/partition=1/{job.topic}+1+{suffix}")
    assert {partition for _, partition, *_ in findings(culvert, job)} == {1}
    assert restore(culvert, job).returncode == 1


def test_parquet_keeps_its_schema_and_binary_headers_their_bytes(culvert, kafka, store):
    price = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "version": 1, "field": "price"}
    schema = {"type": "struct", "name": "Row", "fields": [price | {"parameters": {"scale": "2"}}]}
    settings = {"format.class": PARQUET, "value.converter": JSON_CONVERTER, "header.converter": BYTES_CONVERTER}
    value = json.dumps({"schema": schema, "payload": {"price": "BNI="}}).encode()
    job = backed_up(culvert, kafka, store, settings, lambda _: value)
    first, *_ = restored(culvert, job)
    assert json.loads(first.value)["schema"]["fields"][0]["parameters"]["scale"] == "2"
    assert first.headers == [("h", b"000")]


def test_a_value_that_holds_the_separator_is_never_restored_in_pieces(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store, {"format.bytearray.separator": "##", "flush.size": 1})
    job.send([Record(job.topic, b"a#b"), Record(job.topic, b"c#")])
    culvert.drain(job)
    result = restore(culvert, job)
    assert (result.returncode, "0000000001.bin: a record in it" in result.stderr) == (1, True)


def test_a_second_restore_under_another_partitioner_sends_nothing_twice(culvert, kafka, store):
    job = backed_up(culvert, kafka, store, {"format.class": AVRO})
    topic = restore(culvert, job).topic
    job.settings |= by_time("Record", 60_000, "mm")
    assert restore(culvert, job, "--append", to=topic).returncode == 0
    assert parts(kafka.read(topic)) == parts(job.records)


def test_repeats_are_found_between_the_markers_of_transactions(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store)
    end = send_in_transactions(job, [Record(job.topic, b"%d" % number) for number in range(6)], size=1)
    worker = culvert.start(job)
    worker.wait_until(lambda: job.committed() == end, "the commit")
    assert (worker.stop(), findings(culvert, job)) == (0, [])
    store.s3.put_object(Bucket=job.name, Key=min(job.objects()), Body=b"0\n1\n2\n3\n4\n5\n")
    assert findings(culvert, job) == [("repeated", 0, 6, 10)]


def test_a_changed_key_is_found(culvert, kafka, store):
    job = backed_up(culvert, kafka, store, {"keys.format.class": BYTES})
    name = f"topics/{job.topic}/partition=0/{job.topic}+0+0000000003.keys.bin"
    store.s3.put_object(Bucket=job.name, Key=name, Body=b"key-3\nother\nkey-5\n")
    assert findings(culvert, job) == [("differing", 0, 4, 4)]
