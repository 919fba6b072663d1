"""The binary under test."""

import contextlib
import json
import os
import pty
import signal
import subprocess

from harness.provision import ROOT
from harness.rest import Api
from harness.waiting import TIMEOUT_SECONDS
from harness.worker import Worker, isolated_environment, java_command, write_configs

DEBUG_BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
QUICK_FLUSH = {"offset.flush.interval.ms": 300}
NO_FLUSH = {"offset.flush.interval.ms": 3_600_000}
# A static member takes its dead self's place at once, instead of waiting for that session to end.
QUICK_RESTART = {"consumer.group.instance.id": "the-worker", "consumer.session.timeout.ms": 10_000}


class Culvert:
    """Starts commands and workers. On leaving its `with` block it kills the workers, and prints their logs."""

    def __init__(self, binary, get_kafka, folder):
        self.binary, self.folder = binary, folder
        self._get_kafka = get_kafka
        self._workers = []
        self._configs_written = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            print(f"--- {worker.log_path}\n{worker.log()[-6000:]}")

    @property
    def bootstrap(self):
        """The shared broker's address. Asking for it starts the broker."""
        return self._get_kafka().bootstrap

    def files(self, *jobs, settings=None):
        """A worker file with a quick flush, and a connector file for each job."""
        self._configs_written += 1
        folder = self.folder / f"config-{self._configs_written}"
        settings = QUICK_FLUSH | (settings or {})
        bootstrap = settings.get("bootstrap.servers") or self.bootstrap
        return write_configs(folder, bootstrap, settings, [job.config for job in jobs])

    def execute(self, *arguments, environment=None, stdin=subprocess.DEVNULL):
        """Runs a command that ends by itself."""
        result = subprocess.run(
            [self.binary, *arguments],
            cwd=self.folder,
            env=isolated_environment() | (environment or {}),
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        print(f"--- culvert {arguments}\n{result.stdout[-6000:]}{result.stderr}")
        return result

    def on_terminal(self, *arguments):
        """What a command shows on a terminal that is its stderr."""
        screen, terminal = pty.openpty()
        environment, shown = isolated_environment() | {"TERM": "xterm", "NO_COLOR": ""}, b""
        with subprocess.Popen([self.binary, *arguments], cwd=self.folder, stderr=terminal, env=environment):
            os.close(terminal)
            with contextlib.suppress(OSError):
                while chunk := os.read(screen, 4096):
                    shown += chunk
        os.close(screen)
        return shown

    def write(self, name, content):
        """Saves text or bytes where commands run, and anything else as JSON, which is also YAML."""
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.folder / name

    def start_on(self, files, environment=None, command=("run",)):
        return self.launch([self.binary, *command], files, environment)

    def launch(self, command, files, environment=None):
        log = self.folder / f"worker-{len(self._workers)}.log"
        self._workers.append(Worker(command, files, log, environment))
        return self._workers[-1]

    def serve(self, *jobs, settings=None, environment=None, api=None, java=False, connector_files=()):
        """A healthy worker, Culvert's or Java's, with its REST API as `api`."""
        api, settings = api or Api(), settings or {}
        files = self.files(*jobs, settings={"listeners": api.url} | settings)
        command = java_command("config.storage.topic" in settings) if java else [self.binary, "run"]
        worker = self.launch(command, [*files, *connector_files], environment)
        worker.api = api
        worker.wait_until(api.is_healthy, "a healthy worker")
        return worker

    def start(self, *jobs, settings=None, environment=None):
        return self.start_on(self.files(*jobs, settings=settings), environment)

    def drain(self, job, settings=None, environment=None):
        """Runs a worker until all of the job's records are committed, and stops it."""
        return drain_and_stop(self.start(job, settings=settings, environment=environment), job)

    def drain_in_one_cut(self, job, settings=None, stop=signal.SIGTERM):
        """Lets a worker read everything and then stops it, so that no flush timer decides where objects end."""
        worker = self.serve(job, settings=NO_FLUSH | (settings or {}))
        await_read(worker, job)
        assert job.committed() == 0, "a cut ended before the stop"
        assert worker.stop(stop) == 0
        assert job.drained(), "a clean stop left records uncommitted"
        return job


def example_program(name):
    """One of the workspace's examples, which `cargo test` builds."""
    return DEBUG_BUILD / "examples" / name


def drain_and_stop(worker, *jobs):
    """Waits until the jobs are drained, and stops the worker cleanly."""
    # With nothing left to drain, the signal could otherwise come before the worker listens for it.
    await_assignment(worker)
    for job in jobs:
        job.wait_until_drained(worker)
    assert worker.stop() == 0
    return worker


def await_assignment(worker):
    """Waits until a sink task has partitions. Only the log tells that of a worker that has no REST API."""
    worker.wait_for_log("assigned")


def metric(worker, name):
    """The sum of a metric over the worker's tasks."""
    return sum(value for sample, value in worker.api.metrics().items() if sample.partition("{")[0] == name)


def await_read(worker, job, count=None):
    """Waits until the worker has read `count` records, by default all of the job's."""
    count = len(job.records) if count is None else count
    worker.wait_until(lambda: metric(worker, "kafka_connect_sink_task_sink_record_read_total") >= count, "reading")


def await_outage(worker, job, service):
    """Waits until the metrics say that a task of the job waits for `service`, such as `store`."""
    parts = ["culvert_task_outage_seconds{", f'connector="{job.name}"', f'service="{service}"']

    def is_reported():
        return any(all(part in sample for part in parts) for sample in worker.api.metrics())

    worker.wait_until(is_reported, f"an outage of the {service}")


def trace(worker, job):
    """What the status of the job's first task says besides its state."""
    tasks = (worker.api.status(job.name) or {}).get("tasks")
    return tasks[0].get("trace", "") if tasks else ""


def await_trace(worker, job, phrase):
    worker.wait_until(lambda: phrase in trace(worker, job), f"{phrase!r} in the status")
    return trace(worker, job)


def await_failure(worker, job):
    """The trace of the job's first task, once that has failed."""
    worker.wait_until(lambda: worker.api.states(job.name)[1:2] == ["FAILED"], "the task's failure")
    return trace(worker, job)
