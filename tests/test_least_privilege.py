"""The sink needs no permission beyond those that the Java connector documents."""

import pytest
from minio import Minio, MinioAdmin, S3Error
from minio.credentials import StaticProvider

from harness.store import ACCESS_KEY, REGION, SECRET_KEY
from support.backup import restore

ACTIONS = [
    "s3:GetObject",
    "s3:PutObject",
    "s3:AbortMultipartUpload",
    "s3:ListMultipartUploadParts",
    "s3:ListBucketMultipartUploads",
]


@pytest.fixture
def job(new_job, store):
    """A job whose user holds those permissions on its bucket, and nothing else."""
    job = new_job()
    address, user, secret = store.endpoint.removeprefix("http://"), job.name, "least-privilege"
    resources = [f"arn:aws:s3:::{job.name}", f"arn:aws:s3:::{job.name}/*"]
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ACTIONS, "Resource": resources}]}
    admin = MinioAdmin(endpoint=address, credentials=StaticProvider(ACCESS_KEY, SECRET_KEY), secure=False)
    admin.user_add(user, secret)
    admin.policy_add(job.name, policy=policy)
    admin.attach_policy([job.name], user=user)

    client = Minio(endpoint=address, access_key=user, secret_key=secret, secure=False, region=REGION)
    with pytest.raises(S3Error, match="AccessDenied"):
        list(client.list_objects(job.name))
    job.settings |= {"aws.access.key.id": user, "aws.secret.access.key": secret}
    return job


def test_small_and_multipart_objects_are_written(culvert, job):
    job.send_numbered(5)
    culvert.drain(job)
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()


def test_restore_names_the_permission_that_it_lacks(culvert, job):
    result = restore(culvert, job)
    assert (result.returncode, "allow these credentials s3:ListBucket" in result.stderr) == (1, True)


def test_check_connects(culvert, job):
    assert culvert.execute("check", "--connect", *culvert.files(job)).returncode == 0
