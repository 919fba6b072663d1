"""How the converters reach a registry: addresses, the cache, authentication and TLS."""

import base64
import ssl
from urllib.parse import parse_qs

import pytest
from cryptography.x509 import DNSName

from harness.certificates import Identity, as_jks
from support.convert import AVRO_CONVERTER, Refused, read, write
from support.loopback import LoopbackServer, Reply
from support.manual import example_settings
from support.mock_registry import IntRegistry, framed_int, reply

URL, SSL = "schema.registry.url", "schema.registry.ssl."
SECRET = "s3cret"


def documented(heading):
    settings = example_settings("docs/converters.md", heading)
    return {key.removeprefix("value.converter."): value for key, value in settings.items()}


def numbers(settings, messages=None):
    envelopes = read(AVRO_CONVERTER, settings, "t", messages or [framed_int(7)])
    return [envelope["payload"] for envelope in envelopes]


def assert_refused(settings, words, messages=None):
    with pytest.raises(Refused, match=words) as refusal:
        numbers(settings, messages)
    assert SECRET not in str(refusal.value)


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Guarded(IntRegistry):
    def __init__(self, authorization):
        super().__init__()
        self.authorization = authorization

    def answer(self, request):
        if request.headers["Authorization"] != self.authorization:
            return reply(401, error_code=401, message="Unauthorized")
        return super().answer(request)


class Fixed(LoopbackServer):
    def __init__(self, fixed):
        super().__init__()
        self.fixed, self.asked = fixed, 0

    def answer(self, request):
        self.asked += 1
        return self.fixed


def test_a_schema_is_fetched_once_under_the_urls_path():
    with IntRegistry() as registry:
        messages = [framed_int(n, schema_id=1 + n % 2) for n in range(10)]
        assert numbers({URL: f"{registry.endpoint}/a/b/"}, messages) == list(range(10))
    fetches = [request.target for request in registry.requests if request.method == "GET"]
    assert fetches == ["/a/b/schemas/ids/1?subject=t-value", "/a/b/schemas/ids/2?subject=t-value"]
    assert len(registry.requests) == 4


def test_the_next_url_takes_over_and_is_kept():
    with Fixed(None) as hanging_up, Fixed(Reply(502)) as failing, IntRegistry() as registry:
        urls = f"{hanging_up.endpoint}, {failing.endpoint},{registry.endpoint}"
        assert numbers({URL: urls}, [framed_int(1), framed_int(2, schema_id=2)]) == [1, 2]
    assert (hanging_up.asked, failing.asked) == (1, 1)


@pytest.mark.parametrize("message", [framed_int(1), b"\x01" + bytes(17)], ids=["id", "guid"])
@pytest.mark.parametrize("answer", [Reply(404, b"<html>"), Reply(200, b"<html>")], ids=["404", "200"])
def test_another_kind_of_server_is_not_taken_for_a_registry_that_lacks_the_id(answer, message):
    with Fixed(answer) as server:
        assert_refused({URL: server.endpoint}, "is not a schema registry's", [message])


def test_a_guid_is_fetched_by_its_own_route():
    with IntRegistry() as registry:
        assert numbers({URL: registry.endpoint}, [b"\x01" + bytes(range(16)) + b"\x02"]) == [1]
    assert registry.requests[0].target == "/schemas/guids/00010203-0405-0607-0809-0a0b0c0d0e0f"


def test_a_proxy_carries_the_requests():
    with IntRegistry() as proxy, Fixed(Reply(500)) as behind:
        assert numbers({URL: behind.endpoint, "proxy.host": "127.0.0.1", "proxy.port": proxy.server_port}) == [7]
    assert proxy.requests[0].target.startswith(f"{behind.endpoint}/schemas/")


def test_basic_authentication_from_each_source():
    jaas = f'org.example.Login required username="culvert" password="{SECRET}";'
    with Guarded(basic(f"culvert:{SECRET}")) as registry:
        url = {URL: registry.endpoint}
        assert numbers(documented("Basic authentication") | url) == [7]
        assert numbers({URL: registry.endpoint.replace("//", f"//c%75lvert:{SECRET}@")}) == [7]
        assert numbers(url | {"basic.auth.credentials.source": "SASL_INHERIT", "sasl.jaas.config": jaas}) == [7]
        assert_refused({URL: registry.endpoint.replace("//", f"//other:{SECRET}@")}, "refused the credentials with 401")


def test_an_inherited_password_may_be_empty():
    jaas = 'org.example.Login required username="culvert" password="";'
    settings = {"basic.auth.credentials.source": "SASL_INHERIT", "sasl.jaas.config": jaas}
    with Guarded(basic("culvert:")) as registry:
        assert numbers(settings | {URL: registry.endpoint}) == [7]


def test_a_static_token_and_extra_headers():
    settings = {"bearer.auth.token": SECRET, "bearer.auth.logical.cluster": "c1", "request.header.X-Team": "data"}
    with Guarded(f"Bearer {SECRET}") as registry:
        assert numbers(settings | {URL: registry.endpoint}) == [7]
    assert [registry.requests[0].headers[name] for name in ("target-sr-cluster", "X-Team")] == ["c1", "data"]


