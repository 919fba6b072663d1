"""Apicurio's schema registry, which speaks Confluent's interface under a path."""

import urllib.request
from pathlib import Path

from harness import provision
from harness.servers import Server, free_port


class RegistryServer(Server):
    """Keeps its port and schemas across a restart."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/apis/ccompat/v6"

    def start(self) -> None:
        options = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        # Registrations that overlap can fail with "already exists", so it serves one request at a time.
        options.append("-Dquarkus.thread-pool.max-threads=1")
        options.append(f"-Dquarkus.datasource.jdbc.url=jdbc:h2:file:{self.folder / 'schemas'};WRITE_DELAY=0")
        address = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self._port}"]
        self._launch([provision.java(), *options, *address, "-jar", provision.apicurio()], {})

    def _ready(self) -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"{self.url}/subjects", timeout=30).close()
        except OSError:
            return False
        return True
