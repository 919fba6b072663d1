"""Random cases: converters, a few steps, and records to send through them."""

import json

from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.differential import data, patterns

PACKAGE = "org.apache.kafka.connect.transforms."
HEADER_CONVERTER = "org.apache.kafka.connect.storage.SimpleHeaderConverter"
HEADER_NAMES = ["h", "trace", "id"]
# Java's guess changes these, and Culvert's own tests show that they stay text.
MISREAD_HEADERS = {"+5", "007", " 7", "1e3", "5.", "1e400", "null", "1999-13-40"}
HEADER_TEXTS = [text for text in data.STRINGS if text not in MISREAD_HEADERS]
HEADER_TEXTS += ["1.0", "1.50", "10:11:12.123Z", "2020-01-02T10:11:12.123Z", "[1, 300]", "[a,b]", '"5"']
CAST_TYPES = ["int8", "int16", "int32", "int64", "float32", "float64", "boolean", "string", "string", "INT32"]
TIME_TYPES = ["string", "unix", "Date", "Time", "Timestamp"]
PRECISIONS = ["seconds", "milliseconds", "microseconds", "nanoseconds"]
TRANSFORMS = [
    *["Cast", "ExtractField", "Flatten", "HeaderFrom", "HoistField", "InsertField", "MaskField", "ReplaceField"],
    *["SetSchemaMetadata", "TimestampConverter", "ValueToKey", "InsertHeader", "DropHeaders", "TimestampRouter"],
]
WITHOUT_PARTS = {"ValueToKey", "InsertHeader", "DropHeaders", "TimestampRouter"}


def converted(rng):
    """No step: JSON in, and any converter out."""
    case, _ = _records(rng, structured=0.5)
    case["writer"] = rng.choice([case["writer"], {"type": STRING_CONVERTER}, {"type": HEADER_CONVERTER}])
    if '"bytes"' in json.dumps(case["records"]).replace("\\", "") and case["writer"]["type"] == STRING_CONVERTER:
        return converted(rng)  # Java prints the address of an array.
    return case


def transformed(rng, name):
    case, fields = _records(rng)
    return case | {"steps": [_transform(rng, name, fields)]}


def chained(rng):
    case, fields = _records(rng)
    return case | {"steps": [_transform(rng, name, fields) for name in rng.choices(TRANSFORMS, k=rng.randint(2, 3))]}


def filtered(rng):
    steps = [
        _step("predicates.HasHeaderKey", {"name": rng.choice(HEADER_NAMES)}),
        _step("predicates.RecordIsTombstone", {}),
        _step("Filter", {}),
    ]
    return _records(rng)[0] | {"steps": rng.choices(steps, [3, 3, 1])}


def date_written(rng):
    moments = [data.moment(rng) for _ in range(8)] + [rng.randint(-(10**14), 10**15)]
    keys = {"target.type": "string", "format": patterns.date_pattern(rng)}
    return _plain(_step("TimestampConverter$Value", keys), [_record(value=str(moment)) for moment in moments])


def date_read(rng):
    pattern, texts = patterns.date_pattern_with_texts(rng)
    keys = {"target.type": "unix", "format": pattern}
    return _plain(_step("TimestampConverter$Value", keys), [_record(value=json.dumps(text)) for text in texts])


def routed(rng):
    regex, topics = patterns.regex_with_topics(rng)
    router = _step("RegexRouter", {"regex": regex, "replacement": patterns.replacement(rng, regex)})
    step = rng.choice([router, router, _step("predicates.TopicNameMatches", {"pattern": regex})])
    return _plain(step, [_record(topic=topic) for topic in topics])


def _plain(step, records):
    converter = {"type": JSON_CONVERTER, "schemas.enable": "false"}
    return {"reader": converter, "steps": [step], "writer": converter, "records": records}


def _record(**members):
    return {"topic": "events", "timestamp": None, "key": None, "value": None, "headers": []} | members


def _step(name, keys):
    return {"type": PACKAGE + name} | keys


