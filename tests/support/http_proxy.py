"""A forward proxy that leads to one store on loopback, whichever host a request names."""

import base64
from dataclasses import replace
from urllib.parse import urlsplit

from support.loopback import Reply
from support.s3_proxy import S3Proxy


class HttpProxy(S3Proxy):
    """Asks for `login`, which is `user:password`, if there is one. It opens no tunnel."""

    def __init__(self, upstream, login=None):
        super().__init__(upstream)
        self._authorization = login and f"Basic {base64.b64encode(login.encode()).decode()}"

    def forward(self, request):
        if request.headers["Proxy-Authorization"] != self._authorization:
            return Reply(407, headers={"Proxy-Authenticate": "Basic"})
        if request.method == "CONNECT":
            return Reply(502)
        return super().forward(
            replace(request, target=urlsplit(request.target)._replace(scheme="", netloc="").geturl())
        )
