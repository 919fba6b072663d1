"""The keys that say where Confluent's sinks write, as whom, and with what encryption, ACL and tags."""

import base64
from urllib.parse import urlsplit

import pytest

from harness.blob_store import ACCOUNT, ACCOUNT_KEY
from harness.certificates import Identity
from harness.servers import MinioServer
from harness.store import ACCESS_KEY, SECRET_KEY, Store
from support.backup import findings
from support.confluent import ConfluentJob
from support.culvert import QUICK_RESTART, await_failure
from support.gcs import TokenIssuer
from support.http_proxy import HttpProxy
from support.s3_proxy import accept, operation, s3_error
from support.sts import Sts

NO_PAIR = {"aws.access.key.id": None, "aws.secret.access.key": None}
PROVIDER = "s3.credentials.provider"
TAGGING = {"s3.object.tagging": "true", "s3.object.tagging.key.value.pairs": "team:data lake"}
CUSTOMER_KEY = base64.b64encode(b"thirty-two bytes of a secret key").decode()
SSE_C = {"s3.ssea.name": "AES256", "s3.sse.customer.key": CUSTOMER_KEY}


def s3_job(kafka, store, settings):
    """A job with one record. Each record is an object."""
    job = ConfluentJob.create(kafka, store, {"flush.size": 1} | settings)
    job.send_numbered(1)
    return job


def other_job(kafka, store, package, connector, storage):
    """The same for the sink whose classes are in `package`."""
    classes = {
        "connector.class": f"io.confluent.connect.{package}.{connector}",
        "storage.class": f"io.confluent.connect.{package}.storage.{storage}",
        "format.class": f"io.confluent.connect.{package}.format.bytearray.ByteArrayFormat",
    }
    return s3_job(kafka, store, classes)


@pytest.fixture
def new_job(kafka, store, proxy):
    return lambda settings: s3_job(kafka, store, {"store.url": proxy.endpoint} | settings)


def is_tagging(request):
    return urlsplit(request.target).query == "tagging"


def tags(job):
    """Those of the job's only object."""
    [name] = job.store.sizes(job.name)
    return {tag["Key"]: tag["Value"] for tag in job.store.s3.get_object_tagging(Bucket=job.name, Key=name)["TagSet"]}


@pytest.mark.parametrize(
    ("algorithm", "key_id"), [("AES256", None), ("aws:kms", None), ("aws:kms", "alias/a"), ("aws:kms:dsse", "alias/a")]
)
def test_each_object_begins_with_its_encryption_acl_and_type(algorithm, key_id, culvert, new_job, proxy):
    """MinIO refuses these without a key service, so a stand-in answers."""
    proxy.intercept = accept
    job = new_job({"s3.ssea.name": algorithm, "s3.sse.kms.key.id": key_id, "s3.acl.canned": "bucket-owner-read"})
    job.send_multipart()
    culvert.drain(job)

    names = ["x-amz-server-side-encryption", "x-amz-server-side-encryption-aws-kms-key-id", "x-amz-acl"]
    writes = [request for request in proxy.requests if request.method != "HEAD"]
    sent = {(operation(request), *(request.headers[name] for name in names)) for request in writes}
    wanted, nothing = (algorithm, key_id, "bucket-owner-read"), (None, None, None)
    assert sent == {("put", *wanted), ("create", *wanted), ("part", *nothing), ("complete", *nothing)}
    assert {it.headers["Content-Type"] for it in proxy.seen("put") + proxy.seen("create")} == {"binary/octet-stream"}


def test_a_customers_key_goes_with_writes_and_reads(culvert, kafka, own_folder):
    authority = Identity.create("authority")
    trust = {"SSL_CERT_FILE": str(culvert.write("authority.pem", authority.certificate_pem()))}
    with MinioServer(own_folder, Identity.create("minio", authority)) as server:
        store = Store(server.endpoint, trust["SSL_CERT_FILE"])
        job = s3_job(kafka, store, SSE_C)
        job.send_multipart()
        worker = culvert.drain(job, environment=trust)
        key = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": base64.b64decode(CUSTOMER_KEY)}
        stored = [
            store.s3.get_object(Bucket=job.name, Key=name, **key)["Body"].read() for name in store.sizes(job.name)
        ]
        assert stored == [record.value + b"\n" for record in job.records]
        assert CUSTOMER_KEY not in worker.log()
        assert culvert.execute("verify", *culvert.files(job), environment=trust).returncode == 0

        # Only with the key can the guard read whose objects these are.
        job.recreate_topic()
        job.send_numbered(1)
        worker = culvert.serve(job, environment=trust)
        assert "the topic was deleted and created again" in await_failure(worker, job)
        worker.stop()
        job.settings |= dict.fromkeys(SSE_C)
        assert "s3.ssea.name" in await_failure(culvert.serve(job, environment=trust), job)


