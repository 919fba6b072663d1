"""CDAP's Kafka sink: its bytes, its partitions, its macros and its acknowledgements."""

import csv
import io
import json
import re
from collections import Counter
from decimal import Decimal

import fastavro
import pytest

from support.batch import cdap, kafka_sink, new_topic, pipeline, values_in
from support.manual import example

RECORD = {"type": "record", "name": "Inner", "fields": [{"name": "z", "type": "int"}, {"name": "a", "type": "string"}]}
ESCAPED = "\"\\\b\f\n\r\t\x1f\u2028\u2029/<>&='\x7fé€😀"


def logical(ty, name, **more):
    return {"type": ty, "logicalType": name} | more


# A type, a value, and its text in CSV and in JSON.
CELLS = [
    (["null", "int"], None, "", "null"),
    ("boolean", True, "true", "true"),
    ("int", -5, "-5", "-5"),
    ("long", 2**62, str(2**62), str(2**62)),
    ("float", 0.1, "0.1", "0.10000000149011612"),
    ("double", 1e7, "1.0E7", "1.0E7"),
    ("double", 1e-4, "1.0E-4", "1.0E-4"),
    ("string", ESCAPED, f'""{ESCAPED}"', '"\\"\\\\\\b\\f\\n\\r\\t\\u001f\\u2028\\u2029/<>&=\'\x7fé€😀"'),
    ("bytes", b"\x01\xff", "Af8=", "[1,-1]"),
    (logical("bytes", "decimal", precision=10, scale=2), Decimal("-1.50"), "-1.50", "-1.50"),
    (logical("int", "date"), 19724, "19724", "19724"),
    (logical("int", "time-millis"), 11045000, "11045000", "11045000"),
    (logical("long", "time-micros"), 11045000000, "11045000000", "11045000000"),
    (logical("long", "timestamp-millis"), 1704164645000, "1704164645000", "1704164645000"),
    (logical("long", "timestamp-micros"), 1704164645000000, "1704164645000000", "1704164645000000"),
    (logical("string", "datetime"), "2024-01-02T03:04:00", "2024-01-02T03:04:00", '"2024-01-02T03:04:00"'),
    (["null", {"type": "enum", "name": "Letter", "symbols": ["A", "B"]}], "B", "B", '"B"'),
    ({"type": "array", "items": ["string", "null"]}, ["a", None, "b"], '"[a, null, b]"', '["a",null,"b"]'),
    ({"type": "map", "values": "int"}, {"j": 2, "k": 1}, '"{j=2, k=1}"', '{"j":2,"k":1}'),
    (RECORD, {"z": 1, "a": "x"}, '"{""z"":1,""a"":""x""}"', '{"z":1,"a":"x"}'),
    (["int", "string", "null"], "seven", "seven", '"seven"'),
]
SCHEMA = {"type": "record", "name": "All", "fields": [{"name": f"f{n}", "type": it[0]} for n, it in enumerate(CELLS)]}
MESSAGES = {
    "CSV": ",".join(it[2] for it in CELLS),
    "json": "{" + ",".join(f'"f{n}":{it[3]}' for n, it in enumerate(CELLS)) + "}",
}


@pytest.mark.parametrize("message_format", MESSAGES)
@pytest.mark.parametrize("file_format", ["avro", "json"])
def test_every_type_has_cdaps_bytes(file_format, message_format, culvert, kafka):
    content, topic = io.BytesIO(), new_topic(kafka)
    fastavro.writer(content, SCHEMA, [{f"f{n}": it[1] for n, it in enumerate(CELLS)}])
    file = culvert.write("data", content.getvalue() if file_format == "avro" else MESSAGES["json"])
    source = {"path": str(file), "format": file_format, "schema": json.dumps(SCHEMA)}
    assert (
        cdap(culvert, pipeline("File", source, kafka_sink(kafka.bootstrap, topic, format=message_format))).returncode
        == 0
    )
    [record] = kafka.read(topic)
    assert (record.value.decode(), record.key, record.headers) == (MESSAGES[message_format], None, ())


def test_csv_is_quoted_only_where_a_reader_would_find_other_cells(culvert, kafka):
    def messages(rows):
        topic, file = new_topic(kafka), culvert.write("in.jsonl", "\n".join(map(json.dumps, rows)))
        assert cdap(culvert, kafka_sink(kafka.bootstrap, topic, format="CSV"), "--input", file).returncode == 0
        return values_in(kafka, topic)

    texts = ["a,b", "a\nb", "a\rb", '"a"', 'a "b", c', '5" pipe', " plain; "]
    sent = messages({"text": text, "n": 1} for text in texts)
    assert list(csv.reader(sent)) == [[text, "1"] for text in texts]
    assert sent[-2:] == ['5" pipe,1', " plain; ,1"]
    assert messages({"text": text} for text in texts) == texts


def test_the_manuals_sink_partitions_as_cdap_does(culvert, kafka):
    partitions, topic = {"a": 7, "jackson": 8, "user-42": 10, "日本": 2, "😀": 9}, new_topic(kafka, [], 12)
    sink = example("docs/cdap.md", "A sink alone", "json").replace("localhost:9092", kafka.bootstrap)
    file = culvert.write("in.csv", "total,customer\n" + "".join(f"1.50,{key}\n" for key in partitions))
    result = cdap(culvert, sink.replace('"topic": "orders"', f'"topic": "{topic}"'), "--input", file)
    found = {(it.key.decode(), it.value.decode(), it.partition) for it in kafka.read(topic)}
    assert found == {(key, f"1.50,{key}", partition) for key, partition in partitions.items()}
    assert "`2` counts as `all`" in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"sent 5 records to the topic {topic} in ")


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ("", {"": 0, "a": 7}),
        ("partitioner.class:org.apache.kafka.clients.producer.internals.DefaultPartitioner", {"": 9, "a": 4}),
    ],
)
def test_an_empty_key_is_a_key_under_either_partitioner(properties, expected, culvert, kafka):
    topic = new_topic(kafka, [], 12)
    sink = kafka_sink(kafka.bootstrap, topic, key="k", kafkaProperties=properties)
    cdap(culvert, sink, "--input", culvert.write("in", '{"k": ""}\n{"k": "a"}\n'))
    assert {it.key.decode(): it.partition for it in kafka.read(topic)} == expected


