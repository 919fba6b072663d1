"""Measures the batch jobs beside kcat, from each process's start to its exit. Both move the same bytes."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from bench.backlog import Backlog
from bench.backup import MANY_OBJECTS, restoring, verifying
from bench.events import json_values, user_key
from bench.process import PARTITIONS, Measures, expect, offsets_in, run_to_end
from bench.services import OUTPUT, Services
from bench.speed import Speed
from bench.tables import CULVERT
from harness import provision
from harness.names import unique_name


@contextmanager
def topic_to_file(services: Services, binary: str, records: int) -> Iterator[Measures]:
    """Each record's key and value become a line of a file. Both check CRCs."""
    topic, brokers = unique_name(), services.kafka.bootstrap
    Backlog(services.kafka, topic, PARTITIONS, json_values(), user_key).load(records)
    source = {"type": "kafka", "broker_list": brokers, "topics": topic, "load_from_beginning": True}
    with tempfile.TemporaryDirectory(dir=OUTPUT) as name:
        config, output = Path(name, "job.yml"), Path(name, "output")
        config.write_text(json.dumps({"in": source}))

        def measure(command: Sequence[str | Path]) -> Speed:
            speed = run_to_end(command, output, records)
            with output.open("rb") as lines:
                expect(sum(1 for _ in lines), records)
            return speed

        kcat = ["-C", "-b", brokers, "-t", topic, "-o", "beginning", "-e", "-q", "-K", ",", "-X", "check.crcs=true"]
        yield {
            CULVERT: partial(measure, [binary, "embulk", "run", config]),
            "kcat": partial(measure, [provision.kcat(), *kcat]),
        }
    services.kafka.delete_topic(topic)


@contextmanager
def file_to_topic(services: Services, binary: str, records: int) -> Iterator[Measures]:
    """Each row of a CSV file becomes a record, in lz4 batches. Culvert parses the rows, and kcat does not."""
    brokers, events = services.kafka.bootstrap, [json.loads(value) for value in json_values()]
    rows = [",".join(str(cell or "").replace(",", "") for cell in event.values()) + "\n" for event in events]
    with tempfile.TemporaryDirectory(dir=OUTPUT) as name:
        config, file = Path(name, "sink.json"), Path(name, "events.csv")
        with file.open("w") as lines:
            lines.write(",".join(events[0]) + "\n")
            lines.writelines(islice(cycle(rows), records))
        properties = {"brokers": brokers, "topic": "${topic}", "compressionType": "lz4"}
        config.write_text(json.dumps({"name": "Kafka", "type": "batchsink", "properties": properties}))

        def measure(command: Callable[[str], Sequence[str | Path]], header_lines: int) -> Speed:
            services.kafka.create_topic(topic := unique_name(), PARTITIONS)
            speed = run_to_end(command(topic), Path(name, "output"), records)
            expect(offsets_in(services.kafka, topic) - header_lines, records)
            services.kafka.delete_topic(topic)
            return speed

        kcat = provision.kcat()
        yield {
            CULVERT: partial(
                measure, lambda it: [binary, "cdap", "run", config, f"--arg=topic={it}", "--input", file], 0
            ),
            "kcat": partial(measure, lambda it: [kcat, "-P", "-b", brokers, "-t", it, "-z", "lz4", "-l", file], 1),
        }


JOBS: dict[str, Callable[[Services, str, int], AbstractContextManager[Measures]]] = {
    "embulk": topic_to_file,
    "cdap": file_to_topic,
    "restore": restoring,
    "restore-objects": partial(restoring, objects=MANY_OBJECTS),
    "verify": verifying,
    "verify-objects": partial(verifying, objects=MANY_OBJECTS),
}
