"""What the tests of `restore` and `verify` share."""

import json
import random
from dataclasses import replace

from harness.kafka import Record
from harness.names import unique_name
from support.manual import example_settings

LOSSLESS = example_settings("docs/backup.md", "A lossless config") | {"format.output.fields.value.encoding": None}
PLAIN_NAMES = {"file.name.template": "{{topic}}-{{partition}}-{{start_offset}}"}
FIRST_TIME = 1_772_323_200_000  # 2026-03-01


def awkward_records(job, count, seed=0):
    """Binary keys, nulls, empty values and repeated headers, with timestamps out of order."""
    chance = random.Random(seed)

    def part():
        return chance.choice([None, b"", b'\n,;:"', chance.randbytes(9), chance.randbytes(40)])

    for number in range(count):
        headers = [(chance.choice(["a", "a", "é:;", ""]), part()) for _ in range(chance.randrange(4))]
        timestamp = FIRST_TIME + number * 50 + chance.randrange(10_000)
        yield Record(job.topic, part(), chance.randrange(job.partitions), part(), timestamp, headers)


def send_in_transactions(job, records, size):
    """Each commit leaves a gap in the offsets. Returns the sum of the offsets after the partitions' last records."""
    producer, records = job.kafka.producer({"transactional.id": unique_name()}), list(records)
    producer.init_transactions()
    markers = 0
    for start in range(0, len(records), size):
        producer.begin_transaction()
        job.kafka.produce(records[start : start + size], producer)
        producer.commit_transaction()
        markers += len({record.partition for record in records[start : start + size]})
    job.records += records
    return len(records) + markers - job.partitions


def contents(records):
    """Partition by partition, as `Kafka.read` gives them, and without their topic."""
    ordered = sorted(records, key=lambda record: record.partition)
    return [replace(record, topic="", headers=list(record.headers)) for record in ordered]


def restore(culvert, job, *options, to=None):
    """Returns the command's result, with the topic's name as its `topic`."""
    to = to or unique_name()
    result = culvert.execute("restore", *culvert.files(job), "--to-topic", to, *options)
    result.topic = to
    if result.returncode == 0 and "--dry-run" not in options:
        job.kafka.await_transactions(to)
    return result


def restored(culvert, job, *options):
    result = restore(culvert, job, *options)
    assert result.returncode == 0
    return contents(job.kafka.read(result.topic))


def findings(culvert, job):
    """Each as its kind, partition, first offset and last offset."""
    result = culvert.execute("verify", *culvert.files(job), "--json")
    found = json.loads(result.stdout)["findings"]
    assert result.returncode == (1 if found else 0)
    return [(it["kind"], it["partition"], it["first_offset"], it["last_offset"]) for it in found]
