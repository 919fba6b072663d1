"""Debezium's sink class: its keys, and the events that a year brings."""

import json
from datetime import UTC, datetime, time

import pytest

from harness.kafka import Record
from support.change_stream import EventSink, change_event, typed
from support.culvert import QUICK_RESTART, drain_and_stop
from support.jdbc import TableSink, dead_letters, envelope, log_of_failure, tolerant

PLACEHOLDER = "__debezium_unavailable_value"
TRUNCATION = ("t", None)


def row(number, note="a"):
    return {"id": number, "note": note}


def rows(database, table="target"):
    return database.execute(f"select * from {table} order by id")


def named(message, name):
    """The message, with a name for its schema."""
    parts = json.loads(message)
    return json.dumps(parts | {"schema": parts["schema"] | {"name": name}}).encode()


def causes(kafka, sink):
    return [letter["__connect.errors.exception.message"].decode() for letter in dead_letters(kafka, sink)]


@pytest.mark.also_through_jar
def test_changes_are_applied_in_order_around_truncations_and_a_bad_record(culvert, kafka, database):
    database.execute("create table target (id int primary key, note varchar(9) not null)")
    sink = tolerant(EventSink(kafka, database, {"truncate.enabled": "true"}))
    sink.send_events(("r", row(1)), TRUNCATION, ("c", row(2)), TRUNCATION, TRUNCATION, ("c", row(3)), ("c", row(4)))
    sink.send_events(("c", row(5, None)), ("u", row(3, "b")), ("d", row(4)), ("d", row(3)), ("c", row(3, "c")))
    culvert.drain(sink)
    assert rows(database) == [(3, "c")]
    assert len(causes(kafka, sink)) == 1


def test_by_default_deletes_and_truncations_are_skipped_and_each_change_is_inserted_once(culvert, kafka, postgres):
    defaults = dict.fromkeys(["insert.mode", "primary.key.mode", "delete.enabled", "collection.name.format"])
    sink = EventSink(kafka, postgres, defaults | {"topics": (topic := f"{postgres.name}.Shop.orders")})
    kafka.create_topic(topic)
    sink.topic = topic
    for note in "ab":
        sink.send_events(TRUNCATION, ("d", row(1)), ("u", row(1, note)), ("d", row(1)))
        worker = culvert.start(sink, settings=QUICK_RESTART)
        sink.wait_until_drained(worker)
        worker.kill()
    assert sorted(rows(postgres, f"{postgres.name}_shop_orders")) == [(1, "a"), (1, "b")]


def test_a_truncation_among_several_partitions_deletes_nothing(culvert, kafka, postgres):
    router = {"type": "org.apache.kafka.connect.transforms.RegexRouter", "regex": ".*", "replacement": "renamed"}
    renaming = {"transforms": "route"} | {f"transforms.route.{key}": value for key, value in router.items()}
    sink = tolerant(EventSink(kafka, postgres, {"truncate.enabled": "true"} | renaming, partitions=2))
    sink.send_events(("c", row(1)), TRUNCATION)
    culvert.drain(sink)
    assert rows(postgres) == [(1, "a")]
    [cause] = causes(kafka, sink)
    assert f"{sink.topic} has several partitions" in cause


@pytest.mark.parametrize("table", ["orders", "${source.table}"])
def test_a_shards_truncation_leaves_the_shared_table_alone(culvert, kafka, postgres, table):
    topics = [f"{postgres.name}{shard}.shop.orders" for shard in (1, 2)]
    sink = tolerant(EventSink(kafka, postgres, {"truncate.enabled": "true", "collection.name.format": table}))
    sink.config["topics"] = ",".join(topics)
    for number, sink.topic in enumerate(topics):
        kafka.create_topic(sink.topic)
        sink.send_events(("c", row(number)))
    sink.send_events(TRUNCATION)
    culvert.drain(sink)
    assert rows(postgres, "orders") == [(0, "a"), (1, "a")]
    [cause] = causes(kafka, sink)
    assert "share its table" in cause


def test_a_tombstone_whose_event_is_compacted_away_still_finds_its_table(culvert, kafka, postgres):
    sink = tolerant(EventSink(kafka, postgres, {"collection.name.format": "${source.table}"}))
    sink.send_events(*(("c", row(number)) for number in (1, 2, 3)))
    named_key = named(envelope({"id": 1}), "db.shop.orders.Key")
    sink.send(Record(sink.topic, None, key=key) for key in [named_key, envelope({"id": 2})])
    culvert.drain(sink)
    assert rows(postgres, "orders") == [(2, "a"), (3, "a")]
    [cause] = causes(kafka, sink)
    assert "follows no delete event" in cause


