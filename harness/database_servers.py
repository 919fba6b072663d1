"""PostgreSQL and MySQL as child processes. Each keeps its port and data across a restart."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

import psycopg
import pymysql

from harness import provision
from harness.servers import Server, free_port

NOBODY = 65534


class PostgresServer(Server):
    """Its superuser `postgres` needs no password. `options` are settings such as `ssl=on`."""

    # PostgreSQL refuses to run as root.
    user = NOBODY if os.geteuid() == 0 else None
    # A kill would leave its children behind.
    crash_signal = signal.SIGQUIT

    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.port, self.data, self._options = free_port(), folder / "data", options
        self.data.mkdir(mode=0o700)
        if self.user:
            shutil.chown(self.data, self.user)
        initdb = provision.postgres() / "initdb"
        flags = ["--username=postgres", "--encoding=UTF8", "--locale=C", "--auth=trust", "--no-sync"]
        subprocess.run([initdb, self.data, *flags], user=self.user, cwd=folder, capture_output=True, check=True)
        self.allow("host all all 127.0.0.1/32 scram-sha-256")

    def allow(self, rule: str) -> None:
        """Sets the rule for every role but the superuser, from the next start on."""
        (self.data / "pg_hba.conf").write_text(f"host all postgres 127.0.0.1/32 trust\n{rule}\n")

    def start(self) -> None:
        address = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        settings = [*address, "timezone=UTC", "max_prepared_transactions=8", "max_connections=200", *self._options]
        self._launch([provision.postgres() / "postgres", "-D", self.data, *(f"--{it}" for it in settings)], {})

    def _ready(self) -> bool:
        try:
            psycopg.connect(host="127.0.0.1", port=self.port, user="postgres").close()
        except psycopg.OperationalError:
            return False
        return True


class MysqlServer(Server):
    """Its `root` has no password. `options` are settings such as `ssl-ca=file`."""

    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.port = free_port()
        paths = [f"datadir={folder / 'data'}", "socket=mysql.sock", "secure-file-priv=NULL"]
        address = [f"port={self.port}", "bind-address=127.0.0.1", "mysqlx=OFF"]
        lean = ["skip-log-bin", "performance-schema=OFF", "innodb-doublewrite=OFF"]
        owner = ["user=root"] if os.geteuid() == 0 else []
        settings = [*paths, *address, *lean, *owner, "default-time-zone=+00:00", *options]
        self._command = [str(provision.mysql()), "--no-defaults", *(f"--{it}" for it in settings)]
        subprocess.run([*self._command, "--initialize-insecure"], capture_output=True, check=True)

    def start(self) -> None:
        self._launch(self._command, {})

    def _ready(self) -> bool:
        try:
            pymysql.connect(host="127.0.0.1", port=self.port, user="root").close()
        except pymysql.OperationalError:
            return False
        return True
