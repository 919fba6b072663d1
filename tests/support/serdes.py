"""What the tests of the Protobuf and JSON Schema converters share."""

import json

from confluent_kafka.schema_registry import topic_subject_name_strategy
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.kafka import Record
from support.manual import example_settings

MANUAL = "docs/converters.md"
# The default strategy first asks a route that Apicurio lacks.
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}
BARE_JSON_LINES = {"format.output.type": "jsonl", "format.output.envelope": "false"}
WITH_LATEST = {"auto.register.schemas": "false", "use.latest.version": "true"}


def value_of(topic):
    return SerializationContext(topic, MessageField.VALUE)


def schema_id(message):
    return int.from_bytes(message[1:5])


def sink_settings(converter):
    """The settings of a job that writes what `converter`, a class with its settings, reads as JSON Lines."""
    name, settings = converter
    return BARE_JSON_LINES | {"value.converter": name} | {f"value.converter.{k}": v for k, v in settings.items()}


def manual_settings(heading, registry):
    """The settings of a job that follows the manual's example."""
    return BARE_JSON_LINES | example_settings(MANUAL, heading) | {"value.converter.schema.registry.url": registry}


def stored_lines(culvert, job, messages):
    """Runs the job on `messages`, and returns the lines of its objects in the order of their offsets."""
    job.send(Record(job.topic, message) for message in messages)
    culvert.drain(job)
    objects = sorted(job.objects().items(), key=lambda item: int(item[0].rpartition("-")[2]))
    return [line for _, content in objects for line in content.decode().splitlines()]


def stored_values(culvert, job, messages):
    return [json.loads(line) for line in stored_lines(culvert, job, messages)]


def envelope(payload, **fields):
    """A struct named `shop.Row`, in JsonConverter's notation. Each field is a type's name or a schema."""
    schemas = {name: {"type": it, "optional": True} if isinstance(it, str) else it for name, it in fields.items()}
    schema = {"type": "struct", "name": "shop.Row", "fields": [it | {"field": name} for name, it in schemas.items()]}
    return {"schema": schema, "payload": payload}


def logical(name, stored_as, **parameters):
    return {"type": stored_as, "name": f"org.apache.kafka.connect.data.{name}", "version": 1, "parameters": parameters}
