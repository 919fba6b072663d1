"""Kafka, MinIO and Azurite as child processes. Each keeps its ports across a restart, and the first two their data."""

import fcntl
import os
import secrets
import signal
import socket
import ssl
import subprocess
import tempfile
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from harness import provision
from harness.blob_store import ACCOUNT, ACCOUNT_KEY
from harness.certificates import Identity
from harness.properties import properties
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.waiting import wait_until

# Below the ephemeral range, so that no outgoing connection takes the port of a server that is starting or away.
PORTS = range(20_000, 32_000)
# A process locks one byte of this file for each port that it has taken, until it ends.
_PORT_LOCKS = os.open(Path(tempfile.gettempdir()) / f"culvert-ports-{os.getuid()}", os.O_CREAT | os.O_WRONLY, 0o600)
_own_ports: set[int] = set()


def free_port() -> int:
    """A loopback port that nothing is bound to. No other test process gets it, so a server may take its time."""
    while True:
        port = secrets.choice(PORTS)
        with socket.socket() as probe, suppress(OSError):
            fcntl.lockf(_PORT_LOCKS, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            if port not in _own_ports:
                _own_ports.add(port)
                return port


@contextmanager
def servers_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder that a server can enter after it has given up root."""
    with tempfile.TemporaryDirectory(prefix="culvert-servers-", dir=parent) as name:
        Path(name).chmod(0o711)
        yield Path(name)


class Server(ABC):
    """Runs while its `with` block does, with its data and log in `folder`."""

    user: int | None = None
    crash_signal = signal.SIGKILL

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.log_path = folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def start(self) -> None:
        """Returns once the server answers."""

    @abstractmethod
    def _ready(self) -> bool: ...

    def stop(self) -> None:
        """Ends the server at once, as a crash would."""
        if self._process:
            self._process.send_signal(self.crash_signal)
            self._process.wait()
            self._process = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _launch(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        with self.log_path.open("ab") as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **environment},
                user=self.user,
                cwd=self.folder,
            )
        self._process = process

        def ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"{type(self).__name__} exited:\n{self.log_path.read_text()[-4000:]}")
            return self._ready()

        try:
            wait_until(ready, f"{type(self).__name__} to start; see {self.log_path}")
        except BaseException:
            self.stop()
            raise


class KafkaServer(Server):
    """One KRaft node. `settings` override the broker's properties, and `listeners` are more of them, as URLs."""

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        java_options: Sequence[str] = ("-Xmx1g",),
        listeners: Sequence[str] = (),
        classes: Sequence[Path] = (),
        controller: str | None = None,
    ) -> None:
        super().__init__(folder)
        self.bootstrap = f"127.0.0.1:{free_port()}"
        controller = controller or f"127.0.0.1:{free_port()}"
        advertised = ",".join([f"PLAINTEXT://{self.bootstrap}", *listeners])
        defaults = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "log.dirs": folder / "data",
            "log.retention.ms": -1,
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
        }
        self._config = folder / "server.properties"
        self._config.write_text(properties({**defaults, **(settings or {})}))
        classpath = os.pathsep.join([provision.kafka_classpath(), *map(str, classes)])
        self._java = [str(provision.java()), *java_options, "-cp", classpath]
        self._log_start = 0
        formatter = ["kafka.tools.StorageTool", "format", "--ignore-formatted", "-t", "Y3VsdmVydC10ZXN0LWthZg"]
        with self.log_path.open("ab") as log:
            subprocess.run([*self._java, *formatter, "-c", self._config], stdout=log, stderr=log, check=True)

    def start(self) -> None:
        self._log_start = self.log_path.stat().st_size
        self._launch([*self._java, "kafka.Kafka", self._config], {})

    def _ready(self) -> bool:
        return b"Kafka Server started" in self.log_path.read_bytes()[self._log_start :]


@contextmanager
def three_brokers(folder: Path, java_options: Sequence[str]) -> Iterator[list[KafkaServer]]:
    """A cluster that keeps three copies of everything, and goes on without any one node."""
    controllers = {node: f"127.0.0.1:{free_port()}" for node in (1, 2, 3)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@{address}" for node, address in controllers.items()),
        "default.replication.factor": 3,
        "min.insync.replicas": 2,
        "offsets.topic.replication.factor": 3,
        "offsets.topic.num.partitions": 3,
        "transaction.state.log.replication.factor": 3,
        "transaction.state.log.min.isr": 2,
        "transaction.state.log.num.partitions": 3,
        "log.cleaner.dedupe.buffer.size": 4 << 20,
        "log.index.size.max.bytes": 1 << 20,
    }
    brokers = [
        KafkaServer(folder / f"broker-{node}", shared | {"node.id": node}, java_options, controller=address)
        for node, address in controllers.items()
    ]
    try:
        # None is ready before a majority has started.
        with ThreadPoolExecutor(len(brokers)) as pool:
            list(pool.map(KafkaServer.start, brokers))
        yield brokers
    finally:
        for broker in brokers:
            broker.stop()


class MinioServer(Server):
    """One drive, with the root credentials of `harness.store`. With an `identity`, it speaks TLS."""

    def __init__(self, folder: Path, identity: Identity | None = None) -> None:
        super().__init__(folder)
        self._address = f"127.0.0.1:{free_port()}"
        self.endpoint = f"{'https' if identity else 'http'}://{self._address}"
        if identity:
            (folder / "certs").mkdir(parents=True)
            (folder / "certs" / "public.crt").write_bytes(identity.certificate_pem())
            (folder / "certs" / "private.key").write_bytes(identity.key_pem())

    def start(self) -> None:
        environment = {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
        }
        options = ["--address", self._address, "--certs-dir", str(self.folder / "certs")]
        self._launch([provision.minio(), "server", self.folder / "data", *options], environment)

    def _ready(self) -> bool:
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        handlers = [urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trusting)]
        direct = urllib.request.build_opener(*handlers)
        try:
            direct.open(f"{self.endpoint}/minio/health/cluster", timeout=5).close()
        except OSError:
            return False
        return True


class AzuriteServer(Server):
    """Azure's blob service, in memory, with the account of `harness.blob_store`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._port = free_port()
        self.endpoint = f"http://127.0.0.1:{self._port}"

    def start(self) -> None:
        address = ["--blobHost", "127.0.0.1", "--blobPort", str(self._port)]
        options = ["--inMemoryPersistence", "--disableTelemetry", "--silent"]
        self._launch([*provision.azurite(), *address, *options], {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{ACCOUNT_KEY}"})

    def _ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
