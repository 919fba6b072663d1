"""pyarrow and DuckDB find in Parquet files the rows and types that went in."""

import json
import random
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer

from harness.kafka import Record
from harness.waiting import wait_until
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.backup import findings
from support.culvert import QUICK_RESTART, drain_and_stop
from support.feed import FRAGILE_NAMES
from support.job import Job
from support.kills import assert_survives_kills
from support.manual import example_settings
from support.protos import message_class
from support.serdes import BY_TOPIC, envelope, logical, value_of
from support.typed_files import (
    AVRO_CONVERTER,
    FixedRegistry,
    by_offset,
    duckdb_table,
    folder_rows,
    parquet_file,
    parquet_rows,
    record_type,
)

PARQUET = {"format.output.type": "parquet"}
BARE = PARQUET | {"format.output.envelope": "false"}
OLD_LISTS = "connect.parquet.avro.write-old-list-structure"
SKIPPING = {"errors.tolerance": "all", "errors.log.enable": "true"}
# Any transform makes the converter build values.
NO_OP = {"transforms": "none", "transforms.none.type": "org.apache.kafka.connect.transforms.ReplaceField$Value"}


def array(items):
    return {"type": "array", "items": items}


def decimal(precision, scale, stored_as=None):
    return (stored_as or {"type": "bytes"}) | {"logicalType": "decimal", "precision": precision, "scale": scale}


LINE = record_type("Line", sku="string", weight=["null", "float"], marks=array("int"))
ORDER = record_type(
    "Order",
    id="long",
    paid="boolean",
    ratio="double",
    raw="bytes",
    hash={"type": "fixed", "name": "Hash", "size": 2},
    state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]},
    note=["string", "null"],
    total=decimal(10, 2),
    rate=decimal(9, 4, {"type": "fixed", "name": "Rate", "size": 4}),
    day={"type": "int", "logicalType": "date"},
    time={"type": "int", "logicalType": "time-millis"},
    at={"type": "long", "logicalType": "timestamp-millis"},
    buyer=["null", record_type("Buyer", name="string", home=["null", record_type("Home", city="string")])],
    lines=array(LINE),
    solos=array(record_type("Solo", only="int")),
    grid=["null", array(array("long"))],
    labels={"type": "map", "values": ["null", array("string")]},
    pages=array({"type": "map", "values": "int"}),
)
DUCKDB_TYPES = {
    "id": "int64",
    "paid": "bool",
    "state": "string",
    "total": "decimal128(10, 2)",
    "rate": "decimal128(9, 4)",
    "day": "date32[day]",
}


def order(number):
    chance = random.Random(number)

    def some(make):
        return [make() for _ in range(chance.choice([0, 1, 3]))]

    def maybe(value):
        return chance.choice([None, value, value])

    def text():
        return chance.choice(["", "tea", "é語🙂", chance.randbytes(20).hex()])

    return {
        "id": chance.choice([number, -(2**63), 2**63 - 1]),
        "paid": chance.random() < 0.5,
        "ratio": chance.choice([chance.random(), float("-inf")]),
        "raw": chance.randbytes(chance.randrange(4)),
        "hash": chance.randbytes(2),
        "state": chance.choice(["NEW", "PAID"]),
        "note": maybe(text()),
        "total": Decimal(chance.randrange(-(10**10) + 1, 10**10) >> chance.randrange(33)).scaleb(-2),
        "rate": Decimal(chance.randrange(-(10**8), 10**8)).scaleb(-4),
        "day": date.fromordinal(chance.randrange(700_000, 750_000)),
        "time": time(chance.randrange(24), 59, 1, 250_000),
        "at": datetime(chance.randrange(1950, 2100), 3, 1, 12, 0, 0, 125_000, UTC),
        "buyer": maybe({"name": text(), "home": maybe({"city": text()})}),
        "lines": some(lambda: {"sku": text(), "weight": maybe(1.5), "marks": some(lambda: chance.randrange(9))}),
        "solos": some(lambda: {"only": number}),
        "grid": maybe(some(lambda: some(lambda: number))),
        "labels": dict(some(lambda: (text(), maybe(some(text))))),
        "pages": some(lambda: dict(some(lambda: (text(), number)))),
    }


