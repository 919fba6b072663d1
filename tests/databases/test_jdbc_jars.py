"""Finding Java and a driver's jar, with Oracle's and Microsoft's real drivers. Their servers cannot be had."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import provision
from harness.servers import free_port
from support.culvert import await_outage, await_trace, drain_and_stop
from support.jdbc import BY_ID, ONCE, TableSink, TableSource, add_events, create_events
from support.tcp_proxy import TcpProxy

# Oracle's driver takes no hyphen in a password without quotes.
PASSWORD = "db_s3cret"
JAR = {"culvert.jdbc.driver": "jar"}
ADDRESS = "(ADDRESS=(PROTOCOL=TCP)(HOST=127.0.0.1)(PORT={port}))"
DESCRIPTOR = f"(DESCRIPTION={ADDRESS}(CONNECT_DATA=(SERVICE_NAME=shop)))"
URLS = [
    "jdbc:oracle:thin:@127.0.0.1:{port}:ORCL",
    "jdbc:oracle:thin:ann/{password}@127.0.0.1:{port}:ORCL",
    'jdbc:oracle:thin:ann/"{password}"@//127.0.0.1:{port}/shop',
    "jdbc:oracle:thin:@tcps://127.0.0.1:{port}/shop",
    "jdbc:oracle:thin:ann/{password}@" + DESCRIPTOR,
    "jdbc:oracle:thin:@shop?TNS_ADMIN={folder}",
    "jdbc:sqlserver://127.0.0.1:{port};databaseName=shop;user=ann;password={password};loginTimeout=2",
    r"jdbc:sqlserver://127.0.0.1\one:{port};password={{{password};x}};loginTimeout=2",
    "jdbc:sqlserver://;serverName=127.0.0.1;portNumber={port};encrypt=false;loginTimeout=2",
    "jdbc:jtds:sqlserver://127.0.0.1:{port}/shop;password={password}",
]


def remote(url):
    return SimpleNamespace(config={"connection.url": url, "connection.user": "ann", "connection.password": PASSWORD})


def plugins(folder, layout):
    """A `plugin.path` that has the jars of each named driver in a subfolder."""
    for name, subfolder in layout.items():
        shutil.copytree(provision.jdbc_driver(name), folder / "plugins" / subfolder, dirs_exist_ok=True)
    return {"plugin.path": f"{folder}/absent, {folder}/plugins"}


def check(culvert, *jobs, settings=None, environment=None):
    files = culvert.files(*jobs, settings=settings)
    environment = {"JAVA_HOME": provision.java_home()} | (environment or {})
    return culvert.execute("-v", "check", "--connect", *files, environment=environment)


def has_jvm(worker):
    return "libjvm" in Path(f"/proc/{worker.process.pid}/maps").read_text()


@pytest.mark.long
def test_each_url_form_loads_a_closed_port_is_an_outage_and_no_password_shows(culvert, kafka):
    port = free_port()
    culvert.write("tnsnames.ora", f"shop = {DESCRIPTOR.format(port=port)}\n")
    urls = [url.format(port=port, password=PASSWORD, folder=culvert.folder) for url in URLS]
    jobs = [TableSource(kafka, remote(url), BY_ID) for url in urls]
    jobs += [TableSink(kafka, remote(url)) for url in (urls[1], urls[6])]
    settings = plugins(culvert.folder, {"oracle": "confluentinc-jdbc/lib", "sqlserver": ".", "jtds": "other"})
    worker = culvert.serve(*jobs, settings=settings, environment={"JAVA_HOME": provision.java_home()})
    for job in jobs:
        await_outage(worker, job, "database")
    traces = [await_trace(worker, job, "waiting for the database: ") for job in jobs]
    assert [text for text in traces if "refused" not in text.lower() and "No listener" not in text] == []
    assert [worker.api.states(job.name) for job in jobs] == [["RUNNING"] * 2] * len(jobs)
    assert worker.stop() == 0
    assert PASSWORD not in worker.log() + "".join(traces)


def test_a_url_that_its_driver_cannot_read_fails_and_shows_no_password(culvert, kafka, use_jars):
    use_jars("oracle", "sqlserver", "postgres")
    urls = [
        f"jdbc:oracle:thick:ann/{PASSWORD}@127.0.0.1:1:x",
        f"jdbc:sqlserver://127.0.0.1:port;password={PASSWORD}",
        f"jdbc:postgresql://127.0.0.1:1/a/b?password={PASSWORD}",
    ]
    result = check(culvert, *(TableSource(kafka, remote(url), BY_ID | JAR) for url in urls))
    assert "3 error(s)" in result.stdout
    assert PASSWORD not in result.stdout + result.stderr


def test_a_missing_jar_or_java_says_where_culvert_looked(culvert, kafka):
    source = TableSource(kafka, remote("jdbc:oracle:thin:@127.0.0.1:1:x"), BY_ID)
    offline = culvert.execute("check", *culvert.files(source), environment={"CLASSPATH": ""})
    assert (offline.returncode, "`plugin.path` (unset) and `CLASSPATH` (unset)" in offline.stdout) == (0, True)

    settings = plugins(culvert.folder, {"h2": "h2"})
    (culvert.folder / "plugins/broken.jar").write_text("no zip")
    other_driver = check(culvert, source, settings=settings, environment={"CLASSPATH": "/opt/none/*"})
    assert other_driver.returncode == 1
    assert f"{culvert.folder}/plugins) and `CLASSPATH` (/opt/none/*), and found only org.h2" in other_driver.stdout

    no_home = check(culvert, source, settings=settings, environment={"JAVA_HOME": str(culvert.folder)})
    assert f"none was found under `JAVA_HOME`, which is {culvert.folder};" in no_home.stdout
    no_path = check(culvert, source, settings=settings, environment={"JAVA_HOME": "", "PATH": "/opt/none"})
    assert "by way of `java` on the `PATH`, which is /opt/none;" in no_path.stdout


def test_a_native_url_starts_no_jvm_whatever_its_dialect_name(culvert, kafka, postgres, use_jars, jdbc_driver):
    use_jars("postgres")
    create_events(postgres)
    add_events(postgres, None)
    source = TableSource(kafka, postgres, BY_ID | {"dialect.name": "PostgreSqlDatabaseDialect"})
    worker = culvert.serve(source)
    source.wait_for(worker, "events", 1)
    assert has_jvm(worker) == (jdbc_driver == "jar")

    through_jar = TableSource(kafka, postgres, BY_ID | JAR)
    worker.api.put(through_jar.config)
    assert through_jar.wait_for(worker, "events", 1) == source.rows("events")
    assert has_jvm(worker)


def test_sigterm_ends_a_statement_that_is_stuck_and_connects_java_options_count(culvert, kafka, postgres, use_jars):
    use_jars("postgres")
    query = "select current_setting('TimeZone') as zone"
    zone = TableSource(kafka, postgres, ONCE | JAR | {"query": query})
    stuck = TableSource(kafka, postgres, ONCE | JAR | {"query": "select pg_sleep(3600)::text as never"})
    environment = {
        "KAFKA_OPTS": "-javaagent:absent.jar -Duser.timezone=Asia/Tokyo",
        "JAVA_TOOL_OPTIONS": "-XX:+UseG1GC",
    }
    worker = culvert.start(zone, stuck, environment=environment)
    assert zone.wait_for(worker, "", 1) == [{"zone": "Asia/Tokyo"}]
    sleeping = f"select 1 from pg_stat_activity where datname = '{postgres.name}' and wait_event = 'PgSleep'"
    worker.wait_until(lambda: postgres.execute(sleeping), "the statement")
    assert worker.stop() == 0


def test_large_rows_stream_through_a_small_heap(culvert, kafka, postgres, use_jars):
    use_jars("postgres")
    postgres.execute("create table t as select id, repeat('x', 500000) as body from generate_series(1, 300) id")
    drop = {"type": "org.apache.kafka.connect.transforms.ReplaceField$Value", "exclude": "body"}
    settings = {"transforms": "d"} | {f"transforms.d.{key}": value for key, value in drop.items()}
    source = TableSource(kafka, postgres, ONCE | JAR | settings)
    worker = culvert.start(source, environment={"JAVA_TOOL_OPTIONS": "-Xmx48m"})
    assert source.wait_for_ids(worker, "t", 300) == list(range(1, 301))
    assert "waiting for" not in worker.log()


@pytest.mark.long
def test_a_silent_connection_is_replaced_where_the_server_cannot_be_asked(culvert, kafka, stand_in):
    database = stand_in("h2", "Oracle", ";MODE=Oracle")
    database.execute('create table "target" ("id" number(9))')
    with TcpProxy(database.port) as proxy:
        url = database.url.replace(str(database.port), str(proxy.port), 1)
        sink = TableSink(kafka, database, {"connection.url": url, "culvert.silence.timeout.ms": 10_000})
        sink.send_rows([{"id": 1}])
        worker = culvert.serve(sink)
        sink.wait_until_drained(worker)
        proxy.fall_silent()
        sink.send_rows([{"id": 2}])
        await_trace(worker, sink, "waiting for the database")
        proxy.serve_new_connections()
        drain_and_stop(worker, sink)
    assert "raise `culvert.silence.timeout.ms`" in worker.log()
    assert database.execute('select "id" from "target" order by 1') == [("1",), ("2",)]
