"""A config provider's file, whose secret a test rotates."""

from support.culvert import await_trace

WAITING = "waiting for the login"


class SecretFile:
    """`settings` give a worker the provider, and `placeholder` stands for the secret."""

    def __init__(self, folder, secret):
        self.path = folder / "secrets.properties"
        self.placeholder = f"${{file:{self.path}:secret}}"
        self.settings = {
            "config.providers": "file",
            "config.providers.file.class": "org.apache.kafka.common.config.provider.FileConfigProvider",
        }
        self.held = []
        self.write(secret)

    def write(self, secret):
        self.held.append(secret)
        self.path.write_text(f"secret={secret}\n")

    def write_once_refused(self, secret, worker, *jobs):
        """Changes the file only after the service has refused each job."""
        for job in jobs:
            await_trace(worker, job, WAITING)
        self.write(secret)

    def assert_no_failure_or_leak(self, worker, *jobs):
        for job in jobs:
            assert set(worker.api.states(job.name)) == {"RUNNING"}
        assert [text for text in ["has failed", *self.held] if text in worker.log()] == []
