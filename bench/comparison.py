"""Compares two builds on one workload, to a percent or two.

A shared machine's speed drifts from second to second, by more than most changes are worth. So the two workers drain
equal backlogs at the same time on one core, where each slow spell falls on both.
"""

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

import psutil

from bench.services import Services
from bench.speed import STALL_SECONDS, close_trial, load_while_frozen, start_trial
from bench.usage import cpu_seconds
from bench.workloads import Workload

WARM_UP_RECORDS = 20_000


class Comparison(NamedTuple):
    """The build's records per CPU-second, over the baseline's."""

    ratio: float


def compare(
    services: Services, command: Sequence[str], baseline: Sequence[str], workload: Workload, records: int
) -> Comparison:
    records = math.ceil(records * workload.share)
    with ExitStack() as stack:
        trials = [
            stack.enter_context(start_trial(services, build, workload, WARM_UP_RECORDS, records))
            for build in (command, baseline)
        ]
        for trial in trials:
            trial.await_start()
            trial.await_end(STALL_SECONDS)
            _keep_to_first_core(trial.pid)
        load_while_frozen(trials, records)
        cpu_before = [cpu_seconds(trial.pid) for trial in trials]
        for trial in trials:
            trial.worker.wake()
        for trial in trials:
            trial.await_end(STALL_SECONDS)
        cpu = [cpu_seconds(trial.pid) - before for trial, before in zip(trials, cpu_before, strict=True)]

    for trial, seconds in zip(trials, cpu, strict=True):
        close_trial(trial, seconds)
    return Comparison(cpu[1] / cpu[0])


def _keep_to_first_core(pid: int) -> None:
    core = min(os.sched_getaffinity(pid))
    for thread in psutil.Process(pid).threads():
        # A thread of a pool may have ended since it was listed.
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, {core})
