"""A proxy before Azurite."""

from urllib.parse import parse_qs, urlsplit

from harness.blob_store import connection_string
from support.s3_proxy import S3Proxy


def is_commit(request):
    """Whether it is the Put Block List that ends an upload."""
    return parse_qs(urlsplit(request.target).query).get("comp") == ["blocklist"]


class AzureProxy(S3Proxy):
    """Every write to Azure is a `put` to `S3Proxy`'s methods."""

    @property
    def address(self):
        return connection_string(self.endpoint)

    @property
    def settings(self):
        return {"azure.storage.connection.string": self.address}
