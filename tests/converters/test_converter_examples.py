"""The examples of docs/converters.md. Those on Protobuf, JSON Schema and security run with their other tests."""

import json

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer

from harness.kafka import Record
from support.culvert import drain_and_stop
from support.manual import example, example_settings, examples
from support.serdes import BARE_JSON_LINES, BY_TOPIC, MANUAL, value_of

URL = "value.converter.schema.registry.url"


def message(heading, topic, registry):
    text = example(MANUAL, heading, "text").strip()
    if heading != "Avro":
        return text.encode()
    client, schema = SchemaRegistryClient({"url": registry}), example(MANUAL, heading, "avsc")
    serializer = AvroSerializer(client, schema, conf=BY_TOPIC)
    return serializer(json.loads(text), value_of(topic))


def test_each_example_gives_its_line(culvert, new_job, registry):
    jobs = {}
    for heading in examples(MANUAL, "text"):
        settings = example_settings(MANUAL, heading)
        settings |= {URL: registry} if URL in settings else {}
        jobs[heading] = job = new_job(BARE_JSON_LINES | settings)
        job.send([Record(job.topic, message(heading, job.topic, registry))])
    drain_and_stop(culvert.start(*jobs.values()), *jobs.values())
    for heading, job in jobs.items():
        assert list(job.objects().values()) == [example(MANUAL, heading, "json").strip().encode()]
