"""A `file://` endpoint writes objects as files, under folder/bucket/name."""

import pytest

from harness.kafka import Record
from harness.worker import STRING_CONVERTER


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outer" / "store").mkdir(parents=True)
    return tmp_path / "outer" / "store"


def local(folder):
    return {"aws.s3.endpoint": folder.as_uri(), "aws.access.key.id": None, "aws.secret.access.key": None}


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_objects_become_files(culvert, new_job, folder):
    job = new_job(local(folder) | {"file.name.template": "{{topic}}/{{partition}}/{{start_offset}}.txt"}, partitions=2)
    job.send_numbered(2)
    culvert.drain(job)
    assert files_in(folder) == {f"{job.name}/{job.topic}/{r.partition}/0.txt": r.value for r in job.records}


def test_a_multipart_object_leaves_one_file(culvert, new_job, folder):
    job = new_job(local(folder))
    job.send_multipart()
    culvert.drain(job)
    assert files_in(folder) == {f"{job.name}/{job.topic}-0-0": job.records[0].value}


def test_a_key_too_long_for_a_files_name_follows_the_error_policy(culvert, new_job, folder):
    names = {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER}
    job = new_job(local(folder) | names | {"errors.tolerance": "all", "errors.log.enable": "true"})
    job.send([Record(job.topic, b"1", key=b"k" * 256), Record(job.topic, b"2", key=b"k" * 255)])
    assert "over 255 bytes" in culvert.drain(job).log()
    assert files_in(folder) == {f"{job.name}/{'k' * 255}": b"2"}


def test_odd_keys_stay_in_the_bucket_and_apart(culvert, new_job, folder):
    job = new_job(local(folder) | {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER})
    keys = [
        b"../up",
        b"../../up",
        b"x/..",
        b"x/%2E%2E",
        b".",
        b"/rooted",
        b"a//b",
        b"end/",
        b"tab\there",
        b"tab%09here",
    ]
    job.send(Record(job.topic, b"value-%d" % n, key=key) for n, key in enumerate(keys))
    culvert.drain(job)
    written = files_in(folder.parent)
    assert [name for name in written if not name.startswith(f"store/{job.name}/")] == []
    assert sorted(written.values()) == sorted(record.value for record in job.records)


def test_a_name_that_is_also_a_folder_stops_the_task_with_nothing_committed(culvert, new_job, folder):
    job = new_job(local(folder) | {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER})
    job.send(Record(job.topic, b"value", key=key) for key in (b"a", b"a/b"))
    result = culvert.execute("run", *culvert.files(job))
    assert result.returncode == 1
    assert "cannot hold both" in result.stderr
    assert job.committed() == 0
