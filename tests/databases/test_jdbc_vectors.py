"""The same config and data give the same records and rows as the Java connectors."""

import json
from types import SimpleNamespace

import pytest

from harness.names import unique_name
from support import vectors

CASES = vectors.cases("jdbc")
assert CASES, "pytest would skip an empty list of cases"


@pytest.mark.parametrize("name", CASES)
@pytest.mark.also_through_jar
def test_recorded_case(name, culvert, kafka, postgres):
    case, prefix = CASES[name], unique_name()
    records = [vectors.to_record(record, prefix) for record in case.get("records", [])]
    topics = {topic: topic.replace("@", prefix) for topic in case.get("read", [])}
    for topic in {record.topic for record in records} | set(topics.values()):
        kafka.create_topic(topic)
    kafka.produce(records)
    postgres.execute(*case["sql"])
    config = {key: value.replace("@", prefix) for key, value in case["config"].items()}
    worker = culvert.start(SimpleNamespace(config=config | postgres.config | {"name": prefix}))

    def messages(topic):
        def text(data):
            return data and data.decode()

        return [{"key": text(it.key), "value": text(it.value), "headers": list(it.headers)} for it in kafka.read(topic)]

    def is_done():
        if records:
            return kafka.committed(f"connect-{prefix}") == len(records)
        return all(len(messages(topics[topic])) >= len(all) for topic, all in case["expected"]["topics"].items())

    worker.wait_until(is_done, "the last record")
    assert worker.stop() == 0
    if records:
        seen = {"results": [postgres.execute(query) for query in case["queries"]]}
    else:
        seen = {"topics": {written: messages(topic) for written, topic in topics.items()}}
    assert json.loads(json.dumps(seen).replace(prefix, "@")) == case["expected"]
