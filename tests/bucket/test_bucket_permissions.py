"""The sink needs no permission beyond the two that the manual lists."""

import pytest
from confluent_kafka import TopicPartition
from minio import Minio, MinioAdmin, S3Error
from minio.credentials import StaticProvider

from harness.kafka import Record
from harness.names import unique_name
from harness.store import ACCESS_KEY, REGION, SECRET_KEY
from harness.worker import STRING_CONVERTER
from support.backup import restore
from support.culvert import QUICK_RESTART

LISTED = ["s3:PutObject", "s3:AbortMultipartUpload"]
BY_KEY = {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER}


def allow(job, actions):
    """Gives the job a user who holds these permissions on its bucket, and nothing else."""
    address, user, secret = job.store.endpoint.removeprefix("http://"), unique_name(), "least-privilege"
    resources = [f"arn:aws:s3:::{job.name}", f"arn:aws:s3:::{job.name}/*"]
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": resources}]}
    admin = MinioAdmin(endpoint=address, credentials=StaticProvider(ACCESS_KEY, SECRET_KEY), secure=False)
    admin.user_add(user, secret)
    admin.policy_add(user, policy=policy)
    admin.attach_policy([user], user=user)

    client = Minio(endpoint=address, access_key=user, secret_key=secret, secure=False, region=REGION)
    with pytest.raises(S3Error, match="AccessDenied"):
        list(client.list_objects(job.name))
    job.settings |= {"aws.access.key.id": user, "aws.secret.access.key": secret}


@pytest.fixture
def job(new_job):
    job = new_job()
    allow(job, LISTED)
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


def test_a_replay_overwrites_what_it_cannot_read(culvert, job, proxy):
    job.settings |= proxy.settings | {"file.max.records": 1}
    job.send_numbered(5)
    hold = proxy.hold_puts(after=2)
    worker = culvert.start(job, settings=QUICK_RESTART)
    hold.wait_for_put(worker)
    worker.wait_until(lambda: len(job.objects()) == 2, "a part of the cut")
    worker.kill()
    hold.admit_others()
    culvert.drain(job, QUICK_RESTART)
    job.assert_stored_once()


def test_a_write_whose_reply_is_lost_is_repeated(culvert, job, proxy):
    def lose_reply(request):
        proxy.forward(request)

    job.settings |= proxy.settings
    lost = proxy.inject_fault("put", 1, lose_reply)
    job.send_numbered(5)
    culvert.drain(job)
    job.assert_stored_once()
    assert lost


def test_any_other_clash_stops_the_sink_at_every_start(culvert, job):
    job.send_values(b"old", 10)
    culvert.drain(job)
    old = job.recreate_topic()
    job.send_values(b"new", 3)
    for _ in range(3):
        result = culvert.execute("run", *culvert.files(job))
        assert (result.returncode, "an object that cannot be read" in result.stderr) == (1, True)
        job.assert_stored_once(old)


def test_after_a_reset_the_permission_to_read_lets_it_go_on(culvert, job, kafka):
    job.send_numbered(5)
    culvert.drain(job)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 0)])
    assert "allow these credentials s3:GetObject" in culvert.execute("run", *culvert.files(job)).stderr
    allow(job, [*LISTED, "s3:GetObject"])
    culvert.drain(job)
    job.assert_stored_once()


@pytest.mark.parametrize("more", [[], ["s3:GetObject"]], ids=["write", "read and write"])
def test_a_keys_object_is_replaced(more, culvert, new_job):
    job = new_job(BY_KEY)
    allow(job, LISTED + more)
    for value in (b"old", b"new"):
        job.send(Record(job.topic, value, key=key) for key in (b"a", value))
        culvert.drain(job)
    assert job.objects() == {"a": b"new", "old": b"old", "new": b"new"}
