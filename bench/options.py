"""The benchmark's command line."""

import argparse
import math
import shlex
import shutil

from bench.cluster import MEASURES
from bench.jobs import JOBS
from bench.memory import SCENARIOS
from bench.scales import SCALES
from bench.tables import CULVERT, FLOOR
from bench.workloads import WORKLOADS

DESCRIPTION = """Measures Culvert on Kafka, MinIO and databases that it starts and stops. A worker's COMMAND is
given a worker file and a connector file, and must exec the worker, since only that process is measured. The table goes
to stdout and progress to stderr. The exit status is 1 if a measurement failed or its output was wrong."""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=DESCRIPTION)
    parser.set_defaults(tls=False)
    modes = parser.add_subparsers(dest="mode", required=True)

    speed = modes.add_parser("speed", help="CPU, throughput, memory, size and start-up, beside any peers")
    speed.add_argument(
        "--peer",
        dest="peers",
        action="append",
        default=[],
        type=_peer,
        metavar="NAME=COMMAND",
        help="another worker to measure, such as java=connect-standalone.sh; repeatable",
    )
    speed.add_argument(
        "--floor",
        nargs="?",
        const=True,
        metavar="PROGRAM",
        help="also measure consuming and compressing alone; PROGRAM is a built bench/floor.rs",
    )
    speed.add_argument("--tasks", type=_count, default=1, help="the connector's `tasks.max` (default: %(default)s)")
    speed.add_argument("--warm-up", type=_count, metavar="RECORDS", help="in the unmeasured backlog, if it differs")

    compare = modes.add_parser("compare", help="Culvert's CPU beside that of another build, to a percent or two")
    compare.add_argument("baseline", type=_command, metavar="COMMAND", help="the other build, such as './before run'")

    memory = modes.add_parser("memory", help="Culvert's peak memory on long backlogs, many keys, many partitions")
    memory.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), help="the scenarios to run")
    memory.add_argument("--scale", type=_factor, default=1, help="multiplies the records and keys, for a quick trial")
    memory.add_argument(
        "--wait-for-flush", action="store_true", help="wait out the 60 s interval; by default an idle worker is stopped"
    )

    jobs = modes.add_parser("jobs", help="the Embulk and CDAP jobs, restore and verify, beside kcat")
    jobs.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS), help="the jobs to run")
    jobs.add_argument("--records", type=_count, default=10_000_000, help="in each job (default: %(default)s)")

    service = modes.add_parser(
        "service", help="the cost of 100 idle sinks and of a trickle, and the time of a takeover"
    )
    service.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES), help="the measures to take")

    for mode in (speed, compare):
        mode.add_argument(
            "--only",
            nargs="+",
            choices=WORKLOADS | SCALES,
            default=list(WORKLOADS),
            help="the workloads to run; by default, those up to packages-jsonl-zstd",
        )
        mode.add_argument("--tls", action="store_true", help="upload over TLS")
        mode.add_argument("--records", type=_count, default=1_000_000, help="in a backlog (default: %(default)s)")
    for mode in (speed, compare, jobs, service):
        mode.add_argument("--runs", type=_count, default=1, help="each figure is their median (default: %(default)s)")
    for mode in (speed, compare, memory, jobs, service):
        mode.add_argument(
            "--culvert", type=_command, metavar="COMMAND", help="such as 'target/release/culvert run'; skips the build"
        )

    options = parser.parse_args()
    if options.mode == "speed":
        names = [CULVERT, FLOOR, *(name for name, _ in options.peers)]
        if len(set(names)) < len(names):
            speed.error(f"each peer needs a name of its own, other than {CULVERT} and {FLOOR}")
    return options


def _peer(text: str) -> tuple[str, list[str]]:
    name, separator, command = text.partition("=")
    if not (name and separator):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=COMMAND")
    return name, _command(command)


def _command(text: str) -> list[str]:
    words = shlex.split(text)
    if not (words and shutil.which(words[0])):
        raise argparse.ArgumentTypeError(f"{text!r} does not start with an executable")
    return words


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _factor(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return float(text)
