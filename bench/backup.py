"""Measures `restore` and `verify`, on a bucket that the lossless config has filled."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from bench.events import json_values, user_key
from bench.process import PARTITIONS, Measures, expect, offsets_in, run_to_end
from bench.routes import TopicToBucket
from bench.services import OUTPUT, Services
from bench.speed import Speed
from bench.tables import CULVERT
from bench.trial import MeasurementError, Trial
from harness import provision
from harness.names import unique_name
from harness.worker import BYTES_CONVERTER

MANY_OBJECTS = 100_000
STALL_SECONDS = 600
LOSSLESS = {
    "header.converter": BYTES_CONVERTER,
    "format.output.type": "jsonl",
    "format.output.fields": "key,value,offset,timestamp,headers",
    "file.compression.type": "zstd",
    "producer.override.compression.type": "lz4",
}


@contextmanager
def restoring(services: Services, binary: str, records: int, objects: int = 0) -> Iterator[Measures]:
    """kcat sends the same keys and values from a plain file. Both make lz4 batches."""
    kafka, values = services.kafka, json_values()
    with _backup(services, binary, records, objects) as (files, output):
        lines = output.with_name("lines")
        with lines.open("wb") as file:
            file.writelines(b"%s\t%s\n" % (user_key(n), values[n % len(values)]) for n in range(records))

        def restore() -> Speed:
            speed = run_to_end([binary, "restore", *files, "--to-topic", topic := unique_name()], output, records)
            sent = re.search(r"sent ([\d,]+) ", output.read_text())
            # The offsets count the transactions' markers too.
            expect(min(int(sent[1].replace(",", "")) if sent else 0, offsets_in(kafka, topic)), records)
            kafka.delete_topic(topic)
            return speed

        def kcat() -> Speed:
            kafka.create_topic(topic := unique_name(), PARTITIONS)
            options = ["-P", "-b", kafka.bootstrap, "-t", topic, "-z", "lz4", "-K", "\t", "-l"]
            speed = run_to_end([provision.kcat(), *options, lines], output, records)
            expect(offsets_in(kafka, topic), records)
            kafka.delete_topic(topic)
            return speed

        yield {CULVERT: restore, "kcat": kcat}


@contextmanager
def verifying(services: Services, binary: str, records: int, objects: int = 0) -> Iterator[Measures]:
    with _backup(services, binary, records, objects) as (files, output):

        def verify() -> Speed:
            speed = run_to_end([binary, "verify", *files, "--json"], output, records)
            expect(json.loads(output.read_text())["records"], records)
            return speed

        yield {CULVERT: verify}


@contextmanager
def _backup(services: Services, binary: str, records: int, objects: int) -> Iterator[tuple[list[Path], Path]]:
    """The sink's files, and a path for a command's output."""
    with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
        yield _fill_bucket(services, binary, records, objects), Path(folder, "output")


@cache
def _fill_bucket(services: Services, binary: str, records: int, objects: int) -> list[Path]:
    """Without `objects`, there are as few as the sink makes."""
    route = TopicToBucket(services, json_values())
    route.load(records)
    config = LOSSLESS | {"file.max.records": str(objects and max(records // objects, 1))}
    with Trial(services, route, [binary, "run"], {"offset.flush.interval.ms": 20_000}, config) as trial:
        trial.await_end(STALL_SECONDS)
    if (found := len(services.store.sizes(route.name))) < min(objects, records):
        raise MeasurementError(f"the bucket has only {found:,} objects")
    return trial.files
