"""Measures a worker's peak memory where it is tempted to hoard: a long backlog or table, many keys, many partitions.

The S3 sink keeps its defaults: gzipped csv, and a flush every 60 s.
"""

import base64
import math
import random
import signal
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from bench.counting import count_records
from bench.events import json_values, user_key
from bench.routes import TableToTopic, TopicToBucket, TopicToConfluentBucket
from bench.services import Services
from bench.trial import Trial
from bench.usage import cpu_seconds, peak_resident_mib
from bench.workloads import CONFLUENT_JSON
from harness.compression import decompress
from harness.store import Store
from harness.worker import STRING_CONVERTER

BY_KEY = {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER}
BY_FIELD = {
    "culvert.name.template": "user={{key_field:name=user}}/{{topic}}-{{partition}}-{{start_offset}}.gz",
    "key.converter": STRING_CONVERTER,
    "transforms": "wrap",
    "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Key",
    "transforms.wrap.field": "user",
}
# Reading an object takes milliseconds, so only this many keys have their value compared.
SAMPLED_KEYS = 1000
# A cut of 100,000 objects commits nothing until the last is stored.
FLUSH_TIMEOUT_SECONDS = 1200
LONG_STOP_TIMEOUT = {"task.shutdown.graceful.timeout.ms": FLUSH_TIMEOUT_SECONDS * 1000}
HOUR_MS = 3_600_000
IDLE_SECONDS = 3
IDLE_SHARE_OF_A_CORE = 0.05


@dataclass(frozen=True)
class Scenario:
    records: int
    partitions: int = 1
    # If set, the records are a table's rows in this kind of database.
    database: str | None = None
    through_jar: bool = False
    # If not 0, each of this many keys names an object. A multiple of `partitions`, so that a key stays in one.
    keys: int = 0
    fits_one_cut: bool = False
    # Whether the keys name directories, and not objects.
    has_paths: bool = False
    # If not 0, Confluent's sink holds a file open in this many directories of each partition, until the last records.
    open_directories: int = 0

    def scaled(self, scale: float) -> Self:
        """The same partitions, with the records and keys of each multiplied."""

        def times_scale(count: int) -> int:
            return count and max(round(count * scale / self.partitions), 1) * self.partitions

        return replace(self, records=times_scale(self.records), keys=times_scale(self.keys))

    @property
    def config(self) -> dict[str, str]:
        return BY_FIELD if self.has_paths else BY_KEY if self.keys else {}

    def key_of(self, number: int) -> bytes:
        return b"user-%d" % (number % self.keys) if self.keys else user_key(number)


SCENARIOS = {
    "backlog": Scenario(records=10_000_000, partitions=4),
    "keys": Scenario(records=300_000, partitions=4, keys=100_000),
    "paths": Scenario(records=2_000_000, partitions=4, keys=10_000, fits_one_cut=True, has_paths=True),
    "partitions": Scenario(records=2_000_000, partitions=400, fits_one_cut=True),
    "open-files": Scenario(records=2_000_000, partitions=400, open_directories=24),
    "postgres-table": Scenario(records=10_000_000, database="postgres"),
    "mysql-table": Scenario(records=10_000_000, database="mysql"),
    "jar-table": Scenario(records=10_000_000, database="postgres", through_jar=True),
}


class Memory(NamedTuple):
    records: int
    peak_mib: float
    seconds: float
    faults: list[str]
    objects: float = math.nan
    smallest_bytes: float = math.nan
    median_bytes: float = math.nan


def measure_memory(services: Services, command: Sequence[str], scenario: Scenario, stop_when_idle: bool) -> Memory:
    """With `stop_when_idle`, a clean stop flushes a sink that has drained the topic, which saves the interval."""
    if scenario.database:
        table = TableToTopic(services, scenario.database)
        return _measure_source(
            services, command, table.through_jar() if scenario.through_jar else table, scenario.records
        )
    if scenario.open_directories:
        return _measure_open_files(services, command, scenario)
    route = TopicToBucket(services, json_values(), scenario.partitions, scenario.key_of)
    route.load(scenario.records)

    with Trial(services, route, command, LONG_STOP_TIMEOUT, scenario.config) as trial:
        trial.await_start()
        if stop_when_idle:
            _await_idle(trial)
        else:
            trial.await_end(FLUSH_TIMEOUT_SECONDS)
        peak_mib = _stop_and_take_peak(trial)
        seconds = time.monotonic() - trial.started

    if (committed := route.progress()) != scenario.records:
        hint = " (if the worker had only paused, use --wait-for-flush)" if stop_when_idle else ""
        raise trial.failure(f"{committed:,} of {scenario.records:,} records were committed{hint}")
    if not (sizes := services.store.sizes(route.name)):
        raise trial.failure("the records were committed, but the bucket is empty")
    find_faults = _key_faults if scenario.keys and not scenario.has_paths else _record_faults
    faults = find_faults(services.store, route.name, list(sizes), scenario)
    services.kafka.delete_topic(route.name)
    smallest, median = min(sizes.values()), statistics.median(sizes.values())
    return Memory(scenario.records, peak_mib, seconds, faults, len(sizes), smallest, median)


