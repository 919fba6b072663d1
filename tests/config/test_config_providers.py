"""Config providers keep secrets out of config files."""

import pytest

from harness.store import ACCESS_KEY, SECRET_KEY
from support.jdbc import ONCE, TableSource

SECRET_MARKER = "hush"


def provider(kind, parameters=None):
    settings = {
        "config.providers": "vault",
        "config.providers.vault.class": f"org.apache.kafka.common.config.provider.{kind}ConfigProvider",
    }
    return settings | {f"config.providers.vault.param.{key}": value for key, value in (parameters or {}).items()}


def assert_runs_and_keeps_the_secret(culvert, job, settings, environment=None):
    job.send_numbered(5)
    worker = culvert.drain(job, settings, environment)
    job.assert_stored_once()
    assert SECRET_KEY not in worker.log()


def test_the_file_provider_reads_properties(culvert, new_job, tmp_path):
    secrets = tmp_path / "secrets.properties"
    secrets.write_text(f"id={ACCESS_KEY}\nsecret={SECRET_KEY}\n")
    job = new_job(
        {"aws.access.key.id": f"${{vault:{secrets}:id}}", "aws.secret.access.key": f"${{vault:{secrets}:secret}}"}
    )
    assert_runs_and_keeps_the_secret(culvert, job, provider("File"))


def test_the_directory_provider_reads_whole_files(culvert, new_job, tmp_path):
    (tmp_path / "secret").write_text(SECRET_KEY)
    job = new_job({"aws.secret.access.key": f"${{vault:{tmp_path}:secret}}"})
    assert_runs_and_keeps_the_secret(culvert, job, provider("Directory", {"allowed.paths": tmp_path}))


def test_the_environment_provider_fills_in_part_of_a_value(culvert, new_job):
    template = "in-${vault:STAGE}/{{topic}}-{{partition}}-{{start_offset}}"
    job = new_job({"aws.secret.access.key": "${vault:SINK_SECRET}", "file.name.template": template})
    assert_runs_and_keeps_the_secret(culvert, job, provider("EnvVar"), {"SINK_SECRET": SECRET_KEY, "STAGE": "test"})
    assert f"in-test/{job.topic}-0-0" in job.objects()


def test_the_worker_file_may_use_a_provider(culvert, new_job, kafka):
    settings = provider("EnvVar") | {"bootstrap.servers": "${vault:BROKERS}"}
    assert_runs_and_keeps_the_secret(culvert, new_job(), settings, {"BROKERS": kafka.bootstrap})


def test_a_file_outside_the_allowed_paths_is_not_read(culvert, new_job, tmp_path):
    (tmp_path / "allowed").mkdir()
    for file in (tmp_path / "allowed" / "sink", tmp_path / "sink"):
        file.write_text("tasks=1\n")
    settings = provider("File", {"allowed.paths": tmp_path / "allowed"})

    def check(path):
        job = new_job({"tasks.max": f"${{vault:{tmp_path}/{path}:tasks}}"})
        return culvert.execute("check", *culvert.files(job, settings=settings)).returncode

    assert [check(path) for path in ("allowed/sink", "sink", "allowed/../sink")] == [0, 2, 2]


@pytest.fixture
def failing_jobs(new_job, kafka, postgres):
    """A sink and a source whose errors name what placeholders stand for, and the environment with those values."""
    sink = new_job({"file.name.prefix": "${vault:PREFIX}", "aws.s3.bucket.name": "${vault:BUCKET}"})
    sink.send_numbered(1)
    source = TableSource(kafka, postgres, ONCE | {"connection.user": "${vault:ROLE}"})
    return [sink, source], {
        "PREFIX": f"{SECRET_MARKER} ä/",
        "BUCKET": f"no-{SECRET_MARKER}-bucket",
        "ROLE": SECRET_MARKER,
    }


def test_no_log_line_or_status_shows_a_placeholders_value(culvert, failing_jobs):
    jobs, environment = failing_jobs
    worker = culvert.serve(settings=provider("EnvVar"), environment=environment)
    worker.api.call_json("PUT", "/admin/loggers/root", {"level": "DEBUG"})
    shown = ""
    for job, placeholder in zip(jobs, ["${vault:BUCKET}", "${vault:ROLE}"], strict=True):
        name = job.config["name"]
        worker.api.put(job.config)
        worker.wait_until(lambda name=name: worker.api.states(name)[1:] == ["FAILED"], "the failure")
        status = worker.api.call("GET", f"/connectors/{name}/status").text
        assert placeholder in status
        assert placeholder in worker.log()
        shown += status
    assert SECRET_MARKER not in shown + worker.log()


def test_no_finding_shows_a_placeholders_value(culvert, new_job):
    environment = {"NAME": f"{SECRET_MARKER}{{{{nothing}}}}", "PREFIX": f"{SECRET_MARKER}{{{{timestamp:unit=x}}}}"}
    job = new_job({"topics": "${vault:NAME}", "file.name.template": None, "file.name.prefix": "${vault:PREFIX}"})
    job.settings |= {"errors.deadletterqueue.topic.name": "x/${vault:NAME}"}
    result = culvert.execute("check", *culvert.files(job, settings=provider("EnvVar")), environment=environment)
    assert (result.returncode, "${vault:PREFIX}" in result.stdout, SECRET_MARKER in result.stdout) == (2, True, False)


def test_check_shows_no_placeholders_value_in_its_samples_or_from_a_server(culvert, failing_jobs):
    jobs, environment = failing_jobs
    files = culvert.files(*jobs, settings=provider("EnvVar"))
    result = culvert.execute("check", "--connect", *files, environment=environment)
    assert (result.returncode, "${vault:ROLE}" in result.stdout, SECRET_MARKER in result.stdout) == (1, True, False)
