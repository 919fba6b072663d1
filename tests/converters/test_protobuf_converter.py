"""ProtobufConverter against Confluent's Python serializers, protoc and a real registry."""

import base64
import importlib

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict
from google.protobuf.wrappers_pb2 import StringValue

from harness.names import unique_name
from harness.provision import ROOT
from support.convert import Refused, convert, read, write
from support.manual import example
from support.protos import compile_files, message_class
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

CONVERTER = "io.confluent.connect.protobuf.ProtobufConverter"
CONFLUENT_PACKAGE = "confluent_kafka.schema_registry.confluent"
PROTO3 = 'syntax = "proto3"; package shop;'
CUSTOMER = {"customer.proto": PROTO3 + "message Customer { string name = 1; repeated sint32 scores = 2; }"}
ORDER = """
    syntax = "proto3";
    package shop;
    import "confluent/meta.proto";
    import "confluent/type/decimal.proto";
    import "customer.proto";
    import "google/protobuf/timestamp.proto";
    import "google/type/date.proto";
    import "google/type/timeofday.proto";
    message Unused {}
    message Shop {
      message Order {
        fixed32 id = 1;
        Customer customer = 2;
        oneof payment { string card = 3; Voucher voucher = 4; }
        State state = 5;
        confluent.type.Decimal total = 6 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }] }];
        google.protobuf.Timestamp at = 7;
        google.type.Date day = 8;
        google.type.TimeOfDay time = 9;
        map<string, double> weights = 10;
        repeated Order parts = 11;
        message Voucher { bytes code = 1; }
        enum State { NEW = 0; PAID = 4; }
      }
    }"""
AN_ORDER = r"""
    id: 4294967295 customer { name: "Zoë" scores: [-1, 0] } voucher { code: "\x01" } state: PAID
    total { value: "\xfb\x2e" precision: 4 scale: 2 } at { seconds: 1 nanos: 2000000 }
    day { year: 1970 month: 1 day: 3 } time { minutes: 1 }
    weights { key: "a" value: 1.5 } parts { id: 1 card: "visa" parts { id: 2 } }"""
ABSENT = dict.fromkeys(["payment_0", "customer", "total", "at", "day", "time"])
EMPTY = ABSENT | {"id": 0, "state": "NEW", "weights": {}, "parts": []}
AN_ORDER_AS_JSON = {
    "payment_0": {"card": None, "voucher": {"code": "AQ=="}},
    "id": 4294967295,
    "customer": {"name": "Zoë", "scores": [-1, 0]},
    "state": "PAID",
    "total": base64.b64encode((-1234).to_bytes(2, signed=True)).decode(),
    "at": 1002,
    "day": 2,
    "time": 60_000,
    "weights": {"a": 1.5},
    "parts": [EMPTY | {"id": 1, "payment_0": {"card": "visa", "voucher": None}, "parts": [EMPTY | {"id": 2}]}],
}


class Confluent:
    """Confluent's side of one topic, and the settings of Culvert's."""

    def __init__(self, registry):
        self.client = SchemaRegistryClient({"url": registry})
        self.settings = {"schema.registry.url": registry}
        self.topic = unique_name()

    def serialize(self, message, topic=None):
        return ProtobufSerializer(type(message), self.client, BY_TOPIC)(message, value_of(topic or self.topic))

    def deserialize(self, data, message_type):
        # Given a client, it would ask for the serialized form of the schema, which Apicurio does not offer.
        return ProtobufDeserializer(message_type, BY_TOPIC)(data, value_of(self.topic))

    def deserialize_as_registered(self, data, name):
        """The fields that are set, under what protoc makes of the schema that the message names."""
        message_type = message_class(name, self.client.get_schema(schema_id(data)).schema_str)
        return MessageToDict(self.deserialize(data, message_type), preserving_proto_field_name=True)

    def register_order_as_text(self):
        """As Confluent's Java serializer would, where the Python one registers the serialized form."""
        [(path, source)] = CUSTOMER.items()
        subject = unique_name()
        self.client.register_schema(subject, Schema(source, "PROTOBUF"))
        schema = Schema(ORDER, "PROTOBUF", [SchemaReference(path, subject, 1)])
        return self.client.register_schema(f"{self.topic}-value", schema)


@pytest.fixture
def confluent(registry):
    return Confluent(registry)


