"""The same config and records give the same objects as the Java connector, and `verify` agrees with them."""

import pytest

from support import vectors
from support.backup import findings
from support.typed_files import FixedRegistry

CASES = vectors.cases("object-text", "object-typed", "transforms")
assert CASES, "pytest would skip an empty list of cases"


@pytest.mark.parametrize("name", CASES)
def test_recorded_case(name, culvert, kafka, store):
    with FixedRegistry(CASES[name].get("schemas")) as registry:
        job = culvert.drain_in_one_cut(vectors.prepare(CASES[name], kafka, store, registry.endpoint))
        assert vectors.observe(job, CASES[name]) == CASES[name]["expected"]
        assert findings(culvert, job) == []