def test_the_source_names_the_table_and_a_record_without_one_is_not_dropped(culvert, kafka, postgres):
    postgres.execute("create schema shop")
    sink = tolerant(EventSink(kafka, postgres, {"collection.name.format": "${source.schema}.copy_${source.table}"}))
    sink.send_events(("c", row(1)), ("c", row(2)), ("d", row(2)))
    sink.send([Record(sink.topic, envelope(row(3)), key=envelope({"id": 3}))])
    culvert.drain(sink)
    assert rows(postgres, "shop.copy_orders") == [(1, "a")]
    assert causes(kafka, sink) == ["the table's name needs `source.schema`, which the record lacks"]


def test_each_key_mode_gives_its_columns(culvert, kafka, postgres):
    modes = {
        "kafka": ({}, ["__connect_topic", "__connect_partition", "__connect_offset"]),
        "record_key": ({"primary.key.fields": "id,key_of_another_table"}, ["id"]),
        "record_value": ({"primary.key.fields": "note,id"}, ["id", "note"]),
        "record_header": ({"primary.key.fields": "tenant"}, ["tenant"]),
    }
    event = change_event({"before": None, "after": row(1), "source": {"lsn": 1}, "op": "c"})
    sinks = []
    for mode, (settings, _) in modes.items():
        own = {"primary.key.mode": mode, "delete.enabled": "false", "collection.name.format": mode}
        sinks.append(sink := EventSink(kafka, postgres, own | settings))
        headers = [("tenant", b"old"), ("other", b"x"), ("tenant", b"acme")]
        sink.send([Record(sink.topic, event, key=envelope({"id": 1}), headers=headers)])
    drain_and_stop(culvert.start(*sinks), *sinks)
    for mode, (_, key) in modes.items():
        definition = f"select pg_get_constraintdef(oid) from pg_constraint where conname = '{mode}_pkey'"
        assert postgres.execute(definition) == [(f"PRIMARY KEY ({', '.join(key)})",)]
    assert rows(postgres, "record_header") == [("acme", 1, "a")]


def test_a_misspelt_key_field_does_not_narrow_the_key(culvert, kafka, postgres):
    sink = EventSink(kafka, postgres, {"primary.key.fields": "id,tenat"})
    sink.send([Record(sink.topic, envelope(row(1)), key=envelope({"id": 1, "tenant": "a"}))])
    assert "has no field `tenat`, which `primary.key.fields` lists" in log_of_failure(culvert, sink)


def test_flat_records_keep_their_case_and_wall_time_and_lose_excluded_fields(culvert, kafka, postgres):
    sink = EventSink(kafka, postgres, {"quote.identifiers": "true", "use.time.zone": "Asia/Tokyo"})
    sink.config["field.exclude.list"] = f"secret, {sink.topic}:private, elsewhere:Wall"
    wall = {"Wall": {"type": "int64", "name": "org.apache.kafka.connect.data.Timestamp"}}
    values = [{"id": number, "Wall": 1000, "secret": "s", "private": "p"} for number in (1, 2)]
    sink.send_rows([*values, None], wall, keys=[envelope({"id": number}) for number in (1, 2, 2)])
    culvert.drain(sink)
    assert postgres.execute('select "Wall" from target') == [(datetime(1970, 1, 1, 0, 0, 1),)]
    assert len(rows(postgres)[0]) == 2


def test_debeziums_other_records_are_not_taken_for_rows(culvert, kafka, postgres):
    sink = tolerant(EventSink(kafka, postgres))
    schemaless = json.dumps({"schema": None, "payload": {"after": row(1), "source": {}, "op": "c"}}).encode()
    names = ["io.debezium.connector.mysql.SchemaChangeValue", "shop.CloudEvents.Envelope"]
    values = [*(named(envelope(row(1)), name) for name in names), schemaless]
    sink.send(Record(sink.topic, value, key=envelope({"id": 1})) for value in values)
    sink.send_events(("x", row(1)))
    culvert.drain(sink)
    phrases = ["change of the source's schema", "CloudEvents", "has no schema", "`op` is none of"]
    assert [phrase in cause for phrase, cause in zip(phrases, causes(kafka, sink), strict=True)] == [True] * 4


@pytest.mark.also_through_jar
def test_a_placeholder_never_replaces_a_value_and_marks_a_new_row(culvert, kafka, database):
    database.execute("create table target (id int primary key, note varchar(99) not null, version int)")
    sink = tolerant(EventSink(kafka, database, {"culvert.debezium.placeholder": "gone"}))
    changes = [("c", 1, "large", 1), ("u", 1, "gone", 2), ("u", 2, "gone", 3), ("c", 3, "gone", 4)]
    sink.send_events(*((operation, row(id, note) | {"version": version}) for operation, id, note, version in changes))
    culvert.drain(sink)
    assert rows(database) == [(1, "large", 2), (2, "gone", 3)]
    [cause] = causes(kafka, sink)
    assert "REPLICA IDENTITY FULL" in cause