@pytest.fixture
def schemas():
    with FixedRegistry() as schemas:
        yield schemas


def files(culvert, job, values):
    """Runs a job on records or their values, and returns its files by start offset."""
    job.send(it if isinstance(it, Record) else Record(job.topic, it) for it in values)
    return by_offset(culvert.drain_in_one_cut(job))


def all_rows(job):
    return [row for data in by_offset(job).values() for row in parquet_rows(data)]


@pytest.mark.parametrize(
    ("codec", "old_lists"), [("none", "true"), ("snappy", "false"), ("gzip", "true"), ("zstd", "false")]
)
def test_every_type_comes_back_from_many_row_groups(codec, old_lists, culvert, new_job, schemas):
    settings = {"file.compression.type": codec, OLD_LISTS: old_lists, "culvert.parquet.row.group.bytes": 150_000}
    job, orders = new_job(BARE | schemas.settings | settings), [order(number) for number in range(1000)]
    [data] = files(culvert, job, map(schemas.writer(ORDER), orders)).values()

    file = parquet_file(data)
    assert file.read().to_pylist(maps_as_pydicts="strict") == orders
    if old_lists == "true":  # DuckDB then takes a struct of one field for that field.
        orders = [it | {"solos": [solo["only"] for solo in it["solos"]]} for it in orders]
    table = duckdb_table(data)
    assert table.to_pylist(maps_as_pydicts="strict") == orders
    assert file.num_row_groups > 1
    assert file.metadata.row_group(0).column(0).compression == codec.upper().replace("NONE", "UNCOMPRESSED")
    for schema in (file.schema_arrow, table.schema):
        assert {name: str(schema.field(name).type) for name in DUCKDB_TYPES} == DUCKDB_TYPES
    assert str(file.schema_arrow.field("at").type) == "timestamp[ms, tz=UTC]"


def test_packed_and_built_values_give_the_same_file(culvert, new_job, schemas):
    messages = list(map(schemas.writer(ORDER), map(order, range(300))))
    packed, built = (files(culvert, new_job(BARE | schemas.settings | it), messages) for it in ({}, NO_OP))
    assert parquet_file(packed[0]).read().equals(parquet_file(built[0]).read())


def test_a_filter_on_a_decimal_finds_its_row(culvert, new_job, schemas):
    """The larger number takes one byte more, and readers skip a row group whose bounds exclude it."""
    write, totals = schemas.writer(record_type("R", total=decimal(9, 0))), [Decimal(32767), Decimal(32768)]
    [data] = files(culvert, new_job(BARE | schemas.settings), [write({"total": it}) for it in totals]).values()
    assert duckdb_table(data, "total = 32768").to_pylist() == [{"total": 32768}]


def test_the_manuals_example_keeps_keys_headers_and_tombstones(culvert, new_job, schemas):
    job = new_job(example_settings("docs/formats.md", "Parquet") | schemas.settings)
    write = schemas.writer(record_type("Stock", count="int"))
    sent = [
        Record(job.topic, write({"count": n}) if n % 2 == 0 else None, 0, b"tea", 1000 + n, [("by", b"ann")][: n < 3])
        for n in range(6)
    ]
    found = files(culvert, job, sent)
    # The first tombstone makes the value optional, and the later ones join its file.
    assert list(found) == [0, 1]
    assert [row for data in found.values() for row in parquet_rows(data)] == [
        {
            "key": "tea",
            "value": {"count": n} if n % 2 == 0 else None,
            "offset": n,
            "timestamp": 1000 + n,
            "headers": {"by": "ann"} if n < 3 else {},
        }
        for n in range(6)
    ]


