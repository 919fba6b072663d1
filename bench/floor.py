"""The floor under a sink's workload: consuming and discarding its records, plus compressing its rows alone."""

import math
import sys
import tempfile
from pathlib import Path

from bench.process import run_to_end
from bench.routes import FromTopic
from bench.services import OUTPUT, Services
from bench.speed import STALL_SECONDS, Speed
from bench.trial import Trial
from bench.workloads import Workload

# Their rows are compressed over and over, at a distance that no codec's window spans.
SAMPLE_RECORDS = 50_000


def measure_floor(services: Services, program: str, culvert: list[str], workload: Workload, records: int) -> Speed:
    route, records = workload.route(services), math.ceil(records * workload.share)
    assert isinstance(route, FromTopic)
    route.load(records)
    with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
        output, rows = Path(folder, "output"), Path(folder, "rows")
        commands = {"consuming": (["consume", services.kafka.bootstrap, route.name, str(records)], records)}
        if workload.compression:
            rows.write_bytes(_sample_rows(services, culvert, workload))
            times = math.ceil(records / SAMPLE_RECORDS)
            commands["compressing"] = ([workload.compression, str(rows), str(times)], times * SAMPLE_RECORDS)
        seconds = {
            step: 1 / run_to_end([program, *arguments], output, count).records_per_cpu_second
            for step, (arguments, count) in commands.items()
        }
    route.remove_input()
    print(", ".join(f"{step} {each * 1e6:.2f} µs" for step, each in seconds.items()), file=sys.stderr)
    return Speed(1 / sum(seconds.values()), math.nan, math.nan, math.nan, math.nan)


def _sample_rows(services: Services, culvert: list[str], workload: Workload) -> bytes:
    route = workload.route(services)
    config = {**workload.config, "file.compression.type": "none", "s3.compression.type": "none"}
    route.plan_loads(SAMPLE_RECORDS)
    route.load(SAMPLE_RECORDS)
    with Trial(services, route, culvert, {"offset.flush.interval.ms": 300}, config) as trial:
        trial.await_end(STALL_SECONDS)
    rows = b"".join(content for _, content in services.store.objects(route.name))
    route.close()
    return rows
