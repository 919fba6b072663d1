"""While the schema registry is away, a task waits at its record, and does all else that it should."""

import threading
import time

import pytest

from harness.kafka import Record
from support.convert import AVRO_CONVERTER
from support.culvert import NO_FLUSH, await_outage, await_trace, drain_and_stop
from support.job import JSON_LINES
from support.loopback import Reply
from support.mock_registry import IntRegistry, framed_int, reply

KNOWN, LATER = 1, 2


class FlakyRegistry(IntRegistry):
    """Until `recovered` is set, `fault` answers the requests for the schema called LATER."""

    def __init__(self):
        super().__init__()
        self.recovered = threading.Event()
        self.fault = lambda: Reply(503)
        self.faults = 0

    def answer(self, request):
        if f"/ids/{LATER}" in request.target and not self.recovered.is_set():
            self.faults += 1
            return self.fault()
        return super().answer(request)

    def stall(self):
        self.recovered.wait()


@pytest.fixture
def registry():
    with FlakyRegistry() as registry:
        yield registry
        registry.recovered.set()


@pytest.fixture
def job(new_job, registry):
    """The numbers 0 to 4, of which 3 needs the schema that cannot be had."""
    job = new_job(JSON_LINES)
    job.settings |= {
        "value.converter": AVRO_CONVERTER,
        "value.converter.schemas.enable": None,
        "value.converter.schema.registry.url": registry.endpoint,
        "errors.tolerance": "all",
        "errors.retry.delay.max.ms": 1000,
        "errors.deadletterqueue.topic.name": f"{job.name}-dead",
        "errors.deadletterqueue.topic.replication.factor": 1,
    }
    job.send(Record(job.topic, framed_int(n, LATER if n == 3 else KNOWN)) for n in range(5))
    return job


def stored(job):
    return sorted(int(line) for content in job.objects().values() for line in content.split(b"\n"))


def test_the_task_flushes_stays_in_its_group_and_resumes(culvert, job, registry, kafka):
    short_timeouts = {"consumer.max.poll.interval.ms": 6000, "consumer.session.timeout.ms": 6000}
    worker = culvert.serve(job, settings=short_timeouts | {"consumer.heartbeat.interval.ms": 500})
    await_outage(worker, job, "registry")
    worker.wait_until(lambda: job.committed() == 3, "a commit of the records before")
    time.sleep(8)
    assert (job.committed(), stored(job)) == (3, [0, 1, 2])

    registry.recovered.set()
    drain_and_stop(worker, job)
    assert stored(job) == [0, 1, 2, 3, 4]
    assert kafka.read(f"{job.name}-dead") == []
    phrases = ["waiting for the registry:", "the registry is back", "assigned"]
    assert [worker.log().count(phrase) for phrase in phrases] == [1, 1, 1]


def test_no_kind_of_outage_makes_a_dead_letter(culvert, job, registry, kafka):
    hang_up, cut_short = None, Reply(200, b'{"schema":', {"Content-Length": 99})
    answers = [reply(500, error_code=50001), Reply(502, b"<html>"), Reply(429), hang_up, cut_short]
    registry.fault = lambda: answers.pop() if answers else registry.stall()
    job.settings |= {
        "errors.retry.delay.max.ms": 50,
        "value.converter.http.connect.timeout.ms": 300,
        "value.converter.http.read.timeout.ms": 300,
    }
    worker = culvert.start(job)
    worker.wait_until(lambda: registry.faults >= 7, "each fault, and a retry after a time-out")
    registry.recovered.set()
    drain_and_stop(worker, job)
    assert (stored(job), kafka.read(f"{job.name}-dead")) == ([0, 1, 2, 3, 4], [])


def test_a_registry_that_is_down_at_the_start_is_awaited(culvert, job, kafka):
    late = IntRegistry(listening=False)
    job.settings["value.converter.schema.registry.url"] = late.endpoint
    worker = culvert.serve(job)
    await_trace(worker, job, "Connection refused")
    late.listen()
    with late:
        drain_and_stop(worker, job)
    assert (stored(job), kafka.read(f"{job.name}-dead")) == ([0, 1, 2, 3, 4], [])


def test_refused_credentials_stop_the_task_and_skip_nothing(culvert, job, registry, kafka):
    registry.fault = lambda: reply(401, error_code=401)
    assert culvert.start(job).wait_for_exit() == 1
    assert (job.committed(), stored(job)) == (3, [0, 1, 2])
    assert kafka.read(f"{job.name}-dead") == []


@pytest.mark.parametrize("is_slow", [False, True], ids=["failing", "slow"])
def test_a_stop_stores_the_records_before(culvert, job, registry, is_slow):
    if is_slow:
        registry.fault = registry.stall
    worker = culvert.start(job, settings=NO_FLUSH)
    worker.wait_until(lambda: registry.faults, "a request for the schema")
    assert worker.stop() == 0
    assert (job.committed(), stored(job)) == (3, [0, 1, 2])
