"""A steady flow of records whose objects a careless replay would name or fill differently."""

import random
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from harness.compression import decompress
from harness.kafka import Record
from harness.worker import STRING_CONVERTER
from support.s3_proxy import object_name

FRAGILE_NAMES = {
    "key.converter": STRING_CONVERTER,
    "file.name.template": "{{key}}/{{timestamp:unit=HH}}/{{topic}}-{{partition}}-{{start_offset}}",
    "file.name.timestamp.source": "EVENT",
    "file.max.records": 4,
    # Only a whole object passes gzip's checksum.
    "file.compression.type": "gzip",
}
HOUR_MS = 3_600_000
FIRST_EVENT_MS = 1_700_000_000_000
# Keeps a slow machine from falling ever further behind.
MAX_BACKLOG = 1000


class Feed:
    """Sends a job some 60 records a second during its `with` block. One in eight is an hour or two late."""

    def __init__(self, job, seed):
        self._job, self._random = job, random.Random(seed)
        self._stopped = threading.Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self):
        self._flow = self._thread.submit(self._send)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.shutdown()
        self._flow.result()

    def _send(self):
        while not self._stopped.wait(0.1):
            self.send_some()

    def send_some(self):
        sent = len(self._job.records)
        if sent - self._job.committed() < MAX_BACKLOG:
            self._job.send(self._record(number) for number in range(sent, sent + 6))

    def _record(self, number):
        hours_late = self._random.choice([1, 2]) if self._random.random() < 1 / 8 else 0
        return Record(
            self._job.topic,
            b"record-%d" % number,
            partition=self._random.randrange(self._job.partitions),
            key=self._random.choice([b"red", b"green", b"blue"]),
            timestamp=FIRST_EVENT_MS + number * HOUR_MS // 300 - hours_late * HOUR_MS,
        )


def assert_rewrites_are_identical(proxy, content=lambda data: data):
    """Were a name ever sent with two contents, the order of arrival would decide what the bucket holds."""
    contents = defaultdict(set)
    for request in proxy.seen("put"):
        contents[object_name(request)].add(content(decompress(request.body)[1]))
    assert {name: versions for name, versions in contents.items() if len(versions) > 1} == {}
