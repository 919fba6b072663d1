"""Cuts that stay open store each record once through kills and freezes, even where the wall clock shapes them."""

import pytest

from support.backup import findings
from support.confluent import KEYS_AS_BYTES, ConfluentJob, by_time, scheduled
from support.freezes import assert_survives_freezes
from support.kills import assert_survives_kills

# Only a whole object passes gzip's checksum.
GZIP = {"s3.compression.type": "gzip"}
RULES = {
    "by the wall clock, with siblings": by_time("Wallclock", 300, "HHmmss.SSS")
    | scheduled(1100)
    | KEYS_AS_BYTES
    | {"flush.size": 1000, "rotate.interval.ms": 700, "rotate.file.on.partition.change": "false"},
    # The schedule is for the last records.
    "three records a file": scheduled(4000) | {"flush.size": 3},
}


@pytest.mark.long
@pytest.mark.parametrize("rules", RULES)
def test_kills_lose_and_repeat_nothing(rules, culvert, kafka, store, proxy):
    job = ConfluentJob.create(kafka, store, RULES[rules] | GZIP | {"store.url": proxy.endpoint}, partitions=3)
    assert_survives_kills(14, culvert, job, proxy)
    assert findings(culvert, job) == []


@pytest.mark.long
@pytest.mark.parametrize("rules", RULES)
def test_a_woken_worker_loses_and_repeats_nothing(rules, culvert, kafka, store, proxy):
    job = ConfluentJob.create(kafka, store, RULES[rules] | GZIP, partitions=4)
    assert_survives_freezes(culvert, job, proxy, "store.url")
