"""Offsets live where the Java worker keeps them, so either can take over from the other."""

import pytest
from confluent_kafka import TopicPartition

from support.culvert import drain_and_stop


def test_the_sink_resumes_from_a_plain_commit(culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(10)
    kafka.commit(f"connect-{job.name}", [TopicPartition(job.topic, 0, 6)])
    culvert.drain(job)
    job.assert_stored_once(job.records[6:])
    assert f"{job.topic}-0-6" in job.objects()


def test_another_programs_metadata_is_no_pin(culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(10)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 6, "reset by hand")])
    culvert.drain(job)
    job.assert_stored_once(job.records[6:])


def test_the_group_can_be_overridden(culvert, new_job, kafka):
    job = new_job()
    job.settings["consumer.override.group.id"] = f"archive-{job.name}"
    job.send_numbered(10)
    kafka.commit(f"archive-{job.name}", [TopicPartition(job.topic, 0, 3)])
    culvert.drain(job)
    job.assert_stored_once(job.records[3:])
    assert kafka.commits(f"connect-{job.name}") == []


def test_the_connectors_override_beats_the_workers_consumer_key(culvert, new_job):
    job = new_job({"consumer.override.auto.offset.reset": "earliest"})
    job.send_numbered(10)
    culvert.drain(job, {"consumer.auto.offset.reset": "latest"})
    job.assert_stored_once()


def test_a_restart_writes_only_what_is_new(culvert, new_job, proxy):
    job = new_job(proxy.settings, partitions=2)
    for _ in range(2):
        job.send_numbered(20)
        culvert.drain(job)
    job.assert_stored_once()
    assert len(proxy.seen("put")) == len(job.objects())


def test_a_cut_is_pinned_while_it_is_published_and_no_longer(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_numbered(10)
    hold = proxy.hold_puts()
    worker = culvert.start(job)
    hold.wait_for_put(worker)
    [pin] = job.pins()
    assert pin.startswith(b"culvert/1 ")
    assert pin.endswith(b"\0")
    assert pin[:-1].decode("ascii").isprintable()
    assert job.committed() == 0

    hold.release()
    drain_and_stop(worker, job)
    assert job.pins() == []


def test_a_pin_from_a_later_release_stops_the_task_and_stays(culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(10)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 2, "culvert/2 end=6")])
    worker = culvert.start(job)
    assert worker.wait_for_exit() == 1
    assert "run the release that wrote it" in worker.log()
    assert (job.commit_metadata(), job.objects()) == ([b"culvert/2 end=6\0"], {})


@pytest.mark.parametrize(("sent", "first_kept"), [(10, 4), (10, 6), (10, 8), (6, 6)])
def test_a_replay_whose_records_have_expired_says_so_and_goes_on(sent, first_kept, culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(sent)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 2, "culvert/1 end=6 time=0 digest=00000000000000ff")])
    kafka.delete_records_before(job.topic, 0, first_kept)
    worker = culvert.drain(job)
    job.assert_stored_once(job.records[first_kept:])
    assert f"removed offsets 2 to {first_kept - 1} before they were stored" in worker.log()
    assert ("came out differently" in worker.log()) == (first_kept < 6)
