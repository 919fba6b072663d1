"""JsonSchemaConverter against Confluent's Python serializers and a real registry."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer

from harness.names import unique_name
from support.convert import Refused, convert, read, write
from support.manual import examples
from support.serdes import (
    BY_TOPIC,
    MANUAL,
    WITH_LATEST,
    envelope,
    logical,
    manual_settings,
    schema_id,
    sink_settings,
    stored_lines,
    stored_values,
    value_of,
)

CONVERTER = "io.confluent.connect.json.JsonSchemaConverter"
TEXT, INTEGER = {"type": "string"}, {"type": "integer"}


def obj(**properties):
    return {"type": "object", "properties": properties}


CUSTOMER = obj(name=TEXT | {"minLength": 1}, scores={"type": "array", "items": INTEGER})
ORDER = obj(
    id=INTEGER,
    customer={"oneOf": [{"type": "null"}, {"$ref": "customer.json"}]},
    payment={"oneOf": [TEXT, {"$ref": "#/definitions/voucher"}]},
    state={"enum": ["NEW", "PAID"]},
    total={
        "type": "number",
        "title": "org.apache.kafka.connect.data.Decimal",
        "connect.type": "bytes",
        "connect.parameters": {"scale": "2"},
    },
    parts={"type": "array", "items": {"$ref": "#"}},
) | {"title": "Order", "definitions": {"voucher": obj(code=INTEGER)}}
NAMELESS = {"name": "", "scores": []}
A_PART = {"id": 1, "customer": None, "payment": "visa", "state": "NEW", "total": 0.5, "parts": []}
AN_ORDER = {
    "id": 2**63 - 1,
    "customer": {"name": "Zoë", "scores": [-1, 0]},
    "payment": {"code": 7},
    "state": "PAID",
    "total": -12.34,
    "parts": [A_PART | {"parts": [A_PART]}],
}


def branches(*values):
    return {f"io.confluent.connect.json.OneOf.field.{index}": value for index, value in enumerate(values)}


class Confluent:
    """Confluent's side of one topic, and the settings of Culvert's. Its serializers validate each value."""

    def __init__(self, registry):
        self.client = SchemaRegistryClient({"url": registry})
        self.settings = {"schema.registry.url": registry}
        self.topic = unique_name()

    def serialize(self, value, schema, topic=None):
        schema = schema if isinstance(schema, Schema) else json.dumps(schema)
        return JSONSerializer(schema, self.client, conf=BY_TOPIC)(value, value_of(topic or self.topic))

    def deserialize(self, data):
        return JSONDeserializer(None, schema_registry_client=self.client, conf=BY_TOPIC)(data, value_of(self.topic))


@pytest.fixture
def confluent(registry):
    return Confluent(registry)


@pytest.fixture(scope="module")
def order_schema(registry):
    SchemaRegistryClient({"url": registry}).register_schema("customer.json", Schema(json.dumps(CUSTOMER), "JSON"))
    return Schema(json.dumps(ORDER), "JSON", [SchemaReference("customer.json", "customer.json", 1)])


def test_the_sink_stores_what_confluent_writes(culvert, new_job, confluent, order_schema):
    job = new_job(sink_settings((CONVERTER, confluent.settings | {"json.fail.invalid.schema": "true"})))
    part = A_PART | {"payment": branches("visa", None), "total": "Mg=="}
    order = AN_ORDER | {"payment": branches(None, {"code": 7}), "total": "+y4=", "parts": [part | {"parts": [part]}]}
    messages = [confluent.serialize(AN_ORDER, order_schema, job.topic), None]
    assert stored_values(culvert, job, messages) == [order, None]


@pytest.mark.parametrize(
    ("settings", "old_row"),
    [({}, {"id": 1}), ({"use.latest.version": "true"}, {"id": 1, "note": "none"})],
    ids=["each as written", "all as the latest"],
)
def test_a_schema_evolves_in_mid_stream(culvert, new_job, confluent, settings, old_row):
    job = new_job(sink_settings((CONVERTER, confluent.settings | settings)))
    old, new = ({"id": 1}, obj(id=INTEGER)), ({"id": 2, "note": "n"}, obj(id=INTEGER, note=TEXT | {"default": "none"}))
    messages = [confluent.serialize(*row, job.topic) for row in (old, new, old)]
    assert stored_values(culvert, job, messages) == [old_row, {"id": 2, "note": "n"}, old_row]
    versions = [it["schema"]["version"] for it in read(CONVERTER, confluent.settings | settings, job.topic, messages)]
    assert versions == ([2, 2, 2] if settings else [1, 2, 1])


def test_validation_reaches_into_references(confluent, order_schema):
    invalid = confluent.serialize(AN_ORDER, order_schema)[:5] + json.dumps(A_PART | {"customer": NAMELESS}).encode()
    assert read(CONVERTER, confluent.settings, confluent.topic, [invalid])[0]["payload"]["customer"] == NAMELESS
    with pytest.raises(Refused, match="not valid at `#/customer`"):
        read(CONVERTER, confluent.settings | {"json.fail.invalid.schema": "true"}, confluent.topic, [invalid])


def test_confluent_reads_what_culvert_declares_and_writes(confluent, order_schema):
    converter = (CONVERTER, confluent.settings | {"decimal.format": "NUMERIC"})
    original = confluent.serialize(AN_ORDER, order_schema, unique_name())
    [written, tombstone] = convert(converter, converter, confluent.topic, [original, None])
    assert schema_id(written) != schema_id(original)
    assert (confluent.deserialize(written), tombstone) == (AN_ORDER, None)


def test_writing_follows_a_registered_schema_with_references(confluent, order_schema):
    settings = confluent.settings | WITH_LATEST | {"decimal.format": "NUMERIC"}
    original = confluent.serialize(AN_ORDER, order_schema)
    [written] = convert((CONVERTER, confluent.settings), (CONVERTER, settings), confluent.topic, [original])
    assert (schema_id(written), confluent.deserialize(written)) == (schema_id(original), AN_ORDER)

    misfit = [envelope({"id": "text"}, id="string")]
    with pytest.raises(Refused, match=f"does not fit schema {schema_id(original)}: the payload is not valid at `#/id`"):
        write(CONVERTER, settings, confluent.topic, misfit)
    lenient = settings | {"latest.compatibility.strict": "false"}
    assert write(CONVERTER, lenient, confluent.topic, misfit) == [original[:5] + b'{"id":"text"}']


def test_a_written_schema_evolves_in_mid_stream(confluent):
    first = envelope({"id": 1}, id="int8")
    added = {"price": logical("Decimal", "bytes", scale="2"), "day": logical("Date", "int32")}
    second = envelope({"id": None, "price": "BNI=", "day": 3}, id="int8", **added)
    messages = write(CONVERTER, confluent.settings, confluent.topic, [first, second, first])
    assert confluent.client.get_versions(f"{confluent.topic}-value") == [1, 2]
    assert [confluent.deserialize(message) for message in messages] == [it["payload"] for it in (first, second, first)]


def test_the_example_in_the_manual(culvert, new_job, registry, confluent):
    job = new_job(manual_settings("JSON Schema", registry))
    schema, lines = examples(MANUAL, "json")["JSON Schema"]
    sent, stored = lines.splitlines()
    assert stored_lines(culvert, job, [confluent.serialize(json.loads(sent), json.loads(schema), job.topic)]) == [
        stored
    ]