def _records(rng, structured=0.85):
    """A case without steps, and the names of its records' fields. Two shapes take turns, to try the caches."""
    is_structured, has_schema = rng.random() < structured, rng.random() < 0.6
    schemas = [data.struct_schema(rng) if is_structured else data.schema(rng) for _ in range(2)]
    samples = [data.json_object(rng) if is_structured else data.json_value(rng) for _ in range(2)]

    def message(shape):
        if rng.random() < 0.05:
            return None
        if has_schema:
            return json.dumps({"schema": schemas[shape], "payload": data.value(rng, schemas[shape])})
        fresh = {name: data.json_value(rng, 1) for name in samples[shape]} if is_structured else data.json_value(rng)
        return json.dumps(rng.choice([samples[shape], fresh]))

    def record(shape):
        headers = [[rng.choice(HEADER_NAMES), rng.choice([*HEADER_TEXTS, None])] for _ in range(rng.randrange(3))]
        timestamp = rng.choice([None, *[abs(data.moment(rng))] * 4])
        return _record(timestamp=timestamp, key=message(shape), value=message(shape), headers=headers)

    case = {
        "reader": {"type": JSON_CONVERTER, "schemas.enable": str(has_schema)} | _use_defaults(rng),
        "steps": [],
        "writer": {"type": JSON_CONVERTER, "decimal.format": rng.choice(["BASE64", "NUMERIC"])} | _use_defaults(rng),
        "records": [record(shape) for shape in (0, 0, 1, 0)],
    }
    if has_schema:
        return case, [field["field"] for field in schemas[0].get("fields", [])]
    return case, list(samples[0]) if is_structured else []


def _use_defaults(rng):
    return rng.choice([{}, {"replace.null.with.default": "true"}])


def _transform(rng, name, fields):
    def field():
        return rng.choice(fields if fields and rng.random() < 0.9 else data.NAMES)

    def listed(item=field):
        return ",".join(item() for _ in range(rng.randint(1, 3)))

    def new_field():
        return rng.choice([*data.NAMES, *"pqrstuvw"]) + rng.choice(["", "", "!", "?"])

    match name:
        case "Cast" if fields:
            keys = {"spec": listed(lambda: f"{field()}:{rng.choice(CAST_TYPES)}")}
        case "Cast":
            keys = {"spec": rng.choice(CAST_TYPES)}
        case "ExtractField" if rng.random() < 0.5:
            path = [field(), *rng.sample(data.NAMES, rng.randrange(2))]
            keys = {"field": ".".join(rng.choice([it, f"`{it}`"]) for it in path), "field.syntax.version": "V2"}
        case "ExtractField" | "HoistField":
            keys = {"field": field()}
        case "Flatten":
            keys = data.some(rng, {"delimiter": rng.choice(["_", "", "::"])})
        case "HeaderFrom":
            names = listed()
            headers = ",".join(rng.choice(HEADER_NAMES) for _ in names.split(","))
            keys = {"fields": names, "headers": headers, "operation": rng.choice(["move", "copy"])}
        case "InsertField":
            keys = data.some(rng, {f"{it}.field": new_field() for it in ("topic", "partition", "offset", "timestamp")})
            keys |= rng.choice([{}, {"static.field": new_field(), "static.value": rng.choice(data.STRINGS)}])
        case "MaskField":
            replacement = rng.choice(["***", "7", "-300", "1.5", "1e2", "99999999999", "true"])
            keys = {"fields": listed()} | data.some(rng, {"replacement": replacement})
        case "ReplaceField":
            renames = listed(lambda: f"{field()}:{rng.choice([*data.NAMES, *'pqrstuvw'])}")
            keys = data.some(rng, {"include": listed(), "exclude": listed(), "renames": renames})
        case "SetSchemaMetadata":
            keys = data.some(rng, {"schema.name": "shop.Renamed", "schema.version": "7"})
        case "TimestampConverter":
            keys = {"target.type": rng.choice(TIME_TYPES), "format": rng.choice(["yyyy-MM-dd", "y-M-d HH:mm:ss", "S"])}
            keys |= data.some(rng, {"unix.precision": rng.choice(PRECISIONS)}) | ({"field": field()} if fields else {})
        case "ValueToKey":
            keys = {"fields": listed()}
        case "InsertHeader":
            keys = {"header": rng.choice(HEADER_NAMES), "value.literal": rng.choice(HEADER_TEXTS)}
        case "DropHeaders":
            keys = {"headers": listed(lambda: rng.choice(HEADER_NAMES))}
        case "TimestampRouter":
            topic = "".join(rng.choices(["${topic}", "${timestamp}", "-", "$1", "\\", "${other}"], k=4))
            keys = data.some(rng, {"topic.format": topic, "timestamp.format": rng.choice(["yyyy/MM/dd/HH", "YYYY-ww"])})
    part = "" if name in WITHOUT_PARTS else rng.choice(["$Key", "$Value"])
    return _step(name + part, keys | _use_defaults(rng))
