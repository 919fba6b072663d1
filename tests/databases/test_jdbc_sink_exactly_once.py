"""Each record is inserted once. The table has no key that could hide a repeat."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from confluent_kafka import TopicPartition

from support.culvert import QUICK_RESTART, await_assignment, await_trace, drain_and_stop
from support.jdbc import ONCE, TableSink, TableSource, log_of_failure
from support.manual import example_settings

EXACTLY_ONCE = example_settings("docs/jdbc-sink.md", "Exactly once")
FIRST_TABLE = (
    "create table culvert_offsets (connector varchar(255) not null, topic varchar(255) not null,"
    " kafka_partition int not null, next_offset bigint not null, primary key (connector, topic, kafka_partition))"
)
BOTH_WAYS = pytest.mark.parametrize("settings", [{}, EXACTLY_ONCE], ids=["default", "always"])


def new_sink(kafka, database, partitions=1, settings=None):
    database.execute("create table target (id int)")
    return TableSink(kafka, database, {"batch.size": 10} | (settings or {}), partitions)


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
                await_assignment(worker)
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
    drain_and_stop(frozen, sink)
    drain_and_stop(other, sink)
    assert_inserted_once(sink, served_database)


@pytest.mark.also_through_jar
def test_a_worker_whose_offsets_were_moved_rolls_back(culvert, kafka, database):
    """This is what a zombie finds when it gets to its commit."""
    sink = new_sink(kafka, database, partitions=1)
    sink.send_rows([{"id": 0}])
    worker = culvert.start(sink)
    sink.wait_until_drained(worker)
    database.execute("insert into target values (1)", "update culvert_offsets set next_offset = 2")
    sink.send_rows([{"id": 1}, {"id": 2}])
    drain_and_stop(worker, sink)
    assert_inserted_once(sink, database)


def test_with_the_key_the_stored_offset_beats_the_groups_and_the_first_table_is_migrated(culvert, kafka, database):
    """A kill between the two commits leaves the group behind."""
    sink = new_sink(kafka, database, partitions=3, settings=EXACTLY_ONCE)
    database.execute(
        FIRST_TABLE,
        *(f"insert into culvert_offsets values ('{sink.name}', '{sink.topic}', {it})" for it in ("0, 2", "1, 1")),
        "insert into target values (0), (3), (1), (2)",
    )
    sink.send_rows({"id": id} for id in range(6))
    kafka.commit(sink.group, [TopicPartition(sink.topic, *it) for it in [(0, 0), (1, 2), (2, 1)]])
    worker = culvert.start(sink)
    worker.wait_until(lambda: count(database) >= 6, "the last row")
    drain_and_stop(worker, sink)
    assert_inserted_once(sink, database)
    assert database.execute("select next_offset, length(topic_id) from culvert_offsets where kafka_partition = 1") == [
        (2, 22)
    ]


@pytest.mark.long
def test_kills_aimed_at_the_commit(culvert, kafka, postgres):
    sink, behind = new_sink(kafka, postgres), 0
    postgres.execute(
        "create function tell() returns trigger language plpgsql as 'begin notify done; return null; end'",
        "create trigger tell after insert on target execute function tell()",
    )
    with postgres.connect() as listener:
        listener.execute("listen done")
        for _ in range(12):
            sink.send_rows({"id": id} for id in range(len(sink.records), len(sink.records) + 50))
            worker = culvert.start(sink, settings=QUICK_RESTART)
            for _ in listener.notifies(timeout=120, stop_after=1):
                worker.kill()
            behind += sink.committed() < count(postgres)
    culvert.drain(sink, QUICK_RESTART)
    assert_inserted_once(sink, postgres)
    assert behind > 0, "no kill fell between the two commits"


def test_a_reset_of_the_group_and_a_change_over_rest_win_by_default(culvert, kafka, database):
    def ids():
        return [id for (id,) in database.execute("select id from target order by 1")]

    sink = new_sink(kafka, database)
    sink.send_rows({"id": id} for id in range(3))
    culvert.drain(sink)
    kafka.commit(sink.group, [TopicPartition(sink.topic, 0, 2)])
    worker = culvert.serve(sink)
    sink.wait_until_drained(worker)
    assert ids() == [0, 1, 2, 2]

    path, partition = f"/connectors/{sink.name}", {"kafka_topic": sink.topic, "kafka_partition": 0}
    forward = {"offsets": [{"partition": partition, "offset": {"kafka_offset": 4}}]}
    for method, body, expected in [("PATCH", forward, [0, 1, 2, 2, 4]), ("DELETE", None, [0, 1, 2, 2, 4, *range(7)])]:
        worker.api.call_json("PUT", f"{path}/stop")
        worker.wait_until(lambda: worker.api.states(sink.name) == ["STOPPED"], "the stop")
        sink.send_rows({"id": len(sink.records) + it} for it in range(2))
        worker.api.call_json(method, f"{path}/offsets", body)
        worker.api.call_json("PUT", f"{path}/resume")
        sink.wait_until_drained(worker)
        assert ids() == sorted(expected)


@BOTH_WAYS
@pytest.mark.parametrize("new_count", [2, 5])
def test_a_recreated_topic_is_read_from_its_start(new_count, settings, culvert, kafka, database):
    sink = new_sink(kafka, database, settings=settings)
    sink.send_rows({"id": id} for id in range(3))
    culvert.drain(sink)
    kafka.delete_topic(sink.topic)
    kafka.create_topic(sink.topic)
    sink.records, sink.producer = [], kafka.producer()
    sink.send_rows({"id": 3 + id} for id in range(new_count))
    culvert.drain(sink)
    assert database.execute("select id from target order by 1") == [(id,) for id in range(3 + new_count)]


@BOTH_WAYS
def test_a_database_that_is_restored_gets_its_last_rows_again(settings, culvert, kafka, database):
    sink = new_sink(kafka, database, settings=settings)
    sink.send_rows({"id": id} for id in range(5))
    culvert.drain(sink)
    database.execute("delete from target where id >= 2", "update culvert_offsets set next_offset = 2")
    worker = culvert.start(sink)
    worker.wait_until(lambda: count(database) >= 5, "the rows")
    drain_and_stop(worker, sink)
    assert_inserted_once(sink, database)


def test_two_groups_of_one_name_share_the_table(culvert, kafka, postgres):
    sink = new_sink(kafka, postgres)
    workers = [culvert.start(sink, settings={"consumer.group.id": f"{sink.name}-{it}"}) for it in "ab"]
    for sent in range(1, 4):
        sink.send_rows([{"id": sent}])
        workers[0].wait_until(lambda wanted=2 * sent: count(postgres) >= wanted, "a row from each")
    assert count(postgres) == 6
    assert ["someone else" in worker.log() for worker in workers] == [False, False]


def test_without_the_grant_it_goes_on_and_names_the_grant(culvert, kafka, served_database):
    database, user = served_database, served_database.name
    sink = new_sink(kafka, database)
    if database.kind == "postgres":
        administrator = ["reset role"]
        database.execute("reset role", "alter schema public owner to postgres")
    else:
        administrator = []
        database.execute(f"revoke all on {user}.* from {user}", f"grant select, insert on {user}.target to {user}")
    sink.send_rows([{"id": 0}])
    worker = culvert.serve(sink)
    grant = await_trace(worker, sink, "a crash can repeat rows").partition("it needs `")[2].removesuffix("`")
    drain_and_stop(worker, sink)
    assert_inserted_once(sink, database)
    checked = culvert.execute("check", "--connect", *culvert.files(sink))
    assert (checked.returncode, grant in checked.stdout) == (0, True)
    assert grant in log_of_failure(culvert, TableSink(kafka, database, EXACTLY_ONCE))

    database.execute(*administrator, grant)
    assert "0 warning(s)" in culvert.execute("check", "--connect", *culvert.files(sink)).stdout
    sink.send_rows([{"id": 1}])
    culvert.drain(sink)
    assert database.execute("select next_offset from culvert_offsets") == [(2,)]


def test_a_first_table_that_may_not_be_migrated_still_serves_the_key(culvert, kafka, postgres):
    sink = new_sink(kafka, postgres, settings=EXACTLY_ONCE)
    postgres.execute("reset role", FIRST_TABLE, f"grant select, insert, update on culvert_offsets to {postgres.name}")
    for id in range(2):
        sink.send_rows([{"id": id}])
        assert "have its owner run `ALTER TABLE" in culvert.drain(sink).log()
        kafka.commit(sink.group, [TopicPartition(sink.topic, 0, 0)])
    assert_inserted_once(sink, postgres)


def test_a_table_without_transactions_is_still_written_by_default(culvert, kafka, mysql):
    mysql.execute("create table target (id int) engine = MyISAM")
    sink = TableSink(kafka, mysql)
    sink.send_rows([{"id": 0}])
    worker = culvert.serve(sink)
    await_trace(worker, sink, "has no transactions")
    drain_and_stop(worker, sink)
    assert_inserted_once(sink, mysql)


@pytest.mark.parametrize("table", [None, "positions"])
def test_a_source_does_not_copy_the_offsets(table, culvert, kafka, database):
    sink = new_sink(kafka, database, settings={"culvert.offsets.table": table})
    sink.send_rows([{"id": 0}])
    culvert.drain(sink)
    assert database.execute(f"select next_offset from {table or 'culvert_offsets'}") == [(1,)]
    source = TableSource(kafka, database, ONCE)
    worker = culvert.start(source)
    source.wait_for(worker, "target", 1)
    assert worker.log().count("reading table") == 1
