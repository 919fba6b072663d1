"""What the JDBC sink writes, on every database."""

import json
from datetime import datetime

import pytest

from harness.kafka import Record
from harness.names import unique_name
from support.culvert import drain_and_stop
from support.jdbc import UPSERT_BY_KEY, TableSink, dead_letters, dead_offsets, log_of_failure, tolerant
from support.manual import example_settings

CREATE = {"auto.create": "true"}
UPSERT_BY_ID = {"insert.mode": "upsert", "pk.mode": "record_value", "pk.fields": "id"}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("upsert", [(1, "last"), (2, "new"), (9, "kept")]),
        ("update", [(1, "last"), (9, "kept")]),
    ],
)
def test_the_last_record_of_a_key_wins(mode, expected, culvert, kafka, database):
    database.execute("create table target (id int primary key, label text)")
    database.execute("insert into target values (1, 'old'), (9, 'kept')")
    sink = TableSink(kafka, database, {"insert.mode": mode, "pk.mode": "record_value", "pk.fields": "id"})
    sink.send_rows([{"label": "first", "id": 1}, {"label": "new", "id": 2}, {"label": "last", "id": 1}])
    culvert.drain(sink)
    assert database.execute("select * from target order by 1") == expected


def test_a_delete_and_a_reinsert_in_one_batch_leave_the_row(culvert, kafka, database):
    sink = TableSink(kafka, database, example_settings("docs/jdbc-sink.md", "Keys and deletes"))
    rows = [None, {"n": 1, "extra": "x"}, {"n": 2, "extra": "y"}, None, {"n": 3}, None]
    sink.send_rows(rows, keys=[b"a", b"a", b"b", b"a", b"a", b"b"])
    culvert.drain(sink)
    assert database.execute("select id, n, extra from target") == [("a", 3, None)]


def test_keys_come_from_kafkas_coordinates_or_a_struct(culvert, kafka, database):
    by_place = TableSink(kafka, database, CREATE | {"pk.mode": "kafka", "insert.mode": "multi"}, partitions=2)
    by_place.send_rows([{"n": n} for n in range(3)])
    settings = {"pk.fields": None, "key.converter": "JsonConverter", "table.name.format": "pairs"}
    by_struct = TableSink(kafka, database, CREATE | UPSERT_BY_KEY | settings | {"fields.whitelist": "n,a"})
    fields = b'[{"type":"int32","field":"b"},{"type":"int32","field":"a"}]'
    key = b'{"schema":{"type":"struct","fields":' + fields + b'},"payload":%s}'
    keys = [key % b'{"a":1,"b":2}', key % b'{"a":1,"b":3}', key % b'{"a":1,"b":3}']
    by_struct.send_rows([{"n": 5, "a": 99, "secret": "x"}, {"n": 6}, None], keys=keys)
    drain_and_stop(culvert.start(by_place, by_struct), by_place, by_struct)
    topic = by_place.topic
    assert database.execute("select * from target order by n") == [(topic, 0, 0, 0), (topic, 1, 0, 1), (topic, 0, 1, 2)]
    assert database.execute("select * from pairs") == [(5, 1, 2)]


def test_a_table_evolves_in_mid_stream_under_several_tasks(culvert, kafka, database):
    settings = {"auto.evolve": "true", "tasks.max": 2, "batch.size": 100}
    sink = TableSink(kafka, database, CREATE | settings, partitions=2)
    sink.send_rows({"id": id} for id in range(4000))
    default = "it's a \\ ; --"
    fields = {"tier": {"type": "string", "default": default}, "on": {"type": "boolean", "default": True}}
    sink.send_rows([{"id": 4000, "tier": "gold", "on": False, "note": "n"}], fields)
    culvert.drain(sink)
    grouped = 'select tier, "on", note, count(*), count(distinct id) from target group by 1, 2, 3 order by 4'
    assert database.execute(grouped) == [("gold", False, "n", 1, 1), (default, True, None, 4000, 4000)]


