"""`AvroConverter` against a real registry, with Confluent's Python serializers at the other end."""

import base64
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.kafka import Record
from harness.names import unique_name
from support.convert import AVRO_CONVERTER, Refused, convert, read, write
from support.serdes import BY_TOPIC, WITH_LATEST, sink_settings


def record(name, **fields):
    """A field is given as its type, or as a tuple of its type and its default."""
    members = [
        {"name": field, "type": it[0], "default": it[1]} if isinstance(it, tuple) else {"name": field, "type": it}
        for field, it in fields.items()
    ]
    return {"type": "record", "name": name, "fields": members}


def struct(name, **fields):
    return {"type": "struct", "name": name, "fields": [{"field": n, "type": ty} for n, ty in fields.items()]}


CURRENCY = {"type": "enum", "name": "shop.Currency", "symbols": ["EUR", "USD"]}
DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}
MONEY = record("shop.Money", amount=DECIMAL, currency="shop.Currency")
ORDER = record(
    "shop.Order",
    total="shop.Money",
    day={"type": "int", "logicalType": "date"},
    at={"type": "long", "logicalType": "timestamp-millis"},
    payer=["null", "long", "string", record("shop.Card", digits={"type": "fixed", "name": "Digits", "size": 2})],
    labels={"type": "map", "values": ["null", "double"]},
    parts={"type": "array", "items": "shop.Order"},
)


def order(amount, payer, *parts):
    at = datetime(1970, 1, 2, tzinfo=UTC)
    total = {"amount": Decimal(amount), "currency": "USD"}
    return {"total": total, "day": date(1970, 1, 3), "at": at, "payer": payer, "labels": {"a": 0.5}, "parts": [*parts]}


def stored_order(unscaled, payer, *parts):
    total = {"amount": base64.b64encode(unscaled).decode(), "currency": "USD"}
    payer = payer and {"long": None, "string": None, "Card": None} | payer
    return {"total": total, "day": 2, "at": 86_400_000, "payer": payer, "labels": {"a": 0.5}, "parts": [*parts]}


ORDERS = [order("1.00", None), order("-0.01", "ann", order("2.56", 7, order("0.00", {"digits": b"42"})))]


class Peer:
    """Confluent's client."""

    def __init__(self, url):
        self.client = SchemaRegistryClient({"url": url})
        self.settings = {"schema.registry.url": url}

    def schema(self, definition, **references):
        """Registers each reference under a new subject."""
        subjects = {name: unique_name() for name in references}
        for name, schema in references.items():
            self.client.register_schema(subjects[name], schema)
        references = [SchemaReference(f"shop.{name}", subject, 1) for name, subject in subjects.items()]
        return Schema(json.dumps(definition), "AVRO", references)

    def order_schema(self):
        return self.schema(ORDER, Money=self.schema(MONEY, Currency=self.schema(CURRENCY)))

    def write(self, topic, schema, *values, side=MessageField.VALUE):
        schema = schema if isinstance(schema, Schema) else self.schema(schema)
        serializer = AvroSerializer(self.client, schema, conf=BY_TOPIC)
        return [serializer(value, SerializationContext(topic, side)) for value in values]

    def read(self, topic, messages):
        deserializer = AvroDeserializer(self.client, conf=BY_TOPIC)
        return [deserializer(message, SerializationContext(topic, MessageField.VALUE)) for message in messages]


@pytest.fixture
def peer(registry):
    return Peer(registry)


@pytest.fixture
def topic():
    return unique_name()


@pytest.fixture
def job(new_job, peer):
    return new_job(sink_settings((AVRO_CONVERTER, peer.settings)))


def stored(job):
    objects = sorted(job.objects().items(), key=lambda item: int(item[0].rsplit("-", 1)[1]))
    return [json.loads(line) for _, content in objects for line in content.split(b"\n")]


def test_a_sink_reads_references_recursion_unions_enums_and_decimals(culvert, job, peer):
    job.send(Record(job.topic, message) for message in peer.write(job.topic, peer.order_schema(), *ORDERS, None))
    culvert.drain(job)
    innermost = stored_order(b"\x00", {"Card": {"digits": "NDI="}})
    assert stored(job) == [
        stored_order(b"\x64", None),
        stored_order(b"\xff", {"string": "ann"}, stored_order(b"\x01\x00", {"long": 7}, innermost)),
        None,
    ]


