"""Change events: from Debezium's own PostgreSQL source on Apache's worker, or made up in their likeness."""

import json
from contextlib import contextmanager

from harness import provision
from harness.kafka import Record
from harness.rest import Api
from harness.worker import JSON_CONVERTER, Worker, java_command, write_configs
from support.jdbc import TableSink, envelope
from support.manual import example_settings

DEBEZIUM_SINK = example_settings("docs/change-streams.md", "Debezium's sink")


class EventSink(TableSink):
    """Debezium's sink under the manual's config. Unless `settings` differ, it writes a new topic into `target`."""

    def __init__(self, kafka, database, settings=None, partitions=1):
        super().__init__(kafka, database, partitions=partitions)
        own = {key: self.config[key] for key in ["name", "topics", *database.config]}
        own["connection.username"] = own.pop("connection.user")
        merged = DEBEZIUM_SINK | own | {"collection.name.format": "target"} | (settings or {})
        self.config = self.settings = {key: value for key, value in merged.items() if value is not None}

    def send_events(self, *events, fields=None, partition=0):
        """Each is an operation and its row, whose `id` is the key. A delete is followed by its tombstone."""
        for operation, row in events:
            key = envelope({"id": row["id"]}) if row else None
            before, after = (row, None) if operation == "d" else (None, row)
            event = {"before": before, "after": after, "source": {"schema": "shop", "table": "orders"}, "op": operation}
            values = [change_event(event, fields), *([None] if operation == "d" else [])]
            self.send(Record(self.topic, value, partition, key) for value in values)


def change_event(event, fields=None):
    """`event` under a schema like Debezium's. `fields` is as for `envelope`."""

    def struct(name, sample):
        return json.loads(envelope(sample, fields))["schema"] | {"field": name, "optional": True}

    row = event["before"] or event["after"] or {}
    parts = [struct("before", row), struct("after", row), struct("source", event["source"])]
    schema = {"type": "struct", "name": "shop.orders.Envelope", "fields": [*parts, {"field": "op", "type": "string"}]}
    return json.dumps({"schema": schema, "payload": event}).encode()


def typed(name, physical="int64"):
    """The schema of one of Debezium's logical types."""
    return {"type": physical, "name": f"io.debezium.{name}", "optional": True}


def topic_of(database, table):
    return f"{database.name}.public.{table}"


@contextmanager
def capturing(kafka, database, folder, source_settings=None, has_sink=False):
    """Streams each table of `database` to `topic_of` it, as JSON with schemas. It needs `wal_level=logical`.

    It gives the worker, with its REST API as `api`. With `has_sink`, that can also run Debezium's sink.
    """
    api = Api()
    plugins = [provision.debezium(), *([provision.debezium_sink()] if has_sink else [])]
    settings = {
        "listeners": api.url,
        "plugin.path": ",".join(str(jars.parent) for jars in plugins),
        "plugin.discovery": "service_load",
        "offset.flush.interval.ms": 500,
        "key.converter": JSON_CONVERTER,
        "value.converter": JSON_CONVERTER,
        "value.converter.replace.null.with.default": "false",
    }
    connector = {
        "name": "capture",
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": "127.0.0.1",
        "database.port": database.port,
        "database.user": "postgres",
        "database.dbname": database.name,
        "plugin.name": "pgoutput",
        "topic.prefix": database.name,
        "poll.interval.ms": 50,
    } | (source_settings or {})
    files = write_configs(folder, kafka.bootstrap, settings, [connector])
    with Worker(java_command(distributed=False), files, folder / "log") as worker:
        streaming = "select 1 from pg_replication_slots where active"
        worker.wait_until(
            lambda: "Processing messages" in worker.log() and database.execute(streaming), "a stream", 120
        )
        worker.api = api
        yield worker
