"""Measures the worker as a service: what quiet connectors cost, and how soon a dead worker's tasks run again."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from bench.events import json_values
from bench.services import OUTPUT, Services
from bench.usage import cpu_seconds, peak_resident_mib
from harness.kafka import Record
from harness.names import unique_name
from harness.rest import Api
from harness.waiting import wait_until
from harness.worker import STRING_CONVERTER, Worker, cluster_settings, write_configs

IDLE_SINKS = 100
SETTLING_SECONDS = 15
IDLE_SECONDS = 60
TRICKLE_PER_SECOND = 100
# Connect's default.
SESSION_SECONDS = 10
TASKS = 8


class Idle(NamedTuple):
    peak_mib: float
    percent_of_a_core: float


class Takeover(NamedTuple):
    """From the kill."""

    seconds_until_running: float
    seconds_until_committed: float


def measure_idle(services: Services, command: Sequence[str]) -> Idle:
    """S3 sinks on one worker of a cluster. Each has a topic of its own, and has stored one record."""
    names = [unique_name() for _ in range(IDLE_SINKS)]
    with _member(services, command, cluster_settings(unique_name())) as (worker, api):
        for name in names:
            api.put(_sink(services, name, 1))
        services.kafka.produce(Record(name, b"first") for name in names)
        wait_until(lambda: all(services.kafka.committed(f"connect-{name}") for name in names), "the first records")
        time.sleep(SETTLING_SECONDS)
        before = cpu_seconds(worker.process.pid)
        time.sleep(IDLE_SECONDS)
        used = cpu_seconds(worker.process.pid) - before
        return Idle(peak_resident_mib(worker.process.pid), 100 * used / IDLE_SECONDS)


def measure_trickle(services: Services, command: Sequence[str]) -> Idle:
    """One S3 sink with its defaults, whose records come one by one for as long as its flush interval."""
    name, producer = unique_name(), services.kafka.producer({"linger.ms": 0})
    with _member(services, command, {}) as (worker, api):
        api.put(_sink(services, name, 1))
        wait_until(lambda: any(services.kafka.assignments(f"connect-{name}")), "the assignment")
        before, started = cpu_seconds(worker.process.pid), time.monotonic()
        for number, value in enumerate(json_values()[: TRICKLE_PER_SECOND * IDLE_SECONDS]):
            time.sleep(max(started + number / TRICKLE_PER_SECOND - time.monotonic(), 0))
            producer.produce(name, value)
        wait_until(lambda: services.kafka.committed(f"connect-{name}"), "the first cut")
        used = cpu_seconds(worker.process.pid) - before
        return Idle(peak_resident_mib(worker.process.pid), 100 * used / (time.monotonic() - started))


def measure_takeover(services: Services, command: Sequence[str]) -> Takeover:
    """Kills the busiest of three workers, which run a sink and as many exactly-once sources as it has tasks."""
    kafka, name = services.kafka, unique_name()
    settings = cluster_settings(name) | {"exactly.once.source.support": "enabled", "offset.flush.interval.ms": 100}
    files = [OUTPUT / "workers" / f"{name}-{number}.txt" for number in range(TASKS)]
    with ExitStack() as stack:
        members = [stack.enter_context(_member(services, command, settings)) for _ in range(3)]
        api = members[0][1]
        api.put(_sink(services, name, TASKS))
        kafka.create_topic(f"{name}-lines")
        for file in files:
            source = {"connector.class": "FileStreamSource", "topic": f"{name}-lines", "file": file}
            api.put(source | {"name": file.stem, "value.converter": STRING_CONVERTER})

        def send(count: int) -> None:
            kafka.produce(Record(name, b"record", partition) for partition in range(TASKS))
            for file in files:
                file.write_text("line\n" * count)

        def have_arrived(count: int) -> bool:
            return kafka.committed(f"connect-{name}") == len(kafka.read(f"{name}-lines")) == count * TASKS

        send(1)
        wait_until(lambda: have_arrived(1), "the first records")
        time.sleep(SETTLING_SECONDS)
        hosts = list(api.placement().values())
        (_, api), _, (victim, dead) = sorted(members, key=lambda member: hosts.count(member[1].address))
        victim.kill()
        killed = time.monotonic()
        send(2)
        wait_until(
            lambda: len(now := api.placement().values()) == len(hosts) and dead.address not in now, "the takeover"
        )
        running = time.monotonic() - killed
        wait_until(lambda: have_arrived(2), "the next records")
        return Takeover(running, time.monotonic() - killed)


MEASURES: dict[str, Callable[[Services, Sequence[str]], Idle | Takeover]] = {
    "idle": measure_idle,
    "trickle": measure_trickle,
    "takeover": measure_takeover,
}


@contextmanager
def _member(services: Services, command: Sequence[str], settings: Mapping[str, object]) -> Iterator[tuple[Worker, Api]]:
    api, folder = Api(), OUTPUT / "workers" / unique_name()
    own = {"listeners": api.url, "session.timeout.ms": SESSION_SECONDS * 1000}
    files = write_configs(folder, services.kafka.bootstrap, {**settings, **own}, [])
    with Worker(command, files, folder / "log") as worker:
        worker.wait_until(api.is_healthy, "a healthy worker")
        yield worker, api


def _sink(services: Services, name: str, tasks: int) -> dict[str, object]:
    services.kafka.create_topic(name, tasks)
    services.store.create_bucket(name)
    return {"name": name, "topics": name, "tasks.max": tasks, **services.store.sink_config(name)}
