"""Several connectors in one worker, and what their failures do to it."""

import time

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support.culvert import await_failure, drain_and_stop

BAD_TEMPLATE = {"file.name.template": "{{topic}}"}


def doomed_job(new_job):
    """A job that starts well and fails on its first record."""
    job = new_job({"value.converter": JSON_CONVERTER, "format.output.type": "jsonl"})
    job.send([Record(job.topic, b"{not json")])
    return job


def test_two_connectors_read_one_topic_independently(culvert, new_job):
    first = new_job(partitions=2)
    first.send_numbered(40)
    second = first.twin()
    drain_and_stop(culvert.start(first, second), first, second)
    first.assert_stored_once()
    second.assert_stored_once()


def test_a_connector_that_fails_leaves_the_other_running(culvert, new_job):
    doomed, healthy = doomed_job(new_job), new_job()
    worker = culvert.serve(doomed, healthy)
    assert f"topic {doomed.topic}, partition 0, offset 0" in await_failure(worker, doomed)
    healthy.send_numbered(20)
    drain_and_stop(worker, healthy)
    healthy.assert_stored_once()
    assert (doomed.committed(), doomed.objects()) == (0, {})


def test_a_connector_that_cannot_start_leaves_the_other_running(culvert, new_job):
    broken, healthy = new_job(BAD_TEMPLATE), new_job()
    healthy.send_numbered(20)
    worker = drain_and_stop(culvert.start(broken, healthy), healthy)
    healthy.assert_stored_once()
    assert "file.name.template" in worker.log()


def test_the_worker_exits_2_if_no_connector_can_start(culvert, new_job):
    assert culvert.start(new_job(BAD_TEMPLATE), new_job({"topics": None})).wait_for_exit() == 2


def test_the_worker_exits_1_once_all_connectors_have_failed(culvert, new_job):
    jobs = [doomed_job(new_job), doomed_job(new_job)]
    worker = culvert.start(*jobs)
    assert worker.wait_for_exit() == 1
    for job in jobs:
        assert f"topic {job.topic}, partition 0, offset 0" in worker.log()
        assert job.kafka.assignments(job.group) == [], "the next start would wait for this member"


def test_a_worker_with_listeners_outlives_its_connectors(culvert, new_job):
    job = doomed_job(new_job)
    worker = culvert.serve(job)
    assert f"topic {job.topic}, partition 0, offset 0" in await_failure(worker, job)
    worker.wait_until(lambda: not job.kafka.assignments(job.group), "the failed task leaving its group")
    time.sleep(2)  # Time enough for a worker that means to exit.
    assert worker.alive()