def test_a_change_of_key_needs_no_value_that_is_left_out(culvert, kafka, postgres):
    sink = EventSink(kafka, postgres, {"field.exclude.list": "note"})
    sink.send_events(("c", row(1, PLACEHOLDER)))
    culvert.drain(sink)
    assert rows(postgres) == [(1,)]


def test_an_update_of_nothing_but_a_placeholder_does_nothing(culvert, kafka, postgres):
    postgres.execute("create table target (id int primary key, note text)", "insert into target values (1, 'large')")
    sink = EventSink(kafka, postgres, {"insert.mode": "update"})
    sink.send_events(("u", row(1, PLACEHOLDER)))
    culvert.drain(sink)
    assert rows(postgres) == [(1, "large")]


def test_added_columns_give_old_rows_the_sources_defaults(culvert, kafka, served_database):
    fields = {
        "story": {"type": "string", "default": "it's \\"},
        "mood": typed("data.Enum", "string") | {"parameters": {"allowed": r"sad,so\, so,it's"}, "default": "so, so"},
        "at": typed("time.MicroTimestamp") | {"default": 1_000_001},
        "changed": typed("time.ZonedTimestamp", "string") | {"optional": False, "default": "1970-01-01T00:00:00Z"},
    }
    sink = EventSink(kafka, served_database)
    sink.send_events(("c", row(1)))
    culvert.drain(sink)
    added = {"story": "x", "mood": "it's", "at": 0, "changed": "2026-03-01T12:00:00Z"}
    sink.send_events(("c", row(2) | added), fields=fields)
    culvert.drain(sink)
    assert served_database.execute('select story, mood, "at" from target order by id') == [
        ("it's \\", "so, so", datetime(1970, 1, 1, 0, 0, 1, 1)),
        ("x", "it's", datetime(1970, 1, 1)),
    ]


def test_text_keys_that_differ_in_case_or_in_spaces_stay_apart(culvert, kafka, served_database):
    events = EventSink(kafka, served_database)
    events.send_events(*(("c", row(key)) for key in ["a", "A", "a "]), ("d", row("A ")))
    settings = {"auto.create": "true", "table.name.format": "flat", "insert.mode": "upsert", "pk.mode": "record_value"}
    flat = TableSink(kafka, served_database, settings | {"pk.fields": "id"})
    flat.send_rows(row(key) for key in ["a", "A", "a "])
    drain_and_stop(culvert.start(events, flat), events, flat)
    for table in ["target", "flat"]:
        assert sorted(key for key, _ in rows(served_database, table)) == ["A", "a", "a "]


def test_an_excluded_field_is_left_out_in_any_case(culvert, kafka, postgres):
    sink = EventSink(kafka, postgres, {"field.exclude.list": "ssn"})
    sink.send_events(("c", {"id": 1, "SSN": "secret"}))
    culvert.drain(sink)
    assert rows(postgres) == [(1,)]


def test_a_time_is_cut_downwards_and_a_default_that_does_not_fit_is_dropped(culvert, kafka, postgres):
    fields = {"at": typed("time.ZonedTimestamp", "string"), "clock": typed("time.MicroTime") | {"default": -1}}
    sink = EventSink(kafka, postgres)
    sink.send_events(("c", {"id": 1, "at": "1969-12-31T23:59:59.9999999Z", "clock": 0}), fields=fields)
    culvert.drain(sink)
    assert rows(postgres) == [(1, datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC), time(0))]


def test_native_types_leave_connects_own_as_they_were(culvert, kafka, mysql):
    sink = TableSink(kafka, mysql, {"auto.create": "true", "culvert.debezium.types": "native"})
    sink.send_rows([{"at": 1_000_001, "note": "a"}], {"at": typed("time.MicroTimestamp")})
    culvert.drain(sink)
    assert [column[1] for column in mysql.execute("describe target")] == ["datetime(6)", "text"]
    assert mysql.execute("select * from target") == [(datetime(1970, 1, 1, 0, 0, 1, 1), "a")]


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"primary.key.mode": "none", "delete.enabled": "false"}, "an upsert or an update needs a key"),
        ({"primary.key.mode": "record_value"}, "this needs `primary.key.mode=record_key`"),
        ({"field.include.list": "a", "field.exclude.list": "b"}, "set either this or `field.include.list`"),
        ({"collection.name.format": "${table}"}, "the only variables are"),
        ({"column.naming.strategy": "com.example.Snake"}, "cannot load Java classes"),
    ],
)
def test_check_names_a_mistake(culvert, kafka, sqlite, settings, phrase):
    result = culvert.execute("check", *culvert.files(EventSink(kafka, sqlite, settings)))
    assert result.returncode != 0
    assert phrase in result.stdout + result.stderr
