"""A stand-in for Google Cloud Storage, whose XML API no emulator serves: MinIO, behind a proxy that renames headers."""

import json
from dataclasses import replace

from harness.store import Store
from support.loopback import LoopbackServer, Reply
from support.s3_proxy import S3Proxy, operation

GCS_SINK = "io.aiven.kafka.connect.gcs.GcsSinkConnector"


class GcsProxy(S3Proxy):
    """Checks no token. As Google does, it checks the generation that a put names, and not that of a completion."""

    @property
    def settings(self):
        return {"gcs.endpoint": self.endpoint}

    def forward(self, request):
        headers = {name.lower().replace("x-goog-meta-", "x-amz-meta-"): it for name, it in request.headers.items()}
        headers.pop("authorization", None)
        generation = headers.pop("x-goog-if-generation-match", None)
        if generation and operation(request) == "put":
            headers |= {"if-none-match": "*"} if generation == "0" else {"if-match": _etag_of(generation)}
        # The client escapes the hyphens of a bucket's name, and MinIO does not undo that.
        reply = super().forward(replace(request, target=request.target.replace("%2D", "-"), headers=headers))
        reply.headers = {name.replace("X-Amz-Meta-", "X-Goog-Meta-"): it for name, it in reply.headers.items()}
        if "Etag" in reply.headers:
            reply.headers["X-Goog-Generation"] = int.from_bytes(reply.headers["Etag"].encode())
        return reply


def _etag_of(generation):
    return int(generation).to_bytes(100).lstrip(b"\0").decode()


class GcsStore(Store):
    """MinIO's buckets, open to anyone, for sinks that reach them through `proxy`."""

    def __init__(self, endpoint, proxy):
        super().__init__(endpoint)
        self.proxy = proxy

    def sink_config(self, bucket):
        return {"connector.class": GCS_SINK, "gcs.bucket.name": bucket} | self.proxy.settings

    def create_bucket(self, bucket):
        super().create_bucket(bucket)
        resources = [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]
        statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": resources}
        self.s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))


class TokenIssuer(LoopbackServer):
    """Google's login service or metadata server. It gives `token-1`, `token-2` and so on, after the `mishaps`."""

    def __init__(self, lifetime_seconds=3600, mishaps=()):
        super().__init__()
        self.requests = []
        self._lifetime_seconds, self._mishaps = lifetime_seconds, list(mishaps)

    @property
    def as_metadata_server(self):
        """The environment in which it takes the place of Google's, by name and by address."""
        host = self.endpoint.removeprefix("http://")
        return {"NO_GCE_CHECK": "false", "GCE_METADATA_HOST": host, "GCE_METADATA_IP": host}

    def answer(self, request):
        if self._mishaps:
            return self._mishaps.pop(0)
        self.requests.append(request)
        token = {"access_token": f"token-{len(self.requests)}", "expires_in": self._lifetime_seconds}
        return Reply(200, json.dumps(token).encode())
