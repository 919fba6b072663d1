"""The binary under test."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time

import psutil

from harness.provision import ROOT
from harness.rest import Api
from harness.waiting import PATIENCE_SECONDS
from harness.worker import Worker, isolated_environment, java_command, write_configs

DEBUG_BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
QUICK_FLUSH = {"offset.flush.interval.ms": 300}
NO_FLUSH = {"offset.flush.interval.ms": 3_600_000}
# A static member takes its dead self's place at once, instead of waiting for that session to end.
QUICK_RESTART = {"consumer.group.instance.id": "the-worker", "consumer.session.timeout.ms": 10_000}


class Culvert:
    """Starts commands and workers. On leaving its `with` block it kills the workers, and prints their logs."""

    def __init__(self, binary, bootstrap, folder):
        self.binary, self.bootstrap, self.folder = binary, bootstrap, folder
        self._workers = []
        self._configs_written = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            print(f"--- {worker.log_path}\n{worker.log()[-6000:]}")

    def files(self, *jobs, settings=None):
        """A worker file with a quick flush, and a connector file for each job."""
        self._configs_written += 1
        folder = self.folder / f"config-{self._configs_written}"
        return write_configs(folder, self.bootstrap, QUICK_FLUSH | (settings or {}), [job.config for job in jobs])

    def execute(self, *arguments, environment=None, stdin=subprocess.DEVNULL):
        """Runs a command that ends by itself."""
        result = subprocess.run(
            [self.binary, *arguments],
            cwd=self.folder,
            env=isolated_environment() | (environment or {}),
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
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

    def serve(self, *jobs, settings=None, environment=None, api=None, java=False):
        """A healthy worker, Culvert's or Java's, with its REST API as `api`."""
        api, settings = api or Api(), settings or {}
        files = self.files(*jobs, settings={"listeners": api.url} | settings)
        command = java_command("config.storage.topic" in settings) if java else [self.binary, "run"]
        worker = self.launch(command, files, environment)
        worker.api = api
        worker.wait_until(api.is_healthy, "a healthy worker")
        return worker

    def start(self, *jobs, settings=None, environment=None):
        return self.start_on(self.files(*jobs, settings=settings), environment)

    def drain(self, job, settings=None, environment=None):
        """Runs a worker until all of the job's records are committed, and stops it."""
        return finish(self.start(job, settings=settings, environment=environment), job)

    def drain_in_one_cut(self, job, settings=None, stop=signal.SIGTERM):
        """Lets a worker read everything and then stops it, so that no flush timer decides where objects end.

        A worker shows that it has read everything only by going idle, which a starved one seems to do as well.
        If it was stopped too soon, a twin of the job gets longer. Returns the job that was drained.
        """
        for idle_seconds in (1, 4, 16):
            worker = self.start(job, settings=NO_FLUSH | (settings or {}))
            worker.wait_for_log("assigned")
            _wait_until_idle(worker, idle_seconds)
            assert job.committed() == 0, "a cut ended before the stop"
            assert worker.stop(stop) == 0
            if job.drained():
                return job
            job = job.twin()
        raise AssertionError("a clean stop left records uncommitted")


def example_program(name):
    """One of the workspace's examples, which `cargo test` builds."""
    return DEBUG_BUILD / "examples" / name


def finish(worker, *jobs):
    """Waits until the jobs are drained, and stops the worker cleanly."""
    # With nothing left to drain, the signal could otherwise come before the worker listens for it.
    worker.wait_for_log("assigned")
    for job in jobs:
        job.wait_until_drained(worker)
    assert worker.stop() == 0
    return worker


def _wait_until_idle(worker, seconds):
    process = psutil.Process(worker.process.pid)

    def idle():
        if not worker.alive():
            return False
        before = sum(process.cpu_times()[:2])
        time.sleep(seconds)
        return sum(process.cpu_times()[:2]) - before < 0.05 * seconds

    worker.wait_until(idle, "going idle")
