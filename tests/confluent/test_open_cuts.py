"""What becomes of the records in a cut that has not ended."""

import time

from harness.kafka import Record
from support.backup import findings
from support.confluent import KEYS_AS_BYTES, ConfluentJob, scheduled
from support.culvert import await_assignment, await_failure, await_outage, await_read, metric

ROUTER = {
    "transforms": "route",
    "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.route.regex": ".*",
    "transforms.route.replacement": "tombstones",
}


def name(offset):
    return f"topics/t/partition=0/t+0+{offset:010}.bin"


def with_a_tail(culvert, job):
    """A worker that has stored three records, and holds two more."""
    job.send_numbered(5)
    worker = culvert.serve(job)
    await_read(worker, job)
    worker.wait_until(lambda: job.committed() == 3, "the first file")
    return worker


def test_a_stop_drops_the_tail_and_the_next_start_completes_its_file(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store)
    worker = with_a_tail(culvert, job)
    assert metric(worker, "kafka_connect_sink_task_sink_record_active_count") == 2
    assert (worker.stop(), job.committed(), list(job.lines())) == (0, 3, [name(0)])
    job.send_numbered(1)
    culvert.drain(job)
    assert job.lines()[name(3)] == [b"record-3", b"record-4", b"record-5"]


def test_a_quiet_tail_is_stored_before_retention_takes_it(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store, topic_settings={"retention.ms": "30000"})
    sent = time.time()
    job.wait_until_drained(with_a_tail(culvert, job))
    assert time.time() - sent >= 15
    job.assert_stored_once()


def test_a_tail_that_its_log_has_lost_is_stored_at_once(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store)
    worker = with_a_tail(culvert, job)
    kafka.delete_records_before(job.topic, 0, 5)
    job.wait_until_drained(worker)
    job.assert_stored_once()
    assert findings(culvert, job) == []


def test_a_deleted_topics_tail_is_stored_and_its_successor_overwrites_nothing(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store)
    worker = with_a_tail(culvert, job)
    old = job.recreate_topic()
    worker.wait_until(lambda: name(3) in job.lines(), "the tail")
    job.send_values(b"new", 3)
    assert "`culvert.name.topic.id=true`" in await_failure(worker, job)
    job.assert_stored_once(old)

    worker.stop()
    job.settings["culvert.name.topic.id"] = "true"
    culvert.drain(job)
    job.assert_stored_once(old + job.records)


def test_files_that_end_during_an_outage_are_stored_once_it_is_over(culvert, kafka, store, proxy):
    job = ConfluentJob.create(kafka, store, {"store.url": proxy.endpoint} | scheduled(1000) | KEYS_AS_BYTES)
    worker = culvert.serve(job)
    await_assignment(worker)
    proxy.inject_fault("put", float("inf"), lambda _: None)
    job.send(Record(job.topic, b"value-%d" % n, key=b"key-%d" % n) for n in range(10))
    await_outage(worker, job, "store")
    proxy.intercept = proxy.forward
    job.wait_until_drained(worker)
    job.assert_stored_once()


def test_a_null_ends_the_task_after_the_files_before_it_whatever_the_tolerance(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store, {"errors.tolerance": "all"})
    job.send_numbered(4)
    job.send([Record(job.topic, None)])
    assert "offset 4: its value is null" in await_failure(culvert.serve(job), job)
    assert (job.committed(), list(job.lines())) == (3, [name(0)])


def test_a_router_names_the_objects_and_the_old_topic_keeps_the_offsets(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store, ROUTER)
    job.send_numbered(3)
    culvert.drain(job)
    assert list(job.objects()) == ["topics/tombstones/partition=0/tombstones+0+0000000000.bin"]
    assert {commit.topic for commit in kafka.commits(job.group)} == {job.topic}


def test_what_a_crashed_java_worker_left_is_replaced_and_other_data_is_not(culvert, kafka, store):
    job = ConfluentJob.create(kafka, store, KEYS_AS_BYTES)
    job.send(Record(job.topic, b"value-%d" % n, key=b"key-%d" % n) for n in range(6))
    stem = f"topics/{job.topic}/partition=0/{job.topic}+0+000000000"
    for suffix, body in {"0.bin": b"value-0\nvalue-1\n", "0.keys.bin": b"key-0\n", "3.keys.bin": b"other\n"}.items():
        store.s3.put_object(Bucket=job.name, Key=stem + suffix, Body=body)
    worker = culvert.serve(job)
    assert f"{stem}3.keys.bin" in await_failure(worker, job)
    assert job.objects()[stem + "3.keys.bin"] == b"other\n"

    worker.stop()
    store.s3.delete_object(Bucket=job.name, Key=stem + "3.keys.bin")
    culvert.drain(job)
    job.assert_stored_once()
