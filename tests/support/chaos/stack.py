"""Servers of the chaos test's own, which it may restart."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from harness.database_servers import MysqlServer, PostgresServer
from harness.kafka import Kafka
from harness.registry import RegistryServer
from harness.servers import KafkaServer, MinioServer, three_brokers
from support.broker import LEAN_JAVA


@dataclass
class Stack:
    kafka: Kafka
    brokers: list[KafkaServer]
    minio: MinioServer
    registry: RegistryServer
    postgres: PostgresServer
    mysql: MysqlServer


@contextmanager
def own_stack(folder):
    """Only processes crash, so what the databases have handed to the kernel is safe without a sync."""
    with ExitStack() as running:
        brokers = running.enter_context(three_brokers(folder, LEAN_JAVA))
        others = [
            MinioServer(folder / "minio"),
            RegistryServer(folder / "registry"),
            PostgresServer(folder / "postgres", ["fsync=off"]),
            MysqlServer(folder / "mysql", ["innodb-flush-log-at-trx-commit=2"]),
        ]
        kafka = Kafka(",".join(broker.bootstrap for broker in brokers))
        yield Stack(kafka, brokers, *map(running.enter_context, others))
