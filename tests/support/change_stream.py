"""Debezium's own PostgreSQL source, on Apache's worker."""

from contextlib import contextmanager

from harness import provision
from harness.worker import JSON_CONVERTER, Worker, java_command, write_configs


def topic_of(database, table):
    return f"{database.name}.public.{table}"


@contextmanager
def capturing(kafka, database, folder):
    """Streams each table of `database` to `topic_of` it, as JSON with schemas. It needs `wal_level=logical`."""
    settings = {
        "listeners": "http://127.0.0.1:0",
        "plugin.path": provision.debezium().parent,
        "plugin.discovery": "service_load",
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
    }
    files = write_configs(folder, kafka.bootstrap, settings, [connector])
    with Worker(java_command(distributed=False), files, folder / "log") as worker:
        streaming = "select 1 from pg_replication_slots where active"
        worker.wait_until(
            lambda: "Processing messages" in worker.log() and database.execute(streaming), "a stream", 120
        )
        yield worker
