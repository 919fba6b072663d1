"""`culvert verify`, on whole buckets and on damaged ones."""

import gzip
import json
import time
from copy import copy

import pytest

from harness.kafka import Record
from harness.names import unique_name
from harness.worker import STRING_CONVERTER
from support.backup import FIRST_TIME, PLAIN_NAMES, findings, send_in_transactions
from support.feed import FRAGILE_NAMES, Feed
from support.job import JSON_LINES, Job

WITH_OFFSETS = {"format.output.type": "jsonl", "format.output.fields": "value,offset"}
KINDS = {
    "values": {"file.compression.type": "gzip"},
    "offsets": WITH_OFFSETS | {"file.compression.type": "gzip"},
    "parquet": {"format.output.type": "parquet"},
}
BOTH_WAYS = pytest.mark.parametrize("fields", [{}, WITH_OFFSETS], ids=["values", "offsets"])


class Bucket:
    """Objects of ten records. The ones to damage are those of partition 1, by their start offsets."""

    def __init__(self, culvert, new_job, settings):
        job = new_job(PLAIN_NAMES | {"file.max.records": "10"} | settings, partitions=2)
        job.send_numbered(80)
        self.job = culvert.drain_in_one_cut(job)

    def name(self, start):
        return f"{self.job.topic}-1-{start}"

    def read(self, start):
        return self.job.store.read(self.job.name, self.name(start))

    def write(self, start, content):
        self.job.store.s3.put_object(Bucket=self.job.name, Key=self.name(start), Body=content)

    def delete(self, start):
        self.job.store.s3.delete_object(Bucket=self.job.name, Key=self.name(start))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_damage_is_named_with_its_range(culvert, new_job, kind):
    bucket = Bucket(culvert, new_job, KINDS[kind])
    job, whole = bucket.job, bucket.read(10)
    assert findings(culvert, job) == []

    bucket.delete(10)
    assert findings(culvert, job) == [("missing", 1, 10, 19)]

    bucket.write(10, whole[:20])
    assert findings(culvert, job) == [("missing", 1, 10, 19), ("unreadable", 1, 10, 19)]

    if kind == "parquet":
        bucket.write(10, whole.replace(b"record-25", b"record-XX"))
    else:
        lines = gzip.decompress(whole).split(b"\n")
        lines[2] = lines[2].replace(b"record", b"RECORD").replace(b"cmVj", b"UkVD")
        bucket.write(10, gzip.compress(b"\n".join(lines)))
    assert findings(culvert, job) == [("differing", 1, 12, 12)]

    bucket.write(10, whole)
    for other_name in ("010", "25", "999", "10.copy"):
        bucket.write(other_name, whole)
        assert findings(culvert, job) == [("repeated", 1, 10, 19)], other_name
        bucket.delete(other_name)


def test_the_table_names_the_object_and_the_cause(culvert, new_job):
    bucket = Bucket(culvert, new_job, KINDS["values"])
    bucket.write(30, bucket.read(30)[:20])
    result = culvert.execute("verify", *culvert.files(bucket.job))
    topic = bucket.job.topic
    assert [" ".join(line.split()) for line in result.stdout.splitlines()] == [
        "Topic Partition Offsets Finding Records Object",
        f"{topic} 1 30 to 39 missing 10",
        f"{topic} 1 30 to 39 unreadable - {topic}-1-30: it is cut short",
        "compared 80 records with 8 objects: 2 findings",
    ]


@BOTH_WAYS
def test_retention_and_transaction_markers_are_no_findings(culvert, new_job, fields):
    job = new_job(fields | {"file.max.records": "10"})
    ends = send_in_transactions(job, (Record(job.topic, b"%d" % (n % 3)) for n in range(60)), size=4)
    worker = culvert.start(job)
    worker.wait_until(lambda: job.committed() >= ends, "the last commit")
    job.kafka.delete_records_before(job.topic, 0, 17)
    assert findings(culvert, job) == []
    last = max(job.objects(), key=lambda name: int(name.rpartition("-")[2]))
    job.store.s3.delete_object(Bucket=job.name, Key=last)
    assert findings(culvert, job) == [("missing", 0, int(last.rpartition("-")[2]), ends - 1)]


