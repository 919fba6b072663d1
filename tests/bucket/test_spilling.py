"""More names than the memory budget holds change neither the objects nor their number."""

from collections import defaultdict

import pytest

from harness.kafka import Record
from harness.worker import STRING_CONVERTER
from support.culvert import NO_FLUSH
from support.job import noise

BUDGET_BYTES = 16 << 20
RECORD_BYTES = 8 << 10
RECORDS = 3 * BUDGET_BYTES // RECORD_BYTES
BY_KEY = {
    "key.converter": STRING_CONVERTER,
    "file.name.template": "{{key}}/{{topic}}-{{partition}}-{{start_offset}}",
}


@pytest.fixture
def small_budget(tmp_path):
    spill = tmp_path / "spill"
    spill.mkdir()
    yield {"culvert.memory.bytes": BUDGET_BYTES, "culvert.spill.dir": spill}
    assert list(spill.iterdir()) == []


def send_three_budgets(job, keys):
    """Values repeat a short text, to spare a debug build the compressing."""
    job.send(
        Record(job.topic, noise(64, n) * (RECORD_BYTES // 64), n % job.partitions, b"key-%d" % (n % keys))
        for n in range(RECORDS)
    )


def assert_objects(job, expected):
    """Compares without printing megabytes."""
    objects = job.objects()
    assert sorted(objects) == sorted(expected)
    assert [name for name, values in expected.items() if objects[name] != b"\n".join(values)] == []


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_many_keys_get_one_object_each(codec, culvert, new_job, small_budget):
    job = new_job(BY_KEY | {"file.compression.type": codec})
    send_three_budgets(job, keys=300)
    job = culvert.drain_in_one_cut(job, small_budget)
    expected = defaultdict(list)
    for offset, record in enumerate(job.records):
        expected[f"{record.key.decode()}/{job.topic}-0-{offset % 300}"].append(record.value)
    assert_objects(job, expected)


def test_many_partitions_get_one_object_each(culvert, new_job, small_budget):
    job = new_job({"file.compression.type": "gzip"}, partitions=100)
    send_three_budgets(job, keys=1)
    job = culvert.drain_in_one_cut(job, small_budget)
    expected = defaultdict(list)
    for record in job.records:
        expected[f"{job.topic}-{record.partition}-0.gz"].append(record.value)
    assert_objects(job, expected)


def test_many_keys_keep_their_latest_values(culvert, new_job, small_budget):
    job = new_job(BY_KEY | {"file.name.template": "{{key}}"})
    job.send(Record(job.topic, noise(64 << 10, n), key=b"key-%d" % (n % 400)) for n in range(900))
    job = culvert.drain_in_one_cut(job, small_budget)
    assert_objects(job, {record.key.decode(): [record.value] for record in job.records})


def test_a_full_spill_ends_the_cut_early(culvert, new_job, small_budget):
    job = new_job(BY_KEY)
    send_three_budgets(job, keys=50)
    limits = small_budget | {"culvert.spill.bytes": BUDGET_BYTES}
    worker = culvert.start(job, settings=limits | NO_FLUSH)
    worker.wait_until(job.committed, "a commit that no timer caused")
    assert worker.stop() == 0
    culvert.drain(job, limits)
    job.assert_stored_once()
