"""Runs the measurements that the command line asks for, and prints their table."""

import argparse
import signal
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bench.build import build
from bench.cluster import MEASURES
from bench.comparison import Comparison, compare
from bench.floor import measure_floor
from bench.jobs import JOBS
from bench.memory import SCENARIOS, Memory, measure_memory
from bench.options import parse_options
from bench.scales import SCALES
from bench.services import Services, running_services
from bench.speed import Speed, measure_speed
from bench.tables import CULVERT, FLOOR, comparison_table, memory_table, service_table, speed_table
from bench.trial import MeasurementError
from bench.workloads import WORKLOADS

Results = TypeVar("Results", Speed, Comparison, Memory)


def main() -> int:
    options = parse_options()
    # Unwinding stops the servers and the worker, which may be frozen.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    culvert = options.culvert or [build("--bin", "culvert"), "run"]
    run_mode = {
        "speed": _run_speed,
        "compare": _run_comparison,
        "memory": _run_memory,
        "jobs": _run_jobs,
        "service": _run_service,
    }[options.mode]
    with running_services(options.tls) as services:
        return 0 if run_mode(services, culvert, options) else 1


def _run_speed(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    commands = {CULVERT: culvert, **dict(options.peers)}
    warm_up = options.warm_up or options.records
    floor = build("--example", "floor") if options.floor is True else options.floor
    medians: dict[str, dict[str, Speed | None]] = {}
    for workload in options.only:
        chosen = (WORKLOADS | SCALES)[workload]
        chosen = replace(chosen, config={**chosen.config, "tasks.max": str(options.tasks)})
        measure = partial(measure_speed, services, workload=chosen, warm_up=warm_up, records=options.records)
        measures = {worker: partial(measure, command) for worker, command in commands.items()}
        if floor and workload in WORKLOADS and not workload.endswith("table-source"):
            measures[FLOOR] = partial(measure_floor, services, floor, culvert, chosen, options.records)
        medians[workload] = _in_turns(workload, measures, options.runs)
    print(f"Records measured: {options.records:,}, after {warm_up:,} to warm up. Runs: {options.runs}.\n")
    print(speed_table(medians), flush=True)
    return all(all(workers.values()) for workers in medians.values())


def _run_comparison(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    results: dict[str, list[Comparison | None]] = {}
    for name in options.only:
        measure = partial(compare, services, culvert, options.baseline, (WORKLOADS | SCALES)[name], options.records)
        results[name] = [_attempt(name, measure) for _ in range(options.runs)]
    print(f"Records per CPU-second, over the baseline's. Records: {options.records:,}. Runs: {options.runs}.\n")
    print(comparison_table(results), flush=True)
    return all(all(runs) for runs in results.values())


def _run_memory(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    results: dict[str, Memory | None] = {}
    for name in options.only:
        scenario = SCENARIOS[name].scaled(options.scale)
        results[name] = _attempt(name, partial(measure_memory, services, culvert, scenario, not options.wait_for_flush))
    print(memory_table(results), flush=True)
    return all(memory and not memory.faults for memory in results.values())


def _run_jobs(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    medians: dict[str, dict[str, Speed | None]] = {}
    for name in options.only:
        with JOBS[name](services, culvert[0], options.records) as measures:
            medians[name] = _in_turns(name, measures, options.runs)
    print(f"Records: {options.records:,}. Runs: {options.runs}.\n")
    print(speed_table(medians), flush=True)
    return all(all(programs.values()) for programs in medians.values())


def _run_service(services: Services, culvert: list[str], options: argparse.Namespace) -> bool:
    runs = {name: [MEASURES[name](services, culvert)._asdict() for _ in range(options.runs)] for name in options.only}
    print(service_table(runs), flush=True)
    return True


def _in_turns(title: str, measures: Mapping[str, Callable[[], Speed]], runs: int) -> dict[str, Speed | None]:
    """Each one's medians. They take turns, so that a machine's slow spell falls on all of them."""
    rounds = [{name: _attempt(f"{title}, {name}", measure) for name, measure in measures.items()} for _ in range(runs)]
    return {name: _median([speeds[name] for speeds in rounds]) for name in measures}


def _attempt(title: str, measure: Callable[[], Results]) -> Results | None:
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
