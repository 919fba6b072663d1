"""Runs the measurements that the command line asks for, and prints their table."""

import argparse
import signal
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from bench.build import build_culvert
from bench.memory import SCENARIOS, Memory, measure_memory
from bench.options import parse_options
from bench.services import Services, running_services
from bench.speed import Speed, measure_speed
from bench.tables import CULVERT, memory_table, speed_table
from bench.trial import MeasurementError
from bench.workloads import WORKLOADS

Figures = TypeVar("Figures", Speed, Memory)


def main() -> int:
    options = parse_options()
    # Unwinding stops the servers and the worker, which may be frozen.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    culvert = options.culvert or build_culvert()
    run_mode = _run_speed if options.mode == "speed" else _run_memory
    with running_services() as services:
        return 0 if run_mode(services, culvert, options) else 1


def _run_speed(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    commands = {CULVERT: culvert, **dict(options.peers)}
    warm_up = options.warm_up or options.records
    medians: dict[str, dict[str, Speed | None]] = {}
    for workload in options.only:
        runs: dict[str, list[Speed | None]] = {worker: [] for worker in commands}
        # Workers take turns, so that a machine's slow spell falls on all of them.
        for _ in range(options.runs):
            for worker, command in commands.items():
                measure = partial(measure_speed, services, command, WORKLOADS[workload], warm_up, options.records)
                runs[worker].append(_attempt(f"{workload}, {worker}", measure))
        medians[workload] = {worker: _median(speeds) for worker, speeds in runs.items()}
    print(f"Records measured: {options.records:,}, after {warm_up:,} to warm up. Runs: {options.runs}.\n")
    print(speed_table(medians), flush=True)
    return all(all(workers.values()) for workers in medians.values())


def _run_memory(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    results: dict[str, Memory | None] = {}
    for name in options.only:
        scenario = SCENARIOS[name].scaled(options.scale)
        results[name] = _attempt(name, partial(measure_memory, services, culvert, scenario, not options.wait_for_flush))
    print(memory_table(results), flush=True)
    return all(memory and not memory.faults for memory in results.values())


def _attempt(title: str, measure: Callable[[], Figures]) -> Figures | None:
    """Reports each outcome as it comes, so that a run which is cut short still leaves its figures."""
    started = time.monotonic()
    try:
        figures = measure()
    except MeasurementError as error:
        print(f"{title}: {error}", file=sys.stderr)
        return None
    found = figures._asdict().items()
    summary = ", ".join(f"{name}={round(value, 2) if isinstance(value, float) else value}" for name, value in found)
    print(f"{title} ({time.monotonic() - started:.0f} s): {summary}", file=sys.stderr)
    return figures


def _median(runs: Sequence[Speed | None]) -> Speed | None:
    """Each figure's median, unless a run failed."""
    finished = [run for run in runs if run]
    if len(finished) < len(runs):
        return None
    return Speed(*map(statistics.median, zip(*finished, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
