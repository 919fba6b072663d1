"""A sink connector with a topic and a bucket of its own, and the record of what was sent to it."""

import base64
import random
from collections import Counter
from dataclasses import dataclass, field, replace

from harness.compression import decompress
from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.store import Store
from harness.worker import JSON_CONVERTER
from support.broker import LARGEST_RECORD_BYTES

PART_BYTES = 5 << 20
A_VALUE_PER_LINE = {
    "format.output.type": "csv",
    "format.output.fields": "value",
    "format.output.fields.value.encoding": "none",
    "file.compression.type": "none",
}
JSON_LINES = {
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "format.output.type": "jsonl",
    "format.output.envelope": "false",
}


def noise(size, seed):
    """One line of text that compresses to no less than three quarters."""
    return base64.b64encode(random.Random(seed).randbytes(size))[:size]


class Sink:
    """What every sink has: a `name`, `settings`, and the `records` that its `producer` has sent to `kafka`."""

    @property
    def group(self):
        return self.settings.get("consumer.override.group.id", f"connect-{self.name}")

    def send(self, records):
        records = list(records)
        self.kafka.produce(records, self.producer)
        self.records += records

    def committed(self):
        return self.kafka.committed(self.group)

    def commit_metadata(self):
        """Of each partition that has a commit."""
        return [commit.metadata for commit in self.kafka.commits(self.group)]

    def pins(self):
        return [metadata for metadata in self.commit_metadata() if metadata.startswith(b"culvert/")]

    def drained(self):
        return self.committed() == len(self.records)

    def wait_until_drained(self, worker):
        worker.wait_until(self.drained, f"{len(self.records)} committed records")


@dataclass
class Job(Sink):
    """`name` names the connector and its bucket. A setting of None removes that key."""

    kafka: Kafka
    store: Store
    topic: str
    settings: dict
    partitions: int = 1
    records: list = field(default_factory=list)
    name: str = field(default_factory=unique_name)

    def __post_init__(self):
        self.store.create_bucket(self.name)
        self._new_producer()

    def _new_producer(self):
        self.producer = self.kafka.producer({"message.max.bytes": LARGEST_RECORD_BYTES})

    @classmethod
    def create(cls, kafka, store, settings=None, partitions=1):
        """A job on a new topic. Unless `settings` differ, its objects hold a value on each line."""
        topic = unique_name()
        kafka.create_topic(topic, partitions)
        return cls(kafka, store, topic, {"topics": topic} | A_VALUE_PER_LINE | (settings or {}), partitions)

    def twin(self):
        """The same job on the same records, with a new group and an empty bucket."""
        return replace(self, name=unique_name(), settings=dict(self.settings))

    @property
    def config(self):
        merged = {"name": self.name} | self.store.sink_config(self.name) | self.settings
        return {key: value for key, value in merged.items() if value is not None}

    def send_numbered(self, count):
        """Sends small, distinct records to the partitions in turn."""
        self.send_values(b"record", count)

    def send_multipart(self):
        """Sends one record so large that its object has three parts, wherever the cuts fall."""
        self.send([Record(self.topic, noise(2 * PART_BYTES + 1000, seed=len(self.records)))])

    def recreate_topic(self):
        """Deletes the topic and creates it again. Returns the records of its old life, and forgets them."""
        self.kafka.recreate_topic(self.topic, self.partitions)
        self._new_producer()
        old, self.records = self.records, []
        return old

    def send_values(self, prefix, count):
        """Sends values that start with `prefix` to the partitions in turn."""
        numbers = range(len(self.records), len(self.records) + count)
        self.send(Record(self.topic, b"%s-%d" % (prefix, n), n % self.partitions) for n in numbers)

    def objects(self):
        """Each object's plain bytes, by name."""
        return {name: decompress(data)[1] for name, data in self.store.objects(self.name)}

    def assert_stored_once(self, records=None):
        """The bucket's lines are the values of `records`, by default of all that were sent."""
        sent = Counter(record.value for record in (self.records if records is None else records))
        stored = Counter(line for content in self.objects().values() for line in content.split(b"\n"))
        lost, surplus = ([value[:40] for value in side.elements()] for side in (sent - stored, stored - sent))
        if lost or surplus:
            raise AssertionError(f"{len(lost)} lost: {lost[:5]}; {len(surplus)} repeated or damaged: {surplus[:5]}")
