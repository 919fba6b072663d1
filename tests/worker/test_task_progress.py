"""A task that is RUNNING and has no trace is making progress, or has nothing to do."""

import time
from urllib.parse import urlsplit

import pytest

from harness.kafka import Record
from support.culvert import await_trace, drain_and_stop, metric, trace
from support.jdbc import TableSink
from support.tcp_proxy import EMPTY_FETCH, FETCH, OFFSET_FETCH, KafkaProxy, TcpProxy, offset_fetch_error

# Longer than any of the timeouts after which a task takes something to be amiss.
IDLE_SECONDS = 16
COORDINATOR_ERRORS = {"not coordinator": 16, "not available": 15, "loading": 14, "timed out": 7, "unknown": -1}


@pytest.fixture
def broker_proxy(kafka):
    with KafkaProxy(kafka.bootstrap) as proxy:
        yield proxy


@pytest.mark.long
def test_idle_sinks_show_no_outage_and_miss_no_later_record_or_partition(culvert, kafka, new_job, postgres):
    used, unused = new_job({"consumer.override.metadata.max.age.ms": 1000}), new_job(partitions=2)
    late = new_job({"consumer.override.auto.offset.reset": "latest"})
    without_topics = new_job({"topics": None, "topics.regex": "matches-nothing"})
    without_partitions = new_job({"tasks.max": 2, "consumer.override.group.protocol": "consumer"})
    table = TableSink(kafka, postgres, {"auto.create": "true"})
    for job in (used, late):
        job.send_numbered(3)
    worker = culvert.serve(used, unused, late, without_topics, without_partitions, table)
    for turn in range(2):
        time.sleep(IDLE_SECONDS)
        assert metric(worker, "culvert_task_outages") == 0
        if turn:
            kafka.grow_topic(used.topic, 2)
            used.partitions, used.producer = 2, kafka.producer()
        table.send_rows([{"turn": turn}])
        for job in (used, unused, late):
            job.send_numbered(4)
        for job in (used, unused, late, table):
            job.wait_until_drained(worker)
    assert worker.stop() == 0
    used.assert_stored_once()
    unused.assert_stored_once()
    late.assert_stored_once(late.records[3:])
    assert sorted(postgres.execute("select turn from target")) == [(0,), (1,)]


def test_under_latest_a_restart_before_the_first_record_skips_nothing(culvert, new_job):
    job = new_job({"consumer.override.auto.offset.reset": "latest"})
    job.send_numbered(3)
    culvert.drain(job)
    job.send_numbered(4)
    culvert.drain(job)
    job.assert_stored_once(job.records[3:])


@pytest.mark.parametrize("error", COORDINATOR_ERRORS)
def test_a_coordinator_that_moves_just_after_the_assignment(error, culvert, new_job, broker_proxy):
    job, refusals = new_job(partitions=2), []

    def refuse_for_a_while(request, body):
        if request.api != OFFSET_FETCH or (refusals and time.monotonic() > refusals[0] + 0.5):
            return body
        refusals.append(time.monotonic())
        return offset_fetch_error(request, job.group, COORDINATOR_ERRORS[error])

    broker_proxy.rewrite = refuse_for_a_while
    job.send_numbered(20)
    culvert.drain(job, broker_proxy.settings)
    job.assert_stored_once()
    assert refusals


@pytest.mark.long
def test_lag_without_deliveries_is_an_outage_and_the_partitions_are_assigned_again(culvert, new_job, broker_proxy):
    def withhold_records(request, body):
        if request.api != FETCH:
            return body
        time.sleep(0.1)
        return EMPTY_FETCH

    job = new_job()
    job.send_numbered(5)
    broker_proxy.rewrite = withhold_records
    worker = culvert.serve(job, settings=broker_proxy.settings)
    assert f"topic {job.topic}, partition 0 has offsets 0 to 4" in await_trace(worker, job, "waiting for records")
    worker.wait_until(lambda: worker.log().count("assigned 1 partition(s)") >= 2, "a second assignment")

    broker_proxy.rewrite = lambda request, body: body
    worker.wait_until(lambda: job.drained() and not trace(worker, job), "the end of the outage")
    job.assert_stored_once()


@pytest.mark.long
@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_silent_broker_is_an_outage_and_gets_a_new_connection(from_the_start, culvert, new_job, broker_proxy):
    job = new_job()
    job.send_numbered(5)
    if from_the_start:
        broker_proxy.fall_silent()
    worker = culvert.serve(job, settings=broker_proxy.settings | {"consumer.request.timeout.ms": 10_000})
    if not from_the_start:
        job.wait_until_drained(worker)
        broker_proxy.fall_silent()
    await_trace(worker, job, "waiting for the broker")

    broker_proxy.serve_new_connections()
    job.send_numbered(5)
    worker.wait_until(lambda: job.drained() and not trace(worker, job), "the end of the outage")
    job.assert_stored_once()


@pytest.mark.long
@pytest.mark.parametrize("send", ["send_numbered", "send_multipart"])
def test_a_silent_store_is_an_outage_and_gets_a_new_connection(send, culvert, new_job, store):
    with TcpProxy(urlsplit(store.endpoint).port) as proxy:
        job = new_job({"aws.s3.endpoint": f"http://{proxy.address}"})
        job.send_numbered(5)
        worker = culvert.serve(job)
        job.wait_until_drained(worker)
        proxy.fall_silent()
        job.send_numbered(5) if send == "send_numbered" else job.send_multipart()
        await_trace(worker, job, "waiting for the store: it has not answered")

        proxy.serve_new_connections()
        worker.wait_until(lambda: job.drained() and not trace(worker, job), "the end of the outage")
        job.assert_stored_once()


@pytest.mark.long
def test_a_group_that_waits_for_a_dead_member_is_an_outage(culvert, new_job):
    job, settings = new_job(), {"consumer.session.timeout.ms": 25_000}
    job.send_numbered(5)
    dead = culvert.start(job, settings=settings)
    job.wait_until_drained(dead)
    dead.kill()
    job.send_numbered(5)
    worker = culvert.serve(job, settings=settings)
    await_trace(worker, job, "waiting for the group")
    worker.wait_until(lambda: job.drained() and not trace(worker, job), "the end of the outage")


def test_fetches_grow_with_light_records_and_stay_small_with_those_that_inflate(culvert, new_job, broker_proxy):
    sizes = {}
    for kind, value in {"light": b"%0200d", "inflating": b"%020000d"}.items():
        job = new_job({"file.compression.type": "zstd", "culvert.compression.level": 1})
        codec = "zstd" if kind == "inflating" else "none"
        job.producer = job.kafka.producer({"compression.type": codec, "batch.num.messages": 20, "linger.ms": 50})
        job.send(Record(job.topic, value % number) for number in range(8000))
        broker_proxy.requests.clear()
        drain_and_stop(culvert.start(job, settings=broker_proxy.settings), job)
        sizes[kind] = broker_proxy.fetch_sizes()
    assert sizes["light"][0] == 16 << 10 < max(sizes["light"])
    assert set(sizes["inflating"]) == {16 << 10}
