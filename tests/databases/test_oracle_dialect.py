"""Oracle's dialect, on H2 and HSQLDB in their Oracle modes. No test meets Oracle's server."""

import base64
import json
import random
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from harness.databases import PASSWORD
from support.culvert import QUICK_RESTART, await_trace, drain_and_stop
from support.jdbc import BY_BOTH, BY_ID, ONCE, UPSERT_BY_KEY, TableSink, TableSource, dead_offsets, tolerant
from support.manual import example_settings

# What the fence reads, from H2's own list of sessions.
TRANSACTION_VIEWS = [
    "create alias sys_context for 'java.lang.System.getProperty(java.lang.String,java.lang.String)'",
    """create view gv$transaction as select 1 inst_id, session_id xidusn, 0 xidslot, 0 xidsqn, session_start start_time
        from information_schema.sessions where contains_uncommitted""",
    """create view gv$locked_object as select 1 inst_id, session_id, session_id xidusn, 0 xidslot, 0 xidsqn,
        'OWNER' oracle_username, table_name object_id from information_schema.locks
        where session_id in (select xidusn from gv$transaction)""",
    """create view all_objects as select table_name object_id, table_schema owner, table_name object_name,
        'TABLE' object_type from information_schema.tables where table_type = 'BASE TABLE'""",
]


@pytest.fixture
def oracle(stand_in):
    return stand_in("h2", "Oracle", ";MODE=Oracle")


def date(text):
    return f"TO_DATE('{text}', 'YYYY-MM-DD HH24:MI:SS')"


