"""With default settings, a value reaches its object or its topic as it was."""

import base64
import io
import json
from decimal import Decimal

import fastavro
import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient

from harness.kafka import Record
from harness.names import unique_name
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.backup import findings
from support.convert import AVRO_CONVERTER, Refused, read, write
from support.culvert import drain_and_stop
from support.serdes import envelope, logical, schema_id
from support.typed_files import avro_rows, by_offset, duckdb_table, parquet_file, parquet_rows

CONVERTERS = {
    "avro": AVRO_CONVERTER,
    "protobuf": "io.confluent.connect.protobuf.ProtobufConverter",
    "json-schema": "io.confluent.connect.json.JsonSchemaConverter",
    "json": JSON_CONVERTER,
}
READERS = {
    "jsonl": lambda data: [json.loads(line) for line in data.splitlines()],
    "json": json.loads,
    "parquet": parquet_rows,
    "avro": avro_rows,
}
BARE = {"format.output.envelope": "false"}
SKIPPING = {"errors.tolerance": "all", "errors.log.enable": "true"}
KIND = {"type": "string", "optional": True, "default": "plain"}
WITH_DEFAULTS = [envelope(row, id="int32", kind=KIND) for row in ({"id": 0, "kind": None}, {"id": None})]


def converter_settings(name, registry, **more):
    own = ({} if name == "json" else {"schema.registry.url": registry}) | more
    return {"value.converter": CONVERTERS[name]} | {f"value.converter.{key}": value for key, value in own.items()}


def filled_job(new_job, registry, name, settings, envelopes=WITH_DEFAULTS, **more):
    """A job whose topic holds what the converter of that name writes for the envelopes."""
    job = new_job(BARE | converter_settings(name, registry, **more) | settings)
    messages = write(
        CONVERTERS[name], {} if name == "json" else {"schema.registry.url": registry}, job.topic, envelopes
    )
    job.send(Record(job.topic, message) for message in messages)
    return job


def rows_of(job):
    return [row for data in by_offset(job).values() for row in READERS[job.settings["format.output.type"]](data)]


@pytest.mark.parametrize("name", CONVERTERS)
def test_a_null_stays_null_through_every_converter_and_format(name, culvert, new_job, registry):
    flatten = {"transforms": "t", "transforms.t.type": "org.apache.kafka.connect.transforms.Flatten$Value"}
    settings = [{"format.output.type": output} for output in READERS] + [{"format.output.type": "parquet"} | flatten]
    jobs = [filled_job(new_job, registry, name, it) for it in settings]
    drain_and_stop(culvert.start(*jobs), *jobs)
    for job in jobs:
        assert rows_of(job) == [{"id": 0, "kind": None}, {"id": None, "kind": "plain"}], job.settings


def test_javas_keys_still_ask_for_the_default(culvert, new_job, registry):
    javas, lines = {"ignore.default.for.nullables": "false"}, {"format.output.type": "jsonl"}
    jobs = [
        filled_job(new_job, registry, "json", lines, **{"replace.null.with.default": "true"}),
        filled_job(new_job, registry, "json-schema", lines, **javas),
        filled_job(new_job, registry, "avro", lines, **javas),
        filled_job(new_job, registry, "avro", {"format.output.type": "parquet"}, **javas),
        filled_job(new_job, registry, "avro", {"format.output.type": "parquet"} | javas),
        filled_job(new_job, registry, "json", {"format.output.type": "avro"} | javas),
    ]
    drain_and_stop(culvert.start(*jobs), *jobs)
    for job in jobs:
        assert [row["kind"] for row in rows_of(job)] == ["plain", "plain"], job.settings
    for name in ("avro", "protobuf", "json-schema"):
        url, topic = {"schema.registry.url": registry}, unique_name()
        [found] = read(CONVERTERS[name], url, topic, write(CONVERTERS[name], url | javas, topic, WITH_DEFAULTS[:1]))
        assert found["payload"]["kind"] == "plain", name


def test_a_null_is_null_in_a_name_and_in_csv(culvert, new_job, registry):
    template = {"culvert.name.template": "{{field:name=kind}}/{{topic}}-{{partition}}-{{start_offset}}"}
    named = filled_job(new_job, registry, "json", {"format.output.type": "jsonl"} | template)
    extract = "org.apache.kafka.connect.transforms.ExtractField$Value"
    settings = {"transforms": "t", "transforms.t.type": extract, "transforms.t.field": "kind"}
    csv = filled_job(
        new_job, registry, "json", settings | {"format.output.fields": "offset,value", "format.output.envelope": None}
    )
    drain_and_stop(culvert.start(named, csv), named, csv)
    kinds = {name.partition("/")[0]: json.loads(data)["kind"] for name, data in named.objects().items()}
    assert kinds == {"__HIVE_DEFAULT_PARTITION__": None, "plain": "plain"}
    assert b"\n".join(by_offset(csv).values()) == b"0,\n1,plain"


