"""Wall-clock names across a change of hour, which a zone with an odd offset brings within seconds.

Each test needs something to happen before the change. If the machine was too slow for that, it starts again
with the change further ahead.
"""

import time
from contextlib import suppress

import pytest

from support.culvert import NO_FLUSH, QUICK_RESTART
from support.s3_proxy import object_name

LEADS_SECONDS = (8, 30, 120)


class HourChange:
    """A zone in which 09:59:59 turns to 10:00:00 in `lead` seconds, or else 21:59:59 to 22:00:00."""

    def __init__(self, lead):
        self.moment = int(time.time()) + lead
        offset = (10 * 3600 - self.moment) % (12 * 3600)
        self.after = time.strftime("%H", time.gmtime(self.moment + offset))
        self.before = time.strftime("%H", time.gmtime(self.moment + offset - 1))
        self.settings = {
            "file.name.template": "{{timestamp:unit=HH}}/{{topic}}-{{partition}}-{{start_offset}}",
            "file.name.timestamp.timezone": time.strftime("+%H:%M:%S", time.gmtime(offset)),
        }

    def wait(self):
        time.sleep(max(0, self.moment + 0.1 - time.time()))


def values_in_hour(job, hour):
    contents = [content for name, content in job.objects().items() if name.startswith(f"{hour}/")]
    return {line for content in contents for line in content.split(b"\n")}


def test_a_replay_in_the_next_hour_keeps_its_names(culvert, new_job, proxy):
    for lead in LEADS_SECONDS:
        job = new_job(proxy.settings | {"file.max.records": 5})
        job.send_numbered(60)
        change = HourChange(lead)
        job.settings |= change.settings
        hold = proxy.hold_puts(after=3)
        worker = culvert.start(job, settings=QUICK_RESTART)
        hold.wait_for_put(worker)
        worker.kill()
        hold.release()
        if object_name(hold.held[0]).startswith(f"{change.before}/"):
            break
    else:
        pytest.fail("no object was named after the hour in which it was made")

    change.wait()
    job.send_numbered(20)
    worker = culvert.drain(job, QUICK_RESTART)
    job.assert_stored_once()
    assert values_in_hour(job, change.after) >= {record.value for record in job.records[60:]}
    assert "replaying" in worker.log()


def test_the_change_of_hour_ends_a_cut(culvert, new_job):
    for lead in LEADS_SECONDS:
        job = new_job()
        job.send_numbered(10)
        change = HourChange(lead)
        job.settings |= change.settings
        worker = culvert.start(job, settings=NO_FLUSH)
        change.wait()
        job.send_numbered(10)
        with suppress(TimeoutError):
            worker.wait_until(job.committed, "a commit that no timer caused", seconds=lead)
        sealed = job.committed()
        assert worker.stop() == 0
        if sealed == 10:
            break
    else:
        pytest.fail("no cut ended with its hour")

    culvert.drain(job)
    job.assert_stored_once()
    assert values_in_hour(job, change.before) == {record.value for record in job.records[:10]}
    assert values_in_hour(job, change.after) == {record.value for record in job.records[10:]}
