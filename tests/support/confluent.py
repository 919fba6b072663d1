"""A job for Confluent's S3 sink."""

from collections import Counter

from harness.names import unique_name
from harness.store import CONFLUENT_S3_SINK
from support.job import Job

JSON = "io.confluent.connect.s3.format.json.JsonFormat"
BYTES = "io.confluent.connect.s3.format.bytearray.ByteArrayFormat"
AVRO = "io.confluent.connect.s3.format.avro.AvroFormat"
PARQUET = "io.confluent.connect.s3.format.parquet.ParquetFormat"
PARTITIONERS = "io.confluent.connect.storage.partitioner."
KEYS_AS_BYTES = {"store.kafka.keys": "true", "keys.format.class": BYTES}


def by_time(extractor, duration_ms, pattern):
    return {
        "partitioner.class": PARTITIONERS + "TimeBasedPartitioner",
        "timestamp.extractor": extractor,
        "partition.duration.ms": duration_ms,
        "path.format": pattern,
        "locale": "en",
        "timezone": "UTC",
    }


def scheduled(interval_ms):
    return {"rotate.schedule.interval.ms": interval_ms, "timezone": "UTC"}


class ConfluentJob(Job):
    @classmethod
    def create(cls, kafka, store, settings=None, partitions=1, topic_settings=None):
        """A job on a new topic. Unless `settings` differ, each object holds three values, one on each line."""
        topic = unique_name()
        kafka.create_topic(topic, partitions, topic_settings)
        plain = {"topics": topic, "format.class": BYTES, "flush.size": 3}
        return cls(kafka, store, topic, plain | (settings or {}), partitions)

    @property
    def config(self):
        """A job of another store's class has its store's keys among its settings."""
        is_s3 = self.settings.get("connector.class", CONFLUENT_S3_SINK) == CONFLUENT_S3_SINK
        place = self.store.confluent_sink_config(self.name) if is_s3 else {}
        merged = {"name": self.name} | place | self.settings
        return {key: value for key, value in merged.items() if value is not None}

    def lines(self):
        """Each object's lines, by its name without the topic."""
        return {name.replace(self.topic, "t"): data.splitlines() for name, data in self.objects().items()}

    def assert_stored_once(self, records=None):
        """The bucket's lines are the values of `records`, each beside its key if keys are stored."""
        has_keys, lines, stored = "store.kafka.keys" in self.settings, self.lines(), Counter()
        for name, values in lines.items():
            if ".keys." not in name:
                keys = lines[name.replace(".bin", ".keys.bin")] if has_keys else [None] * len(values)
                stored.update(zip(keys, values, strict=True))
        records = self.records if records is None else records
        sent = Counter((record.key if has_keys else None, record.value) for record in records)
        assert (list(sent - stored)[:5], list(stored - sent)[:5]) == ([], [])