@BOTH_WAYS
def test_compaction_is_no_finding(culvert, kafka, store, new_job, fields):
    job = new_job(fields | {"file.max.records": "25"})
    job = Job(kafka, store, topic := unique_name(), job.settings | {"topics": topic})
    lazy = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    kafka.create_topic(topic, settings=lazy)
    job.send(Record(topic, b"%d" % (n % 4), key=b"%d" % (n if n % 9 == 0 else n % 2 - 2)) for n in range(100))
    worker = culvert.start(job)
    job.wait_until_drained(worker)

    def is_compacted():
        time.sleep(0.2)
        job.send([Record(topic, b"rolls the segment", key=b"last")])
        return len(kafka.read(topic)) < 60

    worker.wait_until(is_compacted, "compaction")
    assert findings(culvert, job) == []


@pytest.mark.parametrize("fields", [{}, WITH_OFFSETS | {"format.output.envelope": "true"}], ids=["values", "offsets"])
def test_filtered_records_dead_letters_and_a_router_are_no_findings(culvert, new_job, fields):
    chain = {
        "transforms": "drop,route",
        "transforms.drop.type": "org.apache.kafka.connect.transforms.Filter",
        "transforms.drop.predicate": "tombstone",
        "transforms.route.type": "org.apache.kafka.connect.transforms.TimestampRouter",
        "predicates": "tombstone",
        "predicates.tombstone.type": "org.apache.kafka.connect.transforms.predicates.RecordIsTombstone",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": unique_name(),
        "errors.deadletterqueue.topic.replication.factor": "1",
    }
    job = new_job(JSON_LINES | fields | chain)
    values = [b'{"n":1}', None, b"not json", b'{"n":2}', b'{"n":3}'] * 2
    job.send(Record(job.topic, it, timestamp=FIRST_TIME + n % 2 * 86_400_000) for n, it in enumerate(values))
    job = culvert.drain_in_one_cut(job)
    report = json.loads(culvert.execute("verify", *culvert.files(job), "--json").stdout)
    assert report == {"records": 6, "left_out": 4, "objects": 2, "findings": []}
    job.store.s3.delete_object(Bucket=job.name, Key=f"{job.topic}-20260302-0-3")
    assert findings(culvert, job) == [("missing", 0, 3, 9)]


def test_raw_values_with_line_breaks_are_compared_line_by_line(culvert, new_job):
    job = new_job({"format.output.fields": "offset,value"})
    job.send(Record(job.topic, value) for value in [b"a\nb", b"", b"\n", b"c"])
    culvert.drain(job)
    assert findings(culvert, job) == []


def test_an_object_that_a_key_names_must_hold_its_last_record(culvert, new_job):
    job = new_job({"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER})
    job.send(Record(job.topic, b"%d" % n, key=b"k%d" % (n % 3)) for n in range(9))
    culvert.drain(job)
    job.send([Record(job.topic, b"uncommitted", key=b"k0")])
    assert findings(culvert, job) == []
    for name, content in [("k0", b"uncommitted"), ("k1", b"4")]:
        job.store.s3.put_object(Bucket=job.name, Key=name, Body=content)
    job.store.s3.delete_object(Bucket=job.name, Key="k2")
    assert findings(culvert, job) == [("differing", 0, 7, 7), ("missing", 0, 8, 8)]


def test_it_writes_nothing_and_finds_nothing_beside_a_running_sink(culvert, new_job, proxy):
    job = new_job(FRAGILE_NAMES, partitions=3)
    watched = copy(job)
    watched.settings = job.settings | proxy.settings
    worker = culvert.start(job)
    with Feed(job, seed=3):
        worker.wait_until(job.committed, "a commit")
        for _ in range(4):
            assert findings(culvert, watched) == []
    job.wait_until_drained(worker)
    assert worker.log().count("assigned") == 1
    assert {request.method for request in proxy.requests} == {"GET", "HEAD"}
