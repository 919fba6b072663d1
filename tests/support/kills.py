"""Kills a job's worker again and again while records flow."""

import random
import time

from support.culvert import QUICK_RESTART, await_assignment
from support.feed import Feed, assert_rewrites_are_identical


def assert_survives_kills(kills, culvert, job, proxy, content=lambda data: data):
    """Half of the kills are aimed at publishing. The job must write through `proxy`.

    `content` gives what a replay must repeat of an object's bytes.
    """
    chance = random.Random(1)
    aimed = [True, False] * (kills // 2)
    chance.shuffle(aimed)
    workers, holds = [], []
    with Feed(job, seed=2):
        for at_publishing in aimed:
            # No two lives would choose the same cuts.
            flush = {"offset.flush.interval.ms": chance.choice([20, 100, 300, 600])}
            workers.append(culvert.start(job, settings=QUICK_RESTART | flush))
            if at_publishing:
                holds.append(_kill_while_publishing(workers[-1], job, proxy, chance))
            else:
                _kill_at_any_moment(workers[-1], chance)
    workers.append(culvert.start(job, settings=QUICK_RESTART))
    job.wait_until_drained(workers[-1])
    # Half of the dead workers' last PUTs land at the worst time, after their replays. The rest never do.
    for hold in holds[::2]:
        hold.release()

    job.assert_stored_once()
    assert_rewrites_are_identical(proxy, content)
    assert any("replaying" in worker.log() for worker in workers)
    assert not any("came out differently" in worker.log() for worker in workers)


def _kill_at_any_moment(worker, chance):
    if chance.random() < 0.8:  # Otherwise, perhaps while it starts or joins.
        await_assignment(worker)
    time.sleep(chance.uniform(0, 0.8))
    assert worker.alive()
    worker.kill()


def _kill_while_publishing(worker, job, proxy, chance):
    """Returns the PUTs that were under way."""
    if chance.random() < 0.6:  # Otherwise, probably in the replay of the last kill's cut.
        committed = job.committed()
        worker.wait_until(lambda: job.committed() > committed, "a commit")
    hold = proxy.hold_puts(after=chance.randrange(8))
    hold.wait_for_put(worker)
    worker.kill()
    hold.admit_others()
    return hold
