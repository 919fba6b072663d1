"""Culvert creates the tables that Debezium's own sink creates, with the same rows, from the same topics."""

import pytest

from harness.databases import Mysql, Postgres
from support.change_stream import EventSink, capturing, topic_of
from support.culvert import drain_and_stop, trace

# The second table's topic carries the types of its columns.
TABLES = ["plain", "propagated"]
# For each column: its type, and its values in two rows.
COLUMNS = {
    '"MixedCase"': ("smallint not null", "-32768", "7"),
    "counter": ("serial", "1", "2"),
    "big": ("bigint default 5", "9223372036854775807", "null"),
    "narrow": ("real", "0.5", "null"),
    "wide": ("double precision", "0.1", "-1e300"),
    "flag": ("boolean not null default true", "true", "false"),
    "price": ("numeric(12,3) default 1.5", "-123456789.125", "0"),
    "loose": ("numeric", "1.5", "-5"),
    "cash": ("money", "12.34", "null"),
    "code": ("char(3)", "'abc'", "null"),
    "label": ("varchar(20)", "'é😀'", "null"),
    "story": ("text", "'once'", "''"),
    "raw": ("bytea", r"'\x00ff'", "null"),
    "day": ("date default '2020-01-02'", "'2024-02-29'", "'1900-03-01'"),
    "clock": ("time(6)", "'23:59:59.999999'", "'00:00:00'"),
    "coarse_clock": ("time(3)", "'12:30:00.125'", "null"),
    "zoned_clock": ("timetz", "'10:00:00.000001Z'", "null"),
    "wall": ("timestamp(6) default '2020-01-02 03:04:05'", "'2026-03-29 02:30:00.123456'", "null"),
    "coarse_wall": ("timestamp(3)", "'2026-10-25 02:30:00.125'", "'1969-12-31 23:59:59.999'"),
    "instant": ("timestamptz", "'2026-03-01 12:00:00.000001+05:30'", "null"),
    "span": ("interval", "'100:30:00'", "null"),
    "token": ("uuid", "'123e4567-e89b-12d3-a456-426614174000'", "null"),
    "mood": ("mood", "'glad'", "'sad'"),
    # Java fails if the first bit is set.
    "mask": ("bit(8)", "b'01000011'", "null"),
    "one_bit": ("bit(1)", "b'1'", "b'0'"),
    "document": ("jsonb", """'{"a": [1, null]}'""", "null"),
    "markup": ("xml", "'<a/>'", "null"),
    "address": ("inet", "'10.0.0.0/8'", "null"),
    "period": ("int4range", "'[1,5)'", "null"),
    "counts": ("int[]", "'{1,null}'", "null"),
    "words": ("text[]", "'{a,b}'", "null"),
}
# Java has no type for an array or a time with a zone on MySQL.
EXCLUDED = {Postgres: None, Mysql: "counts,words,zoned_clock"}
DESCRIPTIONS = {
    Postgres: """select attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid),
            exists (select from pg_index where indrelid = attrelid and indisprimary and attnum = any (indkey))
        from pg_attribute left join pg_attrdef on adrelid = attrelid and adnum = attnum
        where attrelid = '{}'::regclass and attnum > 0 order by attnum""",
    Mysql: """select column_name, column_type, is_nullable, column_default, column_key from information_schema.columns
        where table_schema = database() and table_name = '{}' order by ordinal_position""",
}
# Java's type and Culvert's, where the manual says that they differ.
DIFFERENCES = {
    Postgres: {"loose": ("double precision", "numeric")},
    Mysql: {"loose": ("double", "decimal(65,30)")},
}


def sink_into(kafka, source, database):
    topics = ",".join(topic_of(source, table) for table in TABLES)
    own = {"topics": topics, "collection.name.format": "${source.table}", "truncate.enabled": "true"}
    own["value.converter.replace.null.with.default"] = "false"
    return EventSink(kafka, database, own | {"field.exclude.list": EXCLUDED[type(database)]})


def drain_on(java, sink):
    java.api.put(sink.config)
    java.wait_until(lambda: sink.drained() or "FAILED" in java.api.states(sink.name), "Java's sink")
    assert trace(java, sink) == ""


def assert_same_table(java, own, table):
    differences = DIFFERENCES[type(java)]
    javas_columns, own_columns = (database.execute(DESCRIPTIONS[type(java)].format(table)) for database in (java, own))
    javas_types = {name: column_type for name, column_type, *_ in javas_columns}
    assert {name: javas_types[name] for name in differences} == {name: it[0] for name, it in differences.items()}
    wanted = [(name, differences.get(name, [it])[-1], *rest) for name, it, *rest in javas_columns]
    assert own_columns == wanted, table
    query = f"select {', '.join(name for name in javas_types if name not in differences)} from {table} order by id"
    assert own.execute(query) == java.execute(query), table
    assert own.execute(f"select id from {table} order by id") == [(1,), (3,), (20,)]


@pytest.mark.long
def test_the_tables_and_rows_are_those_of_debeziums_sink(culvert, kafka, source, shared_server, tmp_path):
    pairs = [[kind(shared_server(kind.kind)) for _ in range(2)] for kind in (Postgres, Mysql)]
    javas_sinks, own_sinks = ([sink_into(kafka, source, pair[side]) for pair in pairs] for side in (0, 1))
    columns = ", ".join(f"{name} {it[0]}" for name, it in COLUMNS.items())
    first, second = (", ".join(it[place] for it in COLUMNS.values()) for place in (1, 2))
    source.execute("create type mood as enum ('sad', 'glad')")
    for table in TABLES:
        source.execute(f"create table {table} (id int primary key, {columns})")
        source.execute(f"insert into {table} values (9, {first})")
        kafka.create_topic(topic_of(source, table))

    def records():
        return [record for table in TABLES for record in kafka.read(topic_of(source, table))]

    settings = {"column.propagate.source.type": r"public\.propagated\..*", "skipped.operations": "none"}
    with capturing(kafka, source, tmp_path / "java", settings, has_sink=True) as java:
        for table in TABLES:
            source.execute(
                f"truncate {table}",
                f"insert into {table} values (1, {first}), (2, {second}), (3, {second}), (4, {first})",
                f"update {table} set id = 20 where id = 2",
                f"delete from {table} where id = 4",
                f"alter table {table} add later varchar(9), add required int not null default 3",
                f"update {table} set later = 'last' where id = 3",
            )
        java.wait_until(lambda: sum(b'"later":"last"' in (it.value or b"") for it in records()) == 2, "the changes")
        for sink in javas_sinks + own_sinks:
            sink.records = records()
        # One at a time, since all of a worker's sinks take the types of the database that it has met last.
        for sink in javas_sinks:
            drain_on(java, sink)
    drain_and_stop(culvert.start(*own_sinks), *own_sinks)

    for javas_database, own_database in pairs:
        for table in TABLES:
            assert_same_table(javas_database, own_database, table)