def test_a_leading_tombstone_and_mixed_headers_lose_nothing(culvert, new_job, schemas):
    job = new_job(PARQUET | schemas.settings | {"format.output.fields": "value,headers"})
    one = schemas.writer(record_type("Stock", count="int"))({"count": 1})
    headers = [[("n", b"7")], [("n", b"007"), ("by", b"ann"), ("gone", None)], [("raw", b"\xff")]]
    sent = [Record(job.topic, None)] + [Record(job.topic, one, headers=it) for it in headers]
    assert [parquet_rows(data) for data in files(culvert, job, sent).values()] == [
        [{"value": None}],
        [{"value": {"count": 1}, "headers": {"n": 7}}],
        [{"value": {"count": 1}, "headers": {"n": "007", "by": "ann", "gone": None}}],
        [{"value": {"count": 1}, "headers": {"raw": b"\xff"}}],
    ]


def keyed_job(new_job, schemas, more_settings=None):
    """A job with two partitions, and a function that makes its records of a key's and a value's numbers."""
    keys = {"key.converter": AVRO_CONVERTER, "key.converter.schema.registry.url": schemas.endpoint}
    fields = {"format.output.fields": "key,value,offset"}
    job = new_job(PARQUET | schemas.settings | keys | fields | (more_settings or {}), partitions=2)
    write_key = schemas.writer(record_type("Id", id="long"))
    write_value = schemas.writer(record_type("Stock", counts=array("int")))

    def record(partition, key, count):
        value = count and write_value({"counts": [count]})
        return Record(job.topic, value, partition, key and write_key({"id": key}))

    return job, record


def stock_row(key, count, offset):
    return {"key": key and {"id": key}, "value": count and {"counts": [count]}, "offset": offset}


@pytest.mark.parametrize(("key", "count"), [(7, None), (None, 7), (None, None)])
def test_a_flush_with_only_nulls_has_the_topics_types(key, count, culvert, new_job, schemas):
    """The file of partition 0 comes first in the folder."""
    job, record = keyed_job(new_job, schemas)
    job.send([record(1, 1, 1)])
    worker = culvert.start(job)
    job.wait_until_drained(worker)
    job.send([record(0, key, count)])
    drain_and_stop(worker, job)
    assert folder_rows(job) == sorted([stock_row(1, 1, 0), stock_row(key, count, 0)], key=str)
    assert findings(culvert, job) == []


def test_leading_tombstones_get_the_type_of_the_records_after_them(culvert, new_job, schemas):
    job, record = keyed_job(new_job, schemas)
    job.send([record(0, None, None), record(0, 1, None), record(0, 2, 2)])
    job = culvert.drain_in_one_cut(job)
    assert folder_rows(job) == [stock_row(None, None, 0), stock_row(1, None, 1), stock_row(2, 2, 2)]


def test_each_topic_keeps_its_own_types(culvert, new_job, schemas, kafka):
    job = new_job(PARQUET | schemas.settings)
    topics = {name: f"{job.topic}.{name}" for name in ("a", "b")}
    job.settings["topics"] = ",".join(topics.values())
    for name, topic in topics.items():
        kafka.create_topic(topic)
        job.send([Record(topic, schemas.writer(record_type("R", **{name: "int"}))({name: 1}))])
    worker = culvert.start(job)
    job.wait_until_drained(worker)
    job.send(Record(topic, None) for topic in topics.values())
    drain_and_stop(worker, job)
    for name, topic in topics.items():
        assert parquet_file(job.objects()[f"{topic}-0-1"]).schema.column(0).path == f"value.{name}"


def test_a_first_flush_with_only_tombstones_and_its_replay_give_the_same_rows(culvert, new_job, schemas, proxy):
    """The replay is the first flush of a task that has seen no value, and so knows no type."""
    job, record = keyed_job(new_job, schemas, proxy.settings)
    job.send([record(0, 1, 1)])
    worker = culvert.start(job, settings=QUICK_RESTART)
    job.wait_until_drained(worker)
    hold = proxy.hold_puts()
    job.send([record(1, 2, None)])
    hold.wait_for_put(worker)
    worker.kill()
    hold.release()
    wait_until(lambda: len(job.objects()) == 2, "the late upload")
    before = (list(job.objects()), folder_rows(job))
    culvert.drain(job, QUICK_RESTART)
    assert (list(job.objects()), folder_rows(job)) == before
    assert before[1] == [stock_row(1, 1, 0), stock_row(2, None, 0)]


