"""Replies that S3 is known to give on a bad day."""

import ssl

import pytest

from harness.certificates import Identity
from support.backup import findings
from support.culvert import await_outage, drain_and_stop
from support.s3_proxy import S3Proxy, s3_error

QUICK_RETRIES = {"aws.s3.backoff.delay.ms": 10, "aws.s3.backoff.max.delay.ms": 100, "aws.s3.backoff.max.retries": 2}


@pytest.fixture
def job(new_job, proxy):
    return new_job(proxy.settings | QUICK_RETRIES)


def slow_down(_):
    return s3_error(503, "SlowDown")


def test_slow_down_is_waited_out_beyond_the_configured_retries(culvert, job, proxy):
    refused = proxy.inject_fault("put", float("inf"), slow_down)
    job.send_numbered(20)
    worker = culvert.serve(job)
    await_outage(worker, job, "store")
    worker.wait_until(lambda: len(refused) > 6, "more tries than are configured")
    assert job.committed() == 0

    proxy.intercept = proxy.forward
    drain_and_stop(worker, job)
    job.assert_stored_once()
    assert "is back" in worker.log()


@pytest.mark.parametrize("step", ["create", "part", "complete"])
def test_slow_down_at_each_step_of_a_multipart_upload(step, culvert, job, proxy):
    refused = proxy.inject_fault(step, 5, slow_down)
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    assert len(refused) == 5


@pytest.mark.parametrize("code", ["InternalError", "SlowDown", "ServiceUnavailable"])
def test_a_completion_answered_200_with_an_error_is_no_success(code, culvert, job, proxy):
    failed = proxy.inject_fault("complete", 5, lambda _: s3_error(200, code))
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

    lost = proxy.inject_fault(step, 1, lose_reply)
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
    job.send_numbered(1)
    store.s3.put_object(Bucket=job.name, Key=name, Body=job.records[0].value)

    def abort_first(request):
        for upload in store.s3.list_multipart_uploads(Bucket=job.name, Prefix=name)["Uploads"]:
            store.s3.abort_multipart_upload(Bucket=job.name, Key=name, UploadId=upload["UploadId"])
        return proxy.forward(request)

    aborted = proxy.inject_fault("complete", 1, abort_first)
    job.send_multipart()
    worker = culvert.serve(job, settings={"offset.flush.interval.ms": 3000})
    drain_and_stop(worker, job)
    job.assert_stored_once()
    assert aborted


def test_a_listing_that_ends_in_an_empty_token_ends(culvert, job, proxy):
    def with_empty_token(request):
        reply = proxy.forward(request)
        if b"</ListBucketResult>" in reply.body:
            reply.body = reply.body.replace(b"<KeyCount>", b"<NextContinuationToken></NextContinuationToken><KeyCount>")
            reply.headers["Content-Length"] = len(reply.body)
            listings.append(reply.body)
        return reply

    job.send_numbered(5)
    culvert.drain(job)
    proxy.intercept, listings = with_empty_token, []
    assert findings(culvert, job) == []
    assert [b"<NextContinuationToken>" in listing for listing in listings] == [True]


def test_a_certificate_that_is_not_trusted_is_the_configs_fault(culvert, job):
    authority = Identity.create("authority")
    own, context = Identity.create("store", authority), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(culvert.write("store.pem", own.key_pem() + own.certificate_pem()))
    secured = S3Proxy(job.store.endpoint)
    secured.socket = context.wrap_socket(secured.socket, server_side=True)
    with secured:
        job.settings["aws.s3.endpoint"] = secured.endpoint.replace("http:", "https:")
        job.send_numbered(5)
        result = culvert.execute("run", *culvert.files(job))
        assert (result.returncode, "certificate is not trusted" in result.stderr) == (1, True)

        trusted = culvert.write("authority.pem", authority.certificate_pem())
        culvert.drain(job, environment={"SSL_CERT_FILE": str(trusted)})
        job.assert_stored_once()
