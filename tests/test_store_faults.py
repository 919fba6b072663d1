"""Replies that S3 is known to give on a bad day."""

import pytest

from support.culvert import finish
from support.s3_proxy import s3_error

QUICK_RETRIES = {"aws.s3.backoff.delay.ms": 10, "aws.s3.backoff.max.delay.ms": 100, "aws.s3.backoff.max.retries": 2}


@pytest.fixture
def job(new_job, proxy):
    return new_job(proxy.settings | QUICK_RETRIES)


def slow_down(_):
    return s3_error(503, "SlowDown")


def test_slow_down_is_waited_out_beyond_the_configured_retries(culvert, job, proxy):
    refused = proxy.spoil("put", float("inf"), slow_down)
    job.send_numbered(20)
    worker = culvert.start(job)
    worker.wait_for_log("waiting for the store")
    worker.wait_until(lambda: len(refused) > 6, "more tries than are configured")
    assert job.committed() == 0

    proxy.intercept = proxy.forward
    finish(worker, job)
    job.assert_stored_once()
    assert "is back" in worker.log()


@pytest.mark.parametrize("step", ["create", "part", "complete"])
def test_slow_down_at_each_step_of_a_multipart_upload(step, culvert, job, proxy):
    refused = proxy.spoil(step, 5, slow_down)
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert len(refused) == 5


@pytest.mark.parametrize("code", ["InternalError", "SlowDown", "ServiceUnavailable"])
def test_a_completion_answered_200_with_an_error_is_no_success(code, culvert, job, proxy):
    failed = proxy.spoil("complete", 5, lambda _: s3_error(200, code))
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert len(failed) == 5


def test_a_completion_that_echoes_a_name_like_an_error_code_is_a_success(culvert, new_job, proxy):
    job = new_job(proxy.settings | {"file.name.template": "SlowDown/{{topic}}-{{partition}}-{{start_offset}}"})
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert len(proxy.seen("complete")) == 1


@pytest.mark.parametrize("step", ["put", "part", "complete"])
def test_a_lost_reply(step, culvert, job, proxy):
    """The store did the work. For a completion, the retry is therefore answered with NoSuchUpload."""

    def lose_reply(request):
        proxy.forward(request)

    lost = proxy.spoil(step, 1, lose_reply)
    if step == "put":
        job.send_numbered(5)
    else:
        job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert lost


def test_an_upload_that_vanished_is_not_mistaken_for_a_completed_one(culvert, job, proxy, store):
    """A lifecycle rule aborts the upload, and an older object has its name, as after a Java worker's crash."""
    name = f"{job.topic}-0-0"
    store.s3.put_object(Bucket=job.name, Key=name, Body=b"an older, shorter object")

    def abort_first(request):
        for upload in store.s3.list_multipart_uploads(Bucket=job.name, Prefix=name)["Uploads"]:
            store.s3.abort_multipart_upload(Bucket=job.name, Key=name, UploadId=upload["UploadId"])
        return proxy.forward(request)

    aborted = proxy.spoil("complete", 1, abort_first)
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert aborted
