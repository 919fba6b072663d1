"""Brokers that limit topics, or have no transactions."""

from contextlib import contextmanager

import pytest

from harness.kafka import Kafka, Record
from harness.provision import ROOT
from support.backup import LOSSLESS, contents
from support.broker import compile_for_broker, small_broker
from support.connectors import Lines, new_cluster
from support.job import Job, noise


@contextmanager
def managed_broker(folder, more_settings=None):
    compile_for_broker(ROOT / "tests/support/ManagedPolicy.java", folder)
    settings = {"create.topic.policy.class.name": "ManagedPolicy"} | (more_settings or {})
    with small_broker(folder, settings, classes=[folder]) as broker:
        yield Kafka(broker.bootstrap)


def cluster_on(kafka, **more):
    """With the default number of slots."""
    settings = new_cluster() | {"bootstrap.servers": kafka.bootstrap}
    del settings["culvert.slots"]
    return settings | more


@pytest.mark.long
def test_a_cluster_and_a_restore_create_the_topics_that_the_policy_allows(culvert, store, own_folder, tmp_path):
    with managed_broker(own_folder) as kafka:
        insisting = cluster_on(kafka, **{"culvert.slots": 64})
        checked = culvert.execute("check", "--connect", *culvert.files(settings=insisting))
        assert (checked.returncode, "-slots with 64 partition(s)" in checked.stdout) == (1, True)

        settings, lines = cluster_on(kafka), Lines(kafka, tmp_path)
        slot_topic = settings["config.storage.topic"] + "-slots"
        assert culvert.execute("check", "--connect", *culvert.files(settings=settings)).returncode == 0
        assert slot_topic not in kafka.admin.list_topics().topics
        worker = culvert.serve(settings=settings)
        for config in (lines.source, lines.sink):
            worker.api.put(config)
        lines.add(3)
        lines.await_copy(worker)
        assert len(kafka.admin.list_topics().topics[slot_topic].partitions) == 32
        assert "ERROR" not in worker.log()

        job, on_this_broker = Job.create(kafka, store, LOSSLESS), {"bootstrap.servers": kafka.bootstrap}
        job.send([Record(job.topic, noise(1_500_000, seed=1), timestamp=1000)])
        culvert.drain(job, on_this_broker)
        files = culvert.files(job, settings=on_this_broker)
        assert culvert.execute("restore", *files, "--to-topic", "again").returncode == 0
        kafka.await_transactions("again")
        assert contents(kafka.read("again")) == contents(job.records)


@pytest.mark.long
def test_a_lack_of_transactions_is_told_by_check_by_a_worker_and_by_restore(culvert, store, own_folder):
    """One broker cannot hold three replicas, so it never gets a transaction coordinator."""
    with managed_broker(own_folder, {"transaction.state.log.replication.factor": 3}) as kafka:
        settings, words = cluster_on(kafka), "the brokers may have no transactions"
        worker = culvert.serve(settings=settings)
        checked = culvert.execute("check", "--connect", *culvert.files(settings=settings))
        assert (checked.returncode, words in checked.stdout) == (1, True)
        worker.wait_for_log(words)

        job, on_this_broker = Job.create(kafka, store), {"bootstrap.servers": kafka.bootstrap}
        job.send_numbered(1)
        culvert.drain(job, on_this_broker)
        restored = culvert.execute("restore", *culvert.files(job, settings=on_this_broker), "--to-topic", "again")
        assert (restored.returncode, words in restored.stderr) == (1, True)


def test_check_does_not_take_the_transactional_id_from_its_holder(culvert, kafka):
    settings = new_cluster()
    holder = kafka.producer({"transactional.id": f"connect-cluster-{settings['group.id']}"})
    kafka.create_topic(topic := f"{settings['group.id']}-written")
    holder.init_transactions()
    holder.begin_transaction()
    kafka.produce([Record(topic, b"kept")], holder)
    assert culvert.execute("check", "--connect", *culvert.files(settings=settings)).returncode == 0
    holder.commit_transaction()
    kafka.await_transactions(topic)
    assert [record.value for record in kafka.read(topic)] == [b"kept"]
