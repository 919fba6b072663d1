"""As much of a schema registry as a sink needs to read the Avro events."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench.events import AVRO_SCHEMA, AVRO_SCHEMA_ID


class _EventSchemaHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.partition("?")[0] == f"/schemas/ids/{AVRO_SCHEMA_ID}":
            self._reply(200, {"schema": json.dumps(AVRO_SCHEMA)})
        else:
            self._reply(404, {"error_code": 40403, "message": "Schema not found"})

    def do_POST(self) -> None:
        """Confluent's converter also asks which version of its subject the schema is."""
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(200, {"subject": "events", "id": AVRO_SCHEMA_ID, "version": 1, "schema": asked["schema"]})

    def log_message(self, *_: object) -> None:
        """Keeps requests out of the benchmark's output."""

    def _reply(self, status: int, answer: dict[str, object]) -> None:
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def event_registry() -> Iterator[str]:
    """Serves on loopback while the block runs, and gives its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _EventSchemaHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
