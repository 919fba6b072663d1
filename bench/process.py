"""Measures a command from its start to its exit."""

import math
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from confluent_kafka import Consumer

from bench.speed import Speed
from bench.trial import MeasurementError
from bench.usage import peak_resident_mib
from harness.kafka import Kafka, watermarks

PARTITIONS = 4
Measures = dict[str, Callable[[], Speed]]


def run_to_end(command: Sequence[str | Path], output: Path, records: int) -> Speed:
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


def expect(arrived: int, records: int) -> None:
    if arrived != records:
        raise MeasurementError(f"{arrived:,} records arrived, not {records:,}")


def offsets_in(kafka: Kafka, topic: str) -> int:
    with closing(Consumer(kafka.client_config | {"group.id": "unused"})) as consumer:
        return sum(watermarks(consumer, topic, it)[1] for it in range(PARTITIONS))
