"""What is Azure's own: its logins, and uploads to one name that are not independent."""

import threading
import uuid
from urllib.parse import parse_qs

import pytest

from harness.blob_store import ACCOUNT, connection_string, shared_access_signature
from support.azure_proxy import AzureProxy, is_commit
from support.culvert import await_failure, drain_and_stop
from support.feed import FRAGILE_NAMES
from support.freezes import assert_survives_freezes
from support.job import Job

CONNECTION_STRING = "azure.storage.connection.string"
QUICK_TAKEOVER = {"consumer.session.timeout.ms": 4000, "consumer.heartbeat.interval.ms": 300}


def signed(azure, signature):
    return {CONNECTION_STRING: connection_string(azure.endpoint, f"SharedAccessSignature={signature}")}


def test_a_signature_that_may_only_write_is_enough(culvert, kafka, azure):
    job = Job.create(kafka, azure, signed(azure, shared_access_signature("w")))
    job.send_multipart()
    job.send_numbered(5)
    assert culvert.execute("check", "--connect", *culvert.files(job)).returncode == 0
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.parametrize(
    ("signature", "advice"),
    [
        (shared_access_signature("rl"), "the permission Write"),
        (shared_access_signature("rwl", expiry="2020-01-01T00:00:00Z"), CONNECTION_STRING),
    ],
    ids=["read-only", "expired"],
)
def test_a_signature_that_is_refused_is_not_shown(signature, advice, culvert, kafka, azure):
    job = Job.create(kafka, azure, signed(azure, signature))
    job.send_numbered(1)
    worker = culvert.serve(job)
    trace = await_failure(worker, job)
    assert advice in trace
    [secret] = parse_qs(signature)["sig"]
    assert secret not in trace + worker.log()
    assert "sig=" not in trace + worker.log()


@pytest.mark.parametrize("key", ["aHVudGVyMg==", "hunter2!"], ids=["wrong", "malformed"])
def test_a_bad_account_key_is_named_and_not_shown(key, culvert, kafka, azure):
    login = connection_string(azure.endpoint, f"AccountName={ACCOUNT};AccountKey={key}")
    job = Job.create(kafka, azure, {CONNECTION_STRING: login})
    job.send_numbered(1)
    result = culvert.execute("check", "--connect", *culvert.files(job))
    worker = culvert.serve(job)
    trace = await_failure(worker, job)
    assert result.returncode != 0
    for text in (result.stdout, trace, worker.log()):
        assert f"`{CONNECTION_STRING}`" in text
        assert key not in text


@pytest.mark.parametrize("is_multipart", [False, True], ids=["put", "multipart"])
def test_the_blocks_of_a_crashed_java_sink_are_in_nobodys_way(is_multipart, culvert, kafka, azure):
    job = Job.create(kafka, azure)
    azure.put_block(job.name, f"{job.topic}-0-0", str(uuid.uuid4()).encode())
    if is_multipart:
        job.send_multipart()
    else:
        job.send_numbered(5)
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.long
def test_a_woken_worker_loses_and_repeats_nothing(culvert, kafka, azure):
    job = Job.create(kafka, azure, FRAGILE_NAMES, partitions=4)
    with AzureProxy(azure.endpoint) as proxy:
        assert_survives_freezes(culvert, job, proxy, CONNECTION_STRING)


@pytest.mark.long
@pytest.mark.parametrize("first_to_commit", ["sleeper", "successor"])
def test_a_frozen_worker_and_its_successor_upload_one_name(first_to_commit, culvert, kafka, azure):
    """The first commit discards the other upload's blocks."""
    job = Job.create(kafka, azure)
    job.send_multipart()
    arrived, released, landed = threading.Event(), threading.Event(), threading.Event()
    losers = []

    def forward(proxy, sender, request):
        reply = proxy.forward(request)
        if b"InvalidBlockList" in reply.body:
            losers.append(sender)
        return reply

    def hold_commit(request):
        if not is_commit(request) or released.is_set():
            return forward(sleepers, "sleeper", request)
        arrived.set()
        released.wait()
        reply = forward(sleepers, "sleeper", request)
        landed.set()
        return reply

    def let_sleeper_in(request):
        if is_commit(request) and first_to_commit == "sleeper":
            released.set()
            landed.wait()
        return forward(successors, "successor", request)

    with AzureProxy(azure.endpoint) as sleepers, AzureProxy(azure.endpoint) as successors:
        sleepers.intercept, successors.intercept = hold_commit, let_sleeper_in
        job.settings |= sleepers.settings
        sleeper = culvert.start(job, settings=QUICK_TAKEOVER)
        sleeper.wait_until(arrived.is_set, "the sleeper's commit")
        sleeper.freeze()

        job.settings |= successors.settings
        successor = culvert.start(job, settings=QUICK_TAKEOVER)
        job.wait_until_drained(successor)
        released.set()
        successor.wait_until(landed.is_set, "the sleeper's commit to land")
        sleeper.wake()
        job.send_numbered(5)
        sleeper.wait_until(lambda: len(job.kafka.assignments(job.group)) == 2, "the sleeper's return")
        drain_and_stop(successor, job)
        drain_and_stop(sleeper, job)

    job.assert_stored_once()
    assert "replaying" in successor.log()
    if first_to_commit == "sleeper":
        assert losers == ["successor"]
