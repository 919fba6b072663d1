"""A stand-in for AWS STS, whose credentials are real temporary ones of the store."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import boto3
from botocore.config import Config

from harness.store import ACCESS_KEY, REGION, SECRET_KEY
from support.loopback import LoopbackServer, Reply

REPLY = """<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult>
<Credentials><AccessKeyId>{AccessKeyId}</AccessKeyId><SecretAccessKey>{SecretAccessKey}</SecretAccessKey>
<SessionToken>{SessionToken}</SessionToken><Expiration>{expiry:%Y-%m-%dT%H:%M:%SZ}</Expiration></Credentials>
<AssumedRoleUser><AssumedRoleId>role:session</AssumedRoleId><Arn>{arn}</Arn></AssumedRoleUser>
</AssumeRoleResult></AssumeRoleResponse>"""


def refusal(code, message):
    error = f"<ErrorResponse><Error><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>"
    return Reply(403, error.encode(), {"Content-Type": "text/xml"})


def temporary_credentials(store_endpoint, role_arn):
    issuer = boto3.client(
        "sts",
        endpoint_url=store_endpoint,
        region_name=REGION,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=Config(proxies={}),
    )
    return issuer.assume_role(RoleArn=role_arn, RoleSessionName="stand-in")["Credentials"]


@dataclass
class Lease:
    parameters: dict
    authorization: str
    token: str
    expiry: int


class Sts(LoopbackServer):
    """Answers AssumeRole with credentials that are said to last `lease_seconds`, and logs them in `leases`.

    The first requests are answered by the functions in `mishaps`.
    """

    def __init__(self, store_endpoint, lease_seconds, mishaps=()):
        super().__init__()
        self.lease_seconds = lease_seconds
        self.leases = []
        self.mishaps = list(mishaps)
        self._store_endpoint = store_endpoint

    def answer(self, request):
        if self.mishaps:
            return self.mishaps.pop(0)()
        parameters = dict(parse_qsl(request.body.decode()))
        arn = parameters["RoleArn"]
        credentials = temporary_credentials(self._store_endpoint, arn)
        expiry = int(time.time()) + self.lease_seconds
        self.leases.append(Lease(parameters, request.headers["Authorization"], credentials["SessionToken"], expiry))
        body = REPLY.format(**credentials, expiry=datetime.fromtimestamp(expiry, UTC), arn=arn)
        return Reply(200, body.encode(), {"Content-Type": "text/xml"})
