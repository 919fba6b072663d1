"""The store checks every upload, by the cheapest means that it has."""

from dataclasses import replace

import pytest

from harness.kafka import Record
from harness.store import ACCESS_KEY, SECRET_KEY
from support.culvert import drain_and_stop
from support.job import PART_BYTES, noise
from support.s3_proxy import operation, s3_error

CRC = "x-amz-checksum-crc64nvme"
SIZES = {"put": 1000, "part": PART_BYTES + 1000}


def checksums(request):
    is_signed = request.headers["x-amz-content-sha256"] != "UNSIGNED-PAYLOAD"
    return {name for name, is_sent in [("sha256", is_signed), ("crc", CRC in request.headers)] if is_sent}


def store_three_objects(culvert, job, size):
    """One after another, so that each follows the store's answers about the last."""
    worker = culvert.start(job)
    for count in (1, 2, 3):
        job.send([Record(job.topic, noise(size, seed=count))])
        worker.wait_until(lambda count=count: job.committed() == count and len(job.objects()) == count, "an object")
    drain_and_stop(worker, job)
    job.assert_stored_once()


@pytest.mark.parametrize(
    ("checksum", "sent"), [("auto", {"sha256", "crc"}), ("sha256", {"sha256"}), ("crc64nvme", {"crc"})]
)
@pytest.mark.parametrize("step", SIZES)
def test_a_request_that_is_damaged_on_its_way_is_sent_again(checksum, sent, step, culvert, new_job, proxy):
    job = new_job(proxy.settings | {"culvert.s3.checksum": checksum})
    job.send([Record(job.topic, noise(SIZES[step], seed=1))])
    damaged = proxy.inject_fault(step, 1, lambda it: proxy.forward(replace(it, body=b"!" + it.body[1:])))
    culvert.drain(job)
    job.assert_stored_once()
    assert [checksums(request) for request in damaged] == [sent]


@pytest.mark.parametrize("step", SIZES)
def test_sha256_is_left_out_once_the_store_has_acknowledged_a_crc(step, culvert, new_job, proxy):
    store_three_objects(culvert, new_job(proxy.settings), SIZES[step])
    first, *_, last = map(checksums, proxy.seen(step))
    assert (first, last) == ({"sha256", "crc"}, {"crc"})


@pytest.mark.parametrize("step", SIZES)
def test_a_store_that_ignores_the_crc_always_gets_sha256(step, culvert, new_job, proxy):
    def without_acknowledgement(request):
        reply = proxy.forward(request)
        reply.headers.pop(CRC.title(), None)
        return reply

    proxy.intercept = without_acknowledgement
    store_three_objects(culvert, new_job(proxy.settings), SIZES[step])
    assert {"sha256" in checksums(request) for request in proxy.seen(step)} == {True}


def mentions_crc(request):
    return "crc64nvme" in str(request.headers).lower() or b"<ChecksumCRC64NVME>" in request.body


def is_unsigned(request):
    return "sha256" not in checksums(request)


@pytest.mark.parametrize(
    ("step", "objects_to", "status", "code"),
    [
        ("put", mentions_crc, 501, "NotImplemented"),
        ("put", is_unsigned, 403, "AccessDenied"),
        ("create", mentions_crc, 400, "InvalidArgument"),
        ("part", mentions_crc, 403, "SignatureDoesNotMatch"),
        ("part", is_unsigned, 403, "AccessDenied"),
        ("complete", mentions_crc, 400, "InvalidPart"),
    ],
)
def test_a_store_that_objects_gets_sha256_alone(step, objects_to, status, code, culvert, new_job, proxy):
    refused = []

    def refuse(request):
        if operation(request) == step and objects_to(request):
            refused.append(request)
            return s3_error(status, code)
        return proxy.forward(request)

    proxy.intercept = refuse
    body_step = "put" if step == "put" else "part"
    store_three_objects(culvert, new_job(proxy.settings), SIZES[body_step])
    assert 1 <= len(refused) <= 2, "an upload's two parts may be refused together"
    assert checksums(proxy.seen(body_step)[-1]) == {"sha256"}


def test_a_configured_crc_is_not_given_up(culvert, new_job, proxy):
    job = new_job(proxy.settings | {"culvert.s3.checksum": "crc64nvme"})
    refused = proxy.inject_fault("put", float("inf"), lambda _: s3_error(501, "NotImplemented"))
    job.send([Record(job.topic, b"one")])
    culvert.start(job).wait_for_log("refused")
    assert {frozenset(checksums(request)) for request in refused} == {frozenset({"crc"})}


def under_object_lock(proxy, knows_crc):
    """Such a bucket refuses a body that has no checksum header, whatever its signature covers."""

    def answer(request):
        if mentions_crc(request) and not knows_crc:
            return s3_error(501, "NotImplemented")
        if operation(request) in SIZES and CRC not in request.headers and "Content-MD5" not in request.headers:
            wish = "Content-MD5 OR x-amz-checksum- HTTP header is required for requests with Object Lock parameters"
            return s3_error(400, "InvalidRequest", wish)
        return proxy.forward(request)

    return answer


@pytest.mark.parametrize(("checksum", "knows_crc"), [("auto", False), ("sha256", True)])
@pytest.mark.parametrize("step", SIZES)
def test_a_bucket_under_object_lock_gets_an_md5_where_it_gets_no_crc(
    step, checksum, knows_crc, culvert, new_job, proxy
):
    proxy.intercept = under_object_lock(proxy, knows_crc)
    store_three_objects(culvert, new_job(proxy.settings | {"culvert.s3.checksum": checksum}), SIZES[step])
    assert "Content-MD5" in proxy.seen(step)[-1].headers


def test_a_bucket_under_object_lock_is_written_to_after_a_lost_upload(culvert, new_job, proxy):
    locked, lost = under_object_lock(proxy, knows_crc=True), []

    def lose_one_upload(request):
        if operation(request) == "complete" and not lost:
            lost.append(request)
            return s3_error(404, "NoSuchUpload")
        return locked(request)

    proxy.intercept = lose_one_upload
    store_three_objects(culvert, new_job(proxy.settings), SIZES["part"])
    assert lost


def test_a_job_writes_to_a_bucket_under_object_lock(culvert, new_job, proxy):
    proxy.intercept, job = under_object_lock(proxy, knows_crc=True), new_job()
    job.send_numbered(3)
    keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY, "endpoint": proxy.endpoint}
    config = {
        "in": {"type": "kafka", "broker_list": job.kafka.bootstrap, "topics": [job.topic], "load_from_beginning": True},
        "out": {"type": "s3", "bucket": job.name, "path_prefix": "o", "file_ext": "csv", "formatter": {"type": "csv"}},
    }
    config["in"]["columns"], config["out"] = ["value"], config["out"] | keys
    assert culvert.execute("embulk", "run", culvert.write("job.yml", config)).returncode == 0
    assert b"".join(job.objects().values()).count(b"record-") == 3
