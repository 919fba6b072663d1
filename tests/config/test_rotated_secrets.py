"""The secret of a store, a registry or a broker is rotated, and no task fails."""

import base64

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from minio import MinioAdmin
from minio.credentials import StaticProvider

from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.store import ACCESS_KEY, SECRET_KEY
from support.connectors import Lines
from support.convert import AVRO_CONVERTER
from support.job import JSON_LINES, Job
from support.mock_registry import IntRegistry, framed_int, reply
from support.secret_file import WAITING, SecretFile
from support.secured import SCRAM, Secured

OLD, NEW = "old-hush-hush", "new-hush-hush"


@pytest.fixture
def secret(tmp_path):
    return SecretFile(tmp_path, OLD)


def test_a_stores_key(culvert, new_job, store, secret):
    user, address = unique_name(), store.endpoint.removeprefix("http://")
    admin = MinioAdmin(endpoint=address, credentials=StaticProvider(ACCESS_KEY, SECRET_KEY), secure=False)
    admin.user_add(user, OLD)
    admin.attach_policy(["readwrite"], user=user)
    job = new_job({"aws.access.key.id": user, "aws.secret.access.key": secret.placeholder}, partitions=3)
    job.send_numbered(9)
    worker = culvert.serve(job, settings=secret.settings)
    job.wait_until_drained(worker)

    admin.user_add(user, NEW)
    job.send_numbered(9)
    secret.write_once_refused(NEW, worker, job)
    job.wait_until_drained(worker)
    job.assert_stored_once()
    secret.assert_no_failure_or_leak(worker, job)


class GuardedRegistry(IntRegistry):
    password = OLD

    def answer(self, request):
        expected = "Basic " + base64.b64encode(f"ann:{self.password}".encode()).decode()
        return super().answer(request) if request.headers["Authorization"] == expected else reply(401, error_code=401)


def test_a_registrys_password_in_the_worker_file(culvert, new_job, secret):
    job = new_job(JSON_LINES | {"value.converter": None, "value.converter.schemas.enable": None})
    job.settings["errors.tolerance"] = "all"
    with GuardedRegistry() as registry:
        converter = {
            "value.converter": AVRO_CONVERTER,
            "value.converter.schema.registry.url": registry.endpoint,
            "value.converter.basic.auth.credentials.source": "USER_INFO",
            "value.converter.basic.auth.user.info": f"ann:{secret.placeholder}",
        }
        job.send([Record(job.topic, framed_int(0))])
        worker = culvert.serve(job, settings=secret.settings | converter)
        job.wait_until_drained(worker)

        registry.password = NEW
        job.send(Record(job.topic, framed_int(number, schema_id=number)) for number in (1, 2, 3))
        secret.write_once_refused(NEW, worker, job)
        job.wait_until_drained(worker)
    job.assert_stored_once([Record(job.topic, b"%d" % number) for number in range(4)])
    secret.assert_no_failure_or_leak(worker, job)


def test_a_brokers_password_in_a_connectors_overrides(culvert, shared_server, store, secret, tmp_path):
    server = shared_server("secured-kafka")
    kafka, secured, user = Kafka(server["kafka"]), Secured(**server["secured"]), unique_name()
    credential = UserScramCredentialUpsertion(
        user, ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096), NEW.encode()
    )
    kafka.admin.alter_user_scram_credentials([credential])[user].result()
    login = secured.login("SCRAM-SHA-256", f'{SCRAM} username="{user}" password="{secret.placeholder}"')
    login["bootstrap.servers"] = secured.sasl
    job = Job.create(kafka, store, {f"consumer.override.{key}": value for key, value in login.items()})
    job.send_numbered(5)
    lines = Lines(kafka, tmp_path)
    lines.add(5)

    worker = culvert.serve(job, settings=secret.settings | {"bootstrap.servers": kafka.bootstrap})
    worker.api.put(lines.source | {f"producer.override.{key}": value for key, value in login.items()})
    worker.wait_until(lambda: WAITING in str(worker.api.status(lines.source["name"])), "the source's refusal")
    secret.write_once_refused(NEW, worker, job)
    job.wait_until_drained(worker)
    job.assert_stored_once()
    worker.wait_until(lambda: len(lines.in_topic()) >= 5, "the lines")
    assert lines.in_topic() == lines.written
    secret.assert_no_failure_or_leak(worker, job)
