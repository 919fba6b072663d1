"""A table that Debezium's own source captures arrives equal to the original, under the manual's configs."""

import random
from datetime import UTC
from decimal import Decimal

import pytest

from support.change_stream import EventSink, capturing, topic_of
from support.culvert import QUICK_RESTART, drain_and_stop
from support.jdbc import TableSink
from support.manual import example_settings

SINK = example_settings("docs/change-streams.md", "Keep a table equal to its source")
LARGE_TEXT = "(select string_agg(md5(n::text), '') from generate_series(1, 500) n)"
# For each column: its type in PostgreSQL, its type in MySQL if it is copied there, and its values in two rows.
COLUMNS = {
    "small": ("smallint", "smallint", "-32768", "7"),
    "big": ("bigint", "bigint", "9223372036854775807", "0"),
    "wide": ("double precision", "double", "0.1", "-1e300"),
    "flag": ("boolean", "boolean", "true", "false"),
    "price": ("numeric(12,3)", "decimal(12,3)", "-123456789.125", "0"),
    "loose": ("numeric", "decimal(60,25)", "12345678901234567890.0000000000000000000001", "-5"),
    "label": ("varchar(20) default 'none'", "varchar(20)", "'é😀'", "null"),
    "story": ("text", "text", LARGE_TEXT, "''"),
    "body": ("text not null default ''", "text not null", LARGE_TEXT, "'short'"),
    "raw": ("bytea", "blob", f"convert_to({LARGE_TEXT}, 'utf8')", r"'\x00ff'"),
    "day": ("date", "date", "'2024-02-29'", "'1500-03-01'"),
    "clock": ("time(6)", "time(6)", "'23:59:59.999999'", "'00:00:00'"),
    "coarse_clock": ("time(3)", "time(3)", "'12:30:00.125'", "'00:00:00.001'"),
    "wall": ("timestamp(6)", "datetime(6)", "'2026-03-29 02:30:00.123456'", "'1969-12-31 23:59:59.999999'"),
    "coarse_wall": ("timestamp(3)", "datetime(3)", "'2026-10-25 02:30:00.125'", "'1000-01-01'"),
    "instant": ("timestamptz", "timestamp(6) null", "'2026-03-01 12:00:00.000001+05:30'", "'1999-12-31 23:00Z'"),
    "span": ("interval", "time(6)", "'100:30:00.000001'", "'-00:00:01.5'"),
    "token": ("uuid", "char(36)", "'123e4567-e89b-12d3-a456-426614174000'", "null"),
    "mood": ("mood", "enum('sad', 'glad')", "'glad'", "'sad'"),
    "mask": ("bit(10)", "bit(10)", "b'1000000011'", "b'0000000000'"),
    "one_bit": ("bit(1)", None, "b'1'", "b'0'"),
    "endless": ("timestamp", None, "'infinity'", "'-infinity'"),
    "coarse_endless": ("timestamp(3)", None, "'infinity'", "'-infinity'"),
    "never": ("timestamptz", None, "'9999-12-31 23:59:59.999999Z'", "'0001-01-02Z'"),
    "endless_instant": ("timestamptz", None, "'infinity'", "'-infinity'"),
    "endless_day": ("date", None, "'infinity'", "'-infinity'"),
    "zoned_clock": ("timetz", None, "'10:00:00.000001Z'", "null"),
    "document": ("jsonb", None, f"jsonb_build_object('a', {LARGE_TEXT})", """'"text"'"""),
    "pairs": ("hstore", None, f"hstore('a', {LARGE_TEXT})", r"""'"a\"b"=>null, c=>"d\\e"'"""),
    "address": ("inet", None, "'10.0.0.0/8'", "'::1'"),
    "counts": ("int[]", None, "array(select hashint4(n) from generate_series(1, 4000) n)", "'{1,null}'"),
    "walls": ("timestamp[]", None, """'{"2026-01-01 00:00:00.000001",null}'""", "'{}'"),
    "amounts": ("numeric[]", None, "'{1.5,-2}'", "null"),
}
IN_MYSQL = {name: types[1] for name, types in COLUMNS.items() if types[1]}


def sink_for(kafka, source, target, settings=None):
    own = {key: value for key, value in SINK.items() if not key.startswith(("connection.", "topics", "name", "table."))}
    sink = TableSink(kafka, target, own | (settings or {}))
    sink.config["topics"] = topic_of(source, "original")
    return sink


def event_sink_for(kafka, source, target, table, settings=None):
    own = {"topics": topic_of(source, "original"), "collection.name.format": table}
    return EventSink(kafka, target, own | (settings or {}))


def comparable(value):
    """As MySQL's client gives it."""
    match type(value).__name__:
        case "time":
            return value.hour * 3600 + value.minute * 60 + value.second + Decimal(value.microsecond) / 10**6
        case "timedelta":
            return value.days * 86_400 + value.seconds + Decimal(value.microseconds) / 10**6
        case "datetime" if value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        case "UUID":
            return str(value)
    return value


