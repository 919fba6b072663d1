"""Figures as Markdown tables. A measurement that failed is None, and a figure that does not apply is NaN."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

from bench.comparison import Comparison
from bench.memory import Memory
from bench.speed import Speed

CULVERT, FLOOR = "culvert", "floor"
SPEED_COLUMNS = ["Records per CPU-second", "Records per second", "Peak MiB", "Bytes per record", "Seconds to start"]
MEMORY_COLUMNS = ["Records", "Peak MiB", "Objects", "Smallest bytes", "Median bytes", "Seconds", "Output"]


def speed_table(workloads: Mapping[str, Mapping[str, Speed | None]]) -> str:
    """A row for each workload and worker, and one of Culvert's figures over the best peer's in each column."""
    rows = [[workload, *row] for workload, workers in workloads.items() for row in _worker_rows(workers)]
    return _table(["Workload", "Worker"], SPEED_COLUMNS, rows)


def comparison_table(workloads: Mapping[str, Sequence[Comparison | None]]) -> str:
    """A row for each workload, over its runs."""
    rows = []
    for name, runs in workloads.items():
        ratios = [run.ratio for run in runs if run]
        is_complete = len(ratios) == len(runs)
        rows.append([name, *(f"{pick(ratios):.2f}" if is_complete else "failed" for pick in (median, min, max))])
    return _table(["Workload"], ["Median", "Lowest", "Highest"], rows)


def memory_table(scenarios: Mapping[str, Memory | None]) -> str:
    return _table(["Scenario"], MEMORY_COLUMNS, [[name, *_memory_cells(found)] for name, found in scenarios.items()])


def _cell(figure: float, decimals: int = 0) -> str:
    return "" if math.isnan(figure) else f"{figure:,.{decimals}f}"


def _speed_cells(speed: Speed | None) -> list[str]:
    if speed is None:
        return ["failed"] * len(SPEED_COLUMNS)
    return [_cell(figure, decimals) for figure, decimals in zip(speed, [0, 0, 1, 1, 2], strict=True)]


def _worker_rows(workers: Mapping[str, Speed | None]) -> Iterator[list[str]]:
    for name, speed in workers.items():
        yield [name, *_speed_cells(speed)]
    culvert, peers = (
        workers[CULVERT],
        [speed for name, speed in workers.items() if name not in (CULVERT, FLOOR) and speed],
    )
    # A peer that failed might have been the best, so it leaves no ratio.
    if culvert and peers and all(workers.values()):
        ratios = [
            _cell(culvert.records_per_cpu_second / max(peer.records_per_cpu_second for peer in peers), 2),
            _cell(culvert.records_per_second / max(peer.records_per_second for peer in peers), 2),
            _cell(culvert.peak_mib / min(peer.peak_mib for peer in peers), 3),
            _cell(culvert.bytes_per_record / min(peer.bytes_per_record for peer in peers), 3),
            _cell(culvert.seconds_to_start / min(peer.seconds_to_start for peer in peers), 3),
        ]
        yield [f"**{CULVERT} / best peer**", *(ratio and f"**{ratio}\N{MULTIPLICATION SIGN}**" for ratio in ratios)]


def service_table(measures: Mapping[str, Sequence[Mapping[str, float]]]) -> str:
    """A row for each figure of each measure, over its runs."""
    rows = []
    for name, runs in measures.items():
        for figure in runs[0]:
            values = [run[figure] for run in runs]
            rows.append([name, figure.replace("_", " "), *(f"{pick(values):.1f}" for pick in (median, max))])
    return _table(["Measure", "Figure"], ["Median", "Worst"], rows)


def _memory_cells(memory: Memory | None) -> list[str]:
    if memory is None:
        return ["failed"] * len(MEMORY_COLUMNS)
    return [
        f"{memory.records:,}",
        f"{memory.peak_mib:,.1f}",
        _cell(memory.objects),
        _cell(memory.smallest_bytes),
        _cell(memory.median_bytes),
        f"{memory.seconds:.0f}",
        "; ".join(memory.faults) or "complete",
    ]


def _table(labels: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    alignment = ["---"] * len(labels) + ["---:"] * len(figures)
    return "\n".join(f"| {' | '.join(row)} |" for row in [[*labels, *figures], alignment, *rows])
