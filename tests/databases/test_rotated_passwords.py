"""A password changes on the server and in a provider's file, in either order, and no task fails."""

from contextlib import closing
from xmlrpc.client import Fault

import pytest

from harness.databases import PASSWORD
from harness.servers import free_port
from harness.stand_ins import USER
from support.connectors import EXACTLY_ONCE, await_states, new_cluster
from support.culvert import await_failure, await_trace, metric
from support.jdbc import BY_ID, TableSink, TableSource, create_events
from support.secret_file import WAITING, SecretFile

SECOND, THIRD = "second-hush", "third-hush"


@pytest.fixture
def secret(tmp_path):
    return SecretFile(tmp_path, PASSWORD)


def set_password(database, password):
    words = "password" if database.kind == "postgres" else "identified by"
    database.execute(f"alter user {database.name} {words} '{password}'")


def end_sessions(database):
    """Sessions outlast their password."""
    if database.kind == "postgres":
        database.execute(f"select pg_terminate_backend(pid) from pg_stat_activity where usename = '{database.name}'")
    else:
        sessions = database.execute(f"select id from information_schema.processlist where user = '{database.name}'")
        database.execute(*(f"kill {session}" for (session,) in sessions))


def new_sink(kafka, database, secret, settings=None, partitions=1):
    own = {"connection.password": secret.placeholder, "auto.create": "true"}
    return TableSink(kafka, database, own | (settings or {}), partitions)


class Flows:
    """A source and a sink of two tasks, which carry the same ids."""

    def __init__(self, kafka, database, secret):
        create_events(database)
        database.execute("create table target (id bigint)")
        settings = {"connection.password": secret.placeholder, "table.whitelist": "events"}
        self.source = TableSource(kafka, database, BY_ID | settings)
        self.sink = new_sink(kafka, database, secret, {"tasks.max": 2}, partitions=2)
        self.jobs, self.database, self.ids = [self.source, self.sink], database, []

    def add(self):
        ids = range(len(self.ids) + 1, len(self.ids) + 21)
        self.database.execute("insert into events (id) values " + ", ".join(f"({number})" for number in ids))
        self.sink.send_rows({"id": number} for number in ids)
        self.ids += ids

    def assert_carried_once(self, worker):
        self.sink.wait_until_drained(worker)
        assert self.source.wait_for_ids(worker, "events", len(self.ids)) == self.ids
        assert [number for (number,) in self.database.execute("select id from target order by id")] == self.ids


@pytest.mark.also_through_jar
def test_no_task_fails_and_each_row_arrives_once(served_database, culvert, kafka, secret):
    flows = Flows(kafka, served_database, secret)
    worker = culvert.serve(*flows.jobs, settings=secret.settings)
    flows.add()
    flows.assert_carried_once(worker)

    set_password(served_database, SECOND)
    flows.add()
    end_sessions(served_database)
    flows.add()
    secret.write_once_refused(SECOND, worker, *flows.jobs)
    flows.assert_carried_once(worker)

    secret.write(THIRD)
    flows.add()
    flows.assert_carried_once(worker)
    set_password(served_database, THIRD)
    end_sessions(served_database)
    flows.add()
    flows.assert_carried_once(worker)
    secret.assert_no_failure_or_leak(worker, *flows.jobs)
    assert worker.stop() == 0


def test_each_rotation_that_works_starts_the_count_of_new_values_again(postgres, culvert, kafka, secret):
    flows = Flows(kafka, postgres, secret)
    worker = culvert.serve(flows.source, settings=secret.settings)
    for number in range(7):
        flows.add()
        assert flows.source.wait_for_ids(worker, "events", len(flows.ids)) == flows.ids
        secret.write(password := f"hush-number-{number}")
        set_password(postgres, password)
        end_sessions(postgres)
        worker.wait_until(lambda: worker.log().count("has a new value") > number, "a new login")  # noqa: B023
    secret.assert_no_failure_or_leak(worker, flows.source)


def test_tasks_that_start_before_the_server_has_the_new_password(postgres, culvert, kafka, secret):
    flows = Flows(kafka, postgres, secret)
    secret.write(SECOND)
    settings = new_cluster() | EXACTLY_ONCE | secret.settings | {"culvert.login.timeout.ms": 40_000}
    worker = culvert.serve(settings=settings)
    flows.add()
    for job in flows.jobs:
        worker.api.put(job.config)
    for job in flows.jobs:
        await_trace(worker, job, WAITING)
    set_password(postgres, SECOND)
    flows.assert_carried_once(worker)
    secret.assert_no_failure_or_leak(worker, *flows.jobs)


