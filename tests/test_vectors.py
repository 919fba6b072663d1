"""The same config and records give the same objects as the Java connector."""

import pytest

from support import vectors

CASES = vectors.cases()
assert CASES, "pytest would skip an empty list of cases"


@pytest.mark.parametrize("name", CASES)
def test_recorded_case(name, culvert, kafka, store):
    job = culvert.drain_in_one_cut(vectors.prepare(CASES[name], kafka, store))
    assert vectors.observe(job) == CASES[name]["expected"]