def millis(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


def test_the_forks_example_reads_dates_as_wall_times_and_resumes(culvert, kafka, oracle):
    first, second = "2020-01-01 10:00:00", "2020-01-01 11:00:00"
    oracle.execute(
        "create schema shop",
        "create table shop.customers (id number(9) primary key, name varchar2(9), modified date not null)",
        "create table shop.orders (id number(9), customer_id number(9), total number(9,2), modified date not null)",
        "create table orders (id number(9), modified date not null)",
        f"insert into shop.customers values (1, 'ann', {date(first)})",
        f"insert into shop.orders values (1, 1, 5, {date(first)}), (2, 1, 500, {date(second)})",
    )
    settings = example_settings("docs/other-databases.md", "Oracle") | oracle.config
    source = TableSource(
        kafka, oracle, {key: it for key, it in settings.items() if key not in ("name", "topic.prefix")}
    )
    files, topics = culvert.files(source), ["CUSTOMERS", "ORDERS", "view_named", "view_large"]

    def ids(worker, counts):
        rows = [source.wait_for(worker, *each) for each in zip(topics, counts, strict=True)]
        assert worker.stop() == 0
        return [[row["ID"] for row in each] for each in rows]

    assert ids(culvert.start_on(files), [1, 2, 2, 1]) == [[1], [1, 2], [1, 2], [2]]
    assert source.rows("view_named")[0] == {"ID": 1, "NAME": "ann", "MODIFIED": millis(f"{first}+05:00")}

    # On the clocks of `db.timezone`, the one is past and the other to come. Both lie ahead of the server's.
    past, future = (f"{datetime.now(UTC) + timedelta(hours=hours):%F %T}" for hours in (4, 6))
    oracle.execute(
        f"insert into shop.customers values (2, 'bob', {date(past)}), (3, 'cy', {date(future)})",
        f"insert into shop.orders values (3, 1, 700, {date(past)})",
    )
    assert ids(culvert.start_on(files), [2, 3, 3, 2]) == [[1, 2], [1, 2, 3], [1, 2, 3], [2, 3]]


def test_the_columns_that_java_drops_are_sent(culvert, kafka, oracle):
    oracle.execute(
        """create table t (zoned timestamp(9) with time zone, span interval day to second, single binary_float,
            twice binary_double, plain number, early date, body clob, data blob, list integer array)""",
        f"""insert into t values (timestamp with time zone '2024-03-01 12:00:00.123456789+02:00',
            interval '1 02:03:04' day to second, 0.5, 1e300, 12.5, {date("0001-01-01 00:00:00")}, 'é😀' || char(0),
            x'00ff', array[1, null])""",
    )
    source = TableSource(kafka, oracle, ONCE | {"timestamp.granularity": "nanos_iso_datetime_string"})
    [row] = source.wait_for(culvert.start(source), "T", 1)
    assert int.from_bytes(base64.b64decode(row.pop("PLAIN"))) == 125 * 10**17
    assert "1 02:03:04" in row.pop("SPAN")
    assert row == {
        "ZONED": "2024-03-01T10:00:00.123456789",
        "SINGLE": 0.5,
        "TWICE": 1e300,
        "EARLY": "0001-01-01T00:00:00.000000000",
        "BODY": "é😀\0",
        "DATA": "AP8=",
        "LIST": "[1,null]",
    }


def test_a_table_is_created_and_evolves_and_keeps_what_fits(culvert, kafka, oracle):
    def logical(name, ty):
        return {"type": ty, "optional": True, "name": f"org.apache.kafka.connect.data.{name}"}

    fields = {
        "on": {"type": "boolean"},
        "ratio": {"type": "double"},
        "day": logical("Date", "int32"),
        "time": logical("Time", "int32"),
        "price": logical("Decimal", "bytes") | {"parameters": {"scale": "2"}},
        "data": {"type": "bytes", "optional": True},
        "doc": {"type": "struct", "optional": True, "fields": [{"field": "a", "type": "int32"}]},
        "since": logical("Timestamp", "int64") | {"default": 1500},
    }
    row = {
        "id": 1,
        "on": True,
        "ratio": 0.1,
        "day": 19724,
        "time": 1500,
        "price": "AQA=",
        "data": None,
        "at": 10**9 + 1,
    }
    settings = {"auto.create": "true", "auto.evolve": "true", "db.timezone": "GMT+5", "timestamp.fields.list": "at"}
    sink = tolerant(TableSink(kafka, oracle, settings | {"timestamp.precision.mode": "nanoseconds"}))
    long = {"data": base64.b64encode(b"x" * 5000).decode(), "doc": {"a": 1}, "since": None}
    sink.send_rows([row, row | {"id": 2} | long, row | {"id": 0.5}], fields | {"id": {"type": "int64"}})
    culvert.drain(sink)
    columns = '"on", "ratio", "day", "time", "price", "at"'
    stored = ("1", "0.1", "2024-01-02 00:00:00", "1970-01-01 05:00:01.5", "2.56", "1970-01-01 05:00:01.000000001")
    assert oracle.execute(f'select {columns} from "target"') == [stored] * 2
    assert oracle.execute('select octet_length("data"), "doc", "since" from "target" order by "id"') == [
        (None, None, "1970-01-01 05:00:01.5"),
        ("5000", '{"a":1}', None),
    ]
    assert set(dead_offsets(kafka, sink)) == {2}


def test_a_value_that_its_column_would_change_is_refused(culvert, kafka, oracle):
    oracle.execute("create table target (id number(9) primary key, n number(3), code varchar2(3), plain number)")
    sink = tolerant(TableSink(kafka, oracle, {"quote.sql.identifiers": "never"}))
    rows = [{"n": "2.5"}, {"n": 1000}, {"code": "ab  "}, {"plain": "0." + "1" * 100_001}, {"id": 5}]
    sink.send_rows([{"id": 5, "n": "7", "code": "é"}, *({"id": id} | row for id, row in enumerate(rows))])
    culvert.drain(sink)
    assert oracle.execute("select id, n, code from target") == [("5", "7", "é")]
    assert dead_offsets(kafka, sink) == [1, 2, 3, 4, 5]


def test_upserts_and_deletes_keep_their_order(culvert, kafka, stand_in):
    """H2 refuses this `MERGE`."""
    oracle = stand_in("hsqldb", "Oracle")
    oracle.execute(
        "set database sql syntax ora true",
        'create table "target" ("k" varchar2(9) primary key, "n" number(9), "note" varchar2(9))',
    )
    sink = TableSink(kafka, oracle, UPSERT_BY_KEY)
    rows = [{"n": 1, "note": "old"}, {"n": 2, "note": "b"}, {"n": 3, "note": None}, None, {"n": 4, "note": "c"}]
    sink.send_rows(rows, keys=[b"a", b"b", b"a", b"b", b"c"])
    culvert.drain(sink)
    assert oracle.execute('select * from "target" order by 1') == [("a", "3", None), ("c", "4", "c")]


def test_a_key_matches_the_row_that_its_column_has_rounded_or_padded(culvert, kafka, oracle):
    oracle.execute('create table "target" ("at" date, "code" char(5), "n" number(9))')
    settings = {"pk.mode": "record_value", "pk.fields": "at,code"}
    for mode, number in [("insert", 1), ("update", 2)]:
        sink = TableSink(kafka, oracle, settings | {"insert.mode": mode})
        sink.send_rows([{"at": "2026-03-01T10:00:00.123", "code": "a", "n": number}])
        culvert.drain(sink)
    assert oracle.execute('select "at", "n" from "target"') == [("2026-03-01 10:00:00", "2")]


@pytest.mark.long
def test_inserts_are_exactly_once_through_kills_and_a_source_leaves_the_offsets_out(culvert, kafka, oracle):
    def ids():
        return sorted(int(id) for (id,) in oracle.execute('select "id" from "target"'))

    oracle.execute('create table "target" ("id" number(9))')
    sink, chance = TableSink(kafka, oracle, {"batch.size": 10}, partitions=2), random.Random(1)
    for _ in range(4):
        before, worker = len(ids()), culvert.start(sink, settings=QUICK_RESTART)
        deadline = None
        while deadline is None or time.monotonic() < deadline:
            sink.send_rows({"id": id} for id in range(len(sink.records), len(sink.records) + 20))
            if deadline is None and len(ids()) > before:
                deadline = time.monotonic() + chance.uniform(0, 0.6)
            assert worker.alive()
            time.sleep(0.05)
        worker.kill()
    source = TableSource(kafka, oracle, ONCE)
    worker = culvert.start(sink, source, settings=QUICK_RESTART)
    source.wait_for(worker, "target", 1)
    drain_and_stop(worker, sink)
    assert ids() == list(range(len(sink.records)))
    assert oracle.execute('select sum(next_offset) from "culvert_offsets"') == [(str(len(sink.records)),)]
    assert worker.log().count("reading table") == 1


def create_events(oracle):
    oracle.execute(
        """create table events (id number(9) generated by default as identity primary key,
            changed timestamp default localtimestamp not null, note varchar2(9))"""
    )


INSERT = "insert into events (note) values ('x')"
PLAIN_IDS = {"numeric.mapping": "best_fit", "table.whitelist": "EVENTS"}


@pytest.mark.long
def test_a_late_commit_is_waited_for_where_the_views_can_be_read(culvert, kafka, oracle):
    create_events(oracle)
    oracle.execute(*TRANSACTION_VIEWS)
    sources = [TableSource(kafka, oracle, mode | PLAIN_IDS) for mode in (BY_ID, BY_BOTH)]
    with closing(oracle.connect()) as slow:
        slow.execute("set autocommit false", INSERT)
        oracle.execute(INSERT)
        worker = culvert.serve(*sources)
        await_trace(worker, sources[0], "is held up by session")
        await_trace(worker, sources[1], "is held up by the transaction")
        assert [source.rows("EVENTS") for source in sources] == [[], []]
        slow.execute("commit")
    assert [[row["ID"] for row in source.wait_for(worker, "EVENTS", 2)] for source in sources] == [[1, 2]] * 2


def test_without_the_views_a_missing_id_is_asked_for_again(culvert, kafka, oracle):
    create_events(oracle)
    source = TableSource(kafka, oracle, BY_ID | PLAIN_IDS)
    with closing(oracle.connect()) as slow:
        slow.execute("set autocommit false", INSERT)
        oracle.execute(INSERT)
        worker = culvert.start(source)
        source.wait_for(worker, "EVENTS", 1)
        slow.execute("commit")
    assert [row["ID"] for row in source.wait_for(worker, "EVENTS", 2)] == [2, 1]
    assert "without the grant of SELECT on SYS.GV_$LOCKED_OBJECT" in worker.log()


def test_check_tries_each_statement_reports_it_and_writes_nothing(culvert, kafka, oracle):
    create_events(oracle)
    target = 'create table "target" ("k" varchar2(9), "n" number(9), id number(9) generated always as identity)'
    oracle.execute(INSERT, *TRANSACTION_VIEWS, target)
    before = oracle.execute("script nosettings")
    secret = "SELECT * FROM events WHERE note <> 'salary'"
    jobs = [
        TableSource(kafka, oracle, BY_BOTH | PLAIN_IDS),
        TableSource(kafka, oracle, BY_ID | {"query.masked": secret}),
        TableSink(kafka, oracle),
        TableSink(kafka, oracle, UPSERT_BY_KEY | {"insert.mode": "update"}),
        TableSink(kafka, oracle, {"table.name.format": "fresh", "auto.create": "true"}),
    ]
    result = culvert.execute("check", "--connect", *culvert.files(*jobs))
    steps = [line.split(maxsplit=3)[-1] for line in result.stdout.splitlines() if line.startswith("  ok ")]
    for words in [
        "load org.h2.Driver from",
        "list the tables",
        "SELECT CURRENT_TIMESTAMP",
        "FROM gv$transaction",
        'AS culvert_time FROM "PUBLIC"."EVENTS" WHERE',
        'SELECT MAX("ID") FROM (<query> ) culvert_query',
        "roll back to the savepoint",
        'prepare INSERT INTO "target" ("k", "n") VALUES (?, ?)',
        'EXPLAIN PLAN FOR UPDATE "target" SET "n" = NULL',
        'prepare DELETE FROM "target" WHERE "k" = ?',
    ]:
        assert any(words in step for step in steps), words
    untried = [line.split(maxsplit=1)[1] for line in result.stdout.splitlines() if line.startswith("  untried")]
    assert [step.split(" (")[0].split(",")[0] for step in untried][1:] == [
        'CREATE TABLE "culvert_offsets"',
        "create the table fresh",
    ]
    assert (result.returncode, "  failed" in result.stdout) == (0, False)
    assert [word for word in (PASSWORD, "salary") if word in result.stdout] == []
    assert oracle.execute("script nosettings") == before


def test_check_shows_the_step_that_fails(culvert, kafka, oracle):
    oracle.execute('create table "target" ("k" varchar2(9) primary key, "n" number(9))')
    refused = TableSink(kafka, oracle, UPSERT_BY_KEY)
    locked_out = TableSink(kafka, oracle, {"connection.password": "wrong"})
    result = culvert.execute("check", "--connect", *culvert.files(refused, locked_out))
    failed = [line for line in result.stdout.splitlines() if line.startswith("  failed")]
    assert (result.returncode, len(failed)) == (1, 2)
    assert 'prepare MERGE INTO "target"' in failed[0] and "SQLSTATE" in failed[0]
    assert "check `connection.user` and `connection.password`" in failed[1]


def test_a_cdap_job_reads_through_a_jar(culvert, kafka, oracle):
    oracle.execute("create table t as select 'ann' name from dual")
    kafka.create_topic(oracle.name)
    login = {"connectionString": oracle.url, "user": oracle.config["connection.user"], "password": PASSWORD}
    database = {"name": "Database", "type": "batchsource", "properties": login | {"importQuery": "select * from t"}}
    properties = {"kafkaBrokers": kafka.bootstrap, "topic": oracle.name, "format": "json", "async": "false"}
    stages = [
        {"name": "in", "plugin": database},
        {"name": "out", "plugin": {"name": "Kafka", "type": "batchsink", "properties": properties}},
    ]
    pipeline = {"config": {"stages": stages, "connections": [{"from": "in", "to": "out"}]}}
    assert culvert.execute("cdap", "run", culvert.write("pipeline.json", pipeline)).returncode == 0
    assert [json.loads(record.value) for record in kafka.read(oracle.name)] == [{"NAME": "ann"}]
