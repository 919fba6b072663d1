"""A worker that sleeps past its session wakes to find its partitions taken, and must do no harm."""

import pytest

from support.feed import FRAGILE_NAMES
from support.freezes import assert_survives_freezes


@pytest.mark.long
@pytest.mark.parametrize("assignor", ["RangeAssignor", "CooperativeStickyAssignor"])
def test_a_woken_worker_loses_and_repeats_nothing(assignor, culvert, new_job, proxy):
    assert_survives_freezes(culvert, new_job(FRAGILE_NAMES, partitions=4), proxy, "aws.s3.endpoint", assignor)
