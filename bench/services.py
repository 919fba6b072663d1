"""The servers of one benchmark run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import Consumer

from bench.registry import event_registry
from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.provision import ROOT
from harness.servers import KafkaServer, MinioServer
from harness.store import Store
from harness.waiting import wait_until

# Not the system's temporary folder, which may be memory: a run writes gigabytes.
OUTPUT = ROOT / "target" / "bench"


@dataclass(frozen=True)
class Services:
    kafka: Kafka
    store: Store
    registry_url: str


@contextmanager
def running_services() -> Iterator[Services]:
    """Fresh servers, which are stopped and whose data is removed when the block ends."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="servers-", dir=OUTPUT) as folder,
        KafkaServer(Path(folder) / "kafka", {"log.segment.delete.delay.ms": 0}) as broker,
        MinioServer(Path(folder) / "minio") as minio,
        event_registry() as registry_url,
    ):
        kafka = Kafka(broker.bootstrap)
        _warm_coordinator(kafka)
        yield Services(kafka, Store(minio.endpoint), registry_url)


def _warm_coordinator(kafka: Kafka) -> None:
    """A broker's first group is slow to form, which must not count against the first worker.

    A consumer must be the first to ask: librdkafka's admin client can crash if it lists a group's offsets before the
    coordinator is up.
    """
    name = unique_name()
    kafka.create_topic(name)
    kafka.produce([Record(name, b"warm")])
    consumer = Consumer(kafka.client_config | {"group.id": name, "auto.offset.reset": "earliest"})
    consumer.subscribe([name])
    wait_until(lambda: consumer.poll(0.1) is not None, "the broker's first group", interval=0)
    kafka.assignments(name)
    kafka.commits(name)
    consumer.close()
