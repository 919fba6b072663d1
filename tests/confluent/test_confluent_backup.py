"""`restore` and `verify` on the objects of Confluent's dialect, siblings included."""

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.backup import findings, restore, restored
from support.confluent import AVRO, BYTES, JSON, ConfluentJob, by_time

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


def test_a_changed_key_is_found(culvert, kafka, store):
    job = backed_up(culvert, kafka, store, {"keys.format.class": BYTES})
    name = f"topics/{job.topic}/partition=0/{job.topic}+0+0000000003.keys.bin"
    store.s3.put_object(Bucket=job.name, Key=name, Body=b"key-3\nother\nkey-5\n")
    assert findings(culvert, job) == [("differing", 0, 4, 4)]
