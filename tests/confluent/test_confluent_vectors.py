"""The same config and records give the same objects and offsets as Confluent's sink, and `verify` agrees."""

import pytest

from support import vectors
from support.backup import findings
from support.confluent import ConfluentJob
from support.culvert import await_read
from support.typed_files import FixedRegistry

CASES = vectors.cases("confluent-s3")
assert CASES, "pytest would skip an empty list of cases"


@pytest.mark.parametrize("name", CASES)
def test_recorded_case(name, culvert, kafka, store):
    case = CASES[name]
    with FixedRegistry(case.get("schemas")) as registry:
        job = vectors.prepare(case, kafka, store, registry.endpoint, ConfluentJob)
        worker = culvert.serve(job)
        await_read(worker, job)
        worker.wait_until(lambda: job.committed() >= case["expected"]["committed"], "the last commit")
        assert worker.stop() == 0
        assert vectors.observe(job, case) | {"committed": job.committed()} == case["expected"]
        assert findings(culvert, job) == []
