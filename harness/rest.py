"""Connect's REST API, as a script sees it."""

import http.client
import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from harness.servers import free_port
from harness.waiting import TIMEOUT_SECONDS


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text) if self.text else None


@dataclass(frozen=True)
class Api:
    """One worker's listener on loopback. `headers` go with every request."""

    port: int = field(default_factory=free_port)
    tls: ssl.SSLContext | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.address}"

    def call(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Reply:
        """A body of bytes is sent as it is, and any other as JSON."""
        connection = (
            http.client.HTTPSConnection(self.address, timeout=TIMEOUT_SECONDS, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)
        )
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        kind = {} if body is None else {"Content-Type": "application/json"}
        try:
            connection.request(method, path, content, {**kind, **self.headers, **(headers or {})})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode(errors="replace"))
        finally:
            connection.close()

    def call_json(self, method: str, path: str, body: object = None) -> Any:
        """The JSON of a call that must succeed."""
        reply = self.call(method, path, body)
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {reply.text}")
        return reply.json

    def is_healthy(self) -> bool:
        try:
            return self.call("GET", "/health").status == 200
        except OSError:
            return False

    def put(self, config: Mapping[str, object]) -> None:
        """Creates or changes the connector that `config` names."""
        self.call_json("PUT", f"{connector_path(str(config['name']))}/config", {k: str(v) for k, v in config.items()})

    def status(self, name: str) -> Any:
        """None while the connector has none."""
        reply = self.call("GET", f"{connector_path(name)}/status")
        return reply.json if reply.status == 200 else None

    def states(self, name: str) -> list[str]:
        """The connector's state, and then each task's."""
        status = self.status(name)
        return [part["state"] for part in (status["connector"], *status["tasks"])] if status else []

    def placement(self) -> dict[tuple[str, int], str]:
        """The worker of each running task, by connector and number."""
        statuses = [entry["status"] for entry in self.call_json("GET", "/connectors?expand=status").values()]
        tasks = ((status["name"], task) for status in statuses for task in status["tasks"])
        return {(name, task["id"]): task["worker_id"] for name, task in tasks if task["state"] == "RUNNING"}

    def metrics(self) -> dict[str, float]:
        """Each sample, by its name and labels as they are printed."""
        lines = [line.rpartition(" ") for line in self.call("GET", "/metrics").text.splitlines() if line[0] != "#"]
        return {name: float(value) for name, _, value in lines}


def connector_path(name: str) -> str:
    return f"/connectors/{quote(name, safe='')}"
