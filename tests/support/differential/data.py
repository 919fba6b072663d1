"""Random schemas in JsonConverter's notation, values that fit them, and schemaless JSON."""

import base64

NAMES = ["id", "name", "at", "a", "b", "a.b", "value", "zeta", "alpha", "user_id", "é", "Aa", "BB", "count", "x y"]
STRINGS = [
    *["", "text", "true", "TRUE", "yes", "0", "7", "-128", "+5", "007", "300", "70000", "3000000000", " 7", "1.5"],
    *["1e3", " 2.5f ", ".5", "5.", "NaN", "-Infinity", "inf", "1e400", "null", "2020-01-02", "2020-01-02 03:04:05"],
    *["1999-13-40", 'a"b\\c', "line\n\x1fbreak", "é€😀", "[1, 2]", '{"a": 1}'],
]
FLOATS = [0.0, 1.0, -1.5, 0.1, 2.75, 255.9, -129.5, 1e-4, 65536.5, 1e7, 1.5e10, -4e18, 1.25e30]
INTEGER_BITS = {"int8": 8, "int16": 16, "int32": 32, "int64": 64}
PRIMITIVES = [*INTEGER_BITS, "int64", "float", "double", "boolean", "string", "string", "string", "bytes"]
LOGICAL = {"Decimal": "bytes", "Date": "int32", "Time": "int32", "Timestamp": "int64"}
LOGICAL_PACKAGE = "org.apache.kafka.connect.data."


def struct_schema(rng, depth=2):
    names = rng.sample(NAMES, rng.randint(0, 7))
    fields = [schema(rng, depth - 1) | {"field": name} for name in names]
    return _with_attributes(rng, {"type": "struct", "fields": fields})


def schema(rng, depth=2):
    match rng.randrange(16):
        case 0 | 1 | 2 if depth > 0:
            return struct_schema(rng, depth)
        case 3 if depth > 0:
            bare = {"type": "array", "items": schema(rng, depth - 1)}
        case 4 if depth > 0 and rng.random() < 0.5:
            keys = {"type": rng.choice(["string", "int32"])}
            bare = {"type": "map", "keys": keys, "values": schema(rng, depth - 1)}
        case 5 | 6 | 7:
            name = rng.choice(list(LOGICAL))
            bare = {"type": LOGICAL[name], "name": LOGICAL_PACKAGE + name, "version": 1}
            if name == "Decimal":
                bare["parameters"] = {"scale": rng.choice("0028")}
        case _:
            bare = {"type": rng.choice(PRIMITIVES)}
    return _with_attributes(rng, bare)


def _with_attributes(rng, bare):
    labels = {"name": "shop.Thing", "version": 2, "doc": "A thing.", "parameters": {"z": "1", "a": "2"}}
    result = {key: label for key, label in labels.items() if rng.random() < 0.15} | bare
    # Java's JsonConverter cannot read the default of a struct, and expands defaults within defaults.
    if bare["type"] != "struct" and "'default'" not in str(bare) and rng.random() < 0.2:
        result["default"] = value(rng, bare)
    return result | {"optional": rng.random() < 0.5}


def value(rng, schema):
    if schema.get("optional") and rng.random() < 0.25:
        return None
    match schema.get("name", "").removeprefix(LOGICAL_PACKAGE), schema["type"]:
        case "Decimal", _:
            unscaled = integer(rng, rng.choice([8, 32, 80]))
            return base64.b64encode(unscaled.to_bytes(11, signed=True)).decode()
        case "Date", _:
            return rng.choice([0, rng.randint(-30_000, 30_000)])
        case "Time", _:
            return rng.randrange(86_400_000)
        case "Timestamp", _:
            return moment(rng)
        case _, "struct":
            return {field["field"]: value(rng, field) for field in schema["fields"]}
        case _, "array":
            return [value(rng, schema["items"]) for _ in range(rng.randrange(3))]
        case _, "map" if schema["keys"]["type"] == "string":
            return {name: value(rng, schema["values"]) for name in rng.sample(NAMES, rng.randrange(5))}
        case _, "map":
            return [[integer(rng, 32), value(rng, schema["values"])] for _ in range(rng.randrange(5))]
        case _, "float" | "double":
            return rng.choice([*FLOATS, round(rng.uniform(-1000, 1000), 2)])
        case _, "boolean":
            return rng.random() < 0.5
        case _, "string":
            return rng.choice(STRINGS)
        case _, "bytes":
            return base64.b64encode(rng.randbytes(rng.randrange(5))).decode()
        case _, kind:
            return integer(rng, INTEGER_BITS[kind])


def integer(rng, bits):
    limit = 1 << (bits - 1)
    return rng.choice([0, 1, -1, limit - 1, -limit, rng.randrange(-128, 128), rng.randrange(-limit, limit)])


def moment(rng):
    """Milliseconds since the epoch, often around a new year, at midnight or within the first day."""
    day = 86_400_000
    new_year = round(rng.randint(-60, 120) * 365.2425) + rng.randint(-7, 7)
    start = rng.choice([0, new_year, new_year, rng.randint(-25_000, 45_000), rng.randint(17_000, 22_000)]) * day
    return start + rng.choice([0, day // 2, rng.randrange(day), rng.randrange(day)])


def json_object(rng, depth=2):
    return {name: json_value(rng, depth - 1) for name in rng.sample(NAMES, rng.randint(0, 14 if depth > 1 else 4))}


def json_value(rng, depth=2):
    match rng.randrange(10):
        case 0 | 1 if depth > 0:
            return json_object(rng, depth)
        case 2 if depth > 0:
            return [json_value(rng, depth - 1) for _ in range(rng.randrange(3))]
        case 3:
            return moment(rng)
        case _:
            return value(rng, {"type": rng.choice(["int64", "double", "boolean", "string"]), "optional": True})


def some(rng, keys):
    return {key: value for key, value in keys.items() if rng.random() < 0.6}
