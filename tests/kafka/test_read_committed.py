"""Only committed records are data."""

import pytest

from harness.names import unique_name
from support.backup import LOSSLESS, findings
from support.culvert import await_trace, metric, trace


class Transactions:
    """A transactional producer for a job's topic."""

    def __init__(self, job):
        self._job, self._producer = job, job.kafka.producer({"transactional.id": unique_name()})
        self._producer.init_transactions()

    def open(self, *values):
        self._producer.begin_transaction()
        for value in values:
            self._producer.produce(self._job.topic, value)
        self._producer.flush()

    def commit(self, *values):
        if values:
            self.open(*values)
        self._producer.commit_transaction()

    def abort(self, *values):
        self.open(*values)
        self._producer.abort_transaction()


def lines(job):
    return b"\n".join(content for _, content in sorted(job.objects().items())).split(b"\n")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [b"first", b"last"]),
        ({"consumer.override.isolation.level": "read_uncommitted"}, [b"first", b"aborted", b"last"]),
    ],
    ids=["by default", "as configured"],
)
def test_aborted_records_are_left_out(settings, expected, culvert, new_job):
    job = new_job(settings)
    transactions = Transactions(job)
    transactions.commit(b"first")
    transactions.abort(b"aborted")
    transactions.commit(b"last")
    worker = culvert.start(job)
    worker.wait_until(lambda: job.committed() == 5, "a commit past the last record, at offset 4")
    assert worker.stop() == 0
    assert lines(job) == expected
    assert findings(culvert, job) == []


@pytest.mark.long
def test_an_open_transaction_that_holds_a_sink_up_is_shown_as_that(culvert, new_job):
    job = new_job()
    transactions = Transactions(job)
    transactions.open(b"open")
    job.send_numbered(3)
    worker = culvert.serve(job)
    shown = await_trace(worker, job, "waiting for an open transaction")
    assert f"topic {job.topic}, partition 0 has one from offset 0" in shown
    assert (metric(worker, "culvert_task_lag_records"), job.objects()) == (4, {})

    transactions.commit()
    worker.wait_until(lambda: job.committed() == 4 and not trace(worker, job), "the end of the wait")
    assert lines(job) == [b"open", b"record-0", b"record-1", b"record-2"]


@pytest.mark.parametrize("policy", ["latest", "none"])
def test_the_removal_of_markers_and_aborted_records_loses_nothing_and_is_no_gap(policy, culvert, new_job, kafka):
    job = new_job(LOSSLESS)
    transactions = Transactions(job)
    transactions.commit(b"first")
    transactions.abort(b"aborted")
    worker = culvert.start(job)
    worker.wait_until(lambda: b" position=4 " in b"".join(job.commit_metadata()), "a commit past the markers")
    assert (worker.stop(), job.committed()) == (0, 1)

    kafka.delete_records_before(job.topic, 0, 4)
    job.send_numbered(6)
    job.settings["consumer.override.auto.offset.reset"] = policy
    worker = culvert.serve(job)
    worker.wait_until(lambda: job.committed() == 10, "the new records")
    assert (len(lines(job)), trace(worker, job), findings(culvert, job)) == (7, "", [])
