"""Each record ends in exactly one whole object, however often the worker is killed."""

import pytest

from support.culvert import QUICK_RESTART
from support.feed import FRAGILE_NAMES
from support.kills import assert_survives_kills

# The routed topic follows the event's hour, so late records go elsewhere than their neighbours.
ROUTER = {
    "transforms": "route",
    "transforms.route.type": "org.apache.kafka.connect.transforms.TimestampRouter",
    "transforms.route.topic.format": "routed-${timestamp}",
    "transforms.route.timestamp.format": "yyyyMMddHH",
    "file.name.template": "{{key}}/{{topic}}-{{partition}}-{{start_offset}}",
}


@pytest.mark.long
def test_fifty_kills_lose_and_repeat_nothing(culvert, new_job, proxy):
    assert_survives_kills(50, culvert, new_job(proxy.settings | FRAGILE_NAMES, partitions=3), proxy)


@pytest.mark.long
def test_kills_with_a_router_lose_and_repeat_nothing(culvert, new_job, proxy):
    job = new_job(proxy.settings | FRAGILE_NAMES | ROUTER, partitions=3)
    assert_survives_kills(10, culvert, job, proxy)
    assert all("/routed-2023" in name for name in job.objects())
    assert {commit.topic for commit in job.kafka.commits(job.group)} == {job.topic}


def test_a_kill_before_a_completion_shows_no_part_of_the_object(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send_multipart()
    dropped = proxy.inject_fault("complete", float("inf"), lambda _: None)
    worker = culvert.start(job, settings=QUICK_RESTART)
    worker.wait_until(lambda: dropped, "a completion")
    worker.kill()
    assert (job.committed(), job.objects()) == (0, {})

    proxy.intercept = proxy.forward
    job.send_numbered(5)
    culvert.drain(job, QUICK_RESTART)
    job.assert_stored_once()
