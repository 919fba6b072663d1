"""The records of every measurement: a web shop's events, the same in each run."""

import io
import json
import random
import uuid
from functools import cache

import fastavro

# Longer backlogs repeat these, at a distance that no codec's window spans.
DISTINCT_EVENTS = 200_000
AVRO_SCHEMA_ID = 1
AVRO_FIELDS = {
    "event_id": "string",
    "user_id": "long",
    "at": "long",
    "kind": "string",
    "url": "string",
    "agent": "string",
    "country": "string",
    "amount": "double",
    "items": "int",
    "returning": "boolean",
    "coupon": ["null", "string"],
}
AVRO_SCHEMA = {
    "type": "record",
    "name": "Event",
    "fields": [{"name": name, "type": kind} for name, kind in AVRO_FIELDS.items()],
}
KINDS = ["view", "view", "view", "click", "search", "cart", "purchase"]
DEPARTMENTS = ["shoes", "books", "garden", "toys"]
SYSTEMS = ["Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64", "Linux; Android 14"]
COUNTRIES = ["US", "US", "DE", "IN", "BR", "JP", "FI", "GB"]


@cache
def json_values() -> list[bytes]:
    return [json.dumps(event, separators=(",", ":")).encode() for event in _events()]


def sized_values(size: int) -> list[bytes]:
    """JSON objects of that many bytes, cut from the events' text."""
    text = b"".join(json_values()).replace(b'"', b"'")
    length = size - len(b'{"text":""}')
    return [b'{"text":"%s"}' % text[start : start + length] for start in range(0, len(text) - length, length)]


@cache
def avro_values() -> list[bytes]:
    """In Confluent's framing: a zero byte, the schema's id, then the datum."""
    schema, frame = fastavro.parse_schema(AVRO_SCHEMA), b"\0" + AVRO_SCHEMA_ID.to_bytes(4, "big")

    def encode(event: dict[str, object]) -> bytes:
        datum = io.BytesIO()
        fastavro.schemaless_writer(datum, schema, event)
        return frame + datum.getvalue()

    return [encode(event) for event in _events()]


def user_key(number: int) -> bytes:
    """One of a million keys, in a scattered order."""
    return b"user-%d" % (number * 7919 % 1_000_003)


@cache
def _events() -> list[dict[str, object]]:
    rng = random.Random(1)
    return [
        {
            "event_id": str(uuid.UUID(int=rng.getrandbits(128))),
            "user_id": int(rng.paretovariate(0.3)) % 5_000_000,
            "at": 1_700_000_000_000 + 7 * number + rng.randrange(500),
            "kind": rng.choice(KINDS),
            "url": f"https://shop.example/{rng.choice(DEPARTMENTS)}/{rng.randrange(90_000)}?page={rng.randrange(9)}",
            "agent": f"Mozilla/5.0 ({rng.choice(SYSTEMS)}) Chrome/{rng.randrange(110, 131)}.0 Safari/537.36",
            "country": rng.choice(COUNTRIES),
            "amount": rng.randrange(50_000) / 100,
            "items": rng.randrange(12),
            "returning": rng.random() < 0.6,
            "coupon": f"SAVE{rng.randrange(50)}" if rng.random() < 0.1 else None,
        }
        for number in range(DISTINCT_EVENTS)
    ]
