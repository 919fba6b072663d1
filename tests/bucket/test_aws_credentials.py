"""Where the sink gets its credentials, when the config holds no pair."""

import threading
import time

import pytest

from harness.store import ACCESS_KEY, SECRET_KEY
from support.culvert import await_trace, drain_and_stop
from support.sso import Sso
from support.sts import Sts, refusal

NO_PAIR = {"aws.access.key.id": None, "aws.secret.access.key": None}
ROLE = "arn:aws:iam::123456789012:role/archiver"
# The store does not know these, so only the role's credentials can write.
CALLER = {"AWS_ACCESS_KEY_ID": "the-caller", "AWS_SECRET_ACCESS_KEY": "the-callers-secret"}


def assume_role(sts):
    return {"aws.sts.role.arn": ROLE, "aws.sts.role.session.name": "nightly", "aws.sts.config.endpoint": sts.endpoint}


def tokens(requests):
    return {request.headers["x-amz-security-token"] for request in requests}


def test_the_default_chain_reads_the_environment(culvert, new_job):
    job = new_job(NO_PAIR)
    job.send_numbered(5)
    culvert.drain(job, environment={"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY})
    job.assert_stored_once()


def test_the_default_chain_reads_a_profile(culvert, new_job, tmp_path):
    profiles = tmp_path / "credentials"
    profiles.write_text(f"[archive]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n")
    job = new_job(NO_PAIR)
    job.send_numbered(5)
    culvert.drain(job, environment={"AWS_SHARED_CREDENTIALS_FILE": str(profiles), "AWS_PROFILE": "archive"})
    job.assert_stored_once()


def test_a_role_is_assumed_once_by_the_default_chain_and_beats_the_configured_pair(culvert, new_job, store, proxy):
    with Sts(store.endpoint, lease_seconds=3600) as sts:
        extras = {"aws.sts.role.external.id": "tenant-7", "aws.sts.role.session.duration": 1800, "file.max.records": 1}
        job = new_job(proxy.settings | assume_role(sts) | extras)
        job.send_numbered(20)
        worker = culvert.drain(job, environment=CALLER)
    job.assert_stored_once()
    [lease] = sts.leases
    asked = {
        "Action": "AssumeRole",
        "RoleArn": ROLE,
        "RoleSessionName": "nightly",
        "ExternalId": "tenant-7",
        "DurationSeconds": "1800",
    }
    assert lease.parameters.items() >= asked.items()
    assert "Credential=the-caller/" in lease.authorization
    assert tokens(proxy.requests) == {lease.token}
    assert lease.token not in worker.log()


def test_a_roles_credentials_are_renewed_when_they_expire(culvert, new_job, store, proxy):
    with Sts(store.endpoint, lease_seconds=6) as sts:
        job = new_job(proxy.settings | NO_PAIR | assume_role(sts))
        job.send_numbered(5)
        worker = culvert.start(job, environment=CALLER)
        job.wait_until_drained(worker)

        sts.lease_seconds = 3600
        expired, earlier_requests = list(sts.leases), len(proxy.requests)
        time.sleep(max(0, expired[-1].expiry + 1 - time.time()))
        job.send_numbered(5)
        drain_and_stop(worker, job)
    job.assert_stored_once()
    renewed = {lease.token for lease in sts.leases[len(expired) :]}
    assert set() < tokens(proxy.requests[earlier_requests:]) <= renewed


def test_a_profile_that_is_rotated_is_read_again(culvert, new_job, store, tmp_path):
    profiles = tmp_path / "credentials"
    profiles.write_text("[default]\naws_access_key_id=before\naws_secret_access_key=secret\n")
    with Sts(store.endpoint, lease_seconds=2) as sts:
        job = new_job(NO_PAIR | assume_role(sts))
        job.send_numbered(5)
        worker = culvert.start(job, environment={"AWS_SHARED_CREDENTIALS_FILE": str(profiles)})
        job.wait_until_drained(worker)
        profiles.write_text(profiles.read_text().replace("before", "after"))
        time.sleep(sts.lease_seconds)
        job.send_numbered(5)
        drain_and_stop(worker, job)
    assert "Credential=before/" in sts.leases[0].authorization
    assert "Credential=after/" in sts.leases[-1].authorization


def test_a_wrong_clock_and_a_silent_sts_are_waited_out(culvert, new_job, store):
    over = threading.Event()
    mishaps = [
        lambda: refusal("SignatureDoesNotMatch", "Signature expired: 20260301T100000Z is now earlier than ..."),
        lambda: refusal("SignatureDoesNotMatch", "Signature not yet current: 20260301T120000Z is still later than ..."),
        lambda: over.wait() and None,
    ]
    with Sts(store.endpoint, 3600, mishaps) as sts:
        job = new_job(NO_PAIR | assume_role(sts))
        job.send_numbered(5)
        try:
            culvert.drain(job, environment=CALLER)
        finally:
            over.set()
    assert sts.mishaps == []
    job.assert_stored_once()


@pytest.mark.parametrize("code", ["AccessDenied", "RegionDisabledException", "SignatureDoesNotMatch"])
def test_a_refusal_by_sts_stops_the_task(culvert, new_job, store, code):
    with Sts(store.endpoint, 3600, [lambda: refusal(code, "no")] * 100) as sts:
        job = new_job(NO_PAIR | assume_role(sts))
        job.send_numbered(5)
        worker = culvert.start(job, environment=CALLER)
        assert worker.wait_for_exit() == 1
    assert "STS refused the role" in worker.log()
    assert code in worker.log()


@pytest.mark.parametrize("is_expired", [False, True])
def test_an_sso_profile_works_and_its_token_is_refreshed(is_expired, culvert, new_job, store, proxy, tmp_path):
    with Sso(store.endpoint, tmp_path) as sso:
        sso.log_in("stale" if is_expired else sso.valid_token, -60 if is_expired else 3600, can_refresh=True)
        job = new_job(proxy.settings | NO_PAIR)
        job.send_numbered(5)
        culvert.drain(job, environment=sso.environment)
    job.assert_stored_once()
    assert tokens(proxy.requests) == set(sso.issued)


@pytest.mark.parametrize("login", [None, ("access-token", -60), ("revoked", 3600)])
def test_a_sink_waits_for_an_sso_login_and_asks_for_it(login, culvert, new_job, store, tmp_path):
    with Sso(store.endpoint, tmp_path) as sso:
        if login:
            sso.log_in(*login)
        job = new_job(NO_PAIR)
        job.send_numbered(5)
        worker = culvert.serve(job, environment=sso.environment)
        await_trace(worker, job, "run `aws sso login`")
        sso.log_in(sso.valid_token, 3600)
        drain_and_stop(worker, job)
    job.assert_stored_once()
