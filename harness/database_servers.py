"""PostgreSQL, PgBouncer, MySQL and MariaDB as child processes. Each keeps its port and data across a restart."""

import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import psycopg
import pymysql

from harness import provision
from harness.servers import Server, free_port

NOBODY = 65534
POOL_SIZE = 4


class PostgresServer(Server):
    """Its superuser `postgres` needs no password. `options` are settings such as `ssl=on`."""

    # PostgreSQL refuses to run as root.
    user = NOBODY if os.geteuid() == 0 else None
    # A kill would leave its children behind.
    crash_signal = signal.SIGQUIT

    def __init__(self, folder: Path, options: Sequence[str] = (), primary_port: int | None = None) -> None:
        """With a `primary_port`, it is a streaming replica of that server."""
        super().__init__(folder)
        self.port, self.data, self._options = free_port(), folder / "data", options
        self.data.mkdir(mode=0o700)
        if self.user:
            shutil.chown(self.data, self.user)
        program, flags = "initdb", ["--encoding=UTF8", "--locale=C", "--auth=trust"]
        if primary_port:
            program = "pg_basebackup"
            flags = ["--host=127.0.0.1", f"--port={primary_port}", "--write-recovery-conf", "--checkpoint=fast"]
        command = [str(provision.postgres() / program), f"--pgdata={self.data}", "--username=postgres", "--no-sync"]
        subprocess.run([*command, *flags], user=self.user, cwd=folder, capture_output=True, check=True)
        self.allow("host all all 127.0.0.1/32 scram-sha-256")

    def allow(self, rule: str) -> None:
        """Sets the rule for every role but the superuser, from the next start on."""
        (self.data / "pg_hba.conf").write_text(f"host all,replication postgres 127.0.0.1/32 trust\n{rule}\n")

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


class PgBouncer(Server):
    """Pools by the transaction, and hands its server connections out in turn."""

    user = PostgresServer.user

    def __init__(self, folder: Path, server_port: int, passwords: Mapping[str, str]) -> None:
        super().__init__(folder)
        self.port = free_port()
        (folder / "users").write_text("".join(f'"{user}" "{password}"\n' for user, password in passwords.items()))
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": folder / "users",
            "pool_mode": "transaction",
            "default_pool_size": POOL_SIZE,
            "min_pool_size": POOL_SIZE,
            "server_round_robin": 1,
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={server_port}", "[pgbouncer]"]
        (folder / "pgbouncer.ini").write_text("\n".join(lines + [f"{key} = {it}" for key, it in settings.items()]))

    def start(self) -> None:
        root = provision.pgbouncer()
        self._launch([root / "usr/sbin/pgbouncer", self.folder / "pgbouncer.ini"], provision.library_path(root))

    def _ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class MysqlServer(Server):
    """Its `root` has no password. `options` are settings such as `ssl-ca=file`."""

    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.port = free_port()
        # A server that starts deletes the temporary tables in its `tmpdir`, also those of another server.
        paths = [f"datadir={folder / 'data'}", f"tmpdir={folder}", "socket=mysql.sock"]
        address = [f"port={self.port}", "bind-address=127.0.0.1"]
        lean = ["performance-schema=OFF", "innodb-doublewrite=OFF"]
        owner = ["user=root"] if os.geteuid() == 0 else []
        self._settings = [f"--{it}" for it in [*paths, *address, *lean, *owner, "default-time-zone=+00:00"]]
        self._options = [f"--{it}" for it in options]
        self._initialize()

    def _command(self) -> list[str]:
        own = ["--secure-file-priv=NULL", "--mysqlx=OFF", "--skip-log-bin"]
        return [str(provision.mysql()), "--no-defaults", *self._settings, *own, *self._options]

    def _initialize(self) -> None:
        subprocess.run([*self._command(), "--skip-log-bin", "--initialize-insecure"], capture_output=True, check=True)

    def start(self) -> None:
        self._launch(self._command(), {})

    def follow(self, primary: "MysqlServer") -> None:
        """Becomes a replica. The primary needs `log-bin`, and each a `server-id` of its own."""
        source = f"source_host = '127.0.0.1', source_port = {primary.port}, source_user = 'root'"
        with pymysql.connect(host="127.0.0.1", port=self.port, user="root") as server, server.cursor() as cursor:
            cursor.execute(self._name_primary(source))
            cursor.execute("start replica")

    def _name_primary(self, source: str) -> str:
        return f"change replication source to {source}"

    def _ready(self) -> bool:
        try:
            pymysql.connect(host="127.0.0.1", port=self.port, user="root").close()
        except pymysql.OperationalError:
            return False
        return True


class MariadbServer(MysqlServer):
    """It has the plug-in for ed25519 logins."""

    def _command(self) -> list[str]:
        base = provision.mariadb() / "usr"
        own = [f"--basedir={base}", f"--plugin-dir={base}/lib/mysql/plugin", "--plugin-load-add=auth_ed25519"]
        defaults = ["--character-set-server=utf8mb4", "--max-connections=300", "--skip-name-resolve"]
        return [str(base / "sbin/mariadbd"), "--no-defaults", *self._settings, *own, *defaults, *self._options]

    def _initialize(self) -> None:
        root = provision.mariadb()
        flags = [f"--basedir={root}/usr", "--auth-root-authentication-method=normal", "--skip-test-db"]
        command = [str(root / "usr/bin/mariadb-install-db"), "--no-defaults", *self._settings, *flags]
        subprocess.run(command, env=os.environ | provision.library_path(root), capture_output=True, check=True)

    def start(self) -> None:
        self._launch(self._command(), provision.library_path(provision.mariadb()))

    def _name_primary(self, source: str) -> str:
        return f"change master to {source.replace('source_', 'master_')}"