def test_a_wrong_password_fails_the_tasks_after_few_logins(mysql, culvert, kafka, secret):
    """The account locks at the eighth refusal: after one for each of the four tasks, and three retries."""
    mysql.execute(f"alter user {mysql.name} failed_login_attempts 8 password_lock_time 1")
    create_events(mysql)
    secret.write("wrong-hush")
    for number in range(3):
        create_events(mysql, f"events{number}")
    tables = {"table.whitelist": "events,events0,events1,events2", "tasks.max": 4}
    source = TableSource(kafka, mysql, BY_ID | tables | {"connection.password": secret.placeholder})
    worker = culvert.serve(source, settings=secret.settings | {"culvert.login.timeout.ms": 3000})
    await_states(worker, source.name, "RUNNING", *["FAILED"] * 4)
    cause = await_failure(worker, source)
    assert "check `connection.user` and `connection.password`; after 3 s, the providers' files have no newer" in cause
    assert worker.log().count("logging in again with the same values") == 3
    assert metric(worker, "culvert_task_outages") == 0

    secret.write(PASSWORD)
    mysql.execute("insert into events (id) values (1)")
    worker.api.call_json("POST", f"/connectors/{source.name}/restart?includeTasks=true")
    assert source.wait_for_ids(worker, "events", 1) == [1]


def test_a_task_that_waits_can_be_paused_and_stopped(postgres, culvert, kafka, secret):
    secret.write("wrong-hush")
    sink = new_sink(kafka, postgres, secret)
    worker = culvert.serve(sink, settings=secret.settings)
    await_trace(worker, sink, WAITING)
    worker.api.call_json("PUT", f"/connectors/{sink.name}/pause")
    await_states(worker, sink.name, "PAUSED", "PAUSED")
    worker.api.call_json("PUT", f"/connectors/{sink.name}/resume")
    await_trace(worker, sink, WAITING)
    assert worker.stop() == 0


def test_a_new_value_is_hidden_where_the_server_repeats_it(postgres, culvert, kafka, secret):
    secret.write("first_hush")
    sink = TableSink(kafka, postgres, {"connection.user": secret.placeholder})
    worker = culvert.serve(sink, settings=secret.settings)
    secret.write_once_refused("second_hush", worker, sink)
    worker.wait_until(lambda: worker.log().count(WAITING) == 2, "the second refusal")
    assert f'user "{secret.placeholder}"' in await_trace(worker, sink, WAITING)
    secret.assert_no_failure_or_leak(worker, sink)


def test_a_host_that_is_away_does_not_hide_the_refusal(postgres, culvert, kafka, secret):
    set_password(postgres, SECOND)
    url = postgres.url.replace("//", f"//127.0.0.1:{free_port()},")
    sink = new_sink(kafka, postgres, secret, {"connection.url": url})
    sink.send_rows([{"id": 1}])
    worker = culvert.serve(sink, settings=secret.settings)
    secret.write_once_refused(SECOND, worker, sink)
    sink.wait_until_drained(worker)
    assert postgres.execute("table target") == [(1,)]


def test_a_slow_statement_does_not_keep_asking_with_the_old_password(postgres, culvert, kafka, secret):
    sink = new_sink(kafka, postgres, secret)
    sink.send_rows([{"id": 1}])
    worker = culvert.serve(sink, settings=secret.settings)
    sink.wait_until_drained(worker)
    with closing(postgres.connect()) as blocker, blocker.transaction():
        blocker.execute("lock table target")
        set_password(postgres, SECOND)
        sink.send_rows([{"id": 2}])
        secret.write_once_refused(SECOND, worker, sink)
    sink.wait_until_drained(worker)
    assert postgres.execute("select id from target order by id") == [(1,), (2,)]
    secret.assert_no_failure_or_leak(worker, sink)


def test_derbys_refusal_is_no_outage(stand_in, culvert, kafka, secret):
    database = stand_in("derby")
    # Derby asks for passwords once it has a user, and has been started again.
    database.execute(f"call syscs_util.syscs_create_user('{USER}', '{SECOND}')")
    url, database.url = database.url, database.url.replace("create=true", "shutdown=true")
    with pytest.raises(Fault, match="shutdown"):
        database.connect()
    database.url = url
    sink = new_sink(kafka, database, secret)
    sink.send_rows([{"id": 1}])
    worker = culvert.serve(sink, settings=secret.settings)
    secret.write_once_refused(SECOND, worker, sink)
    sink.wait_until_drained(worker)
    secret.assert_no_failure_or_leak(worker, sink)
