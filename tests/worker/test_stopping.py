"""A signal ends the worker with all that it has read published and committed."""

import signal

import pytest

from harness.servers import free_port
from support.culvert import NO_FLUSH, QUICK_RESTART, await_outage
from support.s3_proxy import s3_error


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_flushes_commits_and_leaves_the_group(how, culvert, new_job, kafka):
    job = new_job(partitions=3)
    job.send_numbered(300)
    job = culvert.drain_in_one_cut(job, stop=how)
    job.assert_stored_once()
    assert set(job.objects()) == {f"{job.topic}-{partition}-0" for partition in range(3)}
    assert job.pins() == []
    assert kafka.assignments(job.group) == []


def test_a_stop_completes_an_upload_that_has_begun(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_multipart()
    worker = culvert.start(job, settings=NO_FLUSH)
    worker.wait_until(lambda: proxy.seen("part"), "a first part")
    assert job.objects() == {}
    assert worker.stop() == 0
    assert job.drained()
    job.assert_stored_once()


def test_a_worker_that_never_reached_its_broker_can_be_stopped(culvert, new_job):
    job = new_job()
    worker = culvert.serve(job, settings={"bootstrap.servers": f"127.0.0.1:{free_port()}"})
    await_outage(worker, job, "broker")
    assert worker.stop() == 0


def test_a_stop_gives_up_on_an_absent_store_and_the_next_start_finishes_the_cut(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_numbered(10)
    proxy.inject_fault("put", float("inf"), lambda _: s3_error(503, "SlowDown"))
    worker = culvert.serve(job, settings=QUICK_RESTART | {"task.shutdown.graceful.timeout.ms": 200})
    await_outage(worker, job, "store")
    assert worker.stop() == 1
    assert "gave up waiting for the store" in worker.log()
    assert job.committed() == 0

    proxy.intercept = proxy.forward
    assert "replaying" in culvert.drain(job, QUICK_RESTART).log()
    job.assert_stored_once()
