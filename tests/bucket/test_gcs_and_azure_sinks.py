"""What Aiven's GCS and Azure sinks do alike. GCS is a stand-in: see `support.gcs`."""

import gzip
import threading

import pytest

from support.azure_proxy import AzureProxy
from support.backup import LOSSLESS, awkward_records, contents, findings, restored
from support.culvert import await_failure, await_outage, await_trace, drain_and_stop
from support.feed import FRAGILE_NAMES
from support.job import Job
from support.kills import assert_survives_kills
from support.s3_proxy import s3_error

BUCKET_KEYS = {"gcs": "gcs.bucket.name", "azure": "azure.storage.container.name"}


@pytest.fixture(params=["gcs", "azure"])
def kind(request):
    return request.param


@pytest.fixture
def proxy(kind, request):
    store = request.getfixturevalue(kind)
    if kind == "gcs":
        yield store.proxy
    else:
        with AzureProxy(store.endpoint) as proxy:
            yield proxy


@pytest.fixture
def new_job(kind, kafka, proxy, request):
    store = request.getfixturevalue(kind)
    return lambda settings=None, partitions=1: Job.create(kafka, store, proxy.settings | (settings or {}), partitions)


@pytest.mark.long
def test_kills_lose_and_repeat_nothing(culvert, new_job, proxy):
    assert_survives_kills(10, culvert, new_job(FRAGILE_NAMES, partitions=3), proxy)


def test_objects_are_not_compressed_and_have_their_prefix_as_it_stands(kind, culvert, new_job, proxy):
    job = new_job({"file.compression.type": None, "file.name.prefix": "a/{{topic}}-", f"{kind}.user.agent": "acme/1"})
    job.send_numbered(1)
    worker = culvert.drain(job)
    assert dict(job.store.objects(job.name)) == {f"a/{{{{topic}}}}-{job.topic}-0-0": b"record-0"}
    assert {request.headers["User-Agent"] for request in proxy.requests} == {"acme/1"}
    assert "file.name.prefix" not in worker.log()


def test_a_prefix_also_goes_before_a_template_that_starts_with_it(culvert, new_job):
    template = "x/{{topic}}-{{partition}}-{{start_offset}}"
    job = new_job({"file.name.prefix": "x/", "file.name.template": template, "file.compression.type": "gzip"})
    job.send_numbered(1)
    culvert.drain(job)
    assert gzip.decompress(job.store.read(job.name, f"x/x/{job.topic}-0-0")) == b"record-0"


def test_a_backup_is_verified_and_restored(culvert, new_job):
    job = new_job(LOSSLESS, partitions=2)
    job.send(awkward_records(job, 40))
    culvert.drain(job)
    assert findings(culvert, job) == []
    assert restored(culvert, job) == contents(job.records)


@pytest.mark.parametrize("is_multipart", [False, True], ids=["put", "multipart"])
def test_the_objects_of_a_deleted_topic_are_not_overwritten(is_multipart, culvert, new_job):
    job = new_job()
    send = job.send_multipart if is_multipart else lambda: job.send_numbered(1)
    send()
    culvert.drain(job)
    old = job.recreate_topic()
    send()
    assert "the topic was deleted and created again" in await_failure(culvert.serve(job), job)
    job.assert_stored_once(old)


def test_an_outage_is_shown_and_outlasted(kind, culvert, new_job, proxy):
    job = new_job({f"{kind}.retry.backoff.initial.delay.ms": 0, f"{kind}.retry.backoff.max.delay.ms": 0})
    job.send_numbered(5)
    proxy.inject_fault("put", float("inf"), lambda _: s3_error(503, "ServerBusy"))
    worker = culvert.serve(job)
    await_outage(worker, job, "store")
    proxy.intercept = proxy.forward
    drain_and_stop(worker, job)
    job.assert_stored_once()


def test_a_silent_store_is_shown_as_an_outage(culvert, new_job, proxy):
    job = new_job()
    job.send_numbered(5)
    noticed = threading.Event()

    def stay_silent(_):
        noticed.wait()

    proxy.inject_fault("put", 1, stay_silent)
    worker = culvert.serve(job)
    try:
        await_trace(worker, job, "it has not answered")
    finally:
        noticed.set()
    drain_and_stop(worker, job)
    job.assert_stored_once()


def test_a_write_whose_reply_is_lost_is_stored_once(culvert, new_job, proxy):
    def hang_up_after(request):
        proxy.forward(request)

    job = new_job()
    job.send_numbered(5)
    unanswered = proxy.inject_fault("put", 1, hang_up_after)
    culvert.drain(job)
    assert unanswered
    job.assert_stored_once()


def test_every_body_has_its_checksum(culvert, new_job, proxy):
    job = new_job()
    job.send_numbered(1)
    worker = culvert.start(job)
    job.wait_until_drained(worker)
    job.send_multipart()
    drain_and_stop(worker, job)
    job.assert_stored_once()
    puts = [request for request in proxy.requests if request.method == "PUT"]
    assert len(puts) >= 4
    assert all("Content-MD5" in request.headers for request in puts)


def test_connect_writes_nothing_and_finds_a_missing_bucket(kind, culvert, new_job):
    job = new_job()
    assert culvert.execute("check", "--connect", *culvert.files(job)).returncode == 0
    assert job.objects() == {}

    job.settings[BUCKET_KEYS[kind]] = "no-such-bucket"
    if kind == "gcs":
        # MinIO does not tell an anonymous client which buckets exist.
        job.store.proxy.intercept = lambda _: s3_error(404, "NoSuchBucket")
    result = culvert.execute("check", "--connect", *culvert.files(job))
    assert result.returncode != 0
    assert f"correct `{BUCKET_KEYS[kind]}`" in result.stdout