def test_tables_are_named_by_format_mapping_or_normal_form(culvert, kafka, database):
    topic = f"{unique_name()}.a-b"
    first = TableSink(kafka, database, CREATE | {"table.name.format": None}, topic=topic)
    first.send_rows([{"n": 1}])
    schema = {"postgres": "public", "sqlite": "main"}.get(database.kind, database.name)
    variants = {
        f"in_{topic}": {"table.name.format": f'{schema}."in_${{topic}}"'},
        topic.replace(".", "_").replace("-", "_"): {"table.name.format": None, "table.name.normalize": "true"},
        "mapped": {"topics.to.tables.mapping": f"other:x, {topic}:mapped"},
    }
    others = [TableSink(kafka, database, CREATE | settings | {"topics": topic}) for settings in variants.values()]
    for other in others:
        other.records = first.records
    drain_and_stop(culvert.start(first, *others), first, *others)
    assert [database.execute(f'select n from "{table}"') for table in [topic, *variants]] == [[(1,)]] * 4


def test_odd_names_stay_names(culvert, kafka, database):
    database.execute("create table victim (n int)")
    table, column = "t\"`'; drop table victim; --", "c\"`.'?$1; --"
    router = {"type": "org.apache.kafka.connect.transforms.RegexRouter", "regex": ".*", "replacement": table}
    settings = {"table.name.format": None, "transforms": "r", "auto.evolve": "true", "pk.fields": f"k{column}"}
    routing = {f"transforms.r.{key}": value for key, value in router.items()}
    sink = TableSink(kafka, database, CREATE | UPSERT_BY_KEY | settings | routing)
    sink.send_rows([{"n": 1}, {"n": 2, column: "'); --"}, None], keys=[b"a", b"b'", b"a"])
    culvert.drain(sink)
    table, column = (name.replace('"', '""') for name in (table, column))
    assert database.execute(f'select "k{column}", "{column}" from "{table}"') == [("b'", "'); --")]
    assert database.execute("select * from victim") == []


def test_one_bad_record_in_a_thousand_gives_999_rows_and_one_dead_letter(culvert, kafka, database):
    database.execute("create table target (id int primary key, n int check (n >= 0))")
    sink = tolerant(TableSink(kafka, database))
    sink.send_rows({"id": id, "n": -1 if id == 617 else id} for id in range(1000))
    culvert.drain(sink)
    assert database.execute("select id from target order by 1") == [(id,) for id in range(1000) if id != 617]
    [letter] = dead_letters(kafka, sink)
    assert (letter["value"], letter["__connect.errors.offset"]) == (sink.records[617].value, b"617")
    assert letter["__connect.errors.stage"] == b"TASK_PUT"


@pytest.mark.also_through_jar
def test_each_kind_of_bad_record_is_a_dead_letter(culvert, kafka, served_database):
    served_database.execute("create table target (id smallint primary key, label varchar(3))")
    sink = tolerant(TableSink(kafka, served_database))
    bad = [{"id": 1, "label": "dup"}, {"id": 70000}, {"id": 2, "label": "long"}, {"id": 3, "new": 1}, {"id": "x"}, None]
    sink.send_rows([{"id": 1, "label": "ok"}, *bad])
    sink.send([Record(sink.topic, b"not json"), Record(sink.topic, b'{"schema":null,"payload":[4]}')])
    sink.send_rows([{"id": 5, "label": {}}], {"label": {"type": "struct", "fields": []}})
    sink.send_rows([{"id": "6", "LABEL": "ok"}])
    culvert.drain(sink)
    assert served_database.execute("select * from target order by 1") == [(1, "ok"), (6, "ok")]
    assert dead_offsets(kafka, sink) == list(range(1, 10))


def test_without_tolerance_the_rows_before_a_refused_one_are_kept(culvert, kafka, database):
    database.execute("create table target (id int primary key)")
    sink = TableSink(kafka, database)
    sink.send_rows({"id": id} for id in [0, 1, 2, 1, 3])
    assert f"topic {sink.topic}, partition 0, offset 3: table" in log_of_failure(culvert, sink)
    assert (database.execute("select id from target order by 1"), sink.committed()) == ([(0,), (1,), (2,)], 3)


