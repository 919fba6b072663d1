"""Measures the batch jobs beside kcat, from each process's start to its exit. Both move the same bytes."""

import json
import math
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from confluent_kafka import Consumer

from bench.backlog import Backlog
from bench.events import json_values, user_key
from bench.services import OUTPUT, Services
from bench.speed import Speed
from bench.tables import CULVERT
from bench.trial import MeasurementError
from bench.usage import peak_resident_mib
from harness import provision
from harness.kafka import watermarks
from harness.names import unique_name

PARTITIONS = 4
Measures = dict[str, Callable[[], Speed]]


@contextmanager
def topic_to_file(services: Services, binary: str, records: int) -> Iterator[Measures]:
    """Each record's key and value become a line of a file. Both check CRCs."""
    topic, brokers = unique_name(), services.kafka.bootstrap
    Backlog(services.kafka, topic, PARTITIONS, json_values(), user_key).load(records)
    source = {"type": "kafka", "broker_list": brokers, "topics": topic, "load_from_beginning": True}
    with tempfile.TemporaryDirectory(dir=OUTPUT) as name:
        config, output = Path(name, "job.yml"), Path(name, "output")
        config.write_text(json.dumps({"in": source}))

        def measure(command: Sequence[str | Path]) -> Speed:
            speed = _run(command, output, records)
            with output.open("rb") as lines:
                _expect(sum(1 for _ in lines), records)
            return speed

        kcat = ["-C", "-b", brokers, "-t", topic, "-o", "beginning", "-e", "-q", "-K", ",", "-X", "check.crcs=true"]
        yield {
            CULVERT: partial(measure, [binary, "embulk", "run", config]),
            "kcat": partial(measure, [provision.kcat(), *kcat]),
        }
    services.kafka.delete_topic(topic)


@contextmanager
def file_to_topic(services: Services, binary: str, records: int) -> Iterator[Measures]:
    """Each row of a CSV file becomes a record, in lz4 batches. Culvert parses the rows, and kcat does not."""
    brokers, events = services.kafka.bootstrap, [json.loads(value) for value in json_values()]
    rows = [",".join(str(cell or "").replace(",", "") for cell in event.values()) + "\n" for event in events]
    with tempfile.TemporaryDirectory(dir=OUTPUT) as name:
        config, file = Path(name, "sink.json"), Path(name, "events.csv")
        with file.open("w") as lines:
            lines.write(",".join(events[0]) + "\n")
            lines.writelines(islice(cycle(rows), records))
        properties = {"brokers": brokers, "topic": "${topic}", "compressionType": "lz4"}
        config.write_text(json.dumps({"name": "Kafka", "type": "batchsink", "properties": properties}))

        def measure(command: Callable[[str], Sequence[str | Path]], header_lines: int) -> Speed:
            services.kafka.create_topic(topic := unique_name(), PARTITIONS)
            speed = _run(command(topic), Path(name, "output"), records)
            consumer = Consumer(services.kafka.client_config | {"group.id": "unused"})
            _expect(sum(watermarks(consumer, topic, it)[1] for it in range(PARTITIONS)) - header_lines, records)
            consumer.close()
            services.kafka.delete_topic(topic)
            return speed

        kcat = provision.kcat()
        yield {
            CULVERT: partial(
                measure, lambda it: [binary, "cdap", "run", config, f"--arg=topic={it}", "--input", file], 0
            ),
            "kcat": partial(measure, lambda it: [kcat, "-P", "-b", brokers, "-t", it, "-z", "lz4", "-l", file], 1),
        }


def _run(command: Sequence[str | Path], output: Path, records: int) -> Speed:
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with output.open("wb") as stdout:
        cpu_before, started, peak_mib = children_cpu(), time.monotonic(), 0.0
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout)
    while process.poll() is None:
        peak_mib = max(peak_mib, peak_resident_mib(process.pid))
        time.sleep(0.02)
    if process.returncode:
        raise MeasurementError(f"it exited with {process.returncode}")
    cpu, wall = children_cpu() - cpu_before, time.monotonic() - started
    return Speed(records / cpu, records / wall, peak_mib, math.nan, math.nan)


def _expect(arrived: int, records: int) -> None:
    if arrived != records:
        raise MeasurementError(f"{arrived:,} records arrived, not {records:,}")


JOBS = {"embulk": topic_to_file, "cdap": file_to_topic}
