"""JSON without a schema, into a table that exists."""

import json
from datetime import datetime
from decimal import Decimal

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support import manual
from support.jdbc import TableSink, dead_letters, dead_offsets, log_of_failure, tolerant

PAGE, HEADING = "docs/jdbc-sink.md", "Plain JSON"
PLAIN = manual.example_settings(PAGE, HEADING)


def send(sink, *values, keys=()):
    keys = iter(keys)
    sink.send(Record(sink.topic, value and value.encode(), key=next(keys, None)) for value in values)


@pytest.mark.also_through_jar
def test_each_column_converts_its_member(culvert, kafka, postgres):
    postgres.execute(manual.example(PAGE, HEADING, "sql"))
    sink = TableSink(kafka, postgres, PLAIN | {"table.name.format": "orders"})
    send(
        sink,
        manual.example(PAGE, HEADING, "json"),
        '{"TOTAL": 12345678901234567890.123456789, "id": "9007199254740993", "tags": [], "extra": "123"}',
        '{"id": 3, "state": null, "extra": [1, "two"]}',
    )
    culvert.drain(sink)
    assert postgres.execute("select * from orders order by id") == [
        (3, None, None, None, [1, "two"], None),
        (7, Decimal("19.9"), datetime(2026, 3, 1, 12, 30), ["gift"], {"note": "ring twice"}, "new"),
        (9007199254740993, Decimal("12345678901234567890.123456789"), None, [], "123", "new"),
    ]


def test_a_member_without_a_column_or_that_does_not_fit_is_a_bad_record(culvert, kafka, database):
    database.execute("create table target (id int, n int)")
    sink = tolerant(TableSink(kafka, database, PLAIN | {"auto.evolve": "true"}))
    send(sink, '{"id":1}', '{"id":2,"other":1}', '{"id":3,"n":{}}', "[4]", "{}", '{"id":6,"ID":7}', '{"n":8,"id":8}')
    culvert.drain(sink)
    assert database.execute("select * from target order by id") == [(1, None), (8, 8)]
    assert dead_offsets(kafka, sink) == [1, 2, 3, 4, 5]
    messages = b" ".join(letter["__connect.errors.exception.message"] for letter in dead_letters(kafka, sink))
    assert b"has no column `other`; add it" in messages


@pytest.mark.parametrize("key_of", [lambda id: {"id": id}, lambda id: id], ids=["object", "number"])
def test_records_of_changing_shapes_are_applied_in_order(culvert, kafka, database, key_of):
    database.execute("create table target (id int primary key, a int, b int)")
    keyed = {"key.converter": JSON_CONVERTER, "key.converter.schemas.enable": "false", "pk.mode": "record_key"}
    sink = TableSink(
        kafka, database, PLAIN | keyed | {"pk.fields": "id", "insert.mode": "upsert", "delete.enabled": "true"}
    )
    changes = [
        (1, '{"a":1,"b":1}'),
        (2, '{"a":2}'),
        (1, '{"b":5}'),
        (2, None),
        (2, '{"b":3}'),
        (3, '{"a":1}'),
        (3, None),
    ]
    send(sink, *(value for _, value in changes), keys=[json.dumps(key_of(id)).encode() for id, _ in changes])
    culvert.drain(sink)
    assert database.execute("select * from target order by id") == [(1, 1, 5), (2, None, 3)]


def test_a_missing_table_ends_the_task_whatever_is_tolerated(culvert, kafka, postgres):
    sink = tolerant(TableSink(kafka, postgres, PLAIN | {"auto.create": "true"}))
    send(sink, '{"id":1}')
    assert "JSON without a schema gives no types" in log_of_failure(culvert, sink)
    assert sink.committed() == 0


def test_a_key_that_lacks_a_member_matches_no_row(culvert, kafka, postgres):
    postgres.execute("create table target (id int, region text, primary key (id, region))")
    postgres.execute("insert into target values (1, 'a'), (1, 'b')")
    keyed = {"key.converter": JSON_CONVERTER, "key.converter.schemas.enable": "false", "pk.mode": "record_key"}
    sink = tolerant(TableSink(kafka, postgres, PLAIN | keyed | {"insert.mode": "upsert", "delete.enabled": "true"}))
    send(sink, None, None, keys=[b'{"id":1}', b'{"ID":1,"region":"b"}'])
    assert "set `pk.fields`" in log_of_failure(culvert, sink)
    sink.config["pk.fields"] = "id,region"
    culvert.drain(sink)
    assert postgres.execute("select * from target") == [(1, "a")]
    assert dead_offsets(kafka, sink) == [0]


def test_a_whitelist_takes_any_case_and_an_element_of_json_stays_whole(culvert, kafka, postgres):
    postgres.execute("create table target (state text default 'new', parts jsonb[])")
    sink = TableSink(kafka, postgres, PLAIN | {"fields.whitelist": "state,parts"})
    send(sink, '{"State":"paid","junk":1,"parts":[[1],"x",{"a":[2]}]}')
    culvert.drain(sink)
    assert postgres.execute("select state, parts[1], parts[2], parts[3] from target") == [
        ("paid", [1], "x", {"a": [2]})
    ]
