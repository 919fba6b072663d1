"""Three workers on three brokers, under load, through seeded faults. `CULVERT_FAULTS=30` runs the long form."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness.kafka import Kafka
from harness.offsets import fetch_commits
from harness.servers import three_brokers
from harness.waiting import wait_until
from harness.worker import BYTES_CONVERTER
from support.broker import LEAN_JAVA
from support.feed import FRAGILE_NAMES, Feed
from support.jdbc import BY_ID, TableSource, add_events, create_events
from support.job import Job
from support.service import EXACTLY_ONCE, new_cluster

FAULTS = int(os.environ.get("CULVERT_FAULTS", "6"))
SEED = int(os.environ.get("CULVERT_SEED", "1"))
SESSION_SECONDS = 6
TABLES = ["a", "b", "c", "d"]


class Trial:
    """Each fault leaves three workers running, and a majority of brokers."""

    def __init__(self, culvert, brokers, settings, configs):
        self.culvert, self.brokers, self.settings, self.configs = culvert, brokers, settings, configs
        self.chance = random.Random(SEED)
        self.workers = [culvert.serve(settings=settings) for _ in range(3)]
        for config in configs:
            self.workers[0].api.put(config)

    def run(self):
        kinds = [self.kill, self.freeze, self.change, self.join, self.kill, self.kill_broker]
        faults = [kinds[number % len(kinds)] for number in range(FAULTS)]
        self.chance.shuffle(faults)
        for fault in faults:
            # Otherwise, it strikes while the last one is being mended.
            if self.chance.random() < 0.6:
                self.await_all_tasks()
            time.sleep(self.chance.uniform(0, 3))
            self.chance.shuffle(self.workers)
            print(time.strftime("%T"), fault.__name__, self.workers[0].log_path.name)
            fault()
        self.await_all_tasks()

    def await_all_tasks(self):
        """Every worker must know of them."""
        tasks, alive = sum(config["tasks.max"] for config in self.configs), {it.api.address for it in self.workers}
        for worker in self.workers:
            placement = worker.api.placement
            worker.wait_until(lambda ask=placement: sum(it in alive for it in ask().values()) == tasks, "every task")

    def kill(self):
        self.workers.pop(0).kill()
        self.workers.append(self.culvert.serve(settings=self.settings))

    def freeze(self):
        """Long enough to be replaced, and to miss a change."""
        self.workers[0].freeze()
        time.sleep(SESSION_SECONDS + self.chance.uniform(0, 5))
        self.change()
        self.workers[0].wake()

    def join(self):
        self.workers.append(self.culvert.serve(settings=self.settings))
        time.sleep(self.chance.uniform(0, 3))
        self.workers.pop(0).stop()

    def change(self):
        for config in self.configs:
            config["tasks.max"] = self.chance.choice([it for it in range(1, 5) if it != config["tasks.max"]])
            self.workers[1].api.put(config)

    def kill_broker(self):
        """The one that coordinates the workers' group, which then moves."""
        group = self.settings["group.id"]
        [broker] = wait_until(
            lambda: [it for it in self.brokers if fetch_commits(it.bootstrap, group) is not None][:1], "the coordinator"
        )
        broker.stop()
        broker.start()


@contextmanager
def rows_arriving(database):
    def insert():
        while not stopped.wait(0.1):
            for table in TABLES:
                add_events(database, *[None] * 5, name=table)

    stopped = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        flow = thread.submit(insert)
        try:
            yield
        finally:
            stopped.set()
        flow.result()


@pytest.mark.long
def test_the_bucket_and_a_sources_topics_hold_each_record_once(culvert, store, postgres, own_folder):
    with three_brokers(own_folder, LEAN_JAVA) as brokers:
        kafka = Kafka(",".join(broker.bootstrap for broker in brokers))
        job = Job.create(
            kafka, store, FRAGILE_NAMES | {"value.converter": BYTES_CONVERTER, "tasks.max": 3}, partitions=4
        )
        for table in TABLES:
            create_events(postgres, table)
        own = {"tasks.max": 3, "exactly.once.support": "required", "topic.creation.default.replication.factor": 3}
        source = TableSource(kafka, postgres, BY_ID | own)
        timing = {"bootstrap.servers": kafka.bootstrap, "session.timeout.ms": SESSION_SECONDS * 1000}
        trial = Trial(culvert, brokers, new_cluster(replicas=3) | EXACTLY_ONCE | timing, [job.config, source.config])
        with Feed(job, SEED), rows_arriving(postgres):
            trial.run()

        job.wait_until_drained(trial.workers[0])
        rows = {table: [id for (id,) in postgres.execute(f"select id from {table} order by id")] for table in TABLES}
        for table, ids in rows.items():
            source.wait_for(trial.workers[0], table, len(ids))
        assert Counter(worker.stop() for worker in trial.workers) == {0: 3}
        job.assert_stored_once()
        assert {table: [row["id"] for row in source.rows(table)] for table in TABLES} == rows
        print(f"{FAULTS} faults, {len(job.records)} records, {sum(map(len, rows.values()))} rows")
