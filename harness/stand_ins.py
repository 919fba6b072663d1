"""H2, HSQLDB and Derby. They stand in for the databases that go through a JDBC jar, whose servers cannot be had."""

import json
import socket
import sys
import xmlrpc.client
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from harness import provision
from harness.databases import PASSWORD
from harness.names import unique_name
from harness.servers import Server, free_port

URLS = {
    "h2": "jdbc:h2:tcp://127.0.0.1:{port}/mem:{name};DB_CLOSE_DELAY=-1",
    "hsqldb": "jdbc:hsqldb:hsql://127.0.0.1:{port}/{name};mem:{name}",
    "derby": "jdbc:derby://127.0.0.1:{port}/memory:{name};create=true",
}
USER = "OWNER"


class StandInServer(Server):
    """`ports` has one for each engine, and `rpc` for running SQL. The databases are in memory."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.ports = {name: free_port() for name in ["rpc", *URLS]}

    def start(self) -> None:
        jars = ":".join(str(jar) for engine in URLS for jar in provision.jdbc_driver(engine).glob("*.jar"))
        command = [sys.executable, "-m", "harness.stand_in_host", jars, *map(str, self.ports.values())]
        environment = {"PYTHONPATH": str(provision.ROOT), "JAVA_HOME": provision.java_home(), "TZ": "UTC"}
        self._launch(command, environment)

    def _ready(self) -> bool:
        for port in self.ports.values():
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) != 0:
                    return False
        return True


class StandInSession:
    """One connection, on which each statement commits unless it is told otherwise."""

    def __init__(self, rpc_port: int, url: str, user: str = USER, password: str = PASSWORD) -> None:
        self._host = xmlrpc.client.ServerProxy(f"http://127.0.0.1:{rpc_port}")
        self._id = self._host.open(url, user, password)

    def execute(self, *statements: str) -> list[tuple[str | None, ...]]:
        """The rows of the last statement, with each value as its text."""
        results = [str(self._host.execute(self._id, statement)) for statement in statements]
        return [tuple(row) for row in json.loads(results[-1])]

    def close(self) -> None:
        self._host.close(self._id)


class StandIn:
    """A new database, for which a connector is to use the `dialect` of that name. `options` go at the URL's end."""

    def __init__(self, ports: Mapping[str, int], engine: str, dialect: str | None = None, options: str = "") -> None:
        self.name, self.engine, self.port = unique_name(), engine, ports[engine]
        self.url = URLS[engine].format(port=self.port, name=self.name) + options
        self._rpc_port, self._dialect = ports["rpc"], dialect
        if engine == "hsqldb":
            with closing(StandInSession(self._rpc_port, self.url, "SA", "")) as session:
                session.execute(
                    f"create user {USER} password '{PASSWORD}' admin", "set database transaction control mvcc"
                )

    @property
    def config(self) -> dict[str, str]:
        """The keys with which a connector reaches it."""
        dialect = {"dialect.name": f"{self._dialect}DatabaseDialect"} if self._dialect else {}
        return {"connection.url": self.url, "connection.user": USER, "connection.password": PASSWORD} | dialect

    def connect(self) -> StandInSession:
        return StandInSession(self._rpc_port, self.url)

    def execute(self, *statements: str) -> list[tuple[str | None, ...]]:
        with closing(self.connect()) as session:
            return session.execute(*statements)
