"""An Azure storage account, as its clients see it."""

import base64
import hmac
import urllib.request
from collections.abc import Iterator
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from harness.waiting import TIMEOUT_SECONDS

ACCOUNT = "culvert"
ACCOUNT_KEY = base64.b64encode(b"the key of the tests' account").decode()
AZURE_SINK = "io.aiven.kafka.connect.azure.sink.AzureBlobSinkConnector"


def shared_access_signature(permissions: str, expiry: str = "2099-01-01T00:00:00Z") -> str:
    """An account's signature for the blob service. `permissions` are letters such as `rwl`, in Azure's order."""
    fields = {"sp": permissions, "ss": "b", "srt": "sco", "se": expiry, "sv": "2019-12-12"}
    signed = "\n".join([ACCOUNT, permissions, fields["ss"], fields["srt"], "", expiry, "", "", fields["sv"], ""])
    signature = hmac.digest(base64.b64decode(ACCOUNT_KEY), signed.encode(), "sha256")
    return urlencode(fields | {"sig": base64.b64encode(signature).decode()})


def connection_string(endpoint: str, login: str = f"AccountName={ACCOUNT};AccountKey={ACCOUNT_KEY}") -> str:
    """For the account on the server at `endpoint`."""
    return f"BlobEndpoint={endpoint}/{ACCOUNT};{login}"


class BlobStore:
    """Containers and blobs on one server, under the names that `harness.store.Store` has for buckets and objects."""

    def __init__(self, endpoint: str) -> None:
        self.endpoint = endpoint
        self._direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def sink_config(self, bucket: str) -> dict[str, object]:
        """The keys that point an Azure sink at a container of this server."""
        return {
            "connector.class": AZURE_SINK,
            "azure.storage.connection.string": connection_string(self.endpoint),
            "azure.storage.container.name": bucket,
        }

    def create_bucket(self, bucket: str) -> None:
        self._request("PUT", bucket, {"restype": "container"})

    def sizes(self, bucket: str) -> dict[str, int]:
        """Each blob's stored size, by name."""
        sizes: dict[str, int] = {}
        query = {"restype": "container", "comp": "list"}
        while True:
            page = ElementTree.fromstring(self._request("GET", bucket, query))
            for blob in page.iter("Blob"):
                sizes[blob.findtext("Name", "")] = int(blob.findtext("Properties/Content-Length", ""))
            if not (marker := page.findtext("NextMarker")):
                return sizes
            query["marker"] = marker

    def read(self, bucket: str, name: str) -> bytes:
        return self._request("GET", f"{bucket}/{name}", {})

    def put_block(self, bucket: str, name: str, block_id: bytes) -> None:
        """Leaves a block that is not committed, as an upload that has crashed does."""
        query = {"comp": "block", "blockid": base64.b64encode(block_id).decode()}
        self._request("PUT", f"{bucket}/{name}", query, b"left behind")

    def objects(self, bucket: str) -> Iterator[tuple[str, bytes]]:
        """Names and stored bytes, one blob in memory at a time."""
        for name in self.sizes(bucket):
            yield name, self.read(bucket, name)

    def _request(self, method: str, path: str, query: dict[str, str], body: bytes | None = None) -> bytes:
        url = f"{self.endpoint}/{ACCOUNT}/{quote(path)}?{shared_access_signature('rwlc')}&{urlencode(query)}"
        request = urllib.request.Request(url, body, {"Content-Type": "application/octet-stream"}, method=method)
        with self._direct.open(request, timeout=TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())