def test_a_folder_that_starts_before_any_value_was_seen_reads_by_name(culvert, new_job, schemas):
    job, record = keyed_job(new_job, schemas)
    for count in (None, 1):
        job.send([record(0, 1, count)])
        culvert.drain(job)
    assert folder_rows(job, by_name=True) == [stock_row(1, None, 0), stock_row(1, 1, 1)]


def test_no_guess_of_the_header_converter_fails_a_record(culvert, new_job):
    """A partition for each, so that each is the first header of a file."""
    texts = [
        "[]",
        "[1,null]",
        '[1,"a"]',
        "[[1],[]]",
        "{}",
        '{"a":null}',
        "{1:2}",
        "null",
        "1e400",
        "9" * 90,
        "12:00:00.000Z",
    ]
    job = new_job(PARQUET | {"format.output.fields": "headers"}, partitions=len(texts))
    job.send(Record(job.topic, b"", n, headers=[("h", text.encode())]) for n, text in enumerate(texts))
    culvert.drain(job)
    tables = [parquet_file(data).read() for data in job.objects().values()]
    assert [list(row["headers"]) for it in tables for row in it.to_pylist(maps_as_pydicts="strict")] == [["h"]] * len(
        texts
    )


def test_null_elements_and_unions_come_back_from_three_level_lists(culvert, new_job, schemas):
    write = schemas.writer(record_type("R", marks=array(["null", "int"]), either=["null", "int", "string"]))
    values = [{"marks": [None, 1, None], "either": 7}, {"marks": [], "either": "a"}, {"marks": [2], "either": None}]
    [data] = files(culvert, new_job(BARE | schemas.settings | {OLD_LISTS: "false"}), map(write, values)).values()
    members = [{"member0": 7, "member1": None}, {"member0": None, "member1": "a"}, None]
    assert parquet_rows(data) == [value | {"either": it} for value, it in zip(values, members, strict=True)]


def test_a_null_element_starts_a_file_that_can_hold_it(culvert, new_job, schemas):
    write = schemas.writer(record_type("R", marks=array(["null", "int"])))
    values = [{"marks": [1]}, {"marks": [2, None]}, {"marks": [3]}, {"marks": [None]}]
    old, new = files(culvert, new_job(BARE | schemas.settings), map(write, values)).values()
    assert (parquet_rows(old), parquet_rows(new)) == (values[:1], values[1:])
    assert [parquet_file(data).schema.column(0).path for data in (old, new)] == ["marks.array", "marks.list.element"]


def test_what_a_file_cannot_hold_follows_the_error_policy(culvert, new_job, schemas):
    job = new_job(BARE | schemas.settings | SKIPPING)
    write = schemas.writer(record_type("R", marks=array(["null", "int"]), total=decimal(4, 0)))
    good = [{"marks": [n], "total": Decimal(n)} for n in (1, 2)]
    bad = {
        "format.output.envelope=true": None,
        "more digits than its precision": write({"marks": [], "total": (10_000).to_bytes(2)}),
        "the recursive type `Node`": schemas.writer(record_type("Node", next=["null", "Node"]))({"next": None}),
        "ends too soon": write(good[0])[:7],
    }
    job.send(Record(job.topic, it) for it in [write(good[0]), *bad.values(), write(good[1])])
    log = culvert.drain(job).log().splitlines()
    assert all_rows(job) == good
    for offset, advice in enumerate(bad, start=1):
        assert any(f"offset {offset}" in line and advice in line for line in log), advice


