"""The web shop's events as rows of a table, in the envelopes that Debezium's PostgreSQL source writes by default."""

import json
from functools import cache

from bench.events import json_values

# Each has its schema, and so ten times the size of the row.
DISTINCT_CHANGES = 20_000
FIRST_LSN = 33_842_488


def _field(name: str, physical: str, logical: str = "", optional: bool = True) -> dict[str, object]:
    named = {"name": f"io.debezium.{logical}", "version": 1} if logical else {}
    return {"type": physical, "optional": optional, **named, "field": name}


def _struct(name: str, fields: list[dict[str, object]], field: str = "", optional: bool = False) -> dict[str, object]:
    return {"type": "struct", "fields": fields, "optional": optional, "name": name} | (
        {"field": field} if field else {}
    )


def _compact(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


ID = _field("id", "int64", optional=False)
ROW = [
    ID,
    _field("event_id", "string", "data.Uuid"),
    _field("user_id", "int64"),
    _field("at", "int64", "time.MicroTimestamp"),
    *(_field(name, "string") for name in ["kind", "url", "agent", "country"]),
    _field("amount", "double"),
    _field("items", "int32"),
    _field("is_returning", "boolean"),
    _field("coupon", "string"),
]
TIMES = [_field(name, "int64") for name in ["ts_ms", "ts_us", "ts_ns"]]
ORIGIN = {"version": "3.3.1.Final", "connector": "postgresql", "name": "shop", "snapshot": "false", "db": "shop"}
TABLE = {"schema": "public", "table": "events"}
SOURCE = [
    *(_field(name, "string") for name in [*ORIGIN, "sequence", *TABLE]),
    *TIMES,
    *(_field(name, "int64") for name in ["txId", "lsn", "xmin"]),
]
TRANSACTION = [_field("id", "string"), _field("total_order", "int64"), _field("data_collection_order", "int64")]
ENVELOPE = _struct(
    "shop.public.events.Envelope",
    [
        *(_struct("shop.public.events.Value", ROW, side, optional=True) for side in ["before", "after"]),
        _struct("io.debezium.connector.postgresql.Source", SOURCE, "source"),
        _struct("event.block", TRANSACTION, "transaction", optional=True),
        _field("op", "string", optional=False),
        *TIMES,
    ],
)
KEY = b'{"schema":%s,"payload":{"id":%%d}}' % _compact(_struct("shop.public.events.Key", [ID]))


def change_key(number: int) -> bytes:
    """Each record has a row of its own, so that the rows can be counted."""
    return KEY % number


@cache
def change_values() -> list[bytes]:
    return [_update(number, json.loads(text)) for number, text in enumerate(json_values()[:DISTINCT_CHANGES])]


def _update(number: int, event: dict[str, int]) -> bytes:
    millis, lsn = event["at"], FIRST_LSN + 384 * number
    row = {"id": number, **event, "at": millis * 1000, "is_returning": event["returning"]}
    times = {"ts_ms": millis, "ts_us": millis * 1000, "ts_ns": millis * 1_000_000}
    position = {"txId": 700 + number, "lsn": lsn, "xmin": None}
    payload = {
        "before": None,
        "after": {field["field"]: row[str(field["field"])] for field in ROW},
        "source": {**ORIGIN, "sequence": f'["{lsn - 384}","{lsn}"]', **TABLE, **times, **position},
        "transaction": None,
        "op": "u",
        **times,
    }
    return _compact({"schema": ENVELOPE, "payload": payload})
