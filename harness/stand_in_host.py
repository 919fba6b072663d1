"""The process of `StandInServer`: H2, HSQLDB and Derby in one JVM, and a way for Python to run SQL on them."""

import json
import sys
import uuid
from socketserver import ThreadingMixIn
from typing import Any
from xmlrpc.server import SimpleXMLRPCServer

import jpype  # type: ignore[import-untyped]

LOOPBACK = "127.0.0.1"


class _RpcServer(ThreadingMixIn, SimpleXMLRPCServer):
    """A thread for each request, since one may wait for a lock that another releases."""

    daemon_threads = True
    request_queue_size = 128


class Sessions:
    """JDBC connections, by ids that XML-RPC can carry."""

    def __init__(self) -> None:
        self._connections: dict[str, Any] = {}

    def open(self, url: str, user: str, password: str) -> str:
        session = uuid.uuid4().hex
        self._connections[session] = jpype.JClass("java.sql.DriverManager").getConnection(url, user, password)
        return session

    def execute(self, session: str, sql: str) -> str:
        """The rows as JSON, with each value as its text."""
        statement, rows = self._connections[session].createStatement(), []
        if statement.execute(sql):
            result = statement.getResultSet()
            columns = range(1, result.getMetaData().getColumnCount() + 1)
            while result.next():
                rows.append([result.getString(column) for column in columns])
        statement.close()
        return json.dumps(rows)

    def close(self, session: str) -> None:
        self._connections.pop(session).close()


def start_servers(h2_port: str, hsqldb_port: str, derby_port: str) -> None:
    jpype.JClass("org.h2.tools.Server").createTcpServer("-tcpPort", h2_port, "-ifNotExists").start()

    settings = jpype.JClass("org.hsqldb.persist.HsqlProperties")()
    for name, value in {"address": LOOPBACK, "port": hsqldb_port, "remote_open": "true"}.items():
        settings.setProperty(f"server.{name}", value)
    hsqldb = jpype.JClass("org.hsqldb.server.Server")()
    hsqldb.setProperties(settings)
    hsqldb.start()

    address = jpype.JClass("java.net.InetAddress").getByName(LOOPBACK)
    jpype.JClass("org.apache.derby.drda.NetworkServerControl")(address, int(derby_port)).start(None)


def main(class_path: str, rpc_port: str, *ports: str) -> None:
    options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Dh2.bindAddress={LOOPBACK}"]
    # The tests make Java's own method for reading a property stand in for `SYS_CONTEXT` and `COLLATIONPROPERTY`.
    options += ["-DUSERENV=PRIMARY", "-DLatin1=1252"]
    jpype.startJVM(*options, classpath=class_path.split(":"), convertStrings=True)
    start_servers(*ports)
    with _RpcServer((LOOPBACK, int(rpc_port)), logRequests=False, allow_none=True) as rpc:
        rpc.register_instance(Sessions())
        rpc.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
