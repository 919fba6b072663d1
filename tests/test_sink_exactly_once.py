"""With `culvert.exactly.once`, each record is inserted once. The table has no key that could hide a repeat."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from confluent_kafka import TopicPartition

from support.culvert import QUICK_RESTART, finish
from support.jdbc import TableSink
from support.manual import example_settings

EXACTLY_ONCE = example_settings("docs/jdbc-sink.md", "Exactly once")


def new_sink(kafka, database, partitions):
    database.execute("create table target (id int)")
    return TableSink(kafka, database, EXACTLY_ONCE | {"batch.size": 10}, partitions)


@contextmanager
def flowing(sink):
    stopped = threading.Event()

    def send():
        while not stopped.wait(0.05):
            sink.send_rows({"id": id} for id in range(len(sink.records), len(sink.records) + 12))

    with ThreadPoolExecutor(1) as pool:
        flow = pool.submit(send)
        try:
            yield
        finally:
            stopped.set()
    flow.result()


def count(database):
    return database.execute("select count(*) from target")[0][0]


def assert_inserted_once(sink, database):
    assert [id for (id,) in database.execute("select id from target order by 1")] == list(range(len(sink.records)))


@pytest.mark.long
def test_twenty_kills(culvert, kafka, database):
    sink, chance = new_sink(kafka, database, partitions=3), random.Random(1)
    with flowing(sink):
        for life in range(20):
            before, worker = count(database), culvert.start(sink, settings=QUICK_RESTART)
            if life % 2:
                worker.wait_for_log("assigned")
                time.sleep(chance.uniform(0, 0.8))
            else:
                worker.wait_until(lambda old=before: count(database) > old, "a commit")
            worker.kill()
    culvert.drain(sink, QUICK_RESTART)
    assert_inserted_once(sink, database)


@pytest.mark.long
def test_a_frozen_worker(culvert, kafka, served_database):
    sink = new_sink(kafka, served_database, partitions=4)
    settings = {"consumer.session.timeout.ms": 3000, "consumer.heartbeat.interval.ms": 500}
    with flowing(sink):
        frozen, other = (culvert.start(sink, settings=settings) for _ in range(2))
        other.wait_until(lambda: [len(it) for it in kafka.assignments(sink.group)] == [2, 2], "two members")
        other.wait_until(lambda: len(sink.commit_metadata()) == 4, "a commit of each partition")
        frozen.freeze()
        sent = len(sink.records) + 100
        other.wait_until(lambda: sink.committed() > sent + 200, "a takeover")
        frozen.wake()
        frozen.wait_until(lambda: len(kafka.assignments(sink.group)) == 2, "its return")
    finish(frozen, sink)
    finish(other, sink)
    assert_inserted_once(sink, served_database)


def test_a_worker_whose_offsets_were_moved_rolls_back(culvert, kafka, database):
    """This is what a zombie finds when it gets to its commit."""
    sink = new_sink(kafka, database, partitions=1)
    sink.send_rows([{"id": 0}])
    worker = culvert.start(sink)
    sink.wait_until_drained(worker)
    database.execute("insert into target values (1)", "update culvert_offsets set next_offset = 2")
    sink.send_rows([{"id": 1}, {"id": 2}])
    finish(worker, sink)
    assert_inserted_once(sink, database)


def test_the_stored_offset_beats_the_groups_and_the_group_follows(culvert, kafka, database):
    """The table is the one that the first release made. A kill between the two commits leaves the group behind."""
    sink = new_sink(kafka, database, partitions=3)
    database.execute(
        "create table culvert_offsets (connector varchar(255) not null, topic varchar(255) not null,"
        " kafka_partition int not null, next_offset bigint not null, primary key (connector, topic, kafka_partition))",
        *(f"insert into culvert_offsets values ('{sink.name}', '{sink.topic}', {it})" for it in ("0, 2", "1, 1")),
        "insert into target values (0), (3), (1), (2)",
    )
    sink.send_rows({"id": id} for id in range(6))
    kafka.commit(sink.group, [TopicPartition(sink.topic, *it) for it in [(0, 0), (1, 2), (2, 1)]])
    worker = culvert.start(sink)
    worker.wait_until(lambda: count(database) >= 6, "the last row")
    finish(worker, sink)
    assert_inserted_once(sink, database)