def test_tags_are_set_before_the_commit_and_outlast_an_outage_and_a_kill(culvert, new_job, proxy):
    job = new_job(TAGGING)
    proxy.intercept = lambda request: s3_error(503, "SlowDown") if is_tagging(request) else proxy.forward(request)
    worker = culvert.start(job, settings=QUICK_RESTART)
    worker.wait_until(lambda: sum(map(is_tagging, proxy.requests)) > 1, "a second attempt at the tags")
    worker.kill()
    assert (job.committed(), tags(job)) == (0, {})

    proxy.intercept = proxy.forward
    culvert.drain(job, QUICK_RESTART)
    assert tags(job) == {"startOffset": "0", "endOffset": "0", "recordCount": "1", "team": "data lake"}


def test_refused_tags_are_one_warning_or_fail_the_task(culvert, new_job, proxy):
    proxy.intercept = lambda request: s3_error(403, "AccessDenied") if is_tagging(request) else proxy.forward(request)
    job = new_job(TAGGING | {"s3.object.behavior.on.tagging.error": "fail"})
    job.send_numbered(2)
    worker = culvert.serve(job)
    assert "s3:PutObjectTagging" in await_failure(worker, job)
    worker.stop()
    assert job.committed() == 0

    del job.settings["s3.object.behavior.on.tagging.error"]
    assert culvert.drain(job).log().count("s3:PutObjectTagging") == 1
    job.assert_stored_once()


def test_a_proxy_gets_the_login_of_the_keys(culvert, kafka, store):
    with HttpProxy(store.endpoint, "ann:p@ss:%41") as proxy:
        url = proxy.endpoint.replace("://", "://other:hunter2@")
        job = s3_job(kafka, store, {"s3.proxy.url": url})
        worker = culvert.serve(job)
        assert "the proxy's user and password" in await_failure(worker, job)
        worker.stop()
        assert "hunter2" not in worker.log()

        job.settings |= {"s3.proxy.user": "ann", "s3.proxy.password": "p@ss:%41"}
        culvert.drain(job)
    job.assert_stored_once()
    assert proxy.seen("put")


def test_the_bucket_can_be_in_the_host(culvert, kafka, store):
    with HttpProxy(store.endpoint) as proxy:
        proxy.intercept = accept
        settings = {"store.url": "http://store.invalid", "s3.path.style.access.enabled": "false"}
        job = s3_job(kafka, store, settings | {"s3.proxy.url": proxy.endpoint})
        culvert.drain(job)
    [put] = proxy.seen("put")
    assert put.target.startswith(f"http://{job.name}.store.invalid/topics/")


def test_wan_mode_asks_for_the_accelerated_endpoint(culvert, kafka, store):
    """The proxy opens no tunnel, so nothing leaves this machine."""
    with HttpProxy(store.endpoint) as proxy:
        job = s3_job(kafka, store, {"store.url": None, "s3.wan.mode": "true", "s3.proxy.url": proxy.endpoint})
        culvert.execute("check", "--connect", *culvert.files(job))
    assert {request.target for request in proxy.requests} == {f"{job.name}.s3-accelerate.amazonaws.com:443"}


def test_the_configured_pair_asks_for_the_role(culvert, new_job, store, proxy):
    role = {
        f"{PROVIDER}.class": "io.confluent.connect.s3.auth.AwsAssumeRoleCredentialsProvider",
        f"{PROVIDER}.sts.role.arn": "arn:aws:iam::123456789012:role/archiver",
        f"{PROVIDER}.sts.role.session.name": "nightly",
        f"{PROVIDER}.sts.role.external.id": "tenant-7",
        f"{PROVIDER}.sts.region": "eu-north-1",
    }
    job = new_job(role | TAGGING | {"aws.access.key.id": "the-caller"})
    with Sts(store.endpoint, lease_seconds=3600) as sts:
        culvert.drain(job, environment={"AWS_ENDPOINT_URL_STS": sts.endpoint})
    job.assert_stored_once()
    [lease] = sts.leases
    assert lease.parameters.items() >= {"RoleSessionName": "nightly", "ExternalId": "tenant-7"}.items()
    assert "Credential=the-caller/" in lease.authorization
    assert "/eu-north-1/sts/" in lease.authorization
    assert {request.headers["x-amz-security-token"] for request in proxy.requests} == {lease.token}