@pytest.fixture(scope="module")
def order():
    return text_format.Parse(AN_ORDER, message_class("shop.Shop.Order", ORDER, CUSTOMER)())


def test_the_sink_stores_what_confluent_writes(culvert, new_job, confluent, order):
    job = new_job(sink_settings((CONVERTER, confluent.settings)))
    message = confluent.serialize(order, job.topic)
    under_text = message[:1] + confluent.register_order_as_text().to_bytes(4) + message[5:]
    messages = [message, confluent.serialize(type(order)(), job.topic), under_text, None]
    assert stored_values(culvert, job, messages) == [AN_ORDER_AS_JSON, EMPTY, AN_ORDER_AS_JSON, None]


@pytest.mark.parametrize(
    ("settings", "third"),
    [({}, {"id": 3}), ({"use.latest.version": "true"}, {"id": 3, "note": ""})],
    ids=["each as written", "all as the latest"],
)
def test_a_schema_evolves_in_mid_stream(culvert, new_job, confluent, settings, third):
    job = new_job(sink_settings((CONVERTER, confluent.settings | settings)))
    old = message_class("shop.Row", PROTO3 + "message Row { int32 id = 1; }")
    new = message_class("shop.Row", PROTO3 + "message Row { int64 id = 1; string note = 2; }")
    messages = [confluent.serialize(row, job.topic) for row in (old(id=3), new(id=1 << 40, note="n"), old(id=3))]
    assert stored_values(culvert, job, messages) == [third, {"id": 1 << 40, "note": "n"}, third]
    versions = [it["schema"]["version"] for it in read(CONVERTER, confluent.settings | settings, job.topic, messages)]
    assert versions == ([2, 2, 2] if settings else [1, 2, 1])


def test_a_string_wrapper_goes_through_unwrap(culvert, new_job, confluent):
    unwrap = {"transforms": "u", "transforms.u.type": "ru.typik.kafka.connect.transform.UnwrapTransformation$Value"}
    converter = (CONVERTER, confluent.settings | {"wrapper.for.raw.primitives": "false"})
    job = new_job(sink_settings(converter) | unwrap)
    fields = "google.protobuf.StringValue nullable = 1; string simple = 2;"
    row = message_class("shop.Row", PROTO3 + f'import "google/protobuf/wrappers.proto"; message Row {{ {fields} }}')
    rows = [row(nullable={"value": "v"}, simple="s"), row(nullable={"value": ""}), row(simple="s")]
    messages = [confluent.serialize(it, job.topic) for it in rows]
    assert read(*converter, job.topic, messages)[0]["payload"] == {"nullable": {"value": "v"}, "simple": "s"}
    assert stored_lines(culvert, job, messages) == [
        '{"nullable":"v","simple":"s"}',
        '{"nullable":"","simple":""}',
        '{"nullable":null,"simple":"s"}',
    ]


