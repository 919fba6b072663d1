"""The sink configs whose speed is measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench.events import avro_values, json_values
from harness.worker import JSON_CONVERTER, STRING_CONVERTER

RAW_CSV = {"format.output.fields": "value", "format.output.fields.value.encoding": "none"}
JSON_TO_JSONL = {
    "key.converter": STRING_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "format.output.type": "jsonl",
    "format.output.fields": "key,value,offset,timestamp",
}
TRANSFORMS = {
    "transforms": "drop,mask,add",
    "transforms.drop.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
    "transforms.drop.exclude": "agent",
    "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
    "transforms.mask.fields": "user_id",
    "transforms.add.type": "org.apache.kafka.connect.transforms.InsertField$Value",
    "transforms.add.partition.field": "partition",
}
AVRO_TO_PARQUET = {
    "key.converter": STRING_CONVERTER,
    "value.converter": "io.confluent.connect.avro.AvroConverter",
    "format.output.type": "parquet",
    "format.output.fields": "value",
    "format.output.envelope": "false",
}


@dataclass(frozen=True)
class Workload:
    config: Mapping[str, str]
    values: Callable[[], list[bytes]] = json_values
    needs_registry: bool = False


WORKLOADS = {
    "csv-raw": Workload(RAW_CSV | {"file.compression.type": "none"}),
    "csv-gzip": Workload({}),
    "jsonl-gzip": Workload(JSON_TO_JSONL | {"file.compression.type": "gzip"}),
    "jsonl-zstd": Workload(JSON_TO_JSONL | {"file.compression.type": "zstd"}),
    "transforms": Workload(JSON_TO_JSONL | TRANSFORMS | {"file.compression.type": "zstd"}),
    "parquet": Workload(AVRO_TO_PARQUET | {"file.compression.type": "snappy"}, avro_values, needs_registry=True),
}
