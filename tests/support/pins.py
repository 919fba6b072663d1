"""A commit's metadata as the broker holds it. Client libraries cut it at the NUL that a pin must end in."""

import socket
import struct

from harness.waiting import PATIENCE_SECONDS

OFFSET_FETCH, VERSION = 9, 1


def commit_metadata(job, partition=0):
    def string(text):
        return struct.pack(">h", len(text)) + text.encode()

    one_partition = struct.pack(">i", 1) + string(job.topic) + struct.pack(">ii", 1, partition)
    request = struct.pack(">hhi", OFFSET_FETCH, VERSION, 0) + string("tests") + string(job.group) + one_partition
    host, port = job.kafka.bootstrap.split(":")
    with socket.create_connection((host, int(port)), PATIENCE_SECONDS) as broker, broker.makefile("rb") as replies:
        broker.sendall(struct.pack(">i", len(request)) + request)
        reply = replies.read(int.from_bytes(replies.read(4)))
    # The correlation id, the partition as it was asked for, the offset and the metadata's length come first.
    metadata, error = reply[4 + len(one_partition) + 8 + 2 : -2], reply[-2:]
    assert error == b"\0\0"
    return metadata
