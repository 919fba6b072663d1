"""One worker on one route, watched from outside."""

import time
from collections.abc import Mapping, Sequence
from typing import Self

from bench.routes import Route
from bench.services import OUTPUT, Services
from harness.worker import Worker, write_configs

START_SECONDS = 60


class MeasurementError(Exception):
    """The worker gave no figure that could be trusted. Other measurements can go on."""


class Trial:
    """Starts `command` at once. Leaving a `with` block kills the worker. Its files and log stay under target/bench."""

    def __init__(
        self,
        services: Services,
        route: Route,
        command: Sequence[str],
        worker_settings: Mapping[str, object],
        config: Mapping[str, object],
    ) -> None:
        self.route = route
        folder = OUTPUT / "workers" / route.name
        # Without `listeners`, a Java worker serves its REST API on every interface.
        settings = {"listeners": "http://127.0.0.1:0", **route.worker_settings, **worker_settings}
        connector = {"name": route.name, **route.config, **config}
        self.files = write_configs(folder, services.kafka.bootstrap, settings, [connector])
        self.started = time.monotonic()
        self.worker = Worker(command, self.files, folder / "log", services.environment)
        self.pid = self.worker.process.pid

    def await_start(self) -> float:
        """The seconds until the broker shows a sink holding partitions, or a source's first record."""
        while not self.route.is_under_way():
            self.check_alive()
            waited = time.monotonic() - self.started
            if waited > START_SECONDS:
                raise self.failure(f"the worker had not started on its input after {START_SECONDS} s")
            # Asking takes CPU from the starting worker, so it is done only as often as a 2% error needs.
            time.sleep(max(waited / 50, 0.005))
        return time.monotonic() - self.started

    def await_end(self, stall_seconds: float) -> None:
        """Waits for as long as there is progress: a worker whose task has failed may stay alive."""
        reached, deadline = 0, time.monotonic() + stall_seconds
        while (done := self.route.progress()) < self.route.loaded:
            self.check_alive()
            if done > reached:
                reached, deadline = done, time.monotonic() + stall_seconds
            if time.monotonic() > deadline:
                raise self.failure(f"stalled for {stall_seconds:.0f} s at {reached:,} of {self.route.loaded:,} records")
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
