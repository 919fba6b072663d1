"""Measures one worker on one workload.

The worker first drains a backlog, so that a JVM is warm. It is then frozen while a second backlog is loaded, and its
CPU time is taken over that one. The output is counted afterwards.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from bench.routes import Arrived
from bench.services import Services
from bench.trial import Trial
from bench.usage import cpu_seconds, peak_resident_mib
from bench.workloads import Workload

FLUSH_INTERVAL_MS = 2000
STALL_SECONDS = 60
# The Java client's request timeout. The session timeout, 45 s, is further off.
MAX_FREEZE_SECONDS = 30


class Speed(NamedTuple):
    records_per_cpu_second: float
    records_per_second: float
    peak_mib: float
    bytes_per_record: float
    seconds_to_start: float


def measure_speed(services: Services, command: Sequence[str], workload: Workload, warm_up: int, records: int) -> Speed:
    warm_up, records = math.ceil(warm_up * workload.share), math.ceil(records * workload.share)
    with start_trial(services, command, workload, warm_up, records) as trial:
        seconds_to_start = trial.await_start()
        trial.await_end(STALL_SECONDS)
        load_while_frozen([trial], records)
        cpu_before, woken = cpu_seconds(trial.pid), time.monotonic()
        trial.worker.wake()
        trial.await_end(STALL_SECONDS)
        cpu, wall = cpu_seconds(trial.pid) - cpu_before, time.monotonic() - woken
        peak_mib = peak_resident_mib(trial.pid)

    arrived = close_trial(trial, cpu)
    return Speed(records / cpu, records / wall, peak_mib, arrived.stored_bytes / arrived.records, seconds_to_start)


def start_trial(services: Services, command: Sequence[str], workload: Workload, backlog: int, more: int) -> Trial:
    """Starts a worker on a new input that holds `backlog` records, and will get `more`."""
    route, config = workload.route(services), dict(workload.config)
    if workload.needs_registry:
        config["value.converter.schema.registry.url"] = services.registry_url
    route.plan_loads(backlog, more)
    route.load(backlog)
    return Trial(services, route, command, {"offset.flush.interval.ms": FLUSH_INTERVAL_MS}, config)


def load_while_frozen(trials: Sequence[Trial], records: int) -> None:
    """Adds to the input of each, and leaves the workers frozen."""
    for trial in trials:
        trial.worker.freeze()
    frozen = time.monotonic()
    for trial in trials:
        trial.route.load(records)
    if (seconds := time.monotonic() - frozen) > MAX_FREEZE_SECONDS:
        raise trials[0].failure(f"loading took {seconds:.0f} s, enough to time a frozen worker out: lower --records")


def close_trial(trial: Trial, cpu: float) -> Arrived:
    """Counts and removes the output. It fails if that is incomplete, or `cpu` seconds are no measurement."""
    arrived = trial.route.close()
    if arrived.records != trial.route.loaded:
        raise trial.failure(f"{arrived.records:,} records arrived, not {trial.route.loaded:,}")
    if cpu <= 0:
        raise trial.failure("no CPU time was measured: raise --records, and make sure the command execs its worker")
    return arrived
