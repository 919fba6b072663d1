"""Every Connect type against every column type: the value reads back equal, or the record is refused."""

import base64
import json
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple
from uuid import UUID

import pytest

from harness.kafka import Record
from support.jdbc import TableSink, dead_offsets, envelope, tolerant

EPOCH = datetime(1970, 1, 1)
IDENTIFIER = UUID("550e8400-e29b-41d4-a716-446655440000")


class Sample(NamedTuple):
    schema: dict
    payload: Any
    # Whatever a column gives back must be this, in one of its forms.
    meaning: Any


def plain(ty, payload):
    return Sample({"type": ty}, payload, payload)


def logical(name, ty, payload, meaning, **more):
    return Sample({"type": ty, "name": f"org.apache.kafka.connect.data.{name}", "version": 1} | more, payload, meaning)


def decimal(text):
    sign, digits, exponent = Decimal(text).as_tuple()
    unscaled = int("".join(map(str, digits))) * (-1) ** sign
    payload = base64.b64encode(unscaled.to_bytes(20, signed=True)).decode()
    return logical("Decimal", "bytes", payload, Decimal(text), parameters={"scale": str(-exponent)})


def binary(data):
    return Sample({"type": "bytes"}, base64.b64encode(data).decode(), data)


def array(items, payload):
    return Sample({"type": "array", "items": items | {"optional": True}}, payload, payload)


SAMPLES = {
    "true": plain("boolean", True),
    "one": plain("int8", 1),
    "negative": plain("int8", -56),
    "ninety": plain("int16", 90),
    "year": plain("int16", 2024),
    "digits of a date": plain("int32", 20240102),
    "epoch seconds": plain("int64", 1712030415),
    "beyond a double": plain("int64", 2**53 + 1),
    "float": plain("float", 2.75),
    "whole double": plain("double", 3.0),
    "tenth": plain("double", 0.1),
    "long double": plain("double", 3.141592653589793),
    "huge double": plain("double", 1e300),
    "whole decimal": decimal("12.00"),
    "decimal": decimal("-2.75"),
    "beyond 63 bits": decimal("18446744073709551615"),
    "long decimal": decimal("12345678901234567890.12"),
    "word": plain("string", "glad"),
    "spaces": plain("string", "glad" + " " * 20),
    "accent": plain("string", "é"),
    "wide letters": plain("string", "é" * 40),
    "wide letters and spaces": plain("string", "é" * 120 + " " * 20),
    "backslash": plain("string", "\\x41"),
    "number text": plain("string", "90"),
    "index text": plain("string", "2"),
    "fraction text": plain("string", "2.75"),
    "digits text": plain("string", "20240102"),
    "now": plain("string", "now"),
    "ambiguous day": plain("string", "01/02/2024"),
    "date text": plain("string", "2024-01-02"),
    "time text": plain("string", "10:30:00"),
    "timestamp text": plain("string", "2024-01-02T10:30:00"),
    "offset text": plain("string", "2024-01-02T10:30:00+05:00"),
    "json text": plain("string", '{"a": [1]}'),
    "uuid text": plain("string", str(IDENTIFIER)),
    "address": plain("string", "10.0.0.1"),
    "bytes": binary(b"\x00\xff\x01\x02"),
    "short bytes": binary(b"ab"),
    "date": logical("Date", "int32", 19724, date(2024, 1, 2)),
    "new year": logical("Date", "int32", 19723, date(2024, 1, 1)),
    "time": logical("Time", "int32", 37_800_500, time(10, 30, 0, 500_000)),
    "timestamp": logical("Timestamp", "int64", 1_704_191_400_123, datetime(2024, 1, 2, 10, 30, 0, 123_000)),
    "midnight": logical("Timestamp", "int64", 1_704_153_600_000, datetime(2024, 1, 2)),
    "integers": array({"type": "int32"}, [1, None, 90]),
    "fractions": array({"type": "double"}, [2.75]),
    "texts": array({"type": "string"}, ['a"b', "NULL", "c\\,{"]),
    "matrix": array({"type": "array", "items": {"type": "int32"}}, [[1, 2], [3, 4]]),
    "struct": Sample({"type": "struct", "fields": [{"field": "a", "type": "int32"}]}, {"a": 1}, {"a": 1}),
    "map": Sample({"type": "map", "keys": {"type": "string"}, "values": {"type": "double"}}, {"a": 0.5}, {"a": 0.5}),
}

