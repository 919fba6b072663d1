"""The configs whose speed is measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from bench.events import avro_values, json_values
from bench.public_records import flights, packages
from bench.routes import ChangesToTable, Route, TableToTopic, TopicToBucket, TopicToConfluentBucket, TopicToTable
from bench.services import Services
from harness.worker import BYTES_CONVERTER, JSON_CONVERTER, STRING_CONVERTER

RAW_CSV = {
    "format.output.fields": "value",
    "format.output.fields.value.encoding": "none",
    "file.compression.type": "none",
}
JSON_TO_JSONL = {
    "key.converter": STRING_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "format.output.type": "jsonl",
    "format.output.fields": "key,value,offset,timestamp",
}
# Java ignores the key, and writes base64.
VERBATIM = {"value.converter": BYTES_CONVERTER, "culvert.output.value.verbatim": "true"}
TRANSFORMS = {
    "transforms": "drop,mask,add",
    "transforms.drop.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
    "transforms.drop.exclude": "agent",
    "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
    "transforms.mask.fields": "user_id",
    "transforms.add.type": "org.apache.kafka.connect.transforms.InsertField$Value",
    "transforms.add.partition.field": "partition",
}
ZSTD = {"file.compression.type": "zstd"}
AVRO = {"key.converter": STRING_CONVERTER, "value.converter": "io.confluent.connect.avro.AvroConverter"}
PARQUET = {
    "format.output.type": "parquet",
    "file.compression.type": "snappy",
    "format.output.fields": "value",
    "format.output.envelope": "false",
}
CONFLUENT_JSON = {
    "key.converter": STRING_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "format.class": "io.confluent.connect.s3.format.json.JsonFormat",
    "s3.compression.type": "gzip",
    "partitioner.class": "io.confluent.connect.storage.partitioner.TimeBasedPartitioner",
    "timestamp.extractor": "Record",
    "partition.duration.ms": "3600000",
    "path.format": "'year'=YYYY/'month'=MM/'day'=dd/'hour'=HH",
    "locale": "en",
    "timezone": "UTC",
}
UPSERTS = {
    "key.converter": JSON_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "insert.mode": "upsert",
    "primary.key.mode": "record_key",
    "delete.enabled": "true",
}
CONFLUENT_PARQUET = {"format.class": "io.confluent.connect.s3.format.parquet.ParquetFormat", "parquet.codec": "snappy"}


@dataclass(frozen=True)
class Workload:
    config: Mapping[str, str]
    route: Callable[[Services], Route] = lambda services: TopicToBucket(services, json_values())
    needs_registry: bool = False
    # Of the records asked for. A database is slower to fill than a bucket.
    share: float = 1
    # The codec, for the floor.
    compression: str = ""


WORKLOADS = {
    "csv-raw": Workload(RAW_CSV),
    "csv-raw-sha256": Workload(RAW_CSV | {"culvert.s3.checksum": "sha256"}),
    "csv-raw-crc": Workload(RAW_CSV | {"culvert.s3.checksum": "crc64nvme"}),
    "csv-gzip": Workload({}, compression="gzip"),
    "jsonl-gzip": Workload(JSON_TO_JSONL | {"file.compression.type": "gzip"}, compression="gzip"),
    "jsonl-zstd": Workload(JSON_TO_JSONL | ZSTD, compression="zstd"),
    "jsonl-verbatim": Workload(JSON_TO_JSONL | VERBATIM | ZSTD, compression="zstd"),
    "transforms": Workload(JSON_TO_JSONL | TRANSFORMS | ZSTD, compression="zstd"),
    "parquet": Workload(AVRO | PARQUET, lambda services: TopicToBucket(services, avro_values()), needs_registry=True),
    "confluent-json": Workload(
        CONFLUENT_JSON, lambda services: TopicToConfluentBucket(services, json_values()), compression="gzip"
    ),
    "confluent-parquet": Workload(
        AVRO | CONFLUENT_PARQUET, lambda services: TopicToConfluentBucket(services, avro_values()), needs_registry=True
    ),
    "table-sink": Workload(
        AVRO, lambda services: TopicToTable(services, avro_values()), needs_registry=True, share=0.25
    ),
    "table-source": Workload({}, TableToTopic, share=0.5),
    "debezium-sink": Workload(UPSERTS, ChangesToTable, share=0.25),
    "jar-table-sink": Workload(
        AVRO, lambda services: TopicToTable(services, avro_values()).through_jar(), needs_registry=True, share=0.25
    ),
    "jar-table-source": Workload({}, lambda services: TableToTopic(services).through_jar(), share=0.5),
}


def _on_records(workload: Workload, values: Callable[[], list[bytes]], share: float) -> Workload:
    return replace(workload, route=lambda services: TopicToBucket(services, values()), share=share)


# A package is three times the size of an event or a flight.
WORKLOADS |= {
    f"{values.__name__}-{name}": _on_records(WORKLOADS[name], values, share)
    for values, share in [(flights, 1), (packages, 0.4)]
    for name in ["csv-gzip", "jsonl-gzip", "jsonl-zstd"]
}
