"""Every connector on three workers and three brokers, through seeded faults. `CULVERT_FAULTS=300` is the long form."""

import os
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from harness.databases import Mysql, Postgres
from harness.store import Store
from harness.worker import JSON_CONVERTER
from support.chaos.faults import SESSION_SECONDS, Faults
from support.chaos.flows import Bursts, Files, Tables, Trickle
from support.chaos.stack import own_stack
from support.connectors import EXACTLY_ONCE, new_cluster
from support.typed_files import AVRO_CONVERTER

FAULTS = int(os.environ.get("CULVERT_FAULTS", "13"))
SEED = int(os.environ.get("CULVERT_SEED", "1"))
SETTINGS = EXACTLY_ONCE | {
    "culvert.slots": 24,
    "culvert.memory.bytes": 32 << 20,
    "culvert.spill.bytes": 16 << 20,
    "offset.flush.interval.ms": 1500,
    "session.timeout.ms": SESSION_SECONDS * 1000,
}


@contextmanager
def repeating(actions):
    """Calls each twice a second, on a thread of its own."""

    def repeat(action):
        while not stopped.wait(0.5):
            action()

    stopped = threading.Event()
    with ThreadPoolExecutor(len(actions)) as threads:
        outcomes = threads.map(repeat, actions)
        try:
            yield
        finally:
            stopped.set()
        list(outcomes)


class Usage:
    """A process's memory and open files over time. They are reported, and not asserted."""

    def __init__(self, pid):
        self._process, self._started, self._samples = psutil.Process(pid), time.monotonic(), {}

    def sample(self):
        minute = int(time.monotonic() - self._started) // 300 * 5
        self._samples.setdefault(minute, []).append((self._process.memory_info().rss >> 20, self._process.num_fds()))

    def report(self):
        for minute, samples in self._samples.items():
            mib, files = map(statistics.median_low, zip(*samples, strict=True))
            print(f"The median of five minutes from minute {minute}: {mib} MiB, {files} open files")


@pytest.mark.long
def test_buckets_topics_and_tables_hold_each_record_once(culvert, own_folder):
    with own_stack(own_folder) as stack:
        kafka, store = stack.kafka, Store(stack.minio.endpoint)
        postgres, mysql = lambda: Postgres(stack.postgres.port), lambda: Mysql(stack.mysql.port)
        avro = {"value.converter": AVRO_CONVERTER, "value.converter.schema.registry.url": stack.registry.url}
        flows = {
            "small objects": Trickle(kafka, store, SEED),
            "bursts": Bursts(kafka, store),
            "from PostgreSQL": Tables(kafka, store, postgres(), mysql(), avro),
            "from MySQL": Tables(kafka, store, mysql(), postgres(), {"value.converter": JSON_CONVERTER}),
            "files": Files(kafka, culvert.folder),
        }
        (spill := culvert.folder / "spill").mkdir()
        places = {"bootstrap.servers": kafka.bootstrap, "culvert.spill.dir": spill}
        configs = [config for flow in flows.values() for config in flow.configs]
        faults = Faults(
            culvert, stack, new_cluster(replicas=3) | SETTINGS | places, configs, flows["bursts"].burst, SEED
        )
        usage = Usage(faults.survivor.process.pid)
        with repeating([usage.sample, *(flow.feed for flow in flows.values())]):
            print(faults.strike(FAULTS), faults.moves)
        assert min(faults.moves["coordinators"], faults.moves["leaders"]) > 0
        usage.report()

        print({name: flow.count(faults.survivor) for name, flow in flows.items()})
        assert Counter(worker.stop() for worker in faults.workers) == {0: 3}
        lines = [line for life in faults.all_lives for line in life.log().splitlines()]
        assert [line for line in lines if "panicked" in line or "stored twice" in line] == []
