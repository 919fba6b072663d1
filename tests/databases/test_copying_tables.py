"""A schema as people really have it, copied to another database and into Parquet."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from harness.databases import Postgres
from harness.worker import JSON_CONVERTER
from support.culvert import drain_and_stop
from support.jdbc import BY_ID, ONCE, TableSink, TableSource, log_of_failure
from support.job import Job
from support.typed_files import AVRO_CONVERTER, duckdb_table, parquet_file

SCHEMA = [
    "create type mood as enum ('glad', 'sad')",
    "create type address as (street text, number int)",
    "create domain email as varchar(40) check (value like '%@%')",
    """create table "Orders" (
        id bigint generated always as identity primary key, "Key" uuid not null, body jsonb, mood mood, contact email,
        tags text[], moods mood[], contacts email[], grid int[][], prices numeric(8,2)[], times timestamptz[],
        waits interval[], boxes box[], wait interval, host inet, net cidr, mac macaddr, span int4range,
        period tstzrange, home address, place point, words tsvector, bits varbit, fee money, total numeric(12,2),
        rate numeric, doubled numeric(13,2) generated always as (total * 2) stored, day date, opens time(3),
        placed timestamp(3), paid timestamptz(3), note text default 'none')""",
    "create table events (id bigint not null, day date not null) partition by range (day)",
    "create table events_old partition of events for values from (minvalue) to ('2025-01-01')",
    "create table events_new partition of events default",
    "create table names (id bigint not null, name text)",
    "create view named as table names",
]
ROWS = [
    r"""insert into "Orders" overriding system value values (
        7, gen_random_uuid(), '{"a": [1, 0.10]}', 'glad', 'a@b', '{"a,b",NULL,"NULL","\"\\",""}', '{sad,glad}',
        '{c@d}', '{{1,2},{3,NULL}}', '{1.50,-0.01}', '{"2024-03-01 12:00:00.123+02"}', '{"1 mon -2 days 00:01:30"}',
        '{(1,1),(0,0);(3,3),(2,2)}', '-1 year +90 seconds', '10.1.2.3/8', '::1/128', '08:00:2b:01:02:03', '[1,5)',
        '["2024-01-01 00:00+01",)', '("Main, St",5)', '(0.1,2)', 'a:1 b', '101', 1234.56, 9876543210.99,
        12345678901234567890.000000000000000001, default, '2024-02-29', '23:59:59.999', '2024-11-03 01:30:00.001',
        '2024-11-03 05:30:00.5+00', null)""",
    """insert into "Orders" (id, "Key", tags, grid, rate) overriding system value
        values (9, gen_random_uuid(), '{}', '{}', 4.25)""",
    "insert into events values (1, '2024-06-01'), (2, '2026-06-01')",
    "insert into named values (1, 'ann'), (2, null)",
]
TABLES = ["Orders", "events", "named"]


@pytest.fixture(params=["json", "avro"])
def converter(request):
    if request.param == "json":
        return {"value.converter": JSON_CONVERTER}
    url = request.getfixturevalue("registry")
    return {"value.converter": AVRO_CONVERTER, "value.converter.schema.registry.url": url}


def exported(culvert, kafka, postgres, converter):
    """A source that has sent both rows of each table."""
    postgres.execute(*SCHEMA, *ROWS)
    selection = {"table.whitelist": ",".join(TABLES), "table.types": "TABLE,PARTITIONED TABLE,VIEW"}
    source = TableSource(kafka, postgres, BY_ID | selection | converter | {"validate.non.null": "false"})
    worker = culvert.start(source)
    worker.wait_until(lambda: all(len(kafka.read(source.name + table)) == 2 for table in TABLES), "the rows")
    assert worker.stop() == 0
    assert "widened" not in worker.log()
    return source


@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_a_copy_with_the_same_ddl_is_equal(mode, converter, culvert, kafka, postgres):
    source, copy = exported(culvert, kafka, postgres, converter), Postgres(postgres.port)
    copy.execute(*SCHEMA)
    sinks = []
    for table in TABLES:
        key = {"insert.mode": mode, "pk.mode": "record_value", "pk.fields": "id"} if table == "Orders" else {}
        sinks.append(
            TableSink(kafka, copy, converter | key | {"topics": source.name + table, "table.name.format": table})
        )
        sinks[-1].records = kafka.read(source.name + table)
    drain_and_stop(culvert.start(*sinks), *sinks)
    for table in TABLES:
        # Numbers in JSON are compared by their values.
        query = f'select to_jsonb(t) from "{table}" t order by id'
        texts = [[row for (row,) in it.execute(query.replace("(t)", "(t)::text"))] for it in (postgres, copy)]
        with copy.connect() as connection:
            for wanted, found in zip(*texts, strict=True):
                assert connection.execute("select %s::jsonb = %s::jsonb", [wanted, found]).fetchone()[0], found


@pytest.mark.also_through_jar
def test_parquet_has_every_column_and_numbers_as_numbers(converter, culvert, kafka, postgres, store):
    source = exported(culvert, kafka, postgres, converter)
    parquet = {"format.output.type": "parquet", "format.output.envelope": "false", "file.compression.type": "none"}
    job = Job.create(kafka, store, converter | parquet | {"topics": f"{source.name}Orders"})
    job.records = kafka.read(f"{source.name}Orders")
    [data] = culvert.drain_in_one_cut(job).objects().values()
    texts = ["Key", "body", "wait", "host", "net", "mac", "span", "period", "home", "place", "words", "bits"]
    columns = ", ".join(f"format('%s', \"{name}\")" for name in texts)
    expected = dict(zip(texts, postgres.execute(f'select {columns} from "Orders" where id = 7')[0], strict=True)) | {
        "id": 7,
        "mood": "glad",
        "contact": "a@b",
        "tags": ["a,b", None, "NULL", '"\\', ""],
        "moods": ["sad", "glad"],
        "contacts": ["c@d"],
        "grid": [[1, 2], [3, None]],
        "prices": [Decimal("1.50"), Decimal("-0.01")],
        "times": [datetime(2024, 3, 1, 10, 0, 0, 123_000, UTC)],
        "waits": ["1 mon -2 days +00:01:30"],
        "boxes": ["(1,1),(0,0)", "(3,3),(2,2)"],
        "fee": 1234.56,
        "total": Decimal("9876543210.99"),
        "rate": Decimal("12345678901234567890.000000000000000001"),
        "doubled": Decimal("19753086421.98"),
        "day": date(2024, 2, 29),
        "placed": datetime(2024, 11, 3, 1, 30, 0, 1000, UTC),
        "paid": datetime(2024, 11, 3, 5, 30, 0, 500_000, UTC),
        "note": None,
    }
    for table in (parquet_file(data).read(), duckdb_table(data)):
        first, second = table.to_pylist()
        assert first.pop("opens").isoformat().startswith("23:59:59.999")
        assert first == expected
        assert (second["rate"], second["tags"], second["note"]) == (Decimal("4.25"), [], "none")


def test_check_lists_the_columns_and_what_cuts_their_precision(culvert, kafka, postgres):
    postgres.execute("create table t (id int, tags text[], at timestamp, exact timestamp(3), n numeric(18,2))")

    def listing(settings):
        source = TableSource(kafka, postgres, ONCE | settings)
        return culvert.execute("check", "--connect", *culvert.files(source)).stdout

    lines = [line for line in listing({"numeric.mapping": "best_fit"}).splitlines() if not line.startswith("note:")]
    assert lines[2:5] == ["  table public.t", "    id integer: int32", "    tags text[]: array of string"]
    assert ["timestamp.granularity=micros_long" in line for line in lines[5:7]] == [True, False]
    assert "`numeric.mapping=none` keeps" in lines[7]
    assert "cut" not in listing({"timestamp.granularity": "micros_long"})


@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_a_copy_survives_a_computed_column_and_a_new_required_one(mode, culvert, kafka, database):
    columns = "id int not null primary key, n int, twice int generated always as (n * 2) stored"
    database.execute(f"create table origin ({columns})", f"create table target ({columns})")
    database.execute("insert into origin (id, n) values (1, 2)")
    source = TableSource(kafka, database, BY_ID | {"table.whitelist": "origin"})
    settings = {"insert.mode": mode, "pk.mode": "record_value", "pk.fields": "id", "auto.evolve": "true"}
    sink = TableSink(kafka, database, settings, topic=f"{source.name}origin")
    worker = culvert.start(source, sink)
    source.wait_for(worker, "origin", 1)
    database.execute("alter table origin add tier int not null default 5", "insert into origin (id, n) values (2, 3)")
    sink.records = source.wait_for(worker, "origin", 2)
    drain_and_stop(worker, sink)
    assert database.execute("select id, n, twice, tier from target order by 1") == [(1, 2, 4, None), (2, 3, 6, 5)]


@pytest.mark.parametrize("kind", ["mysql", "mariadb"])
def test_an_invisible_column_is_sent(kind, request, culvert, kafka):
    database = request.getfixturevalue(kind)
    database.execute("create table t (id int primary key, n int invisible)", "insert into t (id, n) values (1, 7)")
    source = TableSource(kafka, database, BY_ID)
    assert source.wait_for(culvert.start(source), "t", 1) == [{"id": 1, "n": 7}]


@pytest.mark.parametrize("granularity", ["connect_logical", "micros_long"])
def test_the_first_day_of_year_one_is_copied_as_it_is(granularity, culvert, kafka, postgres):
    postgres.execute(
        "create table origin as select '0001-01-01'::timestamp as at", "create table target (at timestamp)"
    )
    source = TableSource(kafka, postgres, ONCE | {"table.whitelist": "origin", "timestamp.granularity": granularity})
    sink = TableSink(kafka, postgres, {"timestamp.fields.list": "at"}, topic=f"{source.name}origin")
    worker = culvert.start(source, sink)
    sink.records = source.wait_for(worker, "origin", 1)
    drain_and_stop(worker, sink)
    assert postgres.execute("select at from target") == [(datetime(1, 1, 1),)]


def test_a_day_that_javas_calendar_lacks_is_not_moved(culvert, kafka, postgres):
    postgres.execute("create table t as select '1582-10-10'::date as day")
    assert "date.calendar.system" in log_of_failure(culvert, TableSource(kafka, postgres, ONCE))
    source = TableSource(kafka, postgres, ONCE | {"date.calendar.system": "PROLEPTIC_GREGORIAN"})
    assert source.wait_for(culvert.start(source), "t", 1) == [{"day": (date(1582, 10, 10) - date(1970, 1, 1)).days}]
