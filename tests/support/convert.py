"""Culvert's converters in either direction, through `convert.rs`."""

import json
import subprocess

from harness.waiting import TIMEOUT_SECONDS
from harness.worker import JSON_CONVERTER, isolated_environment
from support.culvert import example_program

AVRO_CONVERTER = "io.confluent.connect.avro.AvroConverter"


class Refused(Exception):
    """With Culvert's message."""


def convert(source, target, topic, messages):
    """Reads and writes each message. `source` and `target` are each a converter's class and its settings."""
    arguments = []
    for name, (converter, settings) in {"from": source, "to": target}.items():
        arguments += [f"{name}={converter}", *(f"{name}.{key}={value}" for key, value in settings.items())]
    result = subprocess.run(
        [example_program("convert"), topic, *arguments],
        input="".join(("null" if message is None else message.hex()) + "\n" for message in messages),
        env=isolated_environment(),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    if result.returncode == 1:
        raise Refused(result.stderr)
    assert result.returncode == 0, result.stderr
    return [None if line == "null" else bytes.fromhex(line) for line in result.stdout.splitlines()]


def write(converter, settings, topic, envelopes):
    """The messages for values that are given as `{"schema": …, "payload": …}`."""
    messages = [None if envelope is None else json.dumps(envelope).encode() for envelope in envelopes]
    return convert((JSON_CONVERTER, {}), (converter, settings), topic, messages)


def read(converter, settings, topic, messages):
    """The `{"schema": …, "payload": …}` of each message."""
    envelopes = convert((converter, settings), (JSON_CONVERTER, {}), topic, messages)
    return [None if envelope is None else json.loads(envelope) for envelope in envelopes]