@pytest.mark.parametrize(
    ("settings", "environment"),
    [
        ({f"{PROVIDER}.class": "com.amazonaws.auth.ProfileCredentialsProvider"}, {}),
        (
            NO_PAIR | {f"{PROVIDER}.class": "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"},
            {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY},
        ),
        (
            {
                "aws.access.key.id": "unused",
                f"{PROVIDER}.class": "io.aiven.kafka.connect.util.AivenAWSCredentialsProvider",
                f"{PROVIDER}.access_key_id": ACCESS_KEY,
                f"{PROVIDER}.secret_access_key": SECRET_KEY,
            },
            {},
        ),
    ],
    ids=["the pair beats an SDK's class", "the default chain", "Aiven's class"],
)
def test_credentials_are_found(settings, environment, culvert, new_job):
    files = culvert.files(new_job(settings))
    assert culvert.execute("check", "--connect", *files, environment=environment).returncode == 0


def test_conditions_can_be_turned_off(culvert, new_job, proxy):
    culvert.drain(new_job({"enable.conditional.writes": "false"}))
    assert [(it.method, it.headers["If-None-Match"]) for it in proxy.requests] == [("HEAD", None), ("PUT", None)]


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (SSE_C | {"s3.sse.customer.key": "hunter2"}, "s3.sse.customer.key"),
        (SSE_C | {"s3.ssea.name": "aws:kms"}, "s3.sse.customer.key"),
        ({"s3.sse.kms.key.id": "alias/a"}, "s3.sse.kms.key.id"),
        ({"s3.ssea.name": "aws:kms", "s3.sse.kms.key.id": "clé"}, "s3.sse.kms.key.id"),
        ({"s3.ssea.name": "AES256", "store.url": "file:///data"}, "s3.ssea.name"),
        ({"s3.acl.canned": "everyone"}, "s3.acl.canned"),
        ({"s3.wan.mode": "true"}, "s3.wan.mode"),
        ({"s3.proxy.url": "ann:hunter2@proxy"}, "s3.proxy.url"),
        ({f"{PROVIDER}.class": "com.example.Vault"}, f"{PROVIDER}.class"),
        ({f"{PROVIDER}.class": "AwsAssumeRoleCredentialsProvider"}, f"{PROVIDER}.sts.role.arn"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_an_error(settings, key, culvert, new_job):
    result = culvert.execute("check", *culvert.files(new_job(settings)))
    assert result.returncode == 2
    assert any("error:" in line and f" {key}: " in line for line in result.stdout.splitlines())
    assert "hunter2" not in result.stdout


def test_a_folder_can_stand_for_the_bucket(culvert, new_job, tmp_path):
    licence = {"confluent.license": "", "confluent.topic.bootstrap.servers": "127.0.0.1:1"}
    job = new_job({"store.url": tmp_path.as_uri()} | licence)
    assert "unknown key" not in culvert.drain(job).log()
    assert [path.read_bytes() for path in (tmp_path / job.name).rglob("*.bin")] == [b"record-0\n"]


def test_the_gcs_sink_takes_the_default_credentials(culvert, kafka, gcs):
    job = other_job(kafka, gcs, "gcs", "GcsSinkConnector", "GcsStorage")
    job.settings |= {"store.url": gcs.proxy.endpoint, "gcs.bucket.name": job.name}
    job.send_multipart()
    with TokenIssuer() as issuer:
        culvert.drain(job, environment=issuer.as_metadata_server)
        assert culvert.execute("verify", *culvert.files(job), environment=issuer.as_metadata_server).returncode == 0
    job.assert_stored_once()
    assert {request.headers["Authorization"] for request in gcs.proxy.requests} == {"Bearer token-1", "Bearer token-2"}


def test_the_azure_sink_writes_through_a_proxy(culvert, kafka, azure):
    job = other_job(kafka, azure, "azure.blob", "AzureBlobStorageSinkConnector", "AzureBlobStorage")
    job.send_multipart()
    with HttpProxy(azure.endpoint, "ann:secret") as proxy:
        job.settings |= {
            "store.url": f"{azure.endpoint}/{ACCOUNT}",
            "azblob.account.name": ACCOUNT,
            "azblob.account.key": ACCOUNT_KEY,
            "azblob.container.name": job.name,
            "azblob.proxy.url": proxy.endpoint,
            "azblob.proxy.user": "ann",
            "azblob.proxy.password": "secret",
        }
        culvert.drain(job)
        assert findings(culvert, job) == []
    job.assert_stored_once()
    assert proxy.seen("put")
