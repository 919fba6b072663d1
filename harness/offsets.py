"""A group's commits, asked for in Kafka's own protocol.

librdkafka's admin client crashes if the broker answers this request with NOT_COORDINATOR, as one that has just started
does. Its consumer cannot ask for all of a group's partitions, and cuts metadata at the NUL that a pin ends in.
"""

import socket
import struct
from dataclasses import dataclass
from io import BytesIO

from harness.waiting import PATIENCE_SECONDS

# Each is an API key and a version.
OFFSET_FETCH = (9, 2)
FIND_COORDINATOR = (10, 0)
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
    with socket.create_connection((host, int(port)), PATIENCE_SECONDS) as link, link.makefile("rb") as replies:
        link.sendall(struct.pack(">i", len(request)) + request)
        reply = _Reply(replies.read(int.from_bytes(replies.read(4))))
    reply.number(4)  # The correlation id.
    return reply


def _string(text: str) -> bytes:
    return struct.pack(">h", len(text.encode())) + text.encode()