def test_schemaless_json_stops_the_task_with_advice(culvert, new_job):
    job = new_job(PARQUET | {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"})
    job.send([Record(job.topic, b'{"a":1}')])
    result = culvert.execute("run", *culvert.files(job))
    assert (result.returncode, job.committed(), job.objects()) == (1, 0, {})
    assert "the value has no schema" in result.stderr


def test_json_with_a_schema_keeps_its_types(culvert, new_job):
    by_number = {"type": "map", "keys": {"type": "int32"}, "values": {"type": "string"}}
    price = logical("Decimal", "bytes", scale="2", **{"connect.decimal.precision": "6"})
    payload = {"small": -3, "price": "BNI=", "at": 1500, "names": [[1, "one"]]}
    message = envelope(payload, small="int8", price=price, at=logical("Timestamp", "int64"), names=by_number)
    job = new_job(BARE | {"value.converter": JSON_CONVERTER})
    [data] = files(culvert, job, [json.dumps(message).encode()]).values()
    at, names = datetime.fromtimestamp(1.5, UTC), [{"key": 1, "value": "one"}]
    assert parquet_rows(data) == [{"small": -3, "price": Decimal("12.34"), "at": at, "names": names}]


def test_protobuf_becomes_parquet(culvert, new_job, registry):
    source = """syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
        message Cart {
          message Item { string sku = 1; int32 count = 2; }
          int64 id = 1; repeated Item items = 2; google.protobuf.Timestamp at = 3;
        }"""
    cart = message_class("shop.Cart", source)
    converter = "io.confluent.connect.protobuf.ProtobufConverter"
    job = new_job(BARE | {"value.converter": converter, "value.converter.schema.registry.url": registry})
    serialize = ProtobufSerializer(cart, SchemaRegistryClient({"url": registry}), BY_TOPIC)
    carts = [cart(id=1, items=[{"sku": "tea"}], at={"seconds": 2}), cart(id=2)]
    job.send(Record(job.topic, serialize(it, value_of(job.topic))) for it in carts)
    culvert.drain(job)
    assert all_rows(job) == [
        {"id": 1, "items": [{"sku": "tea", "count": 0}], "at": datetime.fromtimestamp(2, UTC)},
        {"id": 2, "items": [], "at": None},
    ]


def test_json_schema_becomes_parquet(culvert, new_job, registry):
    properties = {"id": {"type": "integer"}, "tags": {"type": "array", "items": {"type": "string"}}}
    schema = json.dumps({"title": "Cart", "type": "object", "properties": properties})
    converter = "io.confluent.connect.json.JsonSchemaConverter"
    job = new_job(BARE | {"value.converter": converter, "value.converter.schema.registry.url": registry})
    job.settings["value.converter.use.optional.for.nonrequired"] = "true"
    serialize = JSONSerializer(schema, SchemaRegistryClient({"url": registry}), conf=BY_TOPIC)
    job.send(Record(job.topic, serialize(it, value_of(job.topic))) for it in [{"id": 1, "tags": ["a"]}, {"id": 2}])
    culvert.drain(job)
    assert all_rows(job) == [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": None}]


class ChangingJob(Job):
    """Sends each text under one of two schemas, or in the header of a tombstone. Its objects read as lines."""

    def send(self, records):
        records = list(records)
        self.kafka.produce([self._encode(record) for record in records], self.producer)
        self.records += records

    def _encode(self, record):
        chance = random.Random(record.value)
        if chance.random() < 0.1:
            return replace(record, value=None, headers=[("text", record.value)])
        [write] = chance.choices(self.writers, weights=[9, 1])
        return replace(record, value=write({"text": record.value.decode(), "more": 1}))

    def objects(self):
        def lines(data):
            rows = parquet_file(data).read().to_pylist(maps_as_pydicts="strict")
            return "\n".join((row["value"] or row["headers"])["text"] for row in rows).encode()

        return {name: lines(data) for name, data in super().objects().items()}


@pytest.mark.long
def test_kills_lose_and_repeat_nothing_while_schemas_change(culvert, kafka, store, proxy, schemas):
    settings = PARQUET | {"format.output.fields": "value,headers", "header.converter": STRING_CONVERTER}
    job = ChangingJob.create(kafka, store, proxy.settings | FRAGILE_NAMES | schemas.settings | settings, partitions=3)
    job.writers = [schemas.writer(record_type("R", text="string", **more)) for more in ({}, {"more": "int"})]

    def content(data):
        """In a file of only tombstones, the type of the values is the latest that the task has seen."""
        rows = parquet_file(data).read().to_pylist()
        return data if any(row["value"] for row in rows) else repr(rows)

    assert_survives_kills(16, culvert, job, proxy, content)