def test_a_missing_table_or_column_is_named(culvert, kafka, database):
    sink = tolerant(TableSink(kafka, database))
    sink.send_rows([{"id": 1, "label": "a"}])
    assert "there is no table target; create it" in log_of_failure(culvert, sink)
    database.execute("create table target (id int)")
    sink.config["errors.tolerance"] = "none"
    assert "the table target has no column `label`" in log_of_failure(culvert, sink)
    assert sink.committed() == 0


def test_postgres_converts_by_the_columns_type_and_checks_deferred_keys(culvert, kafka, postgres):
    postgres.execute(
        "create type mood as enum ('glad')",
        "create table parent as select 1 as id",
        "alter table parent add primary key (id)",
        "create table target (k uuid primary key, mood mood, net inet, doc jsonb, tags text[], at timestamp,"
        " parent int references parent deferrable initially deferred)",
    )
    sink = tolerant(TableSink(kafka, postgres, UPSERT_BY_KEY | {"timestamp.fields.list": "at"}))
    tags = ['a"b', None, "c\\,{", "NULL"]
    row = {"mood": "glad", "net": "10.0.0.1", "doc": '{"a": 1}', "tags": tags, "at": 1_000_001, "parent": 1}
    keys = [b"00000000-0000-0000-0000-00000000000%d" % n for n in (1, 2, 2, 3)]
    fields = {"tags": {"type": "array", "items": {"type": "string", "optional": True}}}
    sink.send_rows([row, row, None, row | {"parent": 2}], fields, keys)
    culvert.drain(sink)
    stored = postgres.execute("select k::text, mood, host(net), doc, tags, at from target")
    assert stored == [(keys[0].decode(), "glad", "10.0.0.1", {"a": 1}, tags, datetime(1970, 1, 1, 0, 0, 1, 1))]
    assert [letter["__connect.errors.offset"] for letter in dead_letters(kafka, sink)] == [b"3"]


def test_postgres_follows_a_change_of_type_and_writes_through_a_view(culvert, kafka, postgres):
    postgres.execute("create table target (n int)", "create table base (n int)", "create view v as table base")
    sink = TableSink(kafka, postgres)
    through_view = TableSink(kafka, postgres, {"table.name.format": "v"})
    sink.send_rows([{"n": 1}])
    through_view.send_rows([{"n": 3}])
    worker = culvert.start(sink, through_view)
    sink.wait_until_drained(worker)
    postgres.execute("alter table target alter n type real")
    sink.send_rows([{"n": 2}])
    drain_and_stop(worker, sink, through_view)
    assert postgres.execute("select n from target union all table base order by 1") == [(1,), (2,), (3,)]


def test_a_column_that_is_narrowed_rounds_nothing(culvert, kafka, served_database):
    served_database.execute("create table target (n decimal(9,2))")
    sink, fraction = tolerant(TableSink(kafka, served_database)), {"n": {"type": "double"}}
    sink.send_rows([{"n": 1.0}], fraction)
    worker = culvert.start(sink)
    sink.wait_until_drained(worker)
    change = "alter n type int" if served_database.kind == "postgres" else "modify n int"
    served_database.execute(f"alter table target {change}")
    sink.send_rows([{"n": 2.75}, {"n": 4.0}], fraction)
    drain_and_stop(worker, sink)
    assert (served_database.execute("select n from target order by 1"), dead_offsets(kafka, sink)) == (
        [(1,), (4,)],
        [1],
    )


def test_a_null_stays_null_unless_the_key_asks_for_the_default(culvert, kafka, database):
    fields, sinks = {"tier": {"type": "string", "optional": True, "default": "plain"}}, []
    for table, settings in {"kept": {}, "replaced": {"replace.null.with.default": "true"}}.items():
        sinks.append(TableSink(kafka, database, CREATE | settings | {"table.name.format": table}))
        sinks[-1].send_rows([{"tier": None}], fields)
    drain_and_stop(culvert.start(*sinks), *sinks)
    assert [database.execute(f"select tier from {it}") for it in ("kept", "replaced")] == [[(None,)], [("plain",)]]


