"""Culvert's own ways to lay out a bucket, as the manual gives them, read back by DuckDB."""

import json

import duckdb
import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support.culvert import NO_FLUSH
from support.feed import FRAGILE_NAMES
from support.job import noise
from support.kills import assert_survives_kills
from support.manual import example, example_settings
from support.serdes import envelope
from support.typed_files import DUCKDB, parquet_rows

PAGE = "docs/layout.md"
SKIPPING = {"errors.tolerance": "all", "errors.log.enable": "true"}
TAIL = "{{topic}}-{{partition}}-{{start_offset}}"


def orders_job(culvert, new_job, more=None):
    schema = culvert.write("order.json", example(PAGE, "Plain JSON to Parquet", "json"))
    settings = example_settings(PAGE, "Paths from the data") | example_settings(PAGE, "Plain JSON to Parquet")
    return new_job(settings | {"value.converter.culvert.schema.file": schema} | (more or {}))


def stored_rows(job):
    return [row for content in job.objects().values() for row in parquet_rows(content)]


def test_duckdb_returns_the_values_that_went_into_the_paths(culvert, new_job, tmp_path):
    job = orders_job(culvert, new_job, {"file.name.timestamp.timezone": "Europe/Helsinki"})
    countries = ["FI", "a/b", "..", ".", "", None, "NULL", "__HIVE_DEFAULT_PARTITION__", "a=b%41 +é\n\\", "%2E."]
    days = {"2026-03-01T21:59:59Z": "2026-03-01", "2026-03-01T22:00:00Z": "2026-03-02", "2026-03-05": "2026-03-05"}
    sent = [(country, time) for time in (*days, None) for country in countries] * 2
    orders = [{"id": id, "created": time, "buyer": {"country": country}} for id, (country, time) in enumerate(sent)]
    job.send(Record(job.topic, json.dumps(order).encode()) for order in orders)
    job = culvert.drain_in_one_cut(job)
    objects = job.objects()
    assert len(objects) == len(sent) / 2
    assert f"country=FI/dt=2026-03-01/{job.topic}-0-0.parquet" in objects
    for name, content in objects.items():
        culvert.write(f"bucket/{name}", content)
    files = f"read_parquet('{tmp_path}/bucket/**/*.parquet', hive_partitioning=true)"
    with duckdb.connect(config=DUCKDB) as database:
        rows = database.sql(f"select country, dt::text from {files} order by id").fetchall()
    assert rows == [(country, days.get(time)) for country, time in sent]


def test_json_that_does_not_fit_the_schema_file_is_skipped_with_its_cause(culvert, new_job):
    misfits = {
        '{"id": "7"}': "the value is no int64",
        '{"id": 1.5}': "the value is no int64",
        '{"id": 9223372036854775808}': "the value is no int64",
        '{"id": 1, "created": 5}': "the value is no string",
        '{"created": null}': "a required value is null",
        '{"id": 1} 2': "nothing after the value",
        '{"id": 1, "created": "soon"}': "ISO 8601",
        '{"id": 2, "buyer": {"town": "x"}}': "the schema has no field `town`",
    }
    for extra_members, ids in (("fail", [3]), ("drop", [2, 3])):
        job = orders_job(culvert, new_job, SKIPPING | {"value.converter.culvert.schema.extra.members": extra_members})
        job.send(Record(job.topic, text.encode()) for text in [*misfits, '{"id": 3}'])
        skipped = [line for line in culvert.drain(job).log().splitlines() if "skipping" in line]
        assert sorted(row["id"] for row in stored_rows(job)) == ids
        causes = list(misfits.values())[: len(misfits) + 1 - len(ids)]
        assert [cause in line for cause, line in zip(causes, skipped, strict=True)] == [True] * len(causes)


def test_interleaved_schemas_get_a_file_each(culvert, new_job):
    parquet = {"format.output.type": "parquet", "format.output.envelope": "false", "value.converter": JSON_CONVERTER}
    job = new_job(parquet | example_settings(PAGE, "Fewer, better files"))
    rows = [{"abc"[number % 3]: number} for number in range(9)]
    job.send(Record(job.topic, json.dumps(envelope(row, **dict.fromkeys(row, "int64"))).encode()) for row in rows)
    found = {name: parquet_rows(content) for name, content in culvert.drain_in_one_cut(job).objects().items()}
    assert found == {f"{job.topic}-0-{first}": rows[first::3] for first in range(3)}


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_cuts_end_at_the_target_size(culvert, new_job, compression):
    target = 1_500_000
    job = new_job({"culvert.file.target.bytes": target, "file.compression.type": compression})
    job.send(Record(job.topic, noise(100, seed)) for seed in range(90_000))
    worker = culvert.start(job, settings=NO_FLUSH)
    worker.wait_until(lambda: len(job.store.sizes(job.name)) >= 4, "four objects")
    sizes = list(job.store.sizes(job.name).values())
    assert all(0.8 * target < size < 1.2 * target for size in sizes), sizes
    worker.stop()
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.long
def test_kills_with_paths_from_the_data_and_cuts_by_size_lose_and_repeat_nothing(culvert, new_job, proxy):
    own = {
        "culvert.name.template": f"colour={{{{key_field:name=colour}}}}/{{{{timestamp:unit=mm}}}}/{TAIL}",
        "culvert.file.target.bytes": 50,
        "culvert.file.per.schema": "true",
        "transforms": "wrap",
        "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Key",
        "transforms.wrap.field": "colour",
    }
    job = new_job(proxy.settings | FRAGILE_NAMES | own, partitions=3)
    assert_survives_kills(10, culvert, job, proxy)
    assert {name.split("/")[0] for name in job.objects()} == {"colour=red", "colour=green", "colour=blue"}


def test_a_header_names_a_directory_as_kafka_held_it(culvert, new_job):
    job = new_job({"culvert.name.template": f"{{{{header:name=x-tenant}}}}/{TAIL}"})
    values = [[b"first", b"007"], [b""], [None], []]
    job.send(Record(job.topic, b"v", headers=[("x-tenant", it) for it in each]) for each in values)
    names = {name.replace(job.topic, "t") for name in culvert.drain_in_one_cut(job).objects()}
    assert names == {"007/t-0-0", "%/t-0-1", "__HIVE_DEFAULT_PARTITION__/t-0-2"}


def test_json_is_kept_as_it_arrived(culvert, new_job):
    job = new_job(example_settings(PAGE, "JSON as it arrived") | SKIPPING | {"format.output.fields": "value,offset"})
    kept = b'{"z": 1.10, "a":[1e400, 12345678901234567890123], "z":"\\u00e9\\n"}'
    values = [kept, b'\xef\xbb\xbf {"a":\r\n1}\n', None, b"", b'{"a":01}', b"1 2", b'"a\nb"', b"\xff", b'{"a":1}}']
    job.send(Record(job.topic, value) for value in values)
    [content] = culvert.drain_in_one_cut(job).objects().values()
    expected = [kept, b'{"a":  1}', b"null", b"null"]
    assert content.split(b"\n") == [b'{"offset":%d,"value":%s}' % pair for pair in enumerate(expected)]


def test_verbatim_json_from_another_converter_fails_the_task_and_skips_nothing(culvert, new_job):
    decoded = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
    job = new_job(example_settings(PAGE, "JSON as it arrived") | SKIPPING | decoded)
    job.send([Record(job.topic, b"{}")])
    worker = culvert.start(job)
    assert (worker.wait_for_exit(), job.committed()) == (1, 0)
    assert "ByteArrayConverter" in worker.log()
