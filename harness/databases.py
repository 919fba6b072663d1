"""A new database on a server, with an owner who has no rights outside it."""

import sqlite3
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
import pymysql

from harness.names import unique_name

PASSWORD = "db-s3cret"


class Database(ABC):
    """`serial`, `timestamp` and `now` are its words for a generated key, a zoneless time and the present."""

    kind: str
    serial: str
    timestamp: str
    now: str
    url: str
    # Whether Culvert is to use the JDBC driver's jar, and not its native driver.
    through_jar = False

    def __init__(self) -> None:
        self.name = unique_name()

    @property
    def config(self) -> dict[str, str]:
        """The keys with which a connector reaches it."""
        driver = {"culvert.jdbc.driver": "jar"} if self.through_jar else {}
        return {"connection.url": self.url, "connection.user": self.name, "connection.password": PASSWORD} | driver

    @abstractmethod
    def connect(self) -> Any:
        """An administrator's connection, on which each statement commits unless a transaction has been begun."""

    def execute(self, *statements: str) -> list[tuple[Any, ...]]:
        """The rows of the last statement. Names may be in double quotes."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []


class Postgres(Database):
    kind, serial, timestamp, now = "postgres", "bigserial primary key", "timestamp(6)", "now()"

    def __init__(self, port: int) -> None:
        super().__init__()
        self.port, self.url = port, f"jdbc:postgresql://127.0.0.1:{port}/{self.name}"
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as server:
            server.execute(f"create role {self.name} login password '{PASSWORD}'")
            server.execute(f"create database {self.name} owner {self.name}")

    def connect(self) -> Any:
        """It acts as the owner, until `reset role`."""
        connection = psycopg.connect(
            host="127.0.0.1", port=self.port, user="postgres", dbname=self.name, autocommit=True
        )
        connection.execute(f"set role {self.name}")
        return connection


class Mysql(Database):
    kind, serial, timestamp, now = "mysql", "bigint auto_increment primary key", "datetime(6)", "now(6)"

    def __init__(self, port: int) -> None:
        super().__init__()
        self.port, self.url = port, f"jdbc:{self.kind}://127.0.0.1:{port}/{self.name}"
        with pymysql.connect(host="127.0.0.1", port=port, user="root") as server, server.cursor() as cursor:
            cursor.execute(f"create database {self.name}")
            cursor.execute(f"create user {self.name} identified by '{PASSWORD}'")
            cursor.execute(f"grant all on {self.name}.* to {self.name}")
            cursor.execute(f"grant process on *.* to {self.name}")

    def connect(self) -> Any:
        """It has no TLS, for which the client would load the system's certificates each time."""
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user="root",
            database=self.name,
            autocommit=True,
            sql_mode="ANSI_QUOTES",
            ssl_disabled=True,
        )


class Mariadb(Mysql):
    kind = "mariadb"


class Sqlite(Database):
    kind, serial, timestamp, now = "sqlite", "integer primary key", "timestamp", "(strftime('%Y-%m-%d %H:%M:%f'))"

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._path = folder / f"{self.name}.db"
        self.url = f"jdbc:sqlite:{self._path}"
        self.execute("pragma journal_mode = wal")

    def connect(self) -> Any:
        return sqlite3.connect(self._path, timeout=60, isolation_level=None)
