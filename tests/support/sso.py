"""A stand-in for AWS's SSO portal and its token service, whose credentials are real temporary ones of the store."""

import hashlib
import json
import time
from datetime import UTC, datetime

from support.loopback import LoopbackServer, Reply
from support.sts import temporary_credentials

ACCOUNT, ROLE, SESSION = "123456789012", "archiver", "work"
JSON = {"Content-Type": "application/json"}


class Sso(LoopbackServer):
    """Gives the role's credentials for `valid_token`, and that token for a refresh token. `home` has the profile."""

    def __init__(self, store_endpoint, home):
        super().__init__()
        self.store_endpoint, self.home = store_endpoint, home
        self.valid_token, self.issued = "access-token", []
        self._cache = home / ".aws/sso/cache" / f"{hashlib.sha1(SESSION.encode()).hexdigest()}.json"
        self._cache.parent.mkdir(parents=True)
        (home / ".aws/config").write_text(
            f"[profile archive]\nsso_session={SESSION}\nsso_account_id={ACCOUNT}\nsso_role_name={ROLE}\n"
            f"[sso-session {SESSION}]\nsso_start_url={self.endpoint}/start\nsso_region=eu-north-1\n"
        )

    @property
    def environment(self):
        return {
            "HOME": str(self.home),
            "AWS_CONFIG_FILE": str(self.home / ".aws/config"),
            "AWS_PROFILE": "archive",
            "AWS_ENDPOINT_URL_SSO": self.endpoint,
            "AWS_ENDPOINT_URL_SSO_OIDC": self.endpoint,
        }

    def log_in(self, token, seconds, can_refresh=False):
        """Leaves what `aws sso login` does."""
        cached = {"accessToken": token, "expiresAt": _in(seconds), "region": "eu-north-1"}
        if can_refresh:
            cached |= {"refreshToken": "r", "clientId": "c", "clientSecret": "s", "registrationExpiresAt": _in(3600)}
        self._cache.write_text(json.dumps(cached))

    def answer(self, request):
        if request.target == "/token":
            token = {"accessToken": self.valid_token, "expiresIn": 3600, "refreshToken": "r"}
            return Reply(200, json.dumps(token).encode(), JSON)
        if request.headers["x-amz-sso_bearer_token"] != self.valid_token or f"role_name={ROLE}" not in request.target:
            refusal = b'{"message": "Session token not found or invalid"}'
            return Reply(401, refusal, JSON | {"x-amzn-errortype": "UnauthorizedException"})
        found = temporary_credentials(self.store_endpoint, f"arn:aws:iam::{ACCOUNT}:role/{ROLE}")
        self.issued.append(found["SessionToken"])
        credentials = {
            "accessKeyId": found["AccessKeyId"],
            "secretAccessKey": found["SecretAccessKey"],
            "sessionToken": found["SessionToken"],
            "expiration": int(time.time() + 3600) * 1000,
        }
        return Reply(200, json.dumps({"roleCredentials": credentials}).encode(), JSON)


def _in(seconds):
    return f"{datetime.fromtimestamp(time.time() + seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
