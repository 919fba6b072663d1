"""Workloads that each grow `jsonl-zstd` or `table-source` in one direction, to be compared with those."""

from dataclasses import replace
from functools import partial

from bench.events import json_values, sized_values
from bench.routes import TableToTopic, TopicToBucket
from bench.workloads import WORKLOADS, Workload

SINK, SOURCE = WORKLOADS["jsonl-zstd"], WORKLOADS["table-source"]


def _of_size(size: int) -> Workload:
    """Larger records are fewer, so that each backlog has about as many bytes."""
    return replace(SINK, route=lambda services: TopicToBucket(services, sized_values(size)), share=min(1, 300 / size))


SCALES = {
    "100-bytes": _of_size(100),
    "1-kib": _of_size(1 << 10),
    "10-kib": _of_size(10 << 10),
    "100-kib": _of_size(100 << 10),
    "40-partitions": replace(SINK, route=lambda services: TopicToBucket(services, json_values(), partitions=40)),
    "10-topics": replace(SINK, route=lambda services: TopicToBucket(services, json_values(), topics=10)),
    "51-columns": replace(SOURCE, route=partial(TableToTopic, width=10), share=0.1),
    "10-tables": replace(SOURCE, route=partial(TableToTopic, tables=10)),
}
