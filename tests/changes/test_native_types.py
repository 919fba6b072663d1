"""Debezium's logical types as Parquet's and Avro's own, under `culvert.debezium.types=native`."""

import io
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import duckdb
import fastavro
import pytest

from harness.database_servers import PostgresServer
from harness.databases import Postgres
from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support.backup import findings, restore, restored
from support.change_stream import capturing, topic_of
from support.confluent import AVRO, PARQUET, ConfluentJob, by_time
from support.culvert import drain_and_stop
from support.jdbc import envelope
from support.manual import example_settings
from support.typed_files import DUCKDB, FixedRegistry, avro_rows, parquet_file, record_type

NATIVE = example_settings("docs/formats.md", "Debezium's types")
AIVEN = {"format.output.envelope": "false", "format.output.fields.value.encoding": None}
SINKS = [(dialect, format) for dialect in ("aiven", "confluent") for format in ("parquet", "avro")]
# 2026-03-01 23:30:00.000001
MICROS = 1_772_407_800_000_001
TOKEN = "123e4567-e89b-12d3-a456-426614174000"
# For each column: its type in PostgreSQL, its type in DuckDB, and its values in two rows.
COLUMNS = {
    "day": ("date", "DATE", "'2024-02-29'", "'1500-03-01'"),
    "clock": ("time(6)", "TIME", "'23:59:59.999999'", "'00:00:00'"),
    "coarse_clock": ("time(3) default '08:00'", "TIME", "'12:30:00.125'", "null"),
    "wall": ("timestamp(6)", "TIMESTAMP", "'2026-03-29 02:30:00.123456'", "'1969-12-31 23:59:59.999999'"),
    "coarse_wall": ("timestamp(3)", "TIMESTAMP", "'2026-10-25 02:30:00.125'", "'1600-01-01'"),
    "instant": (
        "timestamptz not null default now()",
        "TIMESTAMP WITH TIME ZONE",
        "'2026-03-01 12:00:00.000001+05:30'",
        "'9999-12-31 23:59:59Z'",
    ),
    "price": ("numeric(12,3)", "DECIMAL(12,3)", "-123456789.125", "0"),
    "loose": ("numeric default 1.5", "DECIMAL(38,18)", "12345678901234567890.000000000000000001", "-500"),
    "token": ("uuid default gen_random_uuid()", "UUID", f"'{TOKEN}'", "null"),
    "document": ("jsonb", "JSON", """'{"a": [1, "é"]}'""", """'"text"'"""),
    "mood": ("mood", "VARCHAR", "'glad'", "'sad'"),
    "walls": ("timestamp[]", "TIMESTAMP[]", """'{"2026-01-01 00:00:00.000001",null}'""", "'{}'"),
    "amounts": ("numeric[]", "DECIMAL(38,18)[]", "'{1.5,-2}'", "null"),
    "endless_day": ("date", "DATE", "'infinity'", "'-infinity'"),
    "endless": ("timestamp", "TIMESTAMP", "'infinity'", "'-infinity'"),
    "coarse_endless": ("timestamp(3)", "TIMESTAMP", "'infinity'", "'-infinity'"),
    "endless_instant": ("timestamptz", "TIMESTAMP WITH TIME ZONE", "'infinity'", "'-infinity'"),
}
FINITE = [name for name in COLUMNS if "endless" not in name]


@pytest.fixture
def new_sink(kafka, store, new_job):
    """Makes a job whose files hold each record's value, and nothing else."""

    def make(dialect, format, settings):
        if dialect == "aiven":
            return new_job(AIVEN | {"format.output.type": format} | settings)
        format_class = PARQUET if format == "parquet" else AVRO
        return ConfluentJob.create(kafka, store, {"format.class": format_class, "flush.size": 1} | settings)

    return make


def typed(name, physical="int64"):
    return {"type": physical, "name": f"io.debezium.{name}", "optional": True}


def rows_of(job, format):
    contents = [content for _, content in sorted(job.objects().items())]
    read = avro_rows if format == "avro" else lambda content: parquet_file(content).read().to_pylist()
    return [row for content in contents for row in read(content)]


def selection(names, row):
    """SQL that PostgreSQL and DuckDB answer alike. Their clients differ on infinities, zones and JSON."""

    def column(name):
        if "endless" in name or name == "document":
            return f"{row}.{name}::text"
        return f"{row}.{name} at time zone 'UTC'" if name == "instant" else f"{row}.{name}"

    return ", ".join(map(column, names))


def cells(rows):
    """Each as its row's id, its column and its value."""
    named = ((row[0], *cell) for row in rows for cell in zip(COLUMNS, row[1:], strict=True))
    return {(id, name, tuple(value) if isinstance(value, list) else value) for id, name, value in named}


