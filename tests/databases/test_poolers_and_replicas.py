"""Databases as people run them: behind a pooler or a proxy, with replicas, and with limits."""

import time
from contextlib import ExitStack, closing

import psycopg
import pytest

from harness.database_servers import POOL_SIZE, MariadbServer, MysqlServer, PgBouncer, PostgresServer
from harness.databases import PASSWORD, Mariadb, Mysql, Postgres
from harness.waiting import wait_until
from support.culvert import await_failure, await_trace, drain_and_stop, trace
from support.jdbc import BY_BOTH, BY_ID, ONCE, TableSink, TableSource, add_events, create_events
from support.tcp_proxy import TcpProxy

INSERT = "insert into events (note) values ('x')"
SESSION_STATE = """select current_setting('search_path'), current_setting('TimeZone'), current_setting('IntervalStyle'),
    current_setting('idle_in_transaction_session_timeout'), (select count(*) from pg_prepared_statements)"""


def through(port, database, parameters=""):
    return {"connection.url": database.url.replace(f":{database.port}/", f":{port}/") + parameters}


@pytest.mark.native_only
def test_source_and_sink_work_behind_pgbouncer_and_leave_no_state(culvert, kafka, postgres, own_folder):
    postgres.execute("create schema app", "create type app.mood as enum ('glad')", "create domain app.size as int")
    postgres.execute("create table app.origin (id serial, changed timestamp not null default now(), moods app.mood[])")
    with PgBouncer(own_folder, postgres.port, {postgres.name: PASSWORD}) as pooler:
        pooled = through(pooler.port, postgres, "?currentSchema=app")
        source = TableSource(kafka, postgres, BY_BOTH | pooled | {"query": "select * from origin"})
        sink = TableSink(kafka, postgres, pooled | {"auto.create": "true", "auto.evolve": "true"}, topic=source.name)
        worker = culvert.start(source, sink, environment={"TZ": "Asia/Tokyo"})
        for count in range(1, 9):
            if count == 5:
                postgres.execute("alter table app.origin add sizes app.size[]")
            postgres.execute("insert into app.origin (moods) values ('{glad}')")
            sink.records = source.wait_for(worker, "", count)
            sink.wait_until_drained(worker)
        drain_and_stop(worker, sink)
        assert postgres.execute("select id, moods from app.target order by 1") == [(n, ["glad"]) for n in range(1, 9)]
        assert postgres.execute("select count(*) from pg_tables where schemaname = 'public'") == [(0,)]
        assert "waiting for" not in worker.log()

        login = {"host": "127.0.0.1", "port": pooler.port, "user": postgres.name, "password": PASSWORD}
        with ExitStack() as stack:
            # Each open transaction holds a server connection, so these see them all.
            others = [stack.enter_context(psycopg.connect(**login, dbname=postgres.name)) for _ in range(POOL_SIZE)]
            states = {other.execute(SESSION_STATE).fetchone() for other in others}
        assert states == {('"$user", public', "UTC", "postgres", "0", 0)}


@pytest.mark.long
@pytest.mark.also_through_jar
def test_a_silent_connection_is_shown_and_replaced(culvert, kafka, served_database):
    create_events(served_database)
    add_events(served_database, None)
    served_database.execute("create table target (id int)")
    with TcpProxy(served_database.port) as proxy:
        proxied = through(proxy.port, served_database)
        source = TableSource(kafka, served_database, BY_ID | proxied | {"table.whitelist": "events"})
        sink = TableSink(kafka, served_database, proxied)
        sink.send_rows([{"id": 1}])
        worker = culvert.serve(source, sink)
        source.wait_for(worker, "events", 1)
        sink.wait_until_drained(worker)

        proxy.fall_silent()
        sink.send_rows([{"id": 2}])
        add_events(served_database, None)
        for job in (source, sink):
            await_trace(worker, job, "waiting for the database")
        proxy.serve_new_connections()
        assert source.wait_for_ids(worker, "events", 2) == [1, 2]
        worker.wait_until(lambda: sink.drained() and not trace(worker, sink) + trace(worker, source), "the recovery")
    assert served_database.execute("select id from target order by 1") == [(1,), (2,)]


@pytest.mark.long
def test_a_slow_statement_is_not_taken_for_a_dead_connection(culvert, kafka, served_database):
    sleep = "length(pg_sleep(16)::text)" if served_database.kind == "postgres" else "sleep(16)"
    source = TableSource(kafka, served_database, ONCE | {"query": f"select {sleep} as id"})
    worker = culvert.start(source)
    assert source.wait_for_ids(worker, "", 1) == [0]
    assert "the connection is dead:" not in worker.log()


@pytest.mark.long
def test_a_statement_timeout_counts_for_each_fetch(culvert, kafka, postgres):
    postgres.execute("reset role", f"alter role {postgres.name} set statement_timeout = '5s'")
    query = (
        "select n as id, pg_sleep(case when n % 1000 = 0 then 0.5 else 0 end)::text from generate_series(1, 14000) n"
    )
    source = TableSource(kafka, postgres, ONCE | {"query": query})
    assert source.wait_for_ids(culvert.start(source), "", 14_000) == list(range(1, 14_001))


def test_a_database_that_takes_no_connection_just_now_is_an_outage(culvert, kafka, postgres):
    def allow(is_allowed):
        with psycopg.connect(host="127.0.0.1", port=postgres.port, user="postgres", autocommit=True) as server:
            server.execute(f"alter database {postgres.name} allow_connections {is_allowed}")

    sink = TableSink(kafka, postgres, {"auto.create": "true", "connection.backoff.ms": 300})
    sink.send_rows([{"id": 1}])
    allow(False)
    worker = culvert.serve(sink)
    await_trace(worker, sink, "not currently accepting connections")
    allow(True)
    drain_and_stop(worker, sink)
    assert postgres.execute("table target") == [(1,)]