class Issuer(LoopbackServer):
    issued = 0

    def answer(self, request):
        form = {"grant_type": ["client_credentials"], "scope": ["schemas"]}
        if (request.headers["Authorization"], parse_qs(request.body.decode())) != (basic(f"culvert:{SECRET}"), form):
            return reply(401, error="invalid_client")
        self.issued += 1
        return reply(200, access_token=f"token-{self.issued}", expires_in=3600)


def test_an_issued_token_is_kept_until_the_registry_refuses_it():
    with Issuer() as issuer, Guarded("Bearer token-2") as registry:
        settings = documented("OAuth") | {URL: registry.endpoint, "bearer.auth.issuer.endpoint.url": issuer.endpoint}
        assert numbers(settings, [framed_int(1), framed_int(2, schema_id=2)]) == [1, 2]
        assert issuer.issued == 2
        assert_refused(settings | {"bearer.auth.client.id": "other"}, "its token issuer: it answered 401")


@pytest.fixture
def authority():
    return Identity.create("authority")


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def serving(identity, save, clients_of=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(save("server.pem", identity.key_pem() + identity.certificate_pem()))
    if clients_of:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=clients_of.certificate_pem().decode())
    return IntRegistry(context)


def test_tls_trusts_only_the_truststore(authority, save):
    with serving(Identity.create("server", authority), save) as registry:
        url, location = {URL: registry.endpoint}, SSL + "truststore.location"
        assert numbers(url | {location: save("ca.pem", authority.certificate_pem())}) == [7]
        stranger = save("other.pem", Identity.create("other").certificate_pem())
        assert_refused(url | {location: stranger}, "TLS failed: invalid peer certificate")
        assert_refused(url, "TLS failed: invalid peer certificate")


def test_tls_checks_the_host_unless_told_not_to(authority, save):
    with serving(Identity.create("server", authority, DNSName("elsewhere.example")), save) as registry:
        settings = {URL: registry.endpoint, SSL + "truststore.location": save("ca.pem", authority.certificate_pem())}
        assert_refused(settings, "not valid for name")
        unchecked = settings | {SSL + "endpoint.identification.algorithm": ""}
        assert numbers(unchecked) == [7]
        save("ca.pem", Identity.create("other").certificate_pem())
        assert_refused(unchecked, "invalid peer certificate")


def test_a_client_certificate_from_each_kind_of_store(authority, save):
    client = Identity.create("client", authority)
    with serving(Identity.create("server", authority), save, clients_of=authority) as registry:
        stores = documented("TLS") | {
            URL: registry.endpoint,
            SSL + "truststore.location": save("trust.p12", authority.truststore(SECRET)),
            SSL + "keystore.location": save("own.p12", client.keystore(SECRET)),
        }
        assert numbers(stores) == [7]
        old = {
            SSL + f"{side}store.location": as_jks(stores[SSL + f"{side}store.location"], SECRET)
            for side in ("trust", "key")
        }
        assert numbers(stores | old) == [7]
        pem = save("own.pem", client.key_pem() + client.certificate_pem())
        assert numbers(stores | {SSL + "keystore.location": pem}) == [7]
        inline = {
            "truststore.certificates": authority.certificate_pem(),
            "keystore.key": client.key_pem(),
            "keystore.certificate.chain": client.certificate_pem(),
        }
        inline = {SSL + key: text.decode().replace("\n", " ") for key, text in inline.items()}
        assert numbers({URL: registry.endpoint} | inline) == [7]

        served = len(registry.requests)
        assert_refused(stores | {SSL + "keystore.location": ""}, registry.endpoint)
        assert_refused(stores | {SSL + "keystore.password": f"not-{SECRET}"}, "the password is wrong")
        assert len(registry.requests) == served


def test_a_registry_in_read_only_mode_is_not_the_records_fault():
    with IntRegistry() as registry:
        registry.answer = lambda _: reply(422, error_code=42205, message="Subject t-value is in read-only mode")
        with pytest.raises(Refused, match="read-only mode; change the registry's mode"):
            write(AVRO_CONVERTER, {URL: registry.endpoint}, "t", [{"schema": {"type": "int32"}, "payload": 7}])


def test_security_settings_that_cannot_be_honoured_are_errors(save):
    with IntRegistry() as registry:
        for settings, words in [
            ({SSL + "truststore.location": save("old.jks", b"\xfe\xed\xfe\xed")}, "the file is damaged"),
            ({SSL + "cipher.suites": "any"}, "not supported"),
            ({"bearer.auth.credentials.source": "CUSTOM"}, "use one of STATIC_TOKEN, OAUTHBEARER"),
            ({"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": SECRET}, "write user:password"),
            ({"rule.executors": "encrypt"}, "field encryption"),
            ({URL: f"ftp://culvert:{SECRET}@127.0.0.1"}, "not an http"),
        ]:
            assert_refused({URL: registry.endpoint} | settings, words)
    assert registry.requests == []
