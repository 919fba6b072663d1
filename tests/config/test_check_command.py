"""`culvert check` says whether files will run, and writes nothing."""

import pytest

from harness.servers import free_port
from harness.store import SECRET_KEY
from support.manual import examples
from support.s3_proxy import operation


def test_good_files_pass_offline_with_a_sample_name(culvert, new_job, proxy):
    job = new_job(proxy.settings | {"file.name.template": "logs/{{topic}}-{{partition}}-{{start_offset}}.txt"})
    result = culvert.execute("check", *culvert.files(job, settings={"bootstrap.servers": f"127.0.0.1:{free_port()}"}))
    assert result.returncode == 0
    assert f"logs/{job.topic}-" in result.stdout
    assert SECRET_KEY not in result.stdout + result.stderr
    assert proxy.requests == []


def test_every_error_is_reported_at_once(culvert, new_job):
    first = {"file.compression.type": "rar", "file.max.records": "many", "aws.s3.bucket.name": "Not_A_Bucket"}
    second = {"file.name.template": "{{topic}}", "tasks.max": "0"}
    worker = {"offset.flush.interval.ms": "soon"}
    result = culvert.execute("check", *culvert.files(new_job(first), new_job(second), settings=worker))
    assert result.returncode == 2
    assert [key for key in first | second | worker if key not in result.stdout] == []


def test_a_misspelt_key_is_only_a_warning(culvert, new_job):
    result = culvert.execute("check", *culvert.files(new_job({"file.max.record": 5})))
    assert result.returncode == 0
    assert "did you mean" in result.stdout
    assert "file.max.records" in result.stdout


SLIPS = {
    "a backslash before it": "file.compression.type=none\\\naws.secret.access.key={}\n",
    "another key on its line": "file.max.records=5 aws.secret.access.key={}\n",
    "a line break in it": "aws.secret.access.key=\n{}\n",
    "a line break and padding": "aws.secret.access.key=\n{}==\n",
    "no equals sign": "aws.secret.access.key{}\n",
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_secret_is_not_shown_after(slip, culvert, new_job):
    secret = "wJalrXUtnFEMI/K7MDENG"
    worker, connector = culvert.files(new_job())
    connector.write_text(connector.read_text() + "\n" + SLIPS[slip].format(secret))
    result = culvert.execute("check", worker, connector)
    output = result.stdout + result.stderr
    assert secret[3:].lower() not in output.lower()
    assert any(words in output for words in ("key=[hidden]", "wJa…: unknown key", "has no `=`"))


def test_connect_tries_the_servers_and_writes_nothing(culvert, new_job, proxy, kafka):
    job = new_job(proxy.settings)
    job.send_numbered(5)
    assert culvert.execute("check", "--connect", *culvert.files(job)).returncode == 0
    assert proxy.requests
    assert {operation(request) for request in proxy.requests} & {"put", "create", "part", "complete"} == set()
    assert kafka.commits(job.group) == []


def failure_report(culvert, files):
    result = culvert.execute("check", "--connect", *files)
    assert result.returncode in (1, 2)
    return result.stdout


def test_connect_finds_a_missing_bucket(culvert, new_job):
    report = failure_report(culvert, culvert.files(new_job({"aws.s3.bucket.name": "no-such-bucket"})))
    assert "aws.s3.bucket.name" in report
    assert "no-such-bucket" in report


def test_connect_finds_wrong_credentials(culvert, new_job):
    report = failure_report(culvert, culvert.files(new_job({"aws.secret.access.key": "not-the-secret"})))
    assert "aws.access.key.id" in report
    assert "not-the-secret" not in report


def test_connect_finds_a_missing_broker(culvert, new_job):
    files = culvert.files(new_job(), settings={"bootstrap.servers": f"127.0.0.1:{free_port()}"})
    assert "bootstrap.servers" in failure_report(culvert, files)


def test_quotes_around_a_value_are_pointed_out(culvert, new_job):
    job = new_job({"file.name.template": '"{{topic}}-{{partition}}-{{start_offset}}"'})
    result = culvert.execute("check", *culvert.files(job))
    assert "file.name.template: as in Java, the quotes are part of the value" in result.stdout


def test_a_comment_at_the_top_of_a_json_file_is_named_as_the_fault(culvert, new_job, tmp_path):
    worker, _ = culvert.files(new_job())
    (tmp_path / "sink.json").write_text('// the archive\n{"name": "archive"}')
    result = culvert.execute("check", worker, "sink.json")
    assert result.returncode == 2
    assert "invalid JSON: expected value at line 1" in result.stdout


@pytest.mark.parametrize("converter", ["avro.Avro", "protobuf.Protobuf", "json.JsonSchema"])
def test_connect_finds_a_missing_registry(converter, culvert, new_job):
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "value.converter": f"io.confluent.connect.{converter}Converter",
        "value.converter.schema.registry.url": f"http://{address}",
    }
    files = culvert.files(new_job(settings))
    assert culvert.execute("check", *files).returncode == 0
    assert address in failure_report(culvert, files)


def test_the_readmes_files_pass(culvert):
    worker, *connectors = examples("README.md", "properties")["A real config"]
    assert len(connectors) == 2
    for connector in connectors:
        files = culvert.write("worker.properties", worker), culvert.write("s3.properties", connector)
        assert "0 error(s), 0 warning(s)" in culvert.execute("check", *files).stdout
