"""Fills a topic, quickly: a frozen worker waits for it."""

from collections.abc import Callable, Sequence

from harness.kafka import Kafka
from harness.waiting import TIMEOUT_SECONDS

RECORDS_PER_FLUSH = 200_000
PRODUCER = {
    "compression.type": "lz4",
    "batch.size": 131_072,
    # Batches close when full or flushed, so their size doesn't depend on how fast this machine loads.
    "linger.ms": 10_000,
    "queue.buffering.max.messages": RECORDS_PER_FLUSH,
    # A report for each record would cost more than sending it.
    "delivery.report.only.error": True,
}


class Backlog:
    """A new topic. Record n goes to partition n modulo their count, and `values` repeat as needed."""

    def __init__(
        self, kafka: Kafka, topic: str, partitions: int, values: Sequence[bytes], key_of: Callable[[int], bytes]
    ) -> None:
        self.records = 0
        self._topic, self._partitions, self._values, self._key_of = topic, partitions, values, key_of
        errors: list[object] = []
        self._errors = errors
        kafka.create_topic(topic, partitions)
        self._producer = kafka.producer(PRODUCER | {"on_delivery": lambda error, _: errors.append(error)})
        self._producer.list_topics(topic, timeout=TIMEOUT_SECONDS)

    def load(self, count: int) -> None:
        """Returns once the broker holds `count` more records."""
        produce, topic, key_of = self._producer.produce, self._topic, self._key_of
        values, distinct, partitions = self._values, len(self._values), self._partitions
        end = self.records + count
        for start in range(self.records, end, RECORDS_PER_FLUSH):
            for number in range(start, min(start + RECORDS_PER_FLUSH, end)):
                produce(topic, values[number % distinct], key_of(number), number % partitions)
            if self._producer.flush(TIMEOUT_SECONDS) or self._errors:
                raise RuntimeError(f"the backlog was not delivered: {self._errors[:1]}")
        self.records = end
