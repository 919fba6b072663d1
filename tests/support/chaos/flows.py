"""The chaos test's connectors. Each flow has their `configs`, can `feed` them, and can `count` what has arrived."""

import threading
from collections import Counter
from contextlib import suppress

import psycopg
import pymysql

from harness.kafka import Record
from harness.names import unique_name
from harness.waiting import wait_until
from harness.worker import BYTES_CONVERTER, STRING_CONVERTER
from support.connectors import Lines
from support.feed import FRAGILE_NAMES, Feed
from support.jdbc import BY_ID, SINK, TableSource, add_events, create_events
from support.job import Job, noise
from support.typed_files import parquet_file

TABLES = ["a", "b"]


class Trickle:
    """Small records into many small objects, whose names a careless replay would change."""

    def __init__(self, kafka, store, seed):
        self._job = Job.create(kafka, store, FRAGILE_NAMES | {"value.converter": BYTES_CONVERTER}, partitions=4)
        self.configs, self.feed = [self._job.config], Feed(self._job, seed).send_some

    def _catch_up(self):
        """Waits for all that has been sent so far."""
        job, sent = self._job, len(self._job.records)
        with suppress(TimeoutError):
            wait_until(lambda: job.committed() >= sent, "the commit")
        assert job.committed() >= sent, f"{job.name} is stuck at {job.kafka.commits(job.group)}, of {self._ends()}"

    def _ends(self):
        return Counter(record.partition for record in self._job.kafka.read(self._job.topic))

    def count(self, worker):
        assert self._ends().total() == len(self._job.records), "the brokers have lost or repeated a record"
        self._catch_up()
        self._job.assert_stored_once()
        return len(self._job.records)


class Bursts(Trickle):
    """More than a task's memory and its spill can hold, whenever a fault asks for it."""

    def __init__(self, kafka, store):
        names = {"file.name.template": "{{key}}/{{topic}}-{{partition}}-{{start_offset}}"}
        converters = {"key.converter": STRING_CONVERTER, "value.converter": BYTES_CONVERTER}
        self._job = Job.create(kafka, store, names | converters | {"file.compression.type": "snappy"})
        self.configs, self._sending = [self._job.config], threading.Lock()

    def feed(self):
        self._send(1, repeats=1)

    def burst(self):
        self._send(600, repeats=256)

    def _send(self, count, repeats):
        with self._sending:
            job = self._job
            numbers = range(len(job.records), len(job.records) + count)
            job.send(Record(job.topic, noise(64, n) * repeats, key=b"key-%d" % (n % 20)) for n in numbers)


class Tables:
    """Tables into topics, and from there into another database and into Parquet. No copy has a key to hide a repeat."""

    def __init__(self, kafka, store, origin, target, converter):
        self._origin, self._target, self._store, self._bucket = origin, target, store, unique_name()
        own = {"exactly.once.support": "required", "topic.creation.default.replication.factor": 3}
        source = TableSource(kafka, origin, BY_ID | own | converter)
        self._prefix = source.name
        for table in TABLES:
            create_events(origin, table)
            kafka.create_topic(source.name + table, partitions=2)
        store.create_bucket(self._bucket)
        reading = converter | {"topics": ",".join(source.name + table for table in TABLES)}
        copy = {"name": unique_name(), "connector.class": SINK, "auto.create": "true"}
        parquet = {
            "name": self._bucket,
            "format.output.type": "parquet",
            "format.output.envelope": "false",
            "file.compression.type": "snappy",
        }
        self.configs = [
            source.config,
            reading | target.config | copy,
            reading | store.sink_config(self._bucket) | parquet,
        ]

    def feed(self):
        """The tables say what was written, so a write may fail either way while the server is down."""
        with suppress(psycopg.OperationalError, pymysql.OperationalError):
            for table in TABLES:
                add_events(self._origin, *[None] * 10, name=table)

    def count(self, worker):
        return sum(self._count(table) for table in TABLES)

    def _count(self, table):
        ids, topic, files = _ids(self._origin, table), self._prefix + table, {}

        def in_bucket():
            for name in self._store.sizes(self._bucket).keys() - files.keys():
                if name.startswith(topic):
                    files[name] = parquet_file(self._store.read(self._bucket, name)).read()["id"].to_pylist()
            return sorted(id for file in files.values() for id in file)

        for copy in (lambda: _ids(self._target, topic), in_bucket):
            with suppress(TimeoutError):
                wait_until(lambda copy=copy: set(copy()) >= set(ids), "every row", interval=1)
            found = copy()
            lost, repeated = len(set(ids) - set(found)), len(found) - len(set(found))
            assert (lost, repeated, len(found)) == (0, 0, len(ids))
        return len(ids)


class Files:
    """A file into a topic exactly once, and from there into another file at least once."""

    def __init__(self, kafka, folder):
        self._lines = Lines(kafka, folder)
        self.configs = [self._lines.source, self._lines.sink]

    def feed(self):
        self._lines.add(10)

    def count(self, worker):
        self._lines.await_copy(worker)
        assert self._lines.in_topic() == self._lines.written
        assert set(self._lines.written) - set(self._lines.copied()) == set()
        return len(self._lines.written)


def _ids(database, table):
    return [id for (id,) in database.execute(f"select id from {table} order by id")]