def test_a_header_is_a_number_only_if_it_is_written_as_one(culvert, new_job):
    stored = {"007": "007", "69203120e780": "69203120e780", "+3584": "+3584", "12:30": "12:30", "42": 42, "-1.5": -1.5}
    settings = {"format.output.fields": "offset,headers", "value.converter": STRING_CONVERTER}
    lines, table = (new_job(settings | {"format.output.type": output}) for output in ("jsonl", "parquet"))
    for job in (lines, table):
        job.send(Record(job.topic, b"v", headers=[("h", text.encode())]) for text in stored)
    drain_and_stop(culvert.start(lines, table), lines, table)
    assert [row["headers"][0]["value"] for row in rows_of(lines)] == list(stored.values())
    assert [str(row["headers"]["h"]) for row in rows_of(table)] == list(stored)
    assert findings(culvert, lines) == findings(culvert, table) == []


def with_decimal(number, scale, precision=None):
    sign, digits, exponent = Decimal(number).as_tuple()
    unscaled = int(Decimal((sign, digits, exponent + scale)))
    stated = {} if precision is None else {"connect.decimal.precision": str(precision)}
    text = base64.b64encode(unscaled.to_bytes(100, signed=True)).decode()
    return envelope({"n": text}, n=logical("Decimal", "bytes", scale=str(scale), **stated))


# A Connect schema's scale and precision, and a value. Then the precision and the scale in Avro, and in Parquet.
DECIMALS = [
    (2, None, "4.25", (64, 2), (64, 2)),
    (127, None, "-123456789.25", (191, 127), (76, 38)),
    (127, 38, "4.25", (191, 127), (76, 38)),
    (5, 3, "0.00125", (64, 5), (64, 5)),
    (0, 0, "4", (64, 0), (64, 0)),
    (-2, 5, "1234500", (7, 0), (7, 0)),
    (18, 38, "99999999999999999999.999999999999999999", (38, 18), (38, 18)),
]


@pytest.mark.parametrize(("scale", "precision", "number", "in_avro", "in_parquet"), DECIMALS)
def test_every_decimal_is_a_number_to_its_readers(
    scale, precision, number, in_avro, in_parquet, culvert, new_job, registry
):
    envelopes = [with_decimal(number, scale, precision)]
    routes = [("json", "avro"), ("avro", "avro"), ("json", "parquet"), ("avro", "parquet")]
    jobs = [filled_job(new_job, registry, name, {"format.output.type": output}, envelopes) for name, output in routes]
    drain_and_stop(culvert.start(*jobs), *jobs)

    message = jobs[1].records[0].value
    registered = json.loads(SchemaRegistryClient({"url": registry}).get_schema(schema_id(message)).schema_str)
    assert tuple(registered["fields"][0]["type"][key] for key in ("precision", "scale")) == in_avro
    assert fastavro.schemaless_reader(io.BytesIO(message[5:]), registered) == {"n": Decimal(number)}
    for job in jobs[:2]:
        assert rows_of(job) == [{"n": Decimal(number)}]
    for job in jobs[2:]:
        [data] = job.objects().values()
        table = parquet_file(data).read()
        assert (table.schema[0].type.precision, table.schema[0].type.scale) == in_parquet
        assert table.to_pylist() == [{"n": Decimal(number)}]
        [found] = duckdb_table(data)["n"].to_pylist()
        assert found == (Decimal(number) if in_parquet[0] <= 38 else pytest.approx(float(number), rel=1e-14))


def test_a_decimal_that_its_type_cannot_hold_is_refused(culvert, new_job, registry):
    with pytest.raises(Refused, match="more digits than its precision of 64"):
        write(AVRO_CONVERTER, {"schema.registry.url": registry}, unique_name(), [with_decimal("1e62", 2)])

    envelopes = [with_decimal(number, 127) for number in ("1e38", "1e-39", "1e37")]
    job = filled_job(new_job, registry, "avro", {"format.output.type": "parquet"} | SKIPPING, envelopes)
    log = culvert.drain(job).log()
    assert [parquet_file(data).read().to_pylist() for data in job.objects().values()] == [[{"n": Decimal("1e37")}]]
    assert "more digits than its precision of 76" in log
    assert "more than 38 digits after its point" in log


def test_check_names_the_differences_that_apply(culvert, new_job):
    def notes(settings):
        report = culvert.execute("check", *culvert.files(new_job(settings))).stdout
        assert "0 error(s), 0 warning(s)" in report
        return {line.split(": ")[2] for line in report.splitlines() if line.startswith("note: ")}

    settings = {
        "value.converter": AVRO_CONVERTER,
        "value.converter.schema.registry.url": "http://127.0.0.1:1",
        "format.output.type": "jsonl",
        "format.output.fields": "value,headers",
        "transforms": "t",
        "transforms.t.type": "org.apache.kafka.connect.transforms.TimestampConverter$Value",
        "transforms.t.target.type": "unix",
        "transforms.t.format": "HH:mm:ss.SSSSSS",
    }
    decided = {
        "value.converter.ignore.default.for.nullables": "false",
        "transforms.t.replace.null.with.default": "true",
        "transforms.t.format": "HH:mm:ss.SSS",
    }
    assert notes(settings) == {*decided, "format.output.fields"}
    assert notes(settings | decided | {"header.converter": STRING_CONVERTER}) == set()
