"""JDBC sources and sinks, each with topics of its own."""

import json

from harness.kafka import Record
from harness.names import unique_name
from harness.worker import JSON_CONVERTER, STRING_CONVERTER
from support.job import Sink

SOURCE = "io.confluent.connect.jdbc.JdbcSourceConnector"
SINK = "io.confluent.connect.jdbc.JdbcSinkConnector"
CONVERTERS = {"key.converter": STRING_CONVERTER, "value.converter": JSON_CONVERTER}
BY_ID = {"mode": "incrementing", "incrementing.column.name": "id"}
BY_TIME = {"mode": "timestamp", "timestamp.column.name": "changed"}
BY_BOTH = BY_ID | BY_TIME | {"mode": "timestamp+incrementing"}
ONCE = {"mode": "bulk", "poll.interval.ms": 3_600_000}
MODES = {settings["mode"]: settings for settings in (BY_ID, BY_TIME, BY_BOTH)}
UPSERT_BY_KEY = {"insert.mode": "upsert", "pk.mode": "record_key", "pk.fields": "k", "delete.enabled": "true"}


class TableSource:
    """`name` names the connector and starts its topics, which it creates. A setting of None removes that key."""

    def __init__(self, kafka, database, settings):
        self.kafka, self.name = kafka, unique_name()
        topics = {"topic.creation.default.partitions": 1, "topic.creation.default.replication.factor": 1}
        own = {"name": self.name, "connector.class": SOURCE, "topic.prefix": self.name, "poll.interval.ms": 100}
        self.config = own | topics | CONVERTERS | database.config | settings

    def envelopes(self, table=""):
        return [json.loads(record.value) for record in self.kafka.read(self.name + table)]

    def rows(self, table=""):
        return [envelope["payload"] for envelope in self.envelopes(table)]

    def wait_for(self, worker, table, count):
        """The topic's rows, once there are at least `count`."""
        worker.wait_until(lambda: len(self.kafka.read(self.name + table)) >= count, f"{count} rows of {table}")
        return self.rows(table)

    def wait_for_ids(self, worker, table, count):
        return [row["id"] for row in self.wait_for(worker, table, count)]


class TableSink(Sink):
    """Unless `settings` differ, it writes a new topic into the table `target`."""

    def __init__(self, kafka, database, settings=None, partitions=1, topic=None):
        self.kafka, self.name, self.records, self.producer = kafka, unique_name(), [], kafka.producer()
        self.topic, self.partitions = topic or unique_name(), partitions
        kafka.create_topic(self.topic, partitions)
        own = {"name": self.name, "connector.class": SINK, "topics": self.topic, "table.name.format": "target"}
        self.config = self.settings = own | CONVERTERS | database.config | (settings or {})

    def send_rows(self, rows, fields=None, keys=None):
        """Sends dicts, or None for a tombstone, to the partitions in turn."""
        keys = iter(keys or [])
        self.send(
            Record(self.topic, envelope(row, fields), number % self.partitions, next(keys, None))
            for number, row in enumerate(rows, len(self.records))
        )


def dead_letters(kafka, sink):
    return [dict(letter.headers) | {"value": letter.value} for letter in kafka.read(f"{sink.name}-dead")]


def tolerant(sink):
    sink.config |= {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": f"{sink.name}-dead",
        "errors.deadletterqueue.topic.replication.factor": 1,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    return sink


def dead_offsets(kafka, sink):
    return sorted(int(letter["__connect.errors.offset"]) for letter in dead_letters(kafka, sink))


def envelope(row, fields=None):
    """A struct with its schema. `fields` has the schemas that are not an optional string or int64."""
    if row is None:
        return None

    def field(name, value):
        guess = {"type": "int64" if isinstance(value, int) else "string", "optional": True}
        return (fields or {}).get(name, guess) | {"field": name}

    schema = {"type": "struct", "fields": [field(name, value) for name, value in row.items()]}
    return json.dumps({"schema": schema, "payload": row}).encode()


def create_events(database, name="events"):
    """A table whose `id` and `changed` the database fills in."""
    changed = f"changed {database.timestamp} not null default {database.now}"
    database.execute(f"create table {name} (id {database.serial}, {changed}, note varchar(200))")


def add_events(database, *times, name="events"):
    """A row for each time, where None is the present."""
    values = ", ".join(f"('{time}')" if time else f"({database.now})" for time in times)
    database.execute(f"insert into {name} (changed) values {values}")


def log_of_failure(culvert, job):
    """The log of a worker that ends because its connector has failed."""
    worker = culvert.start(job)
    assert worker.wait_for_exit() == 1
    return worker.log()
