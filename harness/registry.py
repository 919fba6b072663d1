"""Apicurio's schema registry, which speaks Confluent's interface under a path."""

import threading
import urllib.request
import xmlrpc.client
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from xmlrpc.server import SimpleXMLRPCServer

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


@contextmanager
def registry_on_demand(folder: Path) -> Iterator[str]:
    """An address that any process may give to `demand_registry`. The first to do so starts the one registry."""
    with ExitStack() as started, SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False) as starter:

        @cache
        def url() -> str:
            return started.enter_context(RegistryServer(folder)).url

        starter.register_function(url, "url")
        threading.Thread(target=starter.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{starter.server_address[1]}"
        finally:
            starter.shutdown()


def demand_registry(address: str) -> str:
    """The registry's URL, once it answers."""
    with xmlrpc.client.ServerProxy(address) as starter:
        return str(starter.url())
