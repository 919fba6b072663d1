"""Proxies below HTTP: one that can fall silent, and one that also understands Kafka's frames."""

import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass

FETCH, METADATA, OFFSET_COMMIT, OFFSET_FETCH, FIND_COORDINATOR, HEARTBEAT = 1, 3, 8, 9, 10, 12


class TcpProxy:
    """Relays to a port on loopback during its `with` block."""

    def __init__(self, upstream_port):
        self.upstream_port, self._server = upstream_port, socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self._connections, self._is_silent, self._is_refusing = [], False, False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in [self._server, *(end for connection in self._connections for end in connection.ends)]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def fall_silent(self):
        """Every connection, also each new one, takes bytes and passes none on. None of them ever recovers."""
        self._is_silent = True
        for connection in self._connections:
            connection.is_dead = True

    def serve_new_connections(self):
        self._is_silent = False

    def refuse_connections(self):
        """Every connection is closed, and so is each new one."""
        self._is_refusing = True
        for connection in self._connections:
            for end in connection.ends:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def accept_connections(self):
        self._is_refusing = False

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._server.accept()[0]
                if self._is_refusing:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self.upstream_port))
                self._connections.append(connection := Connection((near, far), self._is_silent, {}))
                for source, sink in [(near, far), (far, near)]:
                    threading.Thread(target=self._relay, args=(connection, source, sink), daemon=True).start()

    def _relay(self, connection, source, sink):
        with suppress(OSError):
            for piece in self._pieces(connection, source):
                if not connection.is_dead:
                    sink.sendall(piece)
        if not connection.is_dead:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

    def _pieces(self, connection, source):
        while piece := source.recv(1 << 16):
            yield piece


@dataclass
class Connection:
    ends: tuple
    is_dead: bool
    # The requests that wait for their replies, by correlation id.
    asked: dict


@dataclass(frozen=True)
class KafkaRequest:
    api: int
    version: int
    # What follows the header of a flexible version.
    body: bytes


class KafkaProxy(TcpProxy):
    """Stands for a single broker, also in its metadata. `rewrite` may change the body of any reply."""

    def __init__(self, bootstrap):
        super().__init__(int(bootstrap.rpartition(":")[2]))
        self.settings = {"bootstrap.servers": self.address}
        self.requests = []
        self.rewrite = lambda request, body: body

    def _pieces(self, connection, source):
        stream = source.makefile("rb")
        while len(size := stream.read(4)) == 4:
            frame = stream.read(int.from_bytes(size))
            frame = self._note(connection, frame) if source is connection.ends[0] else self._answer(connection, frame)
            yield struct.pack(">i", len(frame)) + frame

    def _note(self, connection, frame):
        api, version, correlation, name_length = struct.unpack_from(">hhih", frame)
        self.requests.append(request := KafkaRequest(api, version, frame[11 + name_length :]))
        connection.asked[correlation] = request
        return frame

    def _answer(self, connection, frame):
        request = connection.asked.pop(int.from_bytes(frame[:4], signed=True))
        if request.api in (METADATA, FIND_COORDINATOR):
            theirs, ours = (b"127.0.0.1" + struct.pack(">i", port) for port in (self.upstream_port, self.port))
            frame = frame.replace(theirs, ours)
        return frame[:5] + self.rewrite(request, frame[5:])

    def fetch_sizes(self):
        """The `max_bytes` of each Fetch request so far."""
        fetches = [request for request in self.requests if request.api == FETCH]
        return [struct.unpack_from(">i", it.body, 8 if it.version >= 15 else 12)[0] for it in fetches]


def offset_fetch_error(request, group, code):
    """The body of an OffsetFetch reply that has no offsets, and an error for the whole group."""
    throttle, error, no_topics, no_tags = bytes(4), struct.pack(">h", code), b"\1", b"\0"
    if request.version < 8:
        return throttle + no_topics + error + no_tags
    one_group, name = b"\2", bytes([len(group) + 1]) + group.encode()
    return throttle + one_group + name + no_topics + error + no_tags + no_tags


# What follows the first byte of a Heartbeat reply without a throttle or an error. Its version is not a flexible one.
HEARTBEAT_ACCEPTED = bytes(3 + 2)
# The body of a Fetch reply without a throttle, an error, a session, topics or tags.
EMPTY_FETCH = bytes(4 + 2 + 4) + b"\1\0"
