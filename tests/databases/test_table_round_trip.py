"""A table of every type goes to Kafka, and into an existing table of the same types."""

import pytest

from support.culvert import drain_and_stop
from support.jdbc import ONCE, TableSink, TableSource

TIMES = ["'2024-07-01 00:30:00.123'", "'1969-12-31 23:59:59.999'"]
DATES = ["'2024-02-29'", "'0001-01-01'"]
TEXTS = ["'é😀 ''q'''", "''"]
COMMON = {
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775807", "9223372036854775807"],
    "double precision": ["0.1", "-1.7976931348623157e308"],
    "decimal(12,4)": ["-12345678.9012", "0.0001"],
    "varchar(9)": TEXTS,
    "text": TEXTS,
    "boolean": ["true", "false"],
}
# Each type's two values. A third row has only nulls.
TYPES = {
    "postgres": COMMON
    | {
        "real": ["0.1", "'NaN'"],
        "float8": ["'Infinity'", "'-Infinity'"],
        "numeric": ["123456789012345678901234567890.000000001", "-10000"],
        "numeric(3,-2)": ["12300", "0"],
        "money": ["12.34", "-92233720368547758.07"],
        "oid": ["4294967295", "0"],
        "char(3)": ["'x'", "'abc'"],
        "mood": ["'glad'", "'sad'"],
        "bytea": ["'\\x00ff'", "''"],
        "bit(1)": ["'1'", "'0'"],
        "bit(8)": ["'11111110'", "'00000101'"],
        "bit(11)": ["'10000000011'", "'00000000000'"],
        "date": DATES,
        "time": ["'00:00:00.001'", "'23:59:59.999'"],
        "timetz": ["'12:00:00.5+02'", "'01:00:00-03'"],
        "timestamp": TIMES,
        "timestamp(3)": ["'infinity'", "'0001-01-01 00:00:00'"],
        "timestamptz": ["'2024-11-03 05:30:00.5+00'", "'9999-12-31 23:59:59+00'"],
        "json": ["""'{"b": 1,  "a": 2}'""", "'null'"],
        "jsonb": ["""'{"b": [1]}'""", "'7'"],
        "xml": ["'<a/>'", "'text'"],
        "uuid": ["'550e8400-e29b-41d4-a716-446655440000'", "'00000000-0000-0000-0000-000000000000'"],
    },
    "mysql": COMMON
    | {
        "tinyint": ["-128", "127"],
        "tinyint unsigned": ["255", "0"],
        "smallint unsigned": ["65535", "0"],
        "mediumint": ["-8388608", "8388607"],
        "mediumint unsigned": ["16777215", "0"],
        "int unsigned": ["4294967295", "0"],
        "bigint unsigned": ["18446744073709551615", "0"],
        "tinyint(1)": ["1", "2"],
        "bit(64)": ["200", "18446744073709551615"],
        "time(6)": ["'12:00:00'", "'-100:00:00.000001'"],
        "float": ["0.1", "16777215"],
        "decimal(65,30)": ["-1" + "0" * 34 + "." + "0" * 29 + "1", "0"],
        "bit(1)": ["1", "0"],
        "bit(8)": ["254", "5"],
        "bit(20)": ["1000000", "200"],
        "char(3)": ["'x'", "'abc'"],
        "enum('glad', 'sad')": ["'glad'", "'sad'"],
        "set('a', 'b')": ["'a,b'", "''"],
        "json": ["""'{"b": [1]}'""", "'7'"],
        "binary(2)": ["x'00ff'", "x'0000'"],
        "blob": ["x'00ff'", "''"],
        "geometry": ["point(1, 2)", "point(0, 0)"],
        "date": DATES,
        "year": ["2024", "1901"],
        "time(3)": ["'00:00:00.001'", "'23:59:59.999'"],
        "datetime(3)": TIMES,
        "datetime": ["'9999-12-31 23:59:59'", "'1000-01-01 00:00:00'"],
        "timestamp(3)": ["'2024-07-01 00:30:00.123'", "'1971-01-01 00:00:00'"],
    },
    "sqlite": COMMON
    | {
        "integer": ["1", "9223372036854775807"],
        "tinyint": ["-128", "127"],
        "real": ["0.5", "3.141592653589793"],
        "numeric": ["1.25", "7"],
        "blob": ["x'00ff'", "x''"],
        "date": ["1709164800000", "-86400000"],
        "time": ["3600500", "0"],
        "timestamp": ["1719793800123", "-1"],
    },
}
TYPES["mariadb"] = TYPES["mysql"] | {"uuid": TYPES["postgres"]["uuid"], "inet6": ["'::1'", "'fe80::1'"]}
# The same time is written with another offset, and MySQL prints few of a float's digits.
COMPARED = {"timetz": "({} at time zone 'UTC')::text", "float": "{} + 0e0"}


