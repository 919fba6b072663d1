"""Measures one worker on one workload.

The worker first drains a backlog, so that a JVM is warm. It is then frozen while a second backlog is loaded, and its
CPU time is taken over that one. The output is counted afterwards.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from bench.backlog import Backlog
from bench.counting import count_records
from bench.events import user_key
from bench.services import Services
from bench.sink import Sink
from bench.usage import cpu_seconds, peak_resident_mib
from bench.workloads import Workload
from harness.names import unique_name

PARTITIONS = 4
FLUSH_INTERVAL_MS = 2000
STALL_SECONDS = 60
# The Java client's request timeout. The session timeout, 45 s, is further off.
LONGEST_FREEZE_SECONDS = 30


class Speed(NamedTuple):
    records_per_cpu_second: float
    records_per_second: float
    peak_mib: float
    bytes_per_record: float
    seconds_to_group: float


def measure_speed(services: Services, command: Sequence[str], workload: Workload, warm_up: int, records: int) -> Speed:
    name, config = unique_name(), dict(workload.config)
    if workload.needs_registry:
        config["value.converter.schema.registry.url"] = services.registry_url
    backlog = Backlog(services.kafka, name, PARTITIONS, workload.values(), user_key)
    backlog.load(warm_up)

    with Sink(services, name, command, {"offset.flush.interval.ms": FLUSH_INTERVAL_MS}, config) as sink:
        seconds_to_group = sink.await_group()
        sink.await_committed(backlog.records, STALL_SECONDS)
        _load_while_frozen(sink, backlog, records)
        cpu_before, woken = cpu_seconds(sink.pid), time.monotonic()
        sink.worker.wake()
        sink.await_committed(backlog.records, STALL_SECONDS)
        cpu, wall = cpu_seconds(sink.pid) - cpu_before, time.monotonic() - woken
        peak_mib = peak_resident_mib(sink.pid)

    sizes = services.store.sizes(name)
    arrived = count_records(services.store, name, sizes)
    services.store.remove_bucket(name)
    services.kafka.delete_topic(name)
    if arrived != backlog.records:
        raise sink.failure(f"{arrived:,} records arrived, not {backlog.records:,}")
    if cpu <= 0:
        raise sink.failure("no CPU time was measured: raise --records, and make sure the command execs its worker")
    return Speed(records / cpu, records / wall, peak_mib, sum(sizes.values()) / arrived, seconds_to_group)


def _load_while_frozen(sink: Sink, backlog: Backlog, records: int) -> None:
    sink.worker.freeze()
    frozen = time.monotonic()
    backlog.load(records)
    if (seconds := time.monotonic() - frozen) > LONGEST_FREEZE_SECONDS:
        raise sink.failure(f"loading took {seconds:.0f} s, enough to time the frozen worker out: lower --records")
