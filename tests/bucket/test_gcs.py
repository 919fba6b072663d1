"""What is GCS's own: its credentials and its encodings. Google's services are stand-ins on loopback."""

import base64
import json
import time
from urllib.parse import parse_qsl

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from support.backup import findings
from support.culvert import await_failure, drain_and_stop
from support.gcs import TokenIssuer
from support.job import Job
from support.loopback import Reply

DEFAULT_CREDENTIALS = {"gcs.credentials.default": "true"}
EMAIL = "archiver@acme.example"


@pytest.fixture
def job(kafka, gcs):
    job = Job.create(kafka, gcs)
    job.send_numbered(5)
    return job


def authorizations(requests):
    return {request.headers["Authorization"] for request in requests}


def user_login(issuer):
    secrets = {"client_secret": "the-client-secret", "refresh_token": "the-refresh-token"}
    return {"type": "authorized_user", "client_id": "gcloud", "token_uri": issuer.endpoint} | secrets


def service_account(pem):
    return {"type": "service_account", "client_email": EMAIL, "private_key_id": "7", "private_key": pem}


@pytest.mark.parametrize("place", ["path", "json", "environment"])
def test_a_service_account_signs_its_own_token(place, culvert, job, gcs):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file = culvert.write("key.json", service_account(pem.decode()))
    settings = {"path": {"gcs.credentials.path": file}, "json": {"gcs.credentials.json": file.read_text()}}
    job.settings |= settings.get(place, DEFAULT_CREDENTIALS)
    environment = {"GOOGLE_APPLICATION_CREDENTIALS": str(file)} if place == "environment" else {}
    worker = culvert.drain(job, environment=environment)
    job.assert_stored_once()

    [authorization] = authorizations(gcs.proxy.requests)
    signed, _, signature = authorization.removeprefix("Bearer ").rpartition(".")
    key.public_key().verify(
        base64.urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
    )
    assert json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))["iss"] == EMAIL
    assert signature not in worker.log()


def test_gclouds_login_is_exchanged_for_a_token_after_an_outage(culvert, job, gcs):
    job.settings |= DEFAULT_CREDENTIALS
    with TokenIssuer(mishaps=[Reply(503), None]) as issuer:
        login = culvert.write("gcloud/application_default_credentials.json", user_login(issuer))
        culvert.drain(job, environment={"CLOUDSDK_CONFIG": str(login.parent)})
    [request] = issuer.requests
    assert dict(parse_qsl(request.body.decode()))["refresh_token"] == "the-refresh-token"
    assert authorizations(gcs.proxy.requests) == {"Bearer token-1"}


def test_a_revoked_login_fails_the_task(culvert, job):
    with TokenIssuer(mishaps=[Reply(400, b'{"error": "invalid_grant"}')]) as issuer:
        job.settings["gcs.credentials.json"] = json.dumps(user_login(issuer))
        worker = culvert.serve(job)
        assert "invalid_grant; check `gcs.credentials.json`" in await_failure(worker, job)
    assert "the-refresh-token" not in worker.log()


def test_the_machines_token_is_renewed(culvert, job, gcs):
    job.settings |= DEFAULT_CREDENTIALS
    with TokenIssuer(lifetime_seconds=1) as issuer:
        worker = culvert.start(job, environment=issuer.as_metadata_server)
        job.wait_until_drained(worker)
        earlier = list(gcs.proxy.requests)
        time.sleep(1)
        job.send_numbered(5)
        drain_and_stop(worker, job)
    assert {request.headers["Metadata-Flavor"] for request in issuer.requests} == {"Google"}
    assert "Bearer token-1" in authorizations(earlier)
    assert authorizations(earlier).isdisjoint(authorizations(gcs.proxy.requests[len(earlier) :]))


def test_an_anonymous_sink_looks_for_no_credentials(culvert, job, gcs):
    job.send_multipart()
    with TokenIssuer() as issuer:
        login = {"GOOGLE_APPLICATION_CREDENTIALS": str(culvert.write("login.json", user_login(issuer)))}
        culvert.drain(job, environment=issuer.as_metadata_server | login)
    assert issuer.requests == []
    assert authorizations(gcs.proxy.requests) == {None}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        (DEFAULT_CREDENTIALS, "found no credentials file"),
        ({"gcs.credentials.path": "/no/such/file"}, "check `gcs.credentials.path`"),
        ({"gcs.credentials.json": json.dumps(service_account("hunter2"))}, "not an RSA key"),
        ({"gcs.credentials.json": '{"type": "external_account", "audience": "hunter2"}'}, "no external account"),
    ],
    ids=["none", "missing", "malformed", "external"],
)
def test_credentials_that_cannot_work_are_explained(settings, advice, culvert, job, gcs):
    job.settings |= settings
    result = culvert.execute("check", "--connect", *culvert.files(job))
    assert result.returncode != 0
    assert advice in result.stdout
    assert "hunter2" not in result.stdout + result.stderr
    assert gcs.proxy.requests == []


def test_two_kinds_of_credentials_are_refused(culvert, job):
    job.settings |= DEFAULT_CREDENTIALS | {"gcs.credentials.path": "key.json"}
    result = culvert.execute("check", *culvert.files(job))
    assert result.returncode == 2
    assert "keep one of them" in result.stdout


def test_an_encoded_object_is_read_as_it_is_stored(culvert, job, gcs):
    job.settings |= {"file.compression.type": "gzip", "gcs.object.content.encoding": "gzip"}
    culvert.drain(job)
    assert gcs.s3.head_object(Bucket=job.name, Key=f"{job.topic}-0-0.gz")["ContentEncoding"] == "gzip"
    assert findings(culvert, job) == []
    # Google unpacks such an object for a client that does not ask for gzip.
    reads = [request for request in gcs.proxy.seen("GET") if "Range" in request.headers]
    assert {request.headers["Accept-Encoding"] for request in reads} == {"gzip"}