def test_bad_records_become_dead_letters_and_the_rest_are_stored(culvert, kafka, new_job, confluent, order):
    letters = unique_name()
    errors = {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": letters,
        "errors.deadletterqueue.topic.replication.factor": 1,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    job = new_job(sink_settings((CONVERTER, confluent.settings)) | errors)
    good = confluent.serialize(order, job.topic)
    json_id = confluent.client.register_schema(unique_name(), Schema('{"type":"object","properties":{}}', "JSON"))
    bad = {
        "a length exceeds the bytes that remain": good[:-1],
        "no message indexes follow": good[:5],
        "no message at the indexes [9]": good[:5] + b"\x02\x12",
        "is of type JSON, not PROTOBUF": b"\0" + json_id.to_bytes(4) + b"{}",
        "Unknown magic byte": order.SerializeToString(),
    }
    assert stored_values(culvert, job, [*bad.values(), good]) == [AN_ORDER_AS_JSON]
    for (words, message), letter in zip(bad.items(), kafka.read(letters), strict=True):
        assert letter.value == message
        assert words in dict(letter.headers)["__connect.errors.exception.message"].decode()


def test_confluent_reads_what_culvert_declares_and_writes(confluent, order):
    converter = (CONVERTER, confluent.settings | {"enhanced.protobuf.schema.support": "true"})
    original = confluent.serialize(order, unique_name())
    [written, tombstone] = convert(converter, converter, confluent.topic, [original, None])
    assert schema_id(written) != schema_id(original)
    assert tombstone is None
    assert confluent.deserialize(written, type(order)) == order
    # A map is declared as what it is on the wire: repeated entries.
    expected = MessageToDict(order) | {"weights": [{"key": "a", "value": 1.5}]}
    # Every scalar is declared `optional`, so a zero shows.
    expected["parts"] = [{"id": 1, "card": "visa", "state": "NEW", "parts": [{"id": 2, "state": "NEW"}]}]
    assert confluent.deserialize_as_registered(written, "shop.Shop.Order") == expected


def test_writing_follows_a_registered_schema_with_references(confluent, order):
    source = (CONVERTER, confluent.settings | {"enhanced.protobuf.schema.support": "true"})
    original, registered = confluent.serialize(order, unique_name()), confluent.register_order_as_text()
    for choice in (WITH_LATEST, {"auto.register.schemas": "false", "use.schema.id": registered}):
        [written] = convert(source, (CONVERTER, confluent.settings | choice), confluent.topic, [original])
        assert written == b"\0" + registered.to_bytes(4) + original[5:]
        assert confluent.deserialize(written, type(order)) == order
    with pytest.raises(Refused, match=r"`shop\.Unused` has no field `other`"):
        write(CONVERTER, confluent.settings | WITH_LATEST, confluent.topic, [envelope({"other": 1}, other="int32")])


def test_a_written_schema_evolves_in_mid_stream(confluent):
    first = envelope({"id": 0}, id="int8")
    price = logical("Decimal", "bytes", scale="2")
    second = envelope({"id": None, "price": 12.34}, id="int8", price=price)
    settings = confluent.settings | {"optional.for.nullables": "true"}
    messages = write(CONVERTER, settings, confluent.topic, [first, second, first])
    assert confluent.client.get_versions(f"{confluent.topic}-value") == [1, 2]
    assert [confluent.deserialize_as_registered(message, "shop.Row") for message in messages] == [
        {"id": 0},
        {"price": {"value": "BNI=", "precision": 4, "scale": 2}},
        {"id": 0},
    ]


def test_a_primitive_is_its_wrapper_in_both_directions(confluent):
    [written] = write(CONVERTER, confluent.settings, confluent.topic, [{"schema": {"type": "string"}, "payload": "v"}])
    assert confluent.deserialize(written, StringValue).value == "v"
    theirs = confluent.serialize(StringValue(value="v"))
    assert written[5:] == theirs[5:]
    assert [it["payload"] for it in read(CONVERTER, confluent.settings, confluent.topic, [written, theirs])] == [
        "v",
        "v",
    ]


def outline(declaration):
    """All that bears on values in a message or an enum, by name."""
    parts = MessageToDict(declaration, preserving_proto_field_name=True)
    kept = ["name", "number", "type", "type_name", "label", "oneof_index"]
    members = [
        [member.get(key) for key in kept] for kind in ("field", "value", "oneof_decl") for member in parts.get(kind, [])
    ]
    return declaration.name, members, [outline(nested) for nested in getattr(declaration, "nested_type", [])]


def test_the_bundled_types_are_as_their_makers_declare_them():
    folder = ROOT / "crates/formats/protobuf/imports"
    paths = [path.relative_to(folder).as_posix() for path in folder.glob("*/type/*.proto")]
    bundled = {file.name: file for file in compile_files(folder, paths)}
    assert len(paths) == 19
    for path in paths:
        module = path.removesuffix(".proto").replace("/", ".").replace("confluent", CONFLUENT_PACKAGE) + "_pb2"
        theirs = FileDescriptorProto.FromString(importlib.import_module(module).DESCRIPTOR.serialized_pb)
        ours, theirs = ([outline(it) for it in (*f.message_type, *f.enum_type)] for f in (bundled[path], theirs))
        assert ours == theirs


def test_the_example_in_the_manual(culvert, new_job, registry, confluent):
    job = new_job(manual_settings("Protobuf", registry))
    order = message_class("Order", example(MANUAL, "Protobuf", "protobuf"))(note={"value": "fragile"}, card="visa")
    lines = stored_lines(culvert, job, [confluent.serialize(order, job.topic)])
    assert lines == example(MANUAL, "Protobuf", "json").splitlines()
