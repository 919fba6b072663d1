"""The ways in which a polling source loses rows, none of which may work here."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import pytest

from harness.database_servers import MariadbServer, MysqlServer
from harness.databases import Mariadb, Mysql
from harness.waiting import wait_until
from support.culvert import await_failure, await_outage, await_trace, trace
from support.jdbc import BY_BOTH, BY_ID, BY_TIME, MODES, TableSource, add_events, create_events

INSERT = "insert into events (note) values ('x')"


@pytest.fixture(params=["postgres", "mysql", "mariadb"])
def busy_database(request, own_folder):
    """MySQL's fence waits for a whole server's transactions, so these must not hold other tests up."""
    if request.param == "postgres":
        yield request.getfixturevalue("postgres")
    else:
        server_class, database = (MysqlServer, Mysql) if request.param == "mysql" else (MariadbServer, Mariadb)
        with server_class(own_folder, ["innodb-flush-log-at-trx-commit=2"]) as server:
            yield database(server.port)


def write_until(stopped, database, seed):
    chance = random.Random(seed)
    with closing(database.connect()) as connection:
        cursor = connection.cursor()
        while not stopped.is_set():
            cursor.execute("begin")
            for _ in range(chance.randint(1, 2)):
                time.sleep(chance.uniform(0, 0.1))
                cursor.execute(INSERT)
            time.sleep(chance.choice([0, 0.05, 0.2, 0.8]))
            cursor.execute("rollback" if chance.random() < 0.15 else "commit")


@pytest.mark.long
def test_eight_writers_commit_out_of_order_through_ten_kills(culvert, kafka, busy_database):
    create_events(busy_database)
    fenced = [TableSource(kafka, busy_database, settings) for settings in MODES.values()]
    unfenced = TableSource(kafka, busy_database, BY_ID | {"culvert.fence": "false"})
    files, stopped, chance = culvert.files(*fenced, unfenced), threading.Event(), random.Random(1)

    def sizes():
        return [len(kafka.read(f"{source.name}events")) for source in fenced]

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write_until, stopped, busy_database, seed) for seed in range(8)]
        try:
            for life in range(10):
                before, worker = sizes(), culvert.start_on(files)
                if life % 2 == 0:
                    worker.wait_until(lambda old=before: all(map(int.__gt__, sizes(), old)), "progress in every mode")
                time.sleep(chance.uniform(0, 1.5))
                assert worker.alive()
                worker.kill()
        finally:
            stopped.set()
    for writer in writers:
        writer.result()
    add_events(busy_database, None)
    committed = {row[0] for row in busy_database.execute("select id from events")}
    worker = culvert.start_on(files)

    def ids_at_the_end(source):
        worker.wait_until(lambda: any(row["id"] == max(committed) for row in source.rows("events")), "the last row")
        return {row["id"] for row in source.rows("events")}

    assert [ids_at_the_end(source) ^ committed for source in fenced] == [set()] * 3
    assert committed - ids_at_the_end(unfenced), "these writers would not have lost a row even without a fence"


@pytest.mark.long
def test_the_transaction_that_holds_a_feed_up_is_reported_and_its_row_is_read(culvert, kafka, busy_database):
    create_events(busy_database)
    view = {"table.whitelist": "view_v", "inline.views.definitions": "(SELECT id, changed FROM events)"}
    sources = [TableSource(kafka, busy_database, settings | view) for settings in MODES.values()]
    with closing(busy_database.connect()) as slow:
        cursor = slow.cursor()
        cursor.execute("select pg_backend_pid()" if busy_database.kind == "postgres" else "select connection_id()")
        [culprit] = cursor.fetchone()
        cursor.execute("begin")
        cursor.execute(INSERT)
        busy_database.execute(INSERT)
        worker = culvert.serve(*sources)
        noun = "process" if busy_database.kind == "postgres" else "connection"
        for source in sources:
            # Until a task gets a fresh list from MySQL, it can only name the other tasks that read it.
            await_trace(worker, source, f"is held up by {noun} {culprit}")
        assert [source.rows("view_v") for source in sources] == [[]] * 3
        cursor.execute("commit")
    assert [source.wait_for_ids(worker, "view_v", 2) for source in sources] == [[1, 2]] * 3
    worker.wait_until(lambda: not any(trace(worker, source) for source in sources), "the end of the wait")


def test_another_clients_statement_with_an_emoji_only_delays_a_mysql_source(culvert, kafka, own_folder):
    with MysqlServer(own_folder) as server, ThreadPoolExecutor(1) as pool:
        mysql = Mysql(server.port)
        create_events(mysql)
        mysql.execute(INSERT)
        source = TableSource(kafka, mysql, BY_ID)
        with closing(mysql.connect()) as gate, closing(mysql.connect()) as writer:
            gate.cursor().execute("begin")
            gate.cursor().execute("select id from events where id = 1 for update")
            update = pool.submit(writer.cursor().execute, "update events set note = '🙂' where id = 1")
            wait_until(lambda: any("update" in str(row) for row in mysql.execute("show processlist")), "the update")
            worker = culvert.serve(source)
            await_trace(worker, source, "innodb_trx cannot show")
            gate.cursor().execute("commit")
            update.result()
        assert [row["note"] for row in source.wait_for(worker, "events", 1)] == ["🙂"]


def test_postgres_waits_for_a_drawn_id_and_a_prepared_transaction_but_not_for_other_tables(culvert, kafka, postgres):
    create_events(postgres)
    create_events(postgres, "unrelated")
    source = TableSource(kafka, postgres, BY_ID | {"table.whitelist": "events"})
    with postgres.connect() as early, postgres.connect() as bystander:
        bystander.execute("begin; insert into unrelated default values")
        early.execute("begin; select nextval('events_id_seq')")
        postgres.execute(INSERT)
        worker = culvert.serve(source)
        await_outage(worker, source, "late commits")
        early.execute(f"insert into events (id) values (1); prepare transaction '{postgres.name}'")
        time.sleep(2)
        assert source.rows("events") == []
        early.execute(f"commit prepared '{postgres.name}'")
        assert source.wait_for_ids(worker, "events", 2) == [1, 2]


def test_a_fence_that_cannot_be_sound_is_announced(culvert, kafka, postgres, mysql):
    postgres.execute(
        "create table cached (id int generated always as identity (cache 20))",
        "create table typed (id int not null)",
    )
    create_events(mysql)
    add_events(mysql, None)
    mysql.execute(f"revoke process on *.* from {mysql.name}")
    blind = TableSource(kafka, mysql, BY_TIME | {"db.timezone": "GMT+5"})
    report = culvert.execute("check", "--connect", *culvert.files(TableSource(kafka, postgres, BY_ID), blind)).stdout
    warnings = ["CACHE above 1", "not known to fill `id` in", "the grant of PROCESS", "-300 minutes from `db.timezone`"]
    assert [words for words in warnings if words not in report] == []
    worker = culvert.start(blind)
    assert blind.wait_for_ids(worker, "events", 1) == [1]
    assert "the grant of PROCESS" in worker.log()


@pytest.mark.parametrize("settings", [BY_TIME, BY_BOTH], ids=["timestamp", "both"])
def test_a_restart_inside_a_run_of_equal_timestamps(settings, culvert, kafka, database):
    """A row that is too large for the producer ends the first life in the middle of the run."""
    database.execute(f"create table t (id int not null, changed {database.timestamp} not null, body text)")
    times = ["2020-01-01 00:00:00"] * 1200 + ["2020-01-01 00:00:01"] * 2400
    rows = (f"({id}, '{time}', '{'x' * 5000 * (id == 2500)}')" for id, time in enumerate(times))
    database.execute(f"insert into t values {', '.join(rows)}")
    source, offsets = TableSource(kafka, database, settings), {"offset.storage.file.filename": culvert.folder / "kept"}
    assert culvert.start(source, settings=offsets | {"producer.max.request.size": 4000}).wait_for_exit() == 1
    sent = len(source.rows("t"))
    assert 1200 < sent < len(times)

    worker = culvert.start(source, settings=offsets)
    expected = len(times) + (sent - 1200 if settings is BY_TIME else 0)
    ids = source.wait_for_ids(worker, "t", expected)
    assert (set(ids), len(ids)) == (set(range(len(times))), expected)


def with_clock(database, present):
    """A URL on which the database's clock stands at `present`, in that time's zone."""
    if database.kind != "postgres":
        variables = f"timestamp={present.timestamp():.0f},time_zone='{present.isoformat()[-6:]}'"
        return f"{database.url}?sessionVariables={variables}"
    database.execute(
        f"create or replace function clock_timestamp() returns timestamptz return '{present}'::timestamptz"
    )
    return f"{database.url}?currentSchema=public,pg_catalog"


def test_the_hour_when_the_clocks_go_back(culvert, kafka, served_database):
    create_events(served_database)
    source = TableSource(kafka, served_database, BY_TIME | {"db.timezone": "America/New_York"})
    offsets = {"offset.storage.file.filename": culvert.folder / "kept"}
    for rows, present, expected in [
        (["00:50", "01:40"], "01:45-04:00", [1]),
        (["00:55", "01:10"], "01:50-05:00", [1, 3]),
        (["01:55", "02:01"], "02:05-05:00", [1, 3, 4, 2, 5, 6]),
    ]:
        add_events(served_database, *(f"2024-11-03 {time}:00" for time in rows))
        source.config["connection.url"] = with_clock(served_database, datetime.fromisoformat(f"2024-11-03T{present}"))
        worker = culvert.start(source, settings=offsets)
        source.wait_for(worker, "events", len(expected))
        assert worker.stop() == 0
        assert [row["id"] for row in source.rows("events")] == expected


def test_a_sequence_that_is_restarted_stops_the_task_but_deleted_rows_do_not(culvert, kafka, database):
    create_events(database)
    if database.kind == "sqlite":
        database.execute("drop table events", "create table events (id integer primary key autoincrement, note text)")
    database.execute(*[INSERT] * 3)
    source = TableSource(kafka, database, BY_ID)
    worker = culvert.serve(source)
    source.wait_for(worker, "events", 3)
    database.execute("delete from events")
    time.sleep(1)
    database.execute(INSERT)
    assert source.wait_for_ids(worker, "events", 4) == [1, 2, 3, 4]
    restart = {
        "postgres": ["truncate events restart identity"],
        "sqlite": ["delete from events", "delete from sqlite_sequence"],
    }
    database.execute(*restart.get(database.kind, ["truncate events"]), INSERT)
    assert "have started again below the offset, 4" in await_failure(worker, source)


def test_a_reload_that_passes_the_offset_stops_the_task_but_a_rewrite_does_not(culvert, kafka, postgres):
    create_events(postgres)
    postgres.execute(*[INSERT] * 2)
    source = TableSource(kafka, postgres, BY_ID)
    worker = culvert.serve(source)
    source.wait_for(worker, "events", 2)
    postgres.execute("vacuum full events", INSERT)
    source.wait_for(worker, "events", 3)
    postgres.execute("alter sequence events_id_seq restart with 10", INSERT)
    assert source.wait_for_ids(worker, "events", 4) == [1, 2, 3, 10]
    postgres.execute("begin", "truncate events restart identity", *[INSERT] * 15, "commit")
    assert "its rows up to the offset, 10, would never be read" in await_failure(worker, source)


def test_check_names_the_grant_that_shows_a_restarted_sequence(culvert, kafka, postgres):
    create_events(postgres)
    postgres.execute(f"revoke all on sequence events_id_seq from {postgres.name}")
    checked = culvert.execute("check", "--connect", *culvert.files(TableSource(kafka, postgres, BY_ID)))
    assert f"`GRANT SELECT ON SEQUENCE public.events_id_seq TO {postgres.name}`" in checked.stdout