OLD, NEW = record("User", id="int", fax="string"), record("User", id="long", plan=("string", "free"))


def test_a_schema_evolves_while_the_sink_runs(culvert, job, peer):
    [old] = peer.write(job.topic, OLD, {"id": 1, "fax": "none"})
    job.send([Record(job.topic, old)])
    worker = culvert.start(job)
    job.wait_until_drained(worker)
    [new] = peer.write(job.topic, NEW, {"id": 2, "plan": "paid"})
    job.send([Record(job.topic, new), Record(job.topic, old)])
    job.wait_until_drained(worker)
    assert stored(job) == [{"id": 1, "fax": "none"}, {"id": 2, "plan": "paid"}, {"id": 1, "fax": "none"}]

    as_written = read(AVRO_CONVERTER, peer.settings, job.topic, [old, new])
    assert [envelope["schema"]["version"] for envelope in as_written] == [1, 2]
    [latest] = read(AVRO_CONVERTER, peer.settings | {"use.latest.version": "true"}, job.topic, [old])
    assert (latest["schema"]["version"], latest["payload"]) == (2, {"id": 1, "plan": "free"})


def test_an_id_is_read_although_its_subject_is_missing(peer, topic):
    [envelope] = read(AVRO_CONVERTER, peer.settings, "elsewhere", peer.write(topic, NEW, {"id": 1, "plan": "a"}))
    assert (envelope["payload"], "version" in envelope["schema"]) == ({"id": 1, "plan": "a"}, False)


