"""Records on which Confluent's sink crashes or loses its way, and formats that no recording has."""

import json

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.backup import findings
from support.confluent import AVRO, JSON, PARQUET, PARTITIONERS, ConfluentJob, by_time, scheduled
from support.typed_files import FixedRegistry, avro_rows, duckdb_table, parquet_file, parquet_rows, record_type

TYPED = {"key.converter": JSON_CONVERTER, "value.converter": JSON_CONVERTER} | scheduled(500) | {"flush.size": 100}
INT, TEXT = {"type": "int32"}, {"type": "string", "optional": True}


def struct(version=None, optional=False, **fields):
    members = [schema | {"field": name} for name, schema in fields.items()]
    return {"type": "struct", "name": "Row", "fields": members, "optional": optional, "version": version}


def typed(schema, payload):
    return json.dumps({"schema": schema, "payload": payload}).encode()


def stored(culvert, kafka, store, settings, values, **parts):
    """Returns the job, and the offsets of the records that became dead letters."""
    job = ConfluentJob.create(kafka, store, TYPED | settings)
    dead = job.topic + "-dead"
    job.settings |= {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead,
        "errors.deadletterqueue.topic.replication.factor": 1,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    job.send(Record(job.topic, it, **{part: each[n] for part, each in parts.items()}) for n, it in enumerate(values))
    culvert.drain(job)
    assert findings(culvert, job) == []
    return job, [int(dict(letter.headers)["__connect.errors.offset"]) for letter in kafka.read(dead)]


def directories(job):
    return {name.removeprefix("topics/t/").rpartition("/")[0] for name in job.lines()}


def test_a_bad_time_field_is_the_records_fault(culvert, kafka, store):
    values = [{"at": 86_400_000}, {}, {"at": None}, {"at": "2020-03-01 10:00"}, {"at": "2020-061"}, {"at": [1]}]
    settings = by_time("RecordField", 86_400_000, "YYYY-MM-dd") | {"timestamp.field": "at", "format.class": JSON}
    settings["value.converter.schemas.enable"] = "false"
    job, dead = stored(culvert, kafka, store, settings, [json.dumps(value).encode() for value in values])
    assert (directories(job), dead) == ({"1970-01-02", "2020-03-01"}, [1, 2, 3, 5])


def test_a_partition_field_of_any_text_gets_a_directory_of_its_own(culvert, kafka, store):
    texts = ["tombstone", "a/b", "a//b", "a/../b", "a/", "a\nb", "x" * 2000]
    values = [typed(struct(place=TEXT), {"place": text}) for text in texts] + [typed(struct(n=INT), {"n": 1})]
    settings = {"partitioner.class": PARTITIONERS + "FieldPartitioner", "partition.field.name": "place"}
    job, dead = stored(culvert, kafka, store, settings | {"format.class": JSON}, values)
    expected = ["tombstone", "a/b", "a%2F%2Fb", "a/%2E%2E/b", "a%2F", "a%0Ab"]
    assert (directories(job), dead) == ({f"place={text}" for text in expected}, [6, 7])


def test_parquet_takes_an_optional_struct_and_names_the_fix_for_anything_else(culvert, kafka, store):
    values = [typed(struct(optional=True, n=INT), {"n": 1}), typed(INT, 2), typed(None, {"n": 3})]
    job, dead = stored(culvert, kafka, store, {"format.class": PARQUET}, values)
    assert ([parquet_rows(data) for data in job.objects().values()], dead) == ([[{"n": 1}]], [1, 2])
    messages = [
        dict(letter.headers)["__connect.errors.exception.message"] for letter in kafka.read(job.topic + "-dead")
    ]
    assert all(b"set `format.class`" in message for message in messages)


@pytest.mark.parametrize(
    ("codec", "infix"), [("none", ""), ("zstd", ".zstd"), ("lz4", ".lz4hadoop"), ("lz4_raw", ".lz4raw")]
)
def test_parquet_codecs(codec, infix, culvert, kafka, store):
    settings = {"format.class": PARQUET, "parquet.codec": codec}
    job, _ = stored(culvert, kafka, store, settings, [typed(struct(n=INT), {"n": 1})])
    [(name, data)] = job.objects().items()
    assert name.endswith(f"+0000000000{infix}.parquet")
    assert parquet_file(data).read().to_pylist() == [{"n": 1}]


@pytest.mark.parametrize("enhanced", ["true", "false"])
def test_avro_goes_to_parquet_alike_with_and_without_being_decoded(enhanced, culvert, kafka, store):
    """A transform makes the converter decode each value."""
    status = {"type": "enum", "name": "Status", "symbols": ["NEW", "PAID"]}
    values = [{"id": 1, "status": "PAID", "notes": ["a"]}, {"id": -2, "status": "NEW", "notes": None}]
    decoding = {"transforms": "t", "transforms.t.type": "DropHeaders", "transforms.t.headers": "h"}
    with FixedRegistry() as registry:
        notes = ["null", {"type": "array", "items": "string"}]
        messages = list(map(registry.writer(record_type("Order", id="long", status=status, notes=notes)), values))
        settings = registry.settings | {"format.class": PARQUET, "enhanced.avro.schema.support": enhanced}
        settings |= {"flush.size": 2, "rotate.schedule.interval.ms": -1}
        jobs = [stored(culvert, kafka, store, settings | more, messages)[0] for more in ({}, decoding)]
    [[packed], [decoded]] = [job.objects().values() for job in jobs]
    assert packed == decoded
    assert duckdb_table(packed).to_pylist() == values


def test_siblings_get_all_of_a_record_or_none_and_keep_a_projected_values_key(culvert, kafka, store):
    new, old = typed(struct(2, n=INT, note=TEXT), {"n": 0, "note": "x"}), typed(struct(1, n=INT), {"n": 2})
    keys = [typed(struct(id=INT), {"id": number}) for number in range(3)]
    headers = [[("h", b"007")], [("h", None)], [("h", b"b")]]
    settings = {"format.class": AVRO, "schema.compatibility": "BACKWARD", "rotate.schedule.interval.ms": -1}
    for part in ("keys", "headers"):
        settings |= {f"store.kafka.{part}": "true", f"{part}.format.class": PARQUET, "flush.size": 2}
    job, dead = stored(culvert, kafka, store, settings, [new, new, old], key=keys, headers=headers)
    values, headers, keys = job.objects().values()
    assert (avro_rows(values), dead) == ([{"n": 0, "note": "x"}, {"n": 2, "note": None}], [1])
    assert parquet_rows(keys) == [{"key": {"id": 0}}, {"key": {"id": 2}}]
    assert parquet_rows(headers) == [{"headers": [{"key": "h", "value": text}]} for text in ("007", "b")]


def test_a_keys_new_schema_ends_the_cut(culvert, kafka, store):
    keys = [typed(INT, 1), typed(TEXT, "a")]
    settings = {"format.class": JSON, "value.converter": STRING_CONVERTER, "store.kafka.keys": "true"}
    job, dead = stored(culvert, kafka, store, settings, [b"x", b"y"], key=keys)
    assert ([avro_rows(data) for name, data in job.objects().items() if ".keys" in name], dead) == ([[1], ["a"]], [])


def test_json_writes_the_structs_of_an_array(culvert, kafka, store):
    value = typed({"type": "array", "items": struct(n=INT)}, [{"n": 1}, {"n": 2}])
    job, _ = stored(culvert, kafka, store, {"format.class": JSON}, [value])
    assert list(job.objects().values()) == [b'[{"n":1},{"n":2}]\n']
