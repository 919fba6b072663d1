"""SQL Server's dialect and the generic ones, on the stand-ins that take their statements."""

from types import SimpleNamespace

import pytest

from support.culvert import drain_and_stop
from support.jdbc import BY_BOTH, BY_TIME, ONCE, UPSERT_BY_KEY, TableSink, TableSource, dead_offsets, tolerant

SQL_SERVER = ("h2", "SqlServer", ";MODE=MSSQLServer")
CREATE = {"auto.create": "true", "auto.evolve": "true"}


@pytest.fixture
def new_database(stand_in):
    def make(engine, dialect=None, options=""):
        database = stand_in(engine, dialect, options)
        if dialect == "SqlServer":
            database.execute('create schema "dbo"', "create alias getutcdate for 'java.time.LocalDateTime.now()'")
        if dialect == "Db2":
            # Only then does HSQLDB take the table's name before a column that is inserted.
            database.execute("set database sql syntax ora true")
        return database

    return make


@pytest.mark.parametrize("mode", [BY_TIME, BY_BOTH], ids=["timestamp", "both"])
@pytest.mark.parametrize(
    ("arguments", "timestamp"),
    [(SQL_SERVER, "datetime2(7)"), (("hsqldb",), "timestamp(9)"), (("derby",), "timestamp")],
    ids=["sqlserver", "generic", "derby"],
)
def test_times_finer_than_an_offset_are_sent_once_and_whole(arguments, timestamp, mode, culvert, kafka, new_database):
    def insert(*rows):
        database.execute(*(f"""insert into "t" values ({id}, '2020-01-01 10:00:0{second}')""" for id, second in rows))

    database = new_database(*arguments)
    database.execute(f'create table "t" ("id" int not null, "changed" {timestamp} not null)')
    insert((9, "0.1234561"), (5, "0.1234562"), (7, "0.1234569"))
    source = TableSource(kafka, database, mode | {"timestamp.granularity": "nanos_long"})
    files = culvert.files(source)
    for count in (3, 4):
        worker = culvert.start_on(files)
        source.wait_for(worker, "t", count)
        assert worker.stop() == 0
        insert((count - 2, f"{count}.0000007"))
    sent = sorted((row["changed"] % 10**10, row["id"]) for row in source.rows("t"))
    assert sent == [(123456100, 9), (123456200, 5), (123456900, 7), (3000000700, 1)]


def test_sql_servers_offsets_and_patterns_have_three_parts(culvert, kafka, new_database):
    database = new_database(*SQL_SERVER)
    database.execute('create table "dbo"."t" ("id" int identity primary key)', 'insert into "dbo"."t" default values')
    name = f"{database.name.upper()}.dbo.t"
    source = TableSource(kafka, database, {"mode": "incrementing", "table.include.list": name})
    worker = culvert.serve(source)
    assert source.wait_for_ids(worker, "t", 1) == [1]
    offsets = worker.wait_until(
        lambda: worker.api.call_json("GET", f"/connectors/{source.name}/offsets")["offsets"], "an offset"
    )
    assert offsets[0]["partition"] == {"protocol": "1", "table": name}
    assert "without the grant of VIEW SERVER STATE" in worker.log()


def test_sql_servers_sink_finds_its_table_as_java_does_and_survives_bad_records(culvert, kafka, new_database):
    """H2 cannot say whether the transaction has outlived an error, so the good rows are written again each time."""
    database = new_database(*SQL_SERVER)
    database.execute('create schema "app"', 'create table "app"."checked" ("id" int primary key)')
    formats = ["plain", f"{database.name.upper()}.named", "app.checked"]
    sinks = [
        tolerant(TableSink(kafka, database, CREATE | {"table.name.format": it, "batch.size": 7})) for it in formats
    ]
    for sink in sinks:
        sink.config["culvert.exactly.once"] = "false"
        sink.send_rows({"id": id} for id in [*range(20), 3, *range(20, 40), 39])
    drain_and_stop(culvert.start(*sinks), *sinks)
    tables = ['"dbo"."plain"', '"dbo"."named"', '"app"."checked"']
    assert [database.execute(f"select count(*) from {table}") for table in tables] == [[("42",)], [("42",)], [("40",)]]
    assert dead_offsets(kafka, sinks[2]) == [20, 41]


