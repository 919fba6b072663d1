"""A stand-in for a schema registry, for the faults and the security that the real one does not show."""

import json

from support.loopback import LoopbackServer, Reply


def reply(status, **body):
    return Reply(status, json.dumps(body).encode(), {"Content-Type": "application/vnd.schemaregistry.v1+json"})


def framed_int(number, schema_id=1):
    """A message for a number below 64."""
    return bytes([0, 0, 0, 0, schema_id, 2 * number])


class IntRegistry(LoopbackServer):
    """Every schema is an Avro int. With a `tls` context it serves HTTPS."""

    def __init__(self, tls=None, listening=True):
        super().__init__()
        if listening:
            self.listen()
        self.requests = []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.endpoint = self.endpoint.replace("http:", "https:")

    def server_activate(self):
        """Until `listen`, the port is held and refuses connections."""

    def listen(self):
        super().server_activate()

    def answer(self, request):
        self.requests.append(request)
        return reply(200, schema='"int"', id=1, subject="s", version=1)