# Each type, with some of the samples that it must not refuse.
COMMON = {
    "boolean": ["true", "one"],
    "smallint": ["ninety", "whole double", "whole decimal", "number text"],
    "integer": ["epoch seconds", "negative"],
    "bigint": ["beyond a double"],
    "double precision": ["float", "long double", "huge double", "decimal", "epoch seconds"],
    "decimal(24,4)": ["decimal", "tenth", "long double", "fraction text", "beyond a double"],
    "varchar(9)": ["word", "ninety", "backslash"],
    "text": ["spaces", "long decimal", "long double", "short bytes"],
    "date": ["date", "date text", "midnight"],
    "time(3)": ["time", "time text"],
    "json": ["json text", "integers", "texts", "matrix", "struct", "map"],
}
MYSQL = COMMON | {
    "tinyint unsigned": ["ninety"],
    "mediumint": ["negative"],
    "bigint unsigned": ["beyond 63 bits"],
    "float": ["float", "tenth"],
    "bit(1)": ["true"],
    "bit(8)": ["ninety", "number text"],
    "bit(64)": ["beyond 63 bits"],
    "char(4)": ["word", "accent"],
    "tinytext": ["spaces", "wide letters"],
    "tinytext character set latin1": ["wide letters and spaces"],
    "enum('glad', 'sad')": ["word"],
    "set('glad', 'sad')": ["word"],
    "binary(4)": ["bytes"],
    "blob": ["bytes", "backslash"],
    "year": ["year", "new year"],
    "datetime(3)": ["timestamp", "date", "timestamp text", "offset text"],
    "timestamp(3) null": ["timestamp"],
}
COLUMNS = {
    "postgres": COMMON
    | {
        "real": ["float", "tenth"],
        "numeric": ["long decimal", "huge double"],
        "money": ["decimal", "float", "ninety"],
        "oid": ["epoch seconds"],
        "char(4)": ["word"],
        "name": ["word", "accent"],
        '"char"': ["index text"],
        "short": ["word"],
        "mood": ["word"],
        "bytea": ["bytes", "backslash"],
        "bit(1)": ["true"],
        "bit(8)": ["ninety"],
        "timetz": ["time", "time text"],
        "timestamp": ["timestamp", "date", "timestamp text", "offset text"],
        "timestamptz": ["timestamp", "timestamp text", "offset text"],
        "interval": ["time text"],
        "jsonb": ["json text", "struct", "map", "matrix"],
        "uuid": ["uuid text"],
        "inet": ["address"],
        "int4range": [],
        "integer[]": ["integers", "matrix"],
        "numeric[]": ["fractions"],
        "text[]": ["texts"],
        "interval[]": [],
        "timestamp[]": [],
    },
    "mysql": MYSQL,
    "mariadb": MYSQL | {"uuid": ["uuid text"]},
    "sqlite": COMMON | {"real": ["long double"], "numeric": ["decimal", "timestamp"], "blob": ["bytes"]},
}
# These forms say what Python's drivers would leave out.
SELECTED = {
    "postgres": {"money": "{}::numeric", "bit(1)": "{}::int", "bit(8)": "{}::int", "inet": "host({})"},
    "mysql": dict.fromkeys(["bit(1)", "bit(8)", "bit(64)"], "cast({} as unsigned)") | {"float": "{} + 0e0"},
    "sqlite": {},
}
SELECTED["mariadb"] = SELECTED["mysql"]
SCALES = {"decimal(24,4)": 4, "money": 2}


def forms(value, counts_times=False):
    """The values that are the same as `value`, in a way that lets them be compared."""
    match value:
        case bool() | int() | float() | Decimal():
            return [Decimal(repr(value) if isinstance(value, float) else value), value]
        case datetime():
            wall = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return [wall] + [Decimal((wall - EPOCH) // timedelta(milliseconds=1))] * counts_times
        case date():
            year = [Decimal(value.year)] if (value.month, value.day) == (1, 1) else []
            return forms(datetime.combine(value, time()), counts_times) + year
        case time():
            span = datetime.combine(EPOCH, value.replace(tzinfo=None)) - EPOCH - (value.utcoffset() or timedelta())
            return [span] + [Decimal(span // timedelta(milliseconds=1))] * counts_times
        case bytes():
            return [value]
        case str():
            return [value, value.encode(), *parsed(value)]
        case _:
            return [value]


def parsed(text):
    """What a text stands for, if it says so without doubt. Digits alone are a number, and no date."""
    with suppress(InvalidOperation):
        return [Decimal(text)]
    for parse in (json.loads, datetime.fromisoformat, time.fromisoformat, UUID):
        with suppress(ValueError):
            return forms(parse(text))
    return []


def is_equal(stored, meaning, column, kind):
    if isinstance(stored, list) and isinstance(meaning, list):
        return len(stored) == len(meaning) and all(
            is_equal(*it, column, kind) for it in zip(stored, meaning, strict=True)
        )
    wanted = forms(meaning, counts_times=kind == "sqlite")
    if column == "char(4)":
        stored = stored.rstrip()
    if column == "float":
        # It was widened on its way here, and has seven digits.
        stored = float(f"{stored:.7g}") if stored % 1 else stored
    if column in SCALES:
        wanted += [round(it, SCALES[column]) for it in wanted if isinstance(it, Decimal) and abs(it) < 10**20]
    return any(it in wanted for it in forms(stored))


@pytest.mark.also_through_jar
def test_each_pair_of_types_reads_back_equal_or_is_refused(culvert, kafka, database):
    kind, columns = database.kind, COLUMNS[database.kind]
    own_types = ["create type mood as enum ('glad', 'sad')", "create domain short as varchar(5)"]
    definitions = ", ".join(f"c{number} {ty}" for number, ty in enumerate(columns))
    database.execute(*own_types * (kind == "postgres"), f"create table target (id int, {definitions})")
    pairs = [(number, column, name) for number, column in enumerate(columns) for name in SAMPLES]
    sink = tolerant(TableSink(kafka, database))
    sink.send(
        Record(sink.topic, envelope({"id": id, f"c{it}": SAMPLES[name].payload}, {f"c{it}": SAMPLES[name].schema}))
        for id, (it, _, name) in enumerate(pairs)
    )
    culvert.drain(sink)

    selected = ", ".join(SELECTED[kind].get(ty, "{}").format(f"c{number}") for number, ty in enumerate(columns))
    rows = {id: values for id, *values in database.execute(f"select id, {selected} from target")}
    assert sorted([*rows, *dead_offsets(kafka, sink)]) == list(range(len(pairs)))
    changed = {
        (name, column): rows[id][number]
        for id, (number, column, name) in enumerate(pairs)
        if id in rows and not is_equal(rows[id][number], SAMPLES[name].meaning, column, kind)
    }
    assert changed == {}
    refused = {(name, column) for id, (_, column, name) in enumerate(pairs) if id not in rows}
    assert refused & {(name, column) for column, names in columns.items() for name in names} == set()
