"""Where Culvert departs from Java on purpose. docs/transforms.md tells users of each."""

import json
import re
import struct
from decimal import Decimal

from support.differential.sides import java_version

# Java fails with these words on a record that has one sensible result, and Culvert gives that result.
JAVA_FAULTS = {
    "a time in schemaless data": r"java\.util\.Date does not have corresponding schema type",
    "a cast that keeps a logical type's name": r"Invalid type for \w+, expected|Invalid default value",
    "a masked decimal keeps its scale": r"Decimal value has mismatching scale",
    "a null in a field that is no time": r"does not correspond to a known timestamp type format",
}
# Culvert fails with these words where Java gives another value.
REFUSALS = {
    "a time does not wrap around": r"too far off for",
    "a cast does not wrap around": r"is out of range for|is not a number that fits float|is no boolean",
    "a field of a date does not overflow": r"names no real moment",
    "an unread zone is not ignored": r"that `format` does not read",
    "Flatten drops no value": r"would get the same name",
}
# Patterns with a letter that Culvert reads as it is meant. Text in quotes has been taken out.
MISREAD_PATTERNS = {
    "`S` is a fraction": r"[.,s]S|S{4}",
    "`Y` without `w` is the year": r"^[^w]*Y[^w]*$",
    "12 o'clock without `a` is noon": r"^[^a]*h[^a]*$",
}
NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:E[-+]?\d+)?)")
BEFORE_1970 = re.compile(r"((?:0\d{3}|1[0-8]\d\d|19[0-6]\d)-\d\d-\d\d|1970-01-01)(?:T(\d\d:\d\d:\d\d\.\d{3}Z))?")


def explain(case, record, java, ours):
    """The ruling that covers two different results, if one does."""
    if java is None or ours is None:
        return None
    if ruling := _misread_pattern(case, record):
        return ruling
    if "departs from" in ours.get("failed", "") and re.search(r'"\d{10}"', f"{record['key']}{record['value']}"):
        return "a time does not wrap around"
    if "failed" in ours:
        return next((ruling for ruling, words in REFUSALS.items() if re.search(words, ours["failed"])), None)
    if _renames_onto_a_field(case, record):
        return "a rename takes no other field's value"
    if _extracts_from_a_null(case, record):
        return "a null stays null"
    if "failed" in java:
        return next((ruling for ruling, words in JAVA_FAULTS.items() if re.search(words, java["failed"])), None)
    if java_version() >= 19:
        java, ours = _with_sorted_maps(java), _with_sorted_maps(ours)
        if java == ours:
            return "a copied map has Java 17's order"
    java, ours = (json.dumps(result, sort_keys=True, ensure_ascii=False) for result in (java, ours))
    if _agree(java, ours, _is_shortened):
        return "a float has its shortest digits"
    if _agree(_without_early_days(java), _without_early_days(ours), _is_shortened):
        return "a time before 1970 keeps its day"
    casts_to_boolean = any("boolean" in step.get("spec", "") for step in case["steps"])
    if casts_to_boolean and _agree(java.replace("false", "true"), ours.replace("false", "true"), _is_shortened):
        return "a cast to boolean keeps the truth"
    if _has_null_without_a_switch(case, record) and "null" in ours:
        return "a null stays null"
    masks = any("MaskField" in step["type"] for step in case["steps"])
    if masks and _agree(java, ours, lambda a, b: Decimal(a) == Decimal(b) or _is_shortened(a, b)):
        return "a masked decimal keeps its scale"
    return None


def explain_refusal(case, java, ours):
    """The ruling under which Culvert refuses a config that Java takes."""
    if re.search(
        r"^case: (regex|pattern): .*(is not supported|a repeated group must|repeat operator|back ref)", ours["refused"]
    ):
        return "a regular expression that cannot be honoured"
    if "can be written, but not read" in ours["refused"]:
        return "a date pattern that cannot be honoured"
    # Java finds a bad replacement only when a topic matches.
    results = zip(case["records"], java, strict=True)
    if "replacement: " in ours["refused"] and all("failed" in it or it["topic"] == old["topic"] for old, it in results):
        return "a bad replacement is found early"
    return None


def _misread_pattern(case, record):
    """In writing, `SSS` and `h` are the same to both."""
    for step in case["steps"]:
        pattern = re.sub(r"'[^']*'", "'", step.get("format", ""))
        if record["value"] and not record["value"].startswith('"'):
            pattern = re.sub(r"(?<!S)SSS(?!S)|h", "", pattern)
        elif {"s", "S"} <= set(pattern) and re.search(r"\d{4}", record["value"] or ""):
            return "`S` is a fraction"
        if ruling := next((ruling for ruling, words in MISREAD_PATTERNS.items() if re.search(words, pattern)), None):
            return ruling
    return None


def _has_null_without_a_switch(case, record):
    """Java's Flatten and SimpleHeaderConverter always put a default in a null's place."""
    classes = " ".join(settings["type"] for settings in [*case["steps"], case["writer"]])
    return bool(re.search("Flatten|SimpleHeader", classes)) and '"default"' in f"{record['key']}{record['value']}"


def _extracts_from_a_null(case, record):
    """Java fails at a required field of a null, or gives its default."""
    messages = [text for text in (record["key"], record["value"]) if text and '"default"' in text]
    extracts = any("ExtractField" in step["type"] for step in case["steps"])
    return extracts and any(text.endswith('"payload": null}') for text in messages)


def _renames_onto_a_field(case, record):
    """Java fills a struct's field from the old name of any rename that ends in its name, used or not."""
    new_names = [pair.split(":")[1] for step in case["steps"] for pair in step.get("renames", "").split(",") if pair]
    messages = f"{record['key']}{record['value']}"
    return any(
        f'"field": {json.dumps(name)}' in messages or (new_names.count(name) > 1 and '"field": ' in messages)
        for name in new_names
    )


def _with_sorted_maps(result):
    def sort(text):
        is_schemaless = text and text.startswith('{"schema":null')
        return json.dumps(json.loads(text), sort_keys=True) if is_schemaless else text

    headers = [[name, sort(text)] for name, text in result["headers"]]
    return result | {"key": sort(result["key"]), "value": sort(result["value"]), "headers": headers}


def _agree(java, ours, is_same_number):
    left, right = NUMBER.split(java), NUMBER.split(ours)
    numbers = zip(left[1::2], right[1::2], strict=False)
    return left[::2] == right[::2] and all(a == b or is_same_number(a, b) for a, b in numbers)


def _is_shortened(long, short):
    """Before 19, Java gives some large floats more digits than they need."""
    if "E" not in long or "E" not in short or len(short) > len(long):
        return False
    form = "f" if long.index("E") <= 10 and float(long) < 3e38 else "d"
    return struct.pack(form, float(long)) == struct.pack(form, float(short))


def _without_early_days(text):
    return BEFORE_1970.sub(lambda found: found[2] or "00:00:00.000Z", text)