def test_a_created_table_has_javas_order_and_holds_nested_values_and_keys_of_either_case(culvert, kafka, database):
    sink = TableSink(kafka, database, CREATE | UPSERT_BY_KEY)
    fields = {"doc": {"type": "struct", "fields": [{"field": "a", "type": "int32"}]}}
    sink.send_rows([{"n": 1, "k": "unused", "doc": {"a": 1}}] * 2, fields, keys=[b"a", b"A"])
    culvert.drain(sink)
    rows = [
        (n, key, doc if isinstance(doc, dict) else json.loads(doc))
        for n, key, doc in database.execute("select * from target")
    ]
    assert sorted(rows) == [(1, "A", {"a": 1}), (1, "a", {"a": 1})]


def test_an_id_of_zero_stays_zero(culvert, kafka, database):
    database.execute(f"create table target (id {database.serial})")
    sink = TableSink(kafka, database)
    sink.send_rows([{"id": 0}])
    culvert.drain(sink)
    assert database.execute("select id from target") == [(0,)]


def test_an_upsert_never_replaces_the_row_of_another_key(culvert, kafka, database):
    database.execute("create table target (id int primary key, email varchar(9) unique, name text, kept int)")
    database.execute("insert into target values (1, 'a@x', 'old', 7)")
    sink = tolerant(TableSink(kafka, database, UPSERT_BY_ID))
    rows = [(1, "a@x", "ann"), (2, "a@x", "bob"), (3, "c@x", "cy")]
    sink.send_rows({"id": id, "email": email, "name": name} for id, email, name in rows)
    culvert.drain(sink)
    assert database.execute("select * from target order by 1") == [(1, "a@x", "ann", 7), (3, "c@x", "cy", None)]
    [letter] = dead_letters(kafka, sink)
    assert (letter["__connect.errors.offset"], b"unique" in letter["__connect.errors.exception.message"].lower()) == (
        b"1",
        True,
    )


def test_an_upsert_into_a_table_without_a_key_stops(culvert, kafka, database):
    database.execute("create table target (id int, name text)")
    sink = tolerant(TableSink(kafka, database, UPSERT_BY_ID))
    sink.send_rows([{"id": 1, "name": "ann"}])
    assert "unique" in log_of_failure(culvert, sink).lower()
    assert database.execute("select * from target") == []


def test_a_null_for_a_required_timestamp_is_refused(culvert, kafka, served_database):
    served_database.execute("create table target (id int, at timestamp not null)")
    sink = tolerant(TableSink(kafka, served_database))
    sink.send_rows([{"id": 1, "at": None}, {"id": 2, "at": "2026-03-01T12:00:00"}])
    culvert.drain(sink)
    assert (served_database.execute("select id from target"), dead_offsets(kafka, sink)) == ([(2,)], [0])


def test_an_arrays_text_is_refused_where_its_elements_could_change(culvert, kafka, postgres):
    postgres.execute("create table target (counts int[], days date[], ratios real[], codes varchar(3)[])")
    sink = tolerant(TableSink(kafka, postgres))
    texts = {"counts": "{1,2}", "days": "{2026-03-01T10:00}", "ratios": "{1.23456789012}", "codes": '{"ab   "}'}
    sink.send_rows({name: text} for name, text in texts.items())
    culvert.drain(sink)
    assert (postgres.execute("select counts from target"), dead_offsets(kafka, sink)) == ([([1, 2],)], [1, 2, 3])


@pytest.mark.parametrize("declared", ["string", "uuid", "json"])
def test_sqlite_turns_no_text_into_another_number(declared, culvert, kafka, sqlite):
    sqlite.execute(f"create table target (body {declared})")
    sink = tolerant(TableSink(kafka, sqlite))
    sink.send_rows({"body": text} for text in ["1e5", "1.10", "12", '"007"'])
    culvert.drain(sink)
    assert (sqlite.execute("select body from target"), dead_offsets(kafka, sink)) == ([(12,), ('"007"',)], [0, 1])
