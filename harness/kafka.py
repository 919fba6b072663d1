"""A broker, as its clients see it."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from harness.protocol import Commit, elect_preferred_leaders, fetch_commits, reassign
from harness.waiting import TIMEOUT_SECONDS, wait_until


@dataclass(frozen=True, slots=True)
class Record:
    """A record. To a producer, a timestamp of 0 stands for the present."""

    topic: str
    value: bytes | None
    partition: int = 0
    key: bytes | None = None
    timestamp: int = 0
    headers: Sequence[tuple[str, bytes | None]] = ()


def watermarks(consumer: Consumer, topic: str, partition: int) -> tuple[int, int]:
    """A partition's first offset and its end. A new partition is listed a moment before its leader answers."""

    def ask() -> tuple[int, int] | None:
        with suppress(KafkaException):
            return consumer.get_watermark_offsets(TopicPartition(topic, partition), TIMEOUT_SECONDS)
        return None

    return wait_until(ask, f"the leader of {topic}-{partition}")


class Kafka:
    """Topics, records and consumer groups on one cluster, all of whose brokers `bootstrap` names."""

    def __init__(self, bootstrap: str) -> None:
        self.bootstrap = bootstrap
        self.client_config: dict[str, Any] = {
            "bootstrap.servers": bootstrap,
            "reconnect.backoff.max.ms": 1000,
            "log_level": 0,
        }
        self.admin = AdminClient(self.client_config)

    def create_topic(self, topic: str, partitions: int = 1, settings: dict[str, str] | None = None) -> None:
        self.admin.create_topics([NewTopic(topic, partitions, -1, config=settings or {})])[topic].result()
        self._await_partitions(topic, partitions)

    def grow_topic(self, topic: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self._await_partitions(topic, partitions)

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        # The controller answers before the broker has heard of it.
        wait_until(lambda: topic not in self.admin.list_topics(timeout=TIMEOUT_SECONDS).topics, f"the end of {topic}")

    def recreate_topic(self, topic: str, partitions: int = 1) -> None:
        self.delete_topic(topic)
        self.create_topic(topic, partitions)

    def topic_id(self, topic: str) -> str:
        """As Kafka's own tools print it."""
        [description] = self.admin.describe_topics(TopicCollection([topic])).values()
        return str(description.result().topic_id).replace("+", "-").replace("/", "_")

    def delete_records_before(self, topic: str, partition: int, first_kept: int) -> None:
        """Removes the start of a partition, as retention does."""
        [deletion] = self.admin.delete_records([TopicPartition(topic, partition, first_kept)]).values()
        deletion.result()

    def move_leaders(self, topics: Iterable[str]) -> int:
        """Has the next replica of each partition lead it. Returns how many did; one that is away or behind cannot."""
        known = self.admin.list_topics(timeout=TIMEOUT_SECONDS).topics
        moved = 0
        for topic in filter(known.__contains__, topics):
            orders = {}
            for number, partition in known[topic].partitions.items():
                replicas = sorted(partition.replicas)
                later = [node for node in replicas if node > partition.leader]
                orders[number] = later + [node for node in replicas if node not in later]
            for broker in self.bootstrap.split(","):
                if reassign(broker, topic, orders):
                    moved += elect_preferred_leaders(broker, topic, list(orders))
                    break
        return moved

    def end_offsets(self, topic: str, isolation: IsolationLevel = IsolationLevel.READ_UNCOMMITTED) -> list[int]:
        """The end of each partition. Waits for leaders that are moving."""

        def ask() -> list[int] | None:
            with suppress(KafkaException):
                numbers = sorted(self.admin.list_topics(topic, timeout=TIMEOUT_SECONDS).topics[topic].partitions)
                latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
                wanted = {TopicPartition(topic, number): latest for number in numbers}
                answers = self.admin.list_offsets(wanted, isolation_level=isolation, request_timeout=10)
                ends = [answers[partition].result().offset for partition in wanted]
                return ends if ends and min(ends) >= 0 else None
            return None

        return wait_until(ask, f"the ends of {topic}")

    def await_transactions(self, topic: str) -> None:
        """Waits until none is open. A producer's commit returns a moment before its records can be read."""
        wait_until(
            lambda: self.end_offsets(topic, IsolationLevel.READ_COMMITTED) == self.end_offsets(topic), "the markers"
        )

    def producer(self, settings: dict[str, Any] | None = None) -> Producer:
        """A producer that neither reorders nor repeats records."""
        return Producer(self.client_config | {"enable.idempotence": True} | (settings or {}))

    def produce(self, records: Iterable[Record], producer: Producer | None = None) -> None:
        """Returns once the broker holds every record."""
        producer = self.producer() if producer is None else producer
        errors = []

        def note(error: object, _: object) -> None:
            if error:
                errors.append(error)

        for count, record in enumerate(records, 1):
            producer.produce(
                record.topic,
                value=record.value,
                key=record.key,
                partition=record.partition,
                timestamp=record.timestamp,
                headers=list(record.headers),
                on_delivery=note,
            )
            if count % 50_000 == 0:  # Half of what the producer's queue holds.
                producer.flush(TIMEOUT_SECONDS)
        if producer.flush(TIMEOUT_SECONDS) or errors:
            raise RuntimeError(f"records were not delivered: {errors[:1]}")

    def read(self, topic: str) -> list[Record]:
        """All that a topic holds, partition by partition, without what is aborted or not yet committed."""
        partitions = self.admin.list_topics(topic, timeout=TIMEOUT_SECONDS).topics[topic].partitions
        own = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer(self.client_config | own)
        records = []
        with closing(consumer):
            for number in sorted(partitions):
                start, end = watermarks(consumer, topic, number)
                consumer.assign([TopicPartition(topic, number, start)])
                while start < end:
                    message: Any = consumer.poll(TIMEOUT_SECONDS)
                    if message is not None and message.error() == KafkaError._PARTITION_EOF:
                        break
                    if message is None or message.error():
                        raise RuntimeError(f"cannot read {topic}: {message and message.error()}")
                    start = message.offset() + 1
                    timestamp, headers = message.timestamp()[1], message.headers() or ()
                    records.append(Record(topic, message.value(), number, message.key(), timestamp, headers))
        return records

    def commits(self, group: str) -> list[Commit]:
        """The group's committed offsets, with their metadata. Waits for a coordinator that is still loading."""

        def ask() -> tuple[list[Commit]] | None:
            answers = (fetch_commits(broker, group) for broker in self.bootstrap.split(","))
            return next(((commits,) for commits in answers if commits is not None), None)

        return wait_until(ask, f"the offsets of {group}")[0]

    def committed(self, group: str) -> int:
        """The sum of the group's committed offsets."""
        return sum(commit.offset for commit in self.commits(group))

    def commit(self, group: str, offsets: list[TopicPartition]) -> None:
        """Commits on behalf of a group that has no members."""
        self.commits(group)
        self.admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, offsets)])[group].result()

    def assignments(self, group: str) -> list[list[tuple[str, int]]]:
        """Each member's topics and partitions. During a rebalance, members hold none."""
        try:
            members = self.admin.describe_consumer_groups([group], request_timeout=2)[group].result().members
        except KafkaException:  # The group does not exist yet. On a new broker, the request then gets no answer.
            return []
        return [sorted((p.topic, p.partition) for p in member.assignment.topic_partitions) for member in members]

    def _await_partitions(self, topic: str, partitions: int) -> None:
        def led() -> bool:
            found = self.admin.list_topics(topic, timeout=TIMEOUT_SECONDS).topics[topic].partitions
            return sum(partition.leader >= 0 for partition in found.values()) == partitions

        wait_until(led, f"the partitions of {topic}")