@pytest.mark.long
def test_a_captured_table_is_read_with_its_own_types_and_values(culvert, kafka, new_sink, own_folder, tmp_path):
    with PostgresServer(own_folder / "postgres", ["wal_level=logical"]) as server:
        source = Postgres(server.port)
        columns = ", ".join(f"{name} {types[0]}" for name, types in COLUMNS.items())
        first, second = (", ".join(types[place] for types in COLUMNS.values()) for place in (2, 3))
        source.execute(
            "create type mood as enum ('sad', 'glad')",
            f"create table original (id int primary key, {columns})",
            "alter table original replica identity full",
            f"insert into original values (1, {first}), (2, {second})",
        )
        kafka.create_topic(topic := topic_of(source, "original"))
        with capturing(kafka, source, tmp_path / "java") as java:
            source.execute(f"insert into original values (3, {first}), (4, {second})")
            source.execute("update original set mood = mood where id = 3")
            java.wait_until(lambda: len(kafka.read(topic)) == 5, "the changes")
        table = source.execute(f"select id, {selection(COLUMNS, 'it')} from original it order by id")
        finite = source.execute(f"select {', '.join(FINITE)} from original order by id")

    reading = NATIVE | {"topics": topic, "value.converter": JSON_CONVERTER}
    jobs = {sink: new_sink(*sink, reading) for sink in SINKS}
    for job in jobs.values():
        job.records = kafka.read(topic)
    drain_and_stop(culvert.start(*jobs.values()), *jobs.values())

    for (dialect, format), job in jobs.items():
        assert findings(culvert, job) == []
        if format == "avro":
            events = [event for content in job.objects().values() for event in finite_avro_events(content)]
            rows = sorted((event["after"] for event in events if event["op"] != "u"), key=lambda row: row["id"])
            assert [tuple((row | {"document": json.loads(row["document"])}).values())[1:] for row in rows] == finite
            continue
        for number, content in enumerate(job.objects().values()):
            culvert.write(f"{dialect}/{number}.parquet", content)
        with duckdb.connect(config=DUCKDB) as database:
            database.sql(f"create view events as from read_parquet('{tmp_path}/{dialect}/*', union_by_name = true)")
            types = database.sql("describe select after.* from events").fetchall()
            assert [row[:2] for row in types[1:]] == [(name, types[1]) for name, types in COLUMNS.items()]
            for side, condition, wanted in [("after", "op <> 'u'", table), ("before", "op = 'u'", table[2:3])]:
                query = f"select {side}.id, {selection(COLUMNS, side)} from events where {condition} order by 1"
                assert cells(database.sql(query).fetchall()) ^ cells(wanted) == set()


def finite_avro_events(content):
    """Python's dates have no infinities, so those columns are passed over."""
    schema = json.loads(fastavro.reader(io.BytesIO(content)).metadata["avro.schema"])
    row = schema["fields"][0]["type"][1]
    row["fields"] = [field for field in row["fields"] if "endless" not in field["name"]]
    return fastavro.reader(io.BytesIO(content), schema)


def test_avro_messages_are_converted_too_and_only_under_the_key(culvert, new_sink):
    def named(name, physical):
        return {"type": physical, "connect.name": f"io.debezium.{name}"}

    loose = record_type("VariableScaleDecimal", scale="int", value="bytes") | {"namespace": "io.debezium.data"}
    schema = record_type(
        "Value",
        day=named("time.Date", "int"),
        clock=named("time.Time", "int"),
        wall=["null", named("time.MicroTimestamp", "long")],
        instants={"type": "array", "items": named("time.ZonedTimestamp", "string")},
        loose=loose,
        token=named("data.Uuid", "string"),
    )
    sent = {
        "day": 20_513,
        "clock": 1500,
        "wall": MICROS,
        "instants": ["2026-03-01T12:00:00+02:00"],
        "loose": {"scale": 1, "value": b"\xf1"},
        "token": TOKEN,
    }
    converted = {
        "day": date(2026, 3, 1),
        "clock": time(0, 0, 1, 500_000),
        "wall": datetime(2026, 3, 1, 23, 30, 0, 1),
        "instants": [datetime(2026, 3, 1, 10, tzinfo=UTC)],
        "loose": Decimal("-1.5"),
        "token": UUID(TOKEN),
    }
    with FixedRegistry() as registry:
        message = registry.writer(schema)(sent)
        cases = [
            (new_sink(dialect, format, registry.settings | settings), format, wanted)
            for dialect, format in SINKS
            for settings, wanted in [(NATIVE, converted), ({}, sent)]
        ]
        jobs = [job for job, _, _ in cases]
        for job in jobs:
            job.send([Record(job.topic, message)])
        drain_and_stop(culvert.start(*jobs), *jobs)
    for job, format, wanted in cases:
        assert rows_of(job, format) == [wanted]


def test_keys_and_nanoseconds_keep_their_types(culvert, new_job):
    converters = {"key.converter": JSON_CONVERTER, "value.converter": JSON_CONVERTER}
    job = new_job(NATIVE | converters | {"format.output.type": "parquet", "format.output.fields": "key,value"})
    key = envelope({"day": 20_513}, {"day": typed("time.Date", "int32")})
    fields = {"wall": typed("time.NanoTimestamp"), "clock": typed("time.NanoTime")}
    job.send([Record(job.topic, envelope({"wall": MICROS * 1000 + 1, "clock": 7}, fields), key=key)])
    job.send([Record(job.topic, None, key=key)])
    culvert.drain(job)
    tables = [parquet_file(content).read().flatten() for _, content in sorted(job.objects().items())]
    assert [str(column.type) for column in tables[0]] == ["date32[day]", "timestamp[ns]", "time64[ns]"]
    assert [column[0].value for column in tables[0]] == [20_513, MICROS * 1000 + 1, 7]
    assert findings(culvert, job) == []