def _measure_source(services: Services, command: Sequence[str], route: TableToTopic, rows: int) -> Memory:
    route.load(rows)
    with Trial(services, route, command, {}, {}) as trial:
        trial.await_end(FLUSH_TIMEOUT_SECONDS)
        peak_mib = _stop_and_take_peak(trial)
        seconds = time.monotonic() - trial.started
    arrived = route.close().records
    return Memory(rows, peak_mib, seconds, [] if arrived == rows else [f"{arrived:,} records arrived"])


def _measure_open_files(services: Services, command: Sequence[str], scenario: Scenario) -> Memory:
    partitions, directories = scenario.partitions, scenario.open_directories
    values = [
        b'{"timestamp":%d,%s' % (number // partitions % directories * HOUR_MS, value[1:])
        for number, value in enumerate(json_values())
    ]
    route = TopicToConfluentBucket(services, values, partitions)
    route.load(scenario.records - partitions)
    by_field = {"timestamp.extractor": "RecordField", "flush.size": scenario.records // partitions}
    with Trial(services, route, command, {}, {**CONFLUENT_JSON, **by_field}) as trial:
        trial.await_start()
        _await_idle(trial)
        faults = ["a cut has ended early"] if route.progress() else []
        route.load(partitions)
        trial.await_end(FLUSH_TIMEOUT_SECONDS)
        peak_mib = _stop_and_take_peak(trial)
        seconds = time.monotonic() - trial.started
    sizes = list(services.store.sizes(route.name).values())
    if (arrived := route.close().records) != scenario.records:
        faults.append(f"{arrived:,} records arrived")
    return Memory(scenario.records, peak_mib, seconds, faults, len(sizes), min(sizes), statistics.median(sizes))


def _await_idle(trial: Trial) -> None:
    """Before its flush, a worker shows that it has drained only by going quiet."""
    deadline = time.monotonic() + FLUSH_TIMEOUT_SECONDS
    while trial.route.progress() < trial.route.loaded:
        before = cpu_seconds(trial.pid)
        time.sleep(IDLE_SECONDS)
        trial.check_alive()
        if cpu_seconds(trial.pid) - before < IDLE_SECONDS * IDLE_SHARE_OF_A_CORE:
            return
        if time.monotonic() > deadline:
            raise trial.failure(f"the worker was still busy after {FLUSH_TIMEOUT_SECONDS} s")


def _stop_and_take_peak(trial: Trial) -> float:
    """The peak over the worker's whole life. The last flush may set it, so it is read until the process is gone."""
    trial.check_alive()
    peak_mib, deadline = peak_resident_mib(trial.pid), time.monotonic() + FLUSH_TIMEOUT_SECONDS
    trial.worker.process.send_signal(signal.SIGTERM)
    while trial.worker.alive():
        peak_mib = max(peak_mib, peak_resident_mib(trial.pid))
        if time.monotonic() > deadline:
            raise trial.failure(f"the worker had not stopped after {FLUSH_TIMEOUT_SECONDS} s")
        time.sleep(0.005)
    return peak_mib


def _record_faults(store: Store, bucket: str, names: list[str], scenario: Scenario) -> list[str]:
    faults = []
    if (arrived := count_records(store, bucket, names)) != scenario.records:
        faults.append(f"{arrived:,} records arrived")
    if scenario.fits_one_cut and len(names) != (expected := scenario.keys or scenario.partitions):
        faults.append(f"one cut should give {expected:,} objects")
    return faults


def _key_faults(store: Store, bucket: str, names: list[str], scenario: Scenario) -> list[str]:
    """Every key must name an object, and the sampled ones must hold their key's last value."""
    last_records = range(scenario.records - scenario.keys, scenario.records)
    last_record_of = {scenario.key_of(number).decode(): number for number in last_records}
    if unmatched := last_record_of.keys() ^ names:
        return [f"{len(unmatched):,} names are missing or unexpected, such as {min(unmatched)}"]

    def holds_last_value(name: str) -> bool:
        _, line = decompress(store.read(bucket, name))
        return line == base64.b64encode(json_values()[last_record_of[name] % len(json_values())])

    sample = random.sample(names, min(SAMPLED_KEYS, len(names)))
    stale = [name for name in sample if not holds_last_value(name)]
    return (
        [f"{len(stale):,} of {len(sample):,} sampled keys lack their last value, such as {stale[0]}"] if stale else []
    )
