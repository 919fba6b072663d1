"""Each record ends in exactly one whole object, however often the worker is killed."""

import random
import time

import pytest

from support.feed import FRAGILE_NAMES, Feed, assert_rewrites_are_identical

KILLS = 50
# A static member takes its dead self's place at once, instead of waiting for that session to end.
QUICK_RESTART = {"consumer.group.instance.id": "the-worker", "consumer.session.timeout.ms": 10_000}


def kill_at_any_moment(worker, chance):
    if chance.random() < 0.8:  # Otherwise, perhaps while it starts or joins.
        worker.wait_for_log("assigned")
    time.sleep(chance.uniform(0, 0.8))
    assert worker.alive()
    worker.kill()


def kill_while_publishing(worker, job, proxy, chance):
    """Returns the PUTs that were under way."""
    if chance.random() < 0.6:  # Otherwise, probably in the replay of the last kill's cut.
        committed = job.committed()
        worker.wait_until(lambda: job.committed() > committed, "a commit")
    hold = proxy.hold_puts(after=chance.randrange(8))
    hold.wait_for_put(worker)
    worker.kill()
    hold.admit_others()
    return hold


@pytest.mark.long
def test_fifty_kills_lose_and_repeat_nothing(culvert, new_job, proxy):
    chance = random.Random(1)
    job = new_job(proxy.settings | FRAGILE_NAMES, partitions=3)
    aimed = [True, False] * (KILLS // 2)
    chance.shuffle(aimed)
    workers, holds = [], []
    with Feed(job, seed=2):
        for at_publishing in aimed:
            # No two lives would choose the same cuts.
            flush = {"offset.flush.interval.ms": chance.choice([20, 100, 300, 600])}
            workers.append(culvert.start(job, settings=QUICK_RESTART | flush))
            if at_publishing:
                holds.append(kill_while_publishing(workers[-1], job, proxy, chance))
            else:
                kill_at_any_moment(workers[-1], chance)
    workers.append(culvert.start(job, settings=QUICK_RESTART))
    job.wait_until_drained(workers[-1])
    # Half of the dead workers' last PUTs land at the worst time, after their replays. The rest never do.
    for hold in holds[::2]:
        hold.release()

    job.assert_stored_once()
    assert_rewrites_are_identical(proxy)
    assert any("replaying" in worker.log() for worker in workers)


def test_a_kill_before_a_completion_shows_no_part_of_the_object(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_multipart()
    dropped = proxy.spoil("complete", float("inf"), lambda _: None)
    worker = culvert.start(job, settings=QUICK_RESTART)
    worker.wait_until(lambda: dropped, "a completion")
    worker.kill()
    assert (job.committed(), job.objects()) == (0, {})

    proxy.intercept = proxy.forward
    job.send_numbered(5)
    culvert.drain(job, QUICK_RESTART)
    job.assert_stored_once()