@pytest.mark.long
@pytest.mark.native_only
def test_mariadbs_limits_on_connections_and_on_a_statements_time_are_outages(culvert, kafka, own_folder):
    with MariadbServer(own_folder, ["max-connections=10"]) as server:
        mariadb = Mariadb(server.port)
        mariadb.execute("create table t as select 1 as id", f"alter user {mariadb.name} with max_statement_time 0.2")
        query = "select id, (select sleep(2) from t where id = 1) as pause from t"
        source = TableSource(kafka, mariadb, ONCE | {"query": query, "connection.backoff.ms": 300})
        with ExitStack() as stack:
            for _ in range(11):
                stack.enter_context(closing(mariadb.connect()))
            worker = culvert.serve(source)
            await_trace(worker, source, "Too many connections")
        stopped = "show global status like 'Max_statement_time_exceeded'"
        time.sleep(1)
        worker.wait_until(lambda: int(mariadb.execute(stopped)[0][1]) >= 2, "two statements that were stopped")
        mariadb.execute("update t set id = 2")
        assert source.wait_for_ids(worker, "", 1)[-1] == 2


@pytest.fixture
def postgres_pair(own_folder):
    with PostgresServer(own_folder / "primary", ["fsync=off"]) as primary:
        database = Postgres(primary.port)
        with PostgresServer(own_folder / "replica", ["fsync=off"], primary.port) as replica:
            yield database, replica.port


@pytest.fixture(params=["postgres", "mysql", "mariadb"])
def replicated(request, own_folder):
    """A database, and the port of its replica. MySQL's and MariaDB's are not `read_only`."""
    if request.param == "postgres":
        yield request.getfixturevalue("postgres_pair")
        return
    server, database = (MysqlServer, Mysql) if request.param == "mysql" else (MariadbServer, Mariadb)
    with (
        server(own_folder / "primary", ["log-bin=log", "server-id=1"]) as primary,
        server(own_folder / "replica", ["server-id=2"]) as replica,
    ):
        replica.follow(primary)
        yield database(primary.port), replica.port


def await_replica(culvert, source):
    files = culvert.files(source)
    wait_until(lambda: "    id " in culvert.execute("check", "--connect", *files).stdout, "the replica's table")


@pytest.mark.long
def test_a_late_commit_is_read_from_a_replica_also_after_a_restart(replicated, culvert, kafka):
    database, replica_port = replicated
    create_events(database)
    by_id = TableSource(kafka, database, BY_ID | through(replica_port, database))
    by_time = TableSource(kafka, database, BY_BOTH | through(replica_port, database))
    await_replica(culvert, by_id)
    files = culvert.files(by_id, by_time)
    with closing(database.connect()) as slow:
        slow.cursor().execute("begin")
        slow.cursor().execute(INSERT)
        database.execute(INSERT)
        worker = culvert.start_on(files)
        assert by_id.wait_for_ids(worker, "events", 1) == [2]
        assert "the server is a replica" in worker.log()
        assert worker.stop() == 0
        slow.cursor().execute("commit")
    database.execute(INSERT)
    worker = culvert.start_on(files)
    assert by_time.wait_for_ids(worker, "events", 3) == [1, 2, 3]
    assert by_id.wait_for_ids(worker, "events", 3) == [2, 1, 3]


def test_a_restarted_sequence_stops_a_source_on_a_replica(postgres_pair, culvert, kafka):
    database, replica_port = postgres_pair
    create_events(database)
    database.execute(*[INSERT] * 5)
    source = TableSource(kafka, database, BY_ID | through(replica_port, database))
    await_replica(culvert, source)
    worker = culvert.serve(source)
    source.wait_for(worker, "events", 5)
    database.execute("truncate events restart identity", INSERT)
    assert "would never be read" in await_failure(worker, source)


def test_too_many_gaps_hold_new_rows_back_until_they_are_settled(culvert, kafka, mysql):
    create_events(mysql)
    ids = list(range(2, 5000, 2))
    mysql.execute(f"insert into events (id) values ({'), ('.join(map(str, ids))})")
    mysql.execute(f"revoke process on *.* from {mysql.name}")
    source = TableSource(kafka, mysql, BY_ID | {"culvert.gap.timeout.ms": 6000})
    worker = culvert.serve(source)
    assert source.wait_for_ids(worker, "events", len(ids)) == ids
    assert "has too many gaps in its ids" in worker.log()
    offset = [{"incrementing": ids[-1]}]
    path = f"/connectors/{source.name}/offsets"
    worker.wait_until(
        lambda: [it["offset"] for it in worker.api.call_json("GET", path)["offsets"]] == offset, "no gaps"
    )


@pytest.mark.long
@pytest.mark.parametrize(
    "parameters", ["?targetServerType=preferPrimary", pytest.param("", marks=pytest.mark.native_only)]
)
def test_a_sink_finds_the_primary_behind_a_standby(parameters, postgres_pair, culvert, kafka):
    database, replica_port = postgres_pair
    url = database.url.replace("//", f"//127.0.0.1:{replica_port},") + parameters
    sink = TableSink(kafka, database, {"connection.url": url, "auto.create": "true"})
    sink.send_rows([{"id": 1}])
    culvert.drain(sink)
    assert database.execute("table target") == [(1,)]