@pytest.mark.long
def test_every_common_type_arrives_through_each_kind_of_change(culvert, kafka, source, postgres, mysql, tmp_path):
    columns = ", ".join(f"{name} {types[0]}" for name, types in COLUMNS.items())
    for database, tables in [(source, ["original"]), (postgres, ["target", "events"])]:
        database.execute("create type mood as enum ('sad', 'glad')", "create extension hstore")
        database.execute(*(f"create table {table} (id int primary key, {columns})" for table in tables))
    columns = ", ".join(map(" ".join, IN_MYSQL.items()))
    mysql.execute(*(f"create table {table} (id int primary key, {columns})" for table in ["target", "events"]))
    first, second = (", ".join(types[place] for types in COLUMNS.values()) for place in (2, 3))
    source.execute(f"insert into original values (1, {first}), (2, {second})")
    kafka.create_topic(topic := topic_of(source, "original"))

    with capturing(kafka, source, tmp_path / "java") as java:
        source.execute(
            f"insert into original values (3, {first}), (4, {second}), (5, {second})",
            "insert into original (id, label) values (6, null)",
            # The log lacks these rows' large values.
            "update original set small = 1 where id in (1, 3)",
            "update original set id = 40 where id = 4",
            "delete from original where id = 5",
            "alter table original add later text",
            "update original set later = 'last' where id = 2",
        )
        java.wait_until(lambda: any(b'"later":"last"' in (it.value or b"") for it in kafka.read(topic)), "the changes")
    assert any(b"__debezium_unavailable_value" in (record.value or b"") for record in kafka.read(topic))

    names = ", ".join(["id", *IN_MYSQL, "later"])
    native = {"table.name.format": "created", "auto.create": "true", "culvert.debezium.types": "native"}
    sinks = [
        sink_for(kafka, source, postgres, {"db.timezone": "Europe/Helsinki"}),
        sink_for(kafka, source, postgres, native),
        sink_for(kafka, source, mysql, {"fields.whitelist": names}),
        event_sink_for(kafka, source, postgres, "events", {"use.time.zone": "Europe/Helsinki"}),
        event_sink_for(kafka, source, postgres, "created_events"),
        event_sink_for(kafka, source, mysql, "events", {"field.include.list": names}),
    ]
    for sink in sinks:
        sink.records = kafka.read(topic)
    drain_and_stop(culvert.start(*sinks), *sinks)

    def cells(database, table):
        return set(database.execute(f"select id, key, value from {table} it, jsonb_each_text(to_jsonb(it))"))

    assert source.execute("select id from original order by id") == [(1,), (2,), (3,), (6,), (40,)]
    # The topic has a single bit as a boolean.
    for table in ["created", "created_events"]:
        postgres.execute(f"alter table {table} alter one_bit type bit using one_bit::int::bit")
    for table in ["target", "created", "events", "created_events"]:
        assert cells(postgres, table) ^ cells(source, "original") == set(), table
    original = source.execute(f"select {names.replace('mask', 'mask::int')} from original order by id")
    for table in ["target", "events"]:
        query = f"select {names.replace('mask', 'mask + 0')} from {table} order by id"
        copy = mysql.execute("set time_zone = '+00:00'", query)
        assert [list(map(comparable, row)) for row in copy] == [list(map(comparable, row)) for row in original], table


@pytest.mark.long
def test_ten_kills_in_a_stream_of_changes_leave_the_tables_equal(culvert, kafka, source, postgres, tmp_path):
    for database, table in [(source, "original"), (postgres, "target"), (postgres, "events")]:
        database.execute(f"create table {table} (id int primary key, version int, changed timestamp(6))")
    kafka.create_topic(topic_of(source, "original"), 3)
    sinks = [sink_for(kafka, source, postgres), event_sink_for(kafka, source, postgres, "events")]
    chance = random.Random(1)
    files = culvert.files(*sinks, settings=QUICK_RESTART)

    def change(version):
        start = chance.randrange(300)
        source.execute(
            f"delete from original where id % 7 = {chance.randrange(7)}",
            f"update original set id = -id - {version * 1000} where id % 50 = {chance.randrange(50)} and id > 0",
            f"""insert into original select n, {version}, now() from generate_series({start}, {start + 300}) n
                on conflict (id) do update set version = excluded.version, changed = excluded.changed""",
        )

    def rows(database, table):
        return database.execute(f"select * from {table} order by id")

    with capturing(kafka, source, tmp_path / "java"):
        for version in range(0, 30, 3):
            worker = culvert.start_on(files)
            change(version)
            before = {sink: sink.committed() for sink in sinks}
            change(version + 1)
            worker.wait_until(lambda: all(sink.committed() > before[sink] for sink in sinks), "progress")  # noqa: B023
            change(version + 2)
            worker.kill()
        worker = culvert.start_on(files)
        original = rows(source, "original")
        worker.wait_until(lambda: rows(postgres, "target") == rows(postgres, "events") == original, "equal tables")
    assert len(rows(postgres, "target")) > 300