def test_an_unknown_id_and_bad_bytes_are_the_records_fault(culvert, job, peer, kafka):
    job.settings |= {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": f"{job.name}-dead",
        "errors.deadletterqueue.topic.replication.factor": 1,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    [good] = peer.write(job.topic, NEW, {"id": 1, "plan": "paid"})
    bad = {
        b"\x00\x7f\xff\xff\xff\x02": "no schema with id 2147483647",
        b"\x01" + bytes(20): "no schema with id 00000000-",
        good[:3]: "too short to hold a schema id",
        good[:-1]: "field `plan`: a length is 4, and 3 bytes are left",
        b"": "Unknown magic byte",
    }
    job.send(Record(job.topic, value) for value in [*bad, good])
    culvert.drain(job)
    assert stored(job) == [{"id": 1, "plan": "paid"}]
    letters = kafka.read(f"{job.name}-dead")
    assert [letter.value for letter in letters] == list(bad)
    for letter in letters:
        assert bad[letter.value] in dict(letter.headers)["__connect.errors.exception.message"].decode()


@pytest.mark.parametrize("side", ["key", "value"])
def test_an_unknown_magic_byte_names_the_side_the_offset_and_the_file(culvert, job, peer, registry, side):
    [key] = peer.write(job.topic, {"type": "long"}, 1, side=MessageField.KEY)
    good = {"key": key, "value": peer.write(job.topic, NEW, {"id": 1, "plan": "paid"})[0]}
    job.send([Record(job.topic, **good), Record(job.topic, **good | {side: b'{"id":1}'})])
    files = culvert.files(
        job, settings={"key.converter": AVRO_CONVERTER, "key.converter.schema.registry.url": registry}
    )
    worker = culvert.start_on(files)
    assert worker.wait_for_exit() == 1
    [line, *_] = [line for line in worker.log().splitlines() if "Unknown magic byte" in line]
    chooser = {"key": files[0], "value": files[1]}[side]
    for phrase in [f"{side}.converter (AvroConverter, from {chooser})", "offset 1", "looks like plain JSON"]:
        assert phrase in line
    assert job.committed() == 1


@pytest.mark.parametrize(
    "switch", ["connect.meta.data", "enhanced.avro.schema.support", "generalized.sum.type.support"]
)
def test_python_reads_what_culvert_writes(peer, topic, switch):
    converter = (AVRO_CONVERTER, peer.settings | {switch: "true"})
    written = convert(converter, converter, topic, peer.write(unique_name(), peer.order_schema(), *ORDERS, None))
    assert peer.read(topic, written) == [*ORDERS, None]
    registered = peer.client.get_latest_version(f"{topic}-value").schema.schema_str
    assert ('"type":"enum"' in registered) == (switch != "connect.meta.data")


def test_culvert_writes_with_a_latest_schema_that_has_references(peer, topic):
    messages = peer.write(topic, peer.order_schema(), *ORDERS)
    converter = (AVRO_CONVERTER, peer.settings | WITH_LATEST | {"enhanced.avro.schema.support": "true"})
    assert convert(converter, converter, topic, messages) == messages


def test_each_new_schema_is_registered_as_it_comes(peer, topic):
    payloads = [{"id": 1}, {"id": 2, "plan": "paid"}, {"id": 3}]
    old, new = struct("User", id="int32"), struct("User", id="int64", plan="string")
    envelopes = [{"schema": schema, "payload": it} for schema, it in zip([old, new, old], payloads, strict=True)]
    assert peer.read(topic, write(AVRO_CONVERTER, peer.settings, topic, envelopes)) == payloads
    assert peer.client.get_versions(f"{topic}-value") == [1, 2]


def test_bytes_alone_have_no_length(peer, topic):
    data = bytes(range(200))
    envelope = {"schema": {"type": "bytes"}, "payload": base64.b64encode(data).decode()}
    assert peer.read(topic, write(AVRO_CONVERTER, peer.settings, topic, [envelope])) == [data]
    assert (
        read(AVRO_CONVERTER, peer.settings, topic, peer.write(topic, {"type": "bytes"}, data))[0]["payload"]
        == envelope["payload"]
    )


@pytest.mark.parametrize(("strategy", "subject"), [("RecordName", "{name}"), ("TopicRecordName", "{topic}-{name}")])
def test_a_strategy_names_the_subject(peer, topic, strategy, subject):
    name = "shop.R" + topic.replace("-", "_")
    settings = peer.settings | {
        "value.subject.name.strategy": f"io.confluent.kafka.serializers.subject.{strategy}Strategy"
    }
    messages = write(AVRO_CONVERTER, settings, topic, [{"schema": struct(name, id="int32"), "payload": {"id": 1}}])
    assert peer.client.get_versions(subject.format(topic=topic, name=name)) == [1]
    assert read(AVRO_CONVERTER, settings, topic, messages)[0]["schema"]["version"] == 1


def test_without_auto_registration_nothing_is_registered(peer, topic):
    envelope = {"schema": struct("User", id="int32"), "payload": {"id": 1}}
    look_up = peer.settings | {"auto.register.schemas": "false"}
    with pytest.raises(Refused, match="lacks the record's schema"):
        write(AVRO_CONVERTER, look_up, topic, [envelope])
    registered = write(AVRO_CONVERTER, peer.settings, topic, [envelope])
    assert write(AVRO_CONVERTER, look_up, topic, [envelope]) == registered

    schema_id = peer.client.register_schema(f"{topic}-value", peer.schema(NEW))
    for choice in [WITH_LATEST, {"use.schema.id": schema_id}]:
        assert peer.read(topic, write(AVRO_CONVERTER, look_up | choice, topic, [envelope])) == [
            {"id": 1, "plan": "free"}
        ]
    assert peer.client.get_versions(f"{topic}-value") == [1, 2]


def test_strictness_refuses_a_latest_schema_that_could_not_read_the_records(peer, topic):
    peer.client.register_schema(f"{topic}-value", peer.schema(record("Price", currency=CURRENCY)))
    envelope = {"schema": struct("Price", currency="string"), "payload": {"currency": "EUR"}}
    with pytest.raises(Refused, match=r"`string` cannot be read as `shop\.Currency`"):
        write(AVRO_CONVERTER, peer.settings | WITH_LATEST, topic, [envelope])
    lenient = peer.settings | WITH_LATEST | {"latest.compatibility.strict": "false"}
    assert peer.read(topic, write(AVRO_CONVERTER, lenient, topic, [envelope])) == [{"currency": "EUR"}]
