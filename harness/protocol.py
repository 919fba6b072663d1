"""The requests that Python's client cannot make, in Kafka's own protocol.

It has none for reassigning replicas, and its call for an election raises a SystemError. Its admin client crashes if a
broker answers a request for a group's offsets with NOT_COORDINATOR, as one that has just started does. Its consumer
cannot ask for all of a group's partitions, and cuts metadata at the NUL that a pin ends in.
"""

import socket
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

from harness.waiting import TIMEOUT_SECONDS

# Each is an API key and a version.
OFFSET_FETCH = (9, 2)
FIND_COORDINATOR = (10, 0)
ELECT_LEADERS = (43, 0)
ALTER_PARTITION_REASSIGNMENTS = (45, 0)
EVERY_TOPIC = struct.pack(">i", -1)


@dataclass(frozen=True, slots=True)
class Commit:
    topic: str
    partition: int
    offset: int
    metadata: bytes


def fetch_commits(broker: str, group: str) -> list[Commit] | None:
    """Asks one broker. None if it is away, or is not (yet) the group's coordinator."""
    try:
        reply = _ask(broker, OFFSET_FETCH, _string(group) + EVERY_TOPIC)
        commits = []
        for _ in range(reply.number(4)):
            topic = reply.string().decode()
            for _ in range(reply.number(4)):
                commits.append(Commit(topic, reply.number(4), reply.number(8), reply.string()))
                if reply.number(2):
                    return None
        if reply.number(2):
            # A new broker makes its offsets topic when it first gets this request.
            _ask(broker, FIND_COORDINATOR, _string(group))
            return None
    except (ConnectionError, EOFError):
        return None
    return [commit for commit in commits if commit.offset >= 0]


def reassign(broker: str, topic: str, replicas: Mapping[int, Sequence[int]]) -> bool:
    """Gives partitions these replicas, of which the first is the preferred leader. False if the broker does not."""
    no_tags = b"\0"
    partitions = [
        struct.pack(">i", number) + _compact([struct.pack(">i", node) for node in nodes]) + no_tags
        for number, nodes in replicas.items()
    ]
    topics = [bytes([len(topic) + 1]) + topic.encode() + _compact(partitions) + no_tags]
    try:
        reply = _ask(
            broker, ALTER_PARTITION_REASSIGNMENTS, no_tags + struct.pack(">i", 10_000) + _compact(topics) + no_tags
        )
        reply.read(1 + 4)  # The header's tags, and the throttle.
        return reply.number(2) == 0
    except (ConnectionError, EOFError):
        return False


def elect_preferred_leaders(broker: str, topic: str, partitions: Sequence[int]) -> int:
    """Returns how many of the partitions have a new leader."""
    numbers = struct.pack(f">i{len(partitions)}i", len(partitions), *partitions)
    elected = 0
    with suppress(ConnectionError, EOFError):
        reply = _ask(broker, ELECT_LEADERS, struct.pack(">i", 1) + _string(topic) + numbers + struct.pack(">i", 10_000))
        reply.number(4)  # The throttle.
        for _ in range(reply.number(4)):
            reply.string()
            for _ in range(reply.number(4)):
                _partition, error, _message = reply.number(4), reply.number(2), reply.string()
                elected += error == 0
    return elected


def _compact(items: Sequence[bytes]) -> bytes:
    """An array of fewer than 127 items."""
    return bytes([len(items) + 1]) + b"".join(items)


class _Reply(BytesIO):
    def number(self, size: int) -> int:
        if len(data := self.read(size)) < size:
            raise EOFError
        return int.from_bytes(data, signed=True)

    def string(self) -> bytes:
        return self.read(max(0, self.number(2)))


def _ask(broker: str, api: tuple[int, int], body: bytes) -> _Reply:
    request = struct.pack(">hhi", *api, 0) + _string("harness") + body
    host, port = broker.rsplit(":", 1)
    with socket.create_connection((host, int(port)), TIMEOUT_SECONDS) as link, link.makefile("rb") as replies:
        link.sendall(struct.pack(">i", len(request)) + request)
        reply = _Reply(replies.read(int.from_bytes(replies.read(4))))
    reply.number(4)  # The correlation id.
    return reply


def _string(text: str) -> bytes:
    return struct.pack(">h", len(text.encode())) + text.encode()
