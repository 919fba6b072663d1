"""When a server goes away, the sink waits, says so, and resumes with nothing lost."""

import time

import pytest

from harness.kafka import Kafka
from harness.servers import MinioServer
from harness.store import Store
from support.broker import small_broker
from support.culvert import await_outage, drain_and_stop
from support.job import Job

OUTAGE_SECONDS = 60
# The outage outlasts both the session and the time that a consumer may go without polling.
SHORT_GROUP_TIMEOUTS = {"consumer.max.poll.interval.ms": 20_000, "consumer.session.timeout.ms": 15_000}
pytestmark = pytest.mark.long


def wait_out_outage(worker, job, service):
    """Lets an outage that has just begun last its full time."""
    end = time.monotonic() + OUTAGE_SECONDS
    await_outage(worker, job, service)
    time.sleep(max(0, end - time.monotonic()))
    assert worker.alive()


def test_the_store_is_away_for_a_minute(culvert, kafka, tmp_path):
    with MinioServer(tmp_path / "minio") as server:
        job = Job.create(kafka, Store(server.endpoint), partitions=2)
        job.send_numbered(100)
        worker = culvert.serve(job, settings=SHORT_GROUP_TIMEOUTS)
        job.wait_until_drained(worker)

        server.stop()
        job.send_numbered(100)
        job.send_multipart()
        wait_out_outage(worker, job, "store")
        job.send_numbered(100)
        assert job.committed() == 100

        server.start()
        drain_and_stop(worker, job)
        job.assert_stored_once()
        assert "the store is back" in worker.log()


def test_the_broker_is_away_for_a_minute(culvert, store, proxy, tmp_path):
    with small_broker(tmp_path / "kafka") as server:
        job = Job.create(Kafka(server.bootstrap), store, proxy.settings | {"file.max.records": 10}, partitions=2)
        job.send_numbered(100)
        worker = culvert.serve(job, settings=SHORT_GROUP_TIMEOUTS | {"bootstrap.servers": server.bootstrap})
        job.wait_until_drained(worker)

        # The broker leaves between a cut's pin and its release.
        hold = proxy.hold_puts(after=2)
        job.send_numbered(100)
        hold.wait_for_put(worker)
        server.stop()
        hold.release()
        wait_out_outage(worker, job, "broker")
        assert "is back" not in worker.log().rpartition(": waiting for the broker")[2]

        server.start()
        job.send_numbered(100)
        drain_and_stop(worker, job)
        job.assert_stored_once()
        assert "the broker is back" in worker.log()