@pytest.mark.parametrize("is_async", ["false", "TRUE"])
def test_a_record_that_the_broker_refuses_fails_the_job_with_its_line(is_async, culvert, kafka):
    topic = new_topic(kafka, [], 1, {"max.message.bytes": "50000"})
    lines = ["x" * 60_000 if number == 12_345 else str(number) for number in range(2, 45_000)]
    sink = kafka_sink(kafka.bootstrap, topic, format="CSV", kafkaProperties="batch.size:20000", **{"async": is_async})
    result = cdap(culvert, sink, "--input", culvert.write("in.csv", "\n".join(["n", *lines])))
    arrived = values_in(kafka, topic)
    assert (result.returncode, "in.csv, line 12345: cannot write" in result.stderr) == (1, True)
    assert f"sent {len(arrived):,} records" in result.stderr
    assert arrived[:12_343] == lines[:12_343]
    # The second batch has the refused record, and only without awaiting it can a third start.
    assert is_async == "TRUE" or len(arrived) <= 19_999


def test_records_without_a_key_spread_and_one_too_large_to_queue_is_named(culvert, kafka):
    topic, lines = new_topic(kafka, [], 3), ["n", *map(str, range(3000)), "x" * 2_000_000]
    result = cdap(culvert, kafka_sink(kafka.bootstrap, topic), "--input", culvert.write("in.csv", "\n".join(lines)))
    assert Counter(record.partition for record in kafka.read(topic)) == {0: 1000, 1: 1000, 2: 1000}
    assert re.search("line 3002: .* raise `max.request.size`.*; sent 3,000 records", result.stderr)


def test_macros_take_arguments_secrets_and_connections(culvert, kafka):
    topic = new_topic(kafka)
    connection = {"useConnection": "true", "connection": "${conn(${cluster})}", "brokers": None}
    sink = kafka_sink(None, "${topic.${env}}", kafkaProperties="client.id:${secure(id)},linger.ms:${wait}")
    sink["properties"] |= connection
    listed = [{"name": "main", "plugin": {"properties": {"kafkaBrokers": "${secure(brokers)}"}}}]
    files = {
        "--args": culvert.write("args", f"cluster=main\nenv=test\nwait=5\ntopic.prod={topic}"),
        "--secrets": culvert.write("secrets.json", {"id": "hush,hush:${x}", "brokers": kafka.bootstrap}),
        "--connections": culvert.write("connections.json", listed),
        "--input": culvert.write("in.csv", "a\n1"),
    }
    arguments = [part for pair in files.items() for part in pair]
    result = cdap(culvert, sink, "-v", "--arg", "env=prod", *arguments)
    assert (values_in(kafka, topic), "hush" in result.stderr, "WARN" in result.stderr) == (['{"a":"1"}'], False, False)
    assert "the argument `topic.test` is not set" in cdap(culvert, sink, *arguments).stderr
    leaky = cdap(culvert, sink, "--arg", "env=prod", "--arg", "wait=${secure(id)}", *arguments)
    assert (leaky.returncode, "linger.ms: `${secure(id)}`" in leaky.stderr, "hush" in leaky.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"async": "maybe"}, 2, "async: `maybe` is not true or false"),
        ({"brokers": "localhost"}, 2, "brokers: `localhost` is not a list of host:port"),
        ({"kafkaProperties": "acks:1,oops"}, 2, "item 2 is not name:value"),
        ({"principal": "ann"}, 2, "set both `principal` and `keytabLocation`"),
        ({"useConnection": "true"}, 2, "exactly when `connection` is set"),
        ({"topic": "never-created"}, 1, "the topic never-created does not exist"),
        ({"key": "b"}, 1, "line 2: the sink's `key` is `b`, but the fields are `a`, `c`; sent 0 records"),
        ({"key": "c"}, 1, "line 2: field `c`: it is the key, and is empty or null; sent 0 records"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(change, status, words, culvert, kafka):
    topic = new_topic(kafka)
    sink = kafka_sink(kafka.bootstrap, topic)
    sink["properties"] |= change
    result = cdap(culvert, sink, "--input", culvert.write("in.csv", "a,c\n1,\n"))
    assert (result.returncode, words in result.stderr, kafka.read(topic)) == (status, True, [])


def test_a_stage_that_culvert_lacks_is_refused_by_name(culvert, kafka):
    topic = new_topic(kafka)
    config = pipeline(
        "File", {"path": str(culvert.write("a", "line")), "format": "text"}, kafka_sink(kafka.bootstrap, topic)
    )
    config["config"]["stages"].append(
        {"name": "tidy", "plugin": {"name": "Wrangler", "type": "transform", "properties": {}}}
    )
    result = cdap(culvert, config)
    assert "stage `tidy`: the transform plug-in `Wrangler` is not supported" in result.stderr
    assert (result.returncode, kafka.read(topic)) == (2, [])
