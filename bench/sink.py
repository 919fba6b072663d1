"""One worker's sink, from a topic to a bucket, watched from outside."""

import time
from collections.abc import Mapping, Sequence
from typing import Self

from bench.services import OUTPUT, Services
from harness.worker import Worker, write_configs

JOIN_SECONDS = 60


class MeasurementError(Exception):
    """The worker gave no figure that could be trusted. Other measurements can go on."""


class Sink:
    """Starts `command` at once on the topic `name`, with a new bucket and a connector of that name.

    Leaving a `with` block kills the worker. Its files and log stay under target/bench.
    """

    def __init__(
        self,
        services: Services,
        name: str,
        command: Sequence[str],
        worker_settings: Mapping[str, object],
        config: Mapping[str, object],
    ) -> None:
        self._kafka, self._group = services.kafka, f"connect-{name}"
        services.store.create_bucket(name)
        folder = OUTPUT / "workers" / name
        # Without `listeners`, a Java worker serves its REST API on every interface.
        settings = {"listeners": "http://127.0.0.1:0", **worker_settings}
        connector = {"name": name, "topics": name, **services.store.sink_config(name), **config}
        files = write_configs(folder, self._kafka.bootstrap, settings, [connector])
        self.started = time.monotonic()
        self.worker = Worker(command, files, folder / "log")
        self.pid = self.worker.process.pid

    def await_group(self) -> float:
        """The seconds from the worker's start until the broker shows it holding partitions."""
        while not any(self._kafka.assignments(self._group)):
            self.check_alive()
            waited = time.monotonic() - self.started
            if waited > JOIN_SECONDS:
                raise self.failure(f"the worker was not in its group after {JOIN_SECONDS} s")
            # Asking takes CPU from the starting worker, so it is done only as often as a 2% error needs.
            time.sleep(max(waited / 50, 0.005))
        return time.monotonic() - self.started

    def committed(self) -> int:
        return self._kafka.committed(self._group)

    def await_committed(self, records: int, stall_seconds: float) -> None:
        """Waits for as long as commits advance: a worker whose task has failed may stay alive."""
        reached, deadline = 0, time.monotonic() + stall_seconds
        while (committed := self.committed()) < records:
            self.check_alive()
            if committed > reached:
                reached, deadline = committed, time.monotonic() + stall_seconds
            if time.monotonic() > deadline:
                raise self.failure(f"commits stalled for {stall_seconds:.0f} s at {reached:,} of {records:,} records")
            time.sleep(0.1)

    def check_alive(self) -> None:
        if not self.worker.alive():
            raise self.failure(f"the worker exited with {self.worker.process.returncode}")

    def failure(self, what: str) -> MeasurementError:
        return MeasurementError(f"{what}; see {self.worker.log_path}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.kill()
