"""Random change events, and settings of Debezium's transforms to send them through."""

import json

from harness.worker import JSON_CONVERTER
from support.differential import data

UNWRAP = "io.debezium.transforms.ExtractNewRecordState"
ROUTER = "io.debezium.transforms.ByLogicalTableRouter"
MODES = ["drop", "tombstone", "rewrite", "rewrite-with-tombstone", "delete-to-tombstone"]
ADDED = ["op", "ts_ms", "table", "lsn", "snapshot", "source.ts_ms", "source.db:Db", "op:kind", "id", "total_order"]
ADDED += ["transaction.id", "absent", "source.absent"]
TOPICS = ["shop.public.orders_1", "shop.public.orders_2", "9é-€_😀.orders_3", "other"]
SOURCE = [
    {"field": "db", "type": "string"},
    {"field": "table", "type": "string", "optional": True},
    {"field": "ts_ms", "type": "int64"},
    {"field": "lsn", "type": "int64", "optional": True, "doc": "A position."},
    {"field": "snapshot", "type": "string", "name": "io.debezium.data.Enum", "parameters": {"allowed": "true,false"}},
]
TRANSACTION = [{"field": "id", "type": "string"}, {"field": "total_order", "type": "int64"}]
REGION = {"field": "region", "type": "string", "optional": True}


def unwrapped(rng):
    keys = _additions(rng) | data.some(rng, {"delete.tombstone.handling.mode": rng.choice(MODES)})
    return _case(rng, {"type": UNWRAP} | keys | data.some(rng, {"replace.null.with.default": "true"}))


def unwrapped_by_old_keys(rng):
    deletes = {"delete.handling.mode": rng.choice(["drop", "rewrite", "none"]), "drop.tombstones": _truth(rng)}
    keys = _additions(rng) | (data.some(rng, deletes) or deletes)
    return _case(rng, {"type": UNWRAP, "replace.null.with.default": "true"} | keys)


def reduced(rng):
    """Java's `delete-to-tombstone` fails where a header lists fields."""
    flags = {"drop.fields.from.key": _truth(rng), "drop.fields.keep.schema.compatible": _truth(rng)}
    keys = {"drop.fields.header.name": "unchanged", "delete.tombstone.handling.mode": rng.choice(MODES[:-1])}
    case = _case(rng, {"type": UNWRAP} | keys | data.some(rng, flags), has_defaults=False)
    for record in case["records"]:
        names = json.dumps(rng.sample(["id", "name", "region", "a", "zeta", "count"], rng.randint(1, 4)))
        record["headers"] = rng.choice([[], [["unchanged", names]], [["unchanged", names]], [["unchanged", None]]])
    return case


def rerouted(rng):
    keys = {"topic.regex": r"(.*)_\d", "topic.replacement": rng.choice(["$1", "$1.all", "all_orders"])}
    keys |= data.some(
        rng,
        {
            "key.enforce.uniqueness": _truth(rng),
            "key.field.name": rng.choice(["shard", "id"]),
            "schema.name.adjustment.mode": rng.choice(["none", "avro", "avro_unicode"]),
        },
    )
    keys |= rng.choice([{}, {"key.field.regex": r".*_([12])", "key.field.replacement": "shard-$1"}])
    return _case(rng, {"type": ROUTER} | keys, has_defaults=False)


def _additions(rng):
    def listed():
        return ", ".join(rng.sample(ADDED, rng.randint(1, 4)))

    keys = {"add.fields": listed(), "add.headers": listed(), "route.by.field": "region"}
    return data.some(rng, keys | {"add.fields.prefix": rng.choice(["_", "cdc_"]), "add.headers.prefix": "h."})


def _case(rng, step, has_defaults=True):
    """Two tables take turns. Java's router puts a null's default in its place, and so does its dropping of fields."""
    tables = [_table(rng, topic, has_defaults) for topic in rng.sample(TOPICS, 2)]
    converter = {"type": JSON_CONVERTER}
    records = [_record(rng, *rng.choice(tables)) for _ in range(8)]
    return {"reader": converter, "steps": [step], "writer": converter, "records": records}


def _table(rng, topic, has_defaults):
    def struct(fields, **attributes):
        return {"type": "struct", "fields": fields} | attributes

    columns = [*data.struct_schema(rng, 1)["fields"], REGION]
    if not has_defaults:
        columns = [{key: it for key, it in column.items() if key != "default"} for column in columns]
    row = struct(columns, name=f"{topic}.Value", optional=True) | data.some(rng, {"version": 3, "doc": "A row."})
    fields = [
        row | {"field": "before"},
        row | {"field": "after"},
        struct(SOURCE, field="source", name="io.debezium.connector.postgresql.Source"),
        struct(TRANSACTION, field="transaction", optional=True),
        {"field": "op", "type": "string"},
        {"field": "ts_ms", "type": "int64", "optional": True},
    ]
    return topic, struct(columns[:2], name=f"{topic}.Key"), struct(fields, name=f"{topic}.Envelope", version=2)


def _record(rng, topic, key_schema, schema):
    def message(schema, payload):
        return json.dumps({"schema": schema, "payload": payload})

    def row():
        return data.value(rng, schema["fields"][0] | {"optional": False})

    operation = rng.choice("cruuddt")
    rows = {"before": row() if operation in "ud" else None, "after": row() if operation in "cru" else None}
    event = message(schema, data.value(rng, schema) | rows | {"op": operation})
    no_event = message(key_schema, data.value(rng, key_schema))
    key = rng.choice([None, *[message(key_schema, data.value(rng, key_schema))] * 5])
    value = rng.choice([None, None, no_event, *[event] * 9])
    return {"topic": topic, "timestamp": None, "key": key, "value": value, "headers": rng.choice([[], [["h", "x"]]])}


def _truth(rng):
    return rng.choice(["true", "false"])
