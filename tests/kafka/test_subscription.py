"""Which topics and partitions a connector reads, and how its tasks share them."""

import pytest

from harness.kafka import Kafka, Record
from support.broker import small_broker
from support.culvert import drain_and_stop
from support.job import Job

QUICK_DISCOVERY = {"consumer.metadata.max.age.ms": 500, "consumer.heartbeat.interval.ms": 300}


def test_a_regex_finds_a_later_topic_and_matches_whole_names(culvert, new_job, kafka):
    job = new_job()
    job.settings |= {"topics": None, "topics.regex": rf"\Q{job.topic}\E(-\p{{Digit}}+)?"}
    job.send_numbered(5)
    worker = culvert.start(job, settings=QUICK_DISCOVERY)
    job.wait_until_drained(worker)

    for stranger in (f"{job.topic}-1-old", f"not-{job.topic}"):
        kafka.create_topic(stranger)
        kafka.produce([Record(stranger, b"unwanted")])
    kafka.create_topic(f"{job.topic}-1")
    job.send([Record(f"{job.topic}-1", b"later")])
    drain_and_stop(worker, job)
    job.assert_stored_once()


def test_a_listed_topic_may_be_created_later(culvert, new_job, kafka):
    job = new_job()
    later = f"{job.topic}-later"
    job.settings["topics"] = f"{job.topic}, {later}"
    job.send_numbered(5)
    worker = culvert.start(job, settings=QUICK_DISCOVERY)
    job.wait_until_drained(worker)

    kafka.create_topic(later)
    job.send([Record(later, b"later")])
    drain_and_stop(worker, job)
    job.assert_stored_once()


def test_added_partitions_are_read_from_their_start(culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(5)
    worker = culvert.start(job, settings=QUICK_DISCOVERY)
    job.wait_until_drained(worker)

    kafka.grow_topic(job.topic, 3)
    job.partitions, job.producer = 3, kafka.producer()
    job.send_numbered(30)
    drain_and_stop(worker, job)
    job.assert_stored_once()


COOPERATIVE = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
GROUPS = {
    "eager": QUICK_DISCOVERY,
    "cooperative": QUICK_DISCOVERY | {"consumer.partition.assignment.strategy": COOPERATIVE},
    "assigned by the broker": {"consumer.group.protocol": "consumer"},
}


@pytest.mark.parametrize("group", GROUPS)
def test_tasks_share_the_partitions(group, culvert, new_job, kafka):
    job = new_job({"tasks.max": 3}, partitions=6)
    job.send_numbered(600)
    worker = culvert.start(job, settings=GROUPS[group])
    worker.wait_until(lambda: list(map(len, kafka.assignments(job.group))) == [2, 2, 2], "three equal shares")
    job.send_numbered(600)
    drain_and_stop(worker, job)
    job.assert_stored_once()


def test_tasks_may_outnumber_the_partitions(culvert, new_job):
    job = new_job({"tasks.max": 4})
    job.send_numbered(50)
    culvert.drain(job, QUICK_DISCOVERY)
    job.assert_stored_once()


def test_batches_are_read_in_every_codec(culvert, new_job, kafka):
    job = new_job()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        job.producer = kafka.producer({"compression.type": codec, "linger.ms": 100})
        job.send_numbered(200)
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.long
def test_a_regex_never_brings_a_deleted_topic_back(culvert, store, own_folder):
    with small_broker(own_folder, {"auto.create.topics.enable": "true"}) as broker:
        kafka = Kafka(broker.bootstrap)
        job = Job.create(kafka, store)
        kafka.create_topic(deleted := f"{job.topic}-deleted", 3)
        job.settings |= {"topics": None, "topics.regex": f"{job.topic}.*"}
        worker = culvert.start(job, settings={"bootstrap.servers": broker.bootstrap})
        worker.wait_until(lambda: list(map(len, kafka.assignments(job.group))) == [4], "both topics")
        kafka.delete_topic(deleted)
        worker.wait_until(lambda: kafka.assignments(job.group) == [[(job.topic, 0)]], "the other topic alone", 60)
        job.send_numbered(5)
        drain_and_stop(worker, job)
        assert deleted not in kafka.admin.list_topics().topics