@pytest.mark.parametrize(
    ("zone", "epoch_millis"), [("UTC", 0), ("America/New_York", 5 * 3_600_000), ("GMT+5", -5 * 3_600_000)]
)
@pytest.mark.also_through_jar
def test_every_type_comes_back_equal(zone, epoch_millis, culvert, kafka, database):
    types = TYPES[database.kind]
    columns = ", ".join(f"c{number} {ty}" for number, ty in enumerate(types))
    rows = [", ".join(values[row] for values in types.values()) for row in (0, 1)] + [", ".join(["null"] * len(types))]
    database.execute(
        *(["create type mood as enum ('glad', 'sad')"] if database.kind == "postgres" else []),
        *(f"create table {table} (id int primary key, {columns})" for table in ("origin", "inserted", "upserted")),
        *(f"insert into origin values ({id}, {row})" for id, row in enumerate(rows)),
        f"create table epoch (at {database.timestamp})",
        "insert into epoch values ('1970-01-01 00:00:00')",
    )
    source = TableSource(kafka, database, ONCE | {"table.whitelist": "origin,epoch", "db.timezone": zone})
    into = {"topics": f"{source.name}origin", "db.timezone": zone, "pk.mode": "record_value", "pk.fields": "id"}
    sinks = [
        TableSink(kafka, database, into | {"insert.mode": mode, "table.name.format": f"{mode}ed"})
        for mode in ("insert", "upsert")
    ]
    worker = culvert.start(source)
    assert source.wait_for(worker, "epoch", 1) == [{"at": epoch_millis}]
    sinks[0].records = sinks[1].records = source.wait_for(worker, "origin", 3)
    drain_and_stop(culvert.start(*sinks), *sinks)

    plain = "{}::text" if database.kind == "postgres" else "{}"
    compared = ", ".join(COMPARED.get(ty, plain).format(f"c{number}") for number, ty in enumerate(types))
    if database.kind == "postgres":
        compared = compared.replace(f"c{list(types).index('numeric')}::text", f"c{list(types).index('numeric')}")
    origin, inserted, upserted = (
        [dict(zip(types, row, strict=True)) for row in database.execute(f"select {compared} from {table} order by id")]
        for table in ("origin", "inserted", "upserted")
    )
    assert inserted == origin
    assert upserted == origin


def test_jvm_is_the_processs_zone_and_granularity_keeps_microseconds(culvert, kafka, served_database):
    served_database.execute(f"create table t (at {served_database.timestamp})")
    served_database.execute("insert into t values ('1970-01-01 09:00:01.000002')")
    expected = {
        "connect_logical": 1000,
        "micros_long": 1_000_002,
        "nanos_string": "1000002000",
        "nanos_iso_datetime_string": "1970-01-01T09:00:01.000002000",
    }
    sources = [
        TableSource(kafka, served_database, ONCE | {"db.timezone": "jvm", "timestamp.granularity": granularity})
        for granularity in expected
    ]
    worker = culvert.start(*sources, environment={"TZ": "Asia/Tokyo"})
    assert [source.wait_for(worker, "t", 1)[0]["at"] for source in sources] == list(expected.values())
