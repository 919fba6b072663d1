"""The server-side encryption header. MinIO refuses it without a key service, so a stand-in answers."""

import pytest

from support.culvert import drain_and_stop
from support.s3_proxy import accept, operation


@pytest.mark.parametrize("algorithm", ["AES256", "aws:kms", "aws:kms:dsse", None])
def test_the_header_goes_with_each_request_that_begins_an_object(algorithm, culvert, new_job, proxy):
    proxy.intercept = accept
    job = new_job(proxy.settings | {"aws.s3.sse.algorithm": algorithm})
    job.send_numbered(5)
    worker = culvert.start(job)
    job.wait_until_drained(worker)
    job.send_multipart()
    drain_and_stop(worker, job)

    writes = [request for request in proxy.requests if request.method != "HEAD"]
    sent = {(operation(request), request.headers["x-amz-server-side-encryption"]) for request in writes}
    # S3 refuses the header on a part.
    assert sent == {("put", algorithm), ("create", algorithm), ("part", None), ("complete", None)}
    # The config has no key id, so the bucket's or the account's key must apply.
    assert not any("x-amz-server-side-encryption-aws-kms-key-id" in request.headers for request in proxy.requests)
