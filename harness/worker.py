"""A worker, Culvert's or Java's, run as a process."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from harness import provision
from harness.properties import properties
from harness.waiting import TIMEOUT_SECONDS, wait_until

T = TypeVar("T")
BYTES_CONVERTER = "org.apache.kafka.connect.converters.ByteArrayConverter"
STRING_CONVERTER = "org.apache.kafka.connect.storage.StringConverter"
JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"


def write_configs(
    folder: Path, bootstrap: str, settings: Mapping[str, object], connectors: Sequence[Mapping[str, object]]
) -> list[Path]:
    """Writes a worker file, whose converters default to bytes, and the connector files. Returns them in that order."""
    defaults = {
        "bootstrap.servers": bootstrap,
        "key.converter": BYTES_CONVERTER,
        "value.converter": BYTES_CONVERTER,
    }
    if "config.storage.topic" not in settings:
        defaults["offset.storage.file.filename"] = str(folder / "offsets")
    configs: dict[Path, Mapping[str, object]] = {folder / "worker.properties": {**defaults, **settings}}
    configs |= {folder / f"connector-{number}.properties": config for number, config in enumerate(connectors)}
    folder.mkdir(parents=True, exist_ok=True)
    for path, config in configs.items():
        path.write_text(properties(config))
    return list(configs)


def cluster_settings(name: str, replicas: int = 1) -> dict[str, object]:
    """What makes a worker file that of the cluster called `name`."""
    settings: dict[str, object] = {"group.id": name, "offset.storage.partitions": 3, "status.storage.partitions": 2}
    for kind in ("config", "offset", "status"):
        settings |= {f"{kind}.storage.topic": f"{name}-{kind}", f"{kind}.storage.replication.factor": replicas}
    return settings


def java_command(distributed: bool) -> list[str | Path]:
    """Apache's own worker, tuned to start quickly."""
    main = "org.apache.kafka.connect.cli." + ("ConnectDistributed" if distributed else "ConnectStandalone")
    options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return [provision.java(), *options, "-cp", provision.kafka_classpath(), main]


def isolated_environment() -> dict[str, str]:
    """This process's environment without the user's accounts, worker, proxies and zone, to keep runs on loopback."""
    theirs = ("AWS_", "GOOGLE_", "GCE_", "CONNECT_", "CULVERT_LOG_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(theirs) and not k.lower().endswith("_proxy")}
    return kept | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "CLOUDSDK_CONFIG": os.devnull,
        "NO_GCE_CHECK": "true",
        "TZ": "UTC",
    }


class Worker:
    """Runs `command` on config files, starting at once. Leaving a `with` block kills it. Restarts share one log."""

    def __init__(
        self,
        command: Sequence[str | Path],
        files: Sequence[Path],
        log_path: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.log_path = log_path
        self._arguments = [*command, *files]
        self._environment = {**isolated_environment(), **(environment or {})}
        self.start()

    def start(self) -> None:
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self._arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._environment
            )

    def alive(self) -> bool:
        return self.process.poll() is None

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_until(self, condition: Callable[[], T | None], what: str, seconds: float = TIMEOUT_SECONDS) -> T:
        """The condition's first true result. Fails early if the worker exits without meeting it."""

        def met() -> T | None:
            was_alive = self.alive()
            result = condition()
            if not result and not was_alive:
                raise RuntimeError(f"the worker exited with {self.process.returncode} before {what}")
            return result

        return wait_until(met, what, seconds)

    def wait_for_log(self, phrase: str) -> None:
        self.wait_until(lambda: phrase in self.log(), f"{phrase!r} in the log")

    def wait_for_exit(self) -> int:
        return self.process.wait(TIMEOUT_SECONDS)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals the worker and returns its exit status."""
        self.process.send_signal(how)
        return self.wait_for_exit()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def wake(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