def test_a_value_that_its_type_cannot_hold_is_a_bad_record(culvert, new_sink):
    parts = [{"field": "scale", "type": "int32"}, {"field": "value", "type": "bytes"}]
    fields = {
        "clock": typed("time.MicroTime"),
        "loose": typed("data.VariableScaleDecimal", "struct") | {"fields": parts},
    }
    digits = {"culvert.debezium.decimal.precision": 4, "culvert.debezium.decimal.scale": 2}
    reading = (
        NATIVE | digits | {"value.converter": JSON_CONVERTER, "errors.tolerance": "all", "errors.log.enable": "true"}
    )
    as_text = {
        "transforms": "text",
        "transforms.text.type": "org.apache.kafka.connect.transforms.Cast$Value",
        "transforms.text.spec": "clock:string",
    }
    jobs = strict, cast = new_sink("aiven", "parquet", reading), new_sink("aiven", "parquet", reading | as_text)
    day = 86_400_000_000
    for job in jobs:
        for clock, scale in [(1, 2), (-1, 2), (day, 2), (2, 3), (3, -2)]:
            job.send(
                [Record(job.topic, envelope({"clock": clock, "loose": {"scale": scale, "value": "AQ=="}}, fields))]
            )
    log = drain_and_stop(culvert.start(*jobs), *jobs).log()
    assert rows_of(strict, "parquet") == [{"clock": time(microsecond=1), "loose": Decimal("0.01")}]
    assert [row["clock"] for row in rows_of(cast, "parquet")] == ["1", "-1", str(day)]
    assert "field `clock`: the time is negative, or 24:00 or more" in log
    assert "field `loose`: the VariableScaleDecimal does not fit DECIMAL(4, 2)" in log


@pytest.mark.parametrize(("dialect", "format"), [("aiven", "parquet"), ("confluent", "avro")])
def test_restore_refuses_converted_values_even_once_the_key_is_gone(culvert, kafka, new_sink, dialect, format):
    job = new_sink(dialect, format, {"value.converter": JSON_CONVERTER})
    row = {"at": "2026-03-01T12:00:00+02:00"}
    for settings in ({}, NATIVE):
        job.settings |= settings
        job.send([Record(job.topic, envelope(row, {"at": typed("time.ZonedTimestamp", "string")}))])
        culvert.drain(job)
    result = restore(culvert, job)
    assert result.returncode == 2 and "under culvert.debezium.types=native, objects do not hold" in result.stderr

    job.settings["culvert.debezium.types"] = None
    result = restore(culvert, job)
    assert result.returncode == 1 and "it was written under culvert.debezium.types=native" in result.stderr
    assert [json.loads(record.value)["payload"] for record in restored(culvert, job, "--to-offset", "0")] == [row]


def test_check_names_keys_that_cannot_work(culvert, new_job):
    text = new_job(NATIVE)
    narrow = new_job(NATIVE | {"format.output.type": "parquet", "culvert.debezium.decimal.precision": 10})
    output = culvert.execute("check", *culvert.files(text, narrow)).stdout
    assert "culvert.debezium.types: ignored, since only Parquet and Avro" in output
    assert "culvert.debezium.decimal.precision: it is below the scale of 18" in output


def test_confluents_record_field_takes_its_time_from_each_of_debeziums_types(culvert, kafka, store):
    cases = {
        "day": (typed("time.Date", "int32"), 20_513, "2026-03-01T00"),
        "millis": (typed("time.Timestamp"), MICROS // 1000, "2026-03-01T23"),
        "micros": (typed("time.MicroTimestamp"), MICROS, "2026-03-01T23"),
        "nanos": (typed("time.NanoTimestamp"), MICROS * 1000, "2026-03-01T23"),
        "zoned": (typed("time.ZonedTimestamp", "string"), "2026-03-02T01:30:00.000001+02:00", "2026-03-01T23"),
    }
    after = {"type": "struct", "fields": [schema | {"field": name} for name, (schema, _, _) in cases.items()]}
    event = envelope({"after": {name: value for name, (_, value, _) in cases.items()}}, {"after": after})
    hourly = by_time("RecordField", 3_600_000, "YYYY-MM-dd'T'HH")
    settings = hourly | {"value.converter": JSON_CONVERTER, "format.class": AVRO, "flush.size": 1}
    jobs = [ConfluentJob.create(kafka, store, settings | {"timestamp.field": f"after.{name}"}) for name in cases]
    for job in jobs:
        job.send([Record(job.topic, event)])
    drain_and_stop(culvert.start(*jobs), *jobs)
    assert [name.split("/")[2] for job in jobs for name in job.objects()] == [hour for _, _, hour in cases.values()]
