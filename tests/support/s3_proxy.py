"""A proxy before the store, which sees each request and can delay or spoil it."""

import threading
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import parse_qs, unquote, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.store import ACCESS_KEY, REGION, SECRET_KEY
from harness.waiting import TIMEOUT_SECONDS, wait_until
from support.loopback import LoopbackServer, Reply


def operation(request):
    """`put`, `create`, `part`, `complete` or `abort`; for a read, its method."""
    query = parse_qs(urlsplit(request.target).query, keep_blank_values=True)
    match request.method, "uploadId" in query:
        case "PUT", in_upload:
            return "part" if in_upload else "put"
        case "POST", True:
            return "complete"
        case "POST", False if "uploads" in query:
            return "create"
        case "DELETE", True:
            return "abort"
    return request.method


def object_name(request):
    return unquote(urlsplit(request.target).path).split("/", 2)[2]


def s3_error(status, code, message=None):
    message = message or code
    body = f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code><Message>{message}</Message></Error>'
    return Reply(status, body.encode(), {"Content-Type": "application/xml"})


def accept(request):
    """Stands in for a store that takes every write, and keeps nothing."""
    if request.method == "HEAD":
        return Reply(404)
    bodies = {
        "create": b"<InitiateMultipartUploadResult><UploadId>upload</UploadId></InitiateMultipartUploadResult>",
        "complete": b'<CompleteMultipartUploadResult><ETag>"whole"</ETag></CompleteMultipartUploadResult>',
    }
    return Reply(200, bodies.get(operation(request), b""), {"ETag": '"accepted"'})


class S3Proxy(LoopbackServer):
    """Logs each request in `requests`, and leaves the reply to `intercept`, which at first just forwards."""

    def __init__(self, upstream):
        super().__init__()
        self._upstream = urlsplit(upstream).netloc
        self.requests = []
        self.intercept = self.forward

    @property
    def address(self):
        """The value that points a sink at this proxy."""
        return self.endpoint

    @property
    def settings(self):
        return {"aws.s3.endpoint": self.address}

    def answer(self, request):
        self.requests.append(request)
        return self.intercept(request)

    def forward(self, request):
        """The Host header goes along unchanged, so the signature holds."""
        with closing(HTTPConnection(self._upstream, timeout=TIMEOUT_SECONDS)) as store:
            store.request(request.method, request.target, request.body, dict(request.headers))
            reply = store.getresponse()
            headers = {k.title(): v for k, v in reply.getheaders() if k.lower() != "transfer-encoding"}
            return Reply(reply.status, reply.read(), headers)

    def forward_unconditionally(self, request):
        """Forwards a write as a store that ignores its condition would take it. That needs a new signature."""
        left_out = {"if-none-match", "if-match", "authorization", "x-amz-date"}
        headers = {name: value for name, value in request.headers.items() if name.lower() not in left_out}
        unsigned = AWSRequest(request.method, self.endpoint + request.target, headers, request.body)
        S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", REGION).add_auth(unsigned)
        return self.forward(replace(request, headers=unsigned.headers))

    def seen(self, wanted):
        return [request for request in self.requests if operation(request) == wanted]

    def inject_fault(self, wanted, times, fault):
        """Has `fault` answer the next requests of one operation. Returns the list of those it got so far."""
        affected, lock = [], threading.Lock()

        def intercept(request):
            with lock:
                chosen = operation(request) == wanted and len(affected) < times
                if chosen:
                    affected.append(request)
            return fault(request) if chosen else self.forward(request)

        self.intercept = intercept
        return affected

    def hold_puts(self, after=0):
        """Lets some PUTs through and holds the rest, which stops a worker in the middle of publishing."""
        self.intercept = hold = Hold(self, after)
        return hold


class Hold:
    """PUTs that are delayed on their way to the store. They land when released, even if their sender is dead."""

    def __init__(self, proxy, after):
        self.held = []
        self._proxy, self._to_pass = proxy, after
        self._landed = []
        self._lock, self._released = threading.Lock(), threading.Event()

    def __call__(self, request):
        with self._lock:
            is_put = operation(request) == "put"
            self._to_pass -= is_put
            hold = is_put and self._to_pass < 0
            if hold:
                self.held.append(request)
        if not hold:
            return self._proxy.forward(request)
        self._released.wait()
        reply = self._proxy.forward(request)
        self._landed.append(request)
        return reply

    def wait_for_put(self, worker):
        worker.wait_until(lambda: self.held, "a PUT to hold")

    def admit_others(self):
        """Later requests pass, while those already held stay so."""
        self._proxy.intercept = self._proxy.forward

    def release(self):
        """Returns once the store has answered all that was held."""
        if self._proxy.intercept is self:
            self.admit_others()
        self._released.set()
        wait_until(lambda: len(self._landed) == len(self.held), "the held PUTs to land")