def test_sql_server_gets_no_character_that_a_code_page_lacks(culvert, kafka, new_database):
    database = new_database(*SQL_SERVER)
    database.execute(
        'create table "dbo"."target" ("narrow" varchar(9), "wide" varchar(9))',
        "create alias collationproperty for 'java.lang.System.getProperty(java.lang.String,java.lang.String)'",
        "create alias object_id for 'java.util.regex.Matcher.quoteReplacement'",
        "create schema sys",
        """create view sys.columns (object_id, name, collation_name, system_type_id) as
            values ('"dbo"."target"', 'narrow', 'Latin1', 167), ('"dbo"."target"', 'wide', 'Latin1', 231)""",
    )
    sink = tolerant(TableSink(kafka, database, {"culvert.exactly.once": "false"}))
    sink.send_rows([{"narrow": "é€", "wide": "ж"}, {"narrow": "ж", "wide": "a"}])
    culvert.drain(sink)
    assert (database.execute('select * from "dbo"."target"'), dead_offsets(kafka, sink)) == ([("é€", "ж")], [1])


@pytest.mark.parametrize(
    "arguments", [("h2",), ("hsqldb",), ("derby",), ("hsqldb", "Db2")], ids=["h2", "hsqldb", "derby", "db2"]
)
def test_a_generic_sink_creates_evolves_upserts_and_deletes_and_its_source_reads_back(
    arguments, culvert, kafka, new_database
):
    def logical(name, ty):
        return {"type": ty, "optional": True, "name": f"org.apache.kafka.connect.data.{name}"}

    fields = {"at": logical("Timestamp", "int64"), "day": logical("Date", "int32"), "time": logical("Time", "int32")}
    fields |= {"ratio": {"type": "double", "optional": True}, "data": {"type": "bytes", "optional": True}}
    full = {"n": -1, "note": "é'", "at": 1_730_611_800_123, "day": -719_164, "time": 1001, "ratio": 0.1, "data": "AP8="}
    elsewhere = {"TZ": "America/New_York"}
    if "Db2" in arguments:
        # HSQLDB takes each parameter in Db2's row of values for text: no BLOB, and a time in the JVM's zone.
        elsewhere = {"TZ": "UTC"}
        del fields["data"], full["data"]
        # In its Oracle syntax, a `DATE` is a timestamp.
        del fields["day"], full["day"]
    empty = dict.fromkeys(full) | {"n": 0}
    database, zone = new_database(*arguments), {"db.timezone": "Asia/Tokyo"}
    sink = TableSink(kafka, database, CREATE | UPSERT_BY_KEY | zone | {"culvert.exactly.once": "true"})
    sink.send_rows([{"n": 1}, {"n": 2}], keys=[b"a", b"b"])
    if database.engine == "derby":
        # Its network server fails on any prepared `MERGE`.
        sink.config["insert.mode"] = "insert"
        sink.send_rows([None], keys=[b"a"])
    sink.send_rows([full, empty, None], fields, keys=[b"a", b"c", b"b"])
    culvert.drain(sink, environment=elsewhere)
    assert database.execute("""select "at" from "target" where "k" = 'a'""")[0][0].startswith("2024-11-03 14:30:00.123")

    source = TableSource(kafka, database, ONCE | zone)
    rows = source.wait_for(culvert.start(source, environment=elsewhere), "target", 2)
    assert sorted(rows, key=lambda row: row["k"]) == [full | {"k": "a"}, empty | {"k": "c"}]


@pytest.mark.parametrize(("engine", "options"), [("h2", ""), ("hsqldb", ";hsqldb.lock_file=false")])
def test_a_database_inside_the_worker_keeps_each_commit_through_a_kill(
    engine, options, culvert, kafka, use_jars, tmp_path
):
    use_jars(engine)
    url = f"jdbc:{engine}:file:{tmp_path}/shop{options}"
    database = SimpleNamespace(config={"connection.url": url, "connection.user": "SA"})
    sink = TableSink(kafka, database, CREATE | UPSERT_BY_KEY)
    worker = culvert.start(sink, settings={"offset.flush.interval.ms": 50})
    for key in (b"a", b"b", b"c"):
        sink.send_rows([{"n": 1}], keys=[key])
        sink.wait_until_drained(worker)
    worker.kill()
    source = TableSource(kafka, database, ONCE)
    assert [row["k"] for row in source.wait_for(culvert.start(source), "target", 3)] == ["a", "b", "c"]


def test_an_unknown_dialect_is_named(culvert, kafka, stand_in):
    result = culvert.execute("check", *culvert.files(TableSource(kafka, stand_in("h2", "Orcale"), ONCE)))
    assert (result.returncode, "`dialect.name` is none of" in result.stdout) == (2, True)
