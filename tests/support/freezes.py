"""Freezes one of a job's two workers past its session, again and again, while records flow."""

import time

from support.culvert import drain_and_stop
from support.feed import Feed, assert_rewrites_are_identical


def assert_survives_freezes(culvert, job, proxy, endpoint_key, assignor="RangeAssignor"):
    """The job has four partitions, and `endpoint_key` points it at its store."""
    settings = {
        "consumer.partition.assignment.strategy": f"org.apache.kafka.clients.consumer.{assignor}",
        "consumer.session.timeout.ms": 4000,
        "consumer.heartbeat.interval.ms": 300,
        "offset.flush.interval.ms": 700,
    }
    with type(proxy)(job.store.endpoint) as sleepers_proxy:
        sleepers_proxy.requests = proxy.requests
        job.settings[endpoint_key] = proxy.address
        survivor = culvert.start(job, settings=settings)
        job.settings[endpoint_key] = sleepers_proxy.address
        sleeper = culvert.start(job, settings=settings)

        with Feed(job, seed=3):
            # Twice in the middle of publishing, and twice with a cut that is probably still filling.
            for puts_before_freeze in (0, None, 3, None):
                sleeper.wait_until(lambda: _shares(job) == [2, 2], "equal shares")
                if puts_before_freeze is None:
                    hold = None
                    time.sleep(1)
                else:
                    hold = sleepers_proxy.hold_puts(after=puts_before_freeze)
                    hold.wait_for_put(sleeper)
                sleeper.freeze()
                _wait_for_takeover(survivor, job)
                sleeper.wake()
                if hold:
                    hold.release()
            sleeper.wait_until(lambda: _shares(job) == [2, 2], "the sleeper's return")
        drain_and_stop(sleeper, job)
        drain_and_stop(survivor, job)

    job.assert_stored_once()
    assert_rewrites_are_identical(proxy)
    assert "replaying" in survivor.log()


def _shares(job):
    return sorted(map(len, job.kafka.assignments(job.group)))


def _wait_for_takeover(survivor, job):
    """Until the survivor has every partition, and has committed beyond what the sleeper can have read."""
    sent = [sum(record.partition == p for record in job.records) for p in range(job.partitions)]
    survivor.wait_until(lambda: _shares(job) == [job.partitions], "the takeover")

    def passed():
        return sum(commit.offset > sent[commit.partition] for commit in job.kafka.commits(job.group)) == job.partitions

    survivor.wait_until(passed, "commits beyond the sleeper's cuts")
