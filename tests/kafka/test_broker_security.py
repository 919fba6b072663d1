"""Every command reaches the broker's secured listeners with Java's properties, and says why when it cannot."""

import base64
import hashlib
import hmac
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from harness import provision
from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.servers import free_port
from support.batch import cdap, embulk, kafka_input, kafka_sink, new_topic, values_in
from support.culvert import drain_and_stop
from support.jdbc import ONCE, TableSource
from support.job import JSON_LINES
from support.manual import example_settings
from support.secured import (
    KERBEROS,
    KEY_PASSWORD,
    OAUTH,
    PASSWORD,
    PLAIN,
    PRINCIPAL,
    SCRAM,
    SECRET_MARKER,
    STORE_PASSWORD,
    Issuer,
    Secured,
)

SERVICE = {"sasl.kerberos.service.name": "kafka"}


@pytest.fixture(scope="module")
def kafka(shared_server):
    """The plain listener of the secured broker, so that every fixture here uses that broker."""
    return Kafka(shared_server("secured-kafka")["kafka"])


@pytest.fixture(scope="module")
def secured(shared_server):
    return Secured(**shared_server("secured-kafka")["secured"])


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def stores(secured, truststore, keystore, **more):
    paths = {"ssl.truststore.location": secured.file(truststore), "ssl.keystore.location": secured.file(keystore)}
    passwords = {"ssl.truststore.password": STORE_PASSWORD, "ssl.keystore.password": STORE_PASSWORD}
    return example_settings("docs/security.md", "TLS") | paths | passwords | more


def way_in(name, secured, issuer):
    """A listener's address, and the properties for it."""
    user, locked = f'username="ann" password="{PASSWORD}"', {"ssl.key.password": KEY_PASSWORD}
    keytab = f'{KERBEROS} useKeyTab=true keyTab="{secured.file("kdc/ann.keytab")}" principal="{PRINCIPAL}"'
    inline = {
        "truststore.certificates": "ca.pem",
        "keystore.key": "client.key",
        "keystore.certificate.chain": "client.crt",
    }
    inline = {f"ssl.{key}": Path(secured.file(file)).read_text().replace("\n", " ") for key, file in inline.items()}
    by_certificate = {
        "jks": stores(secured, "ca.p12.jks", "client.p12.jks", **locked),
        "pkcs12": stores(secured, "ca.p12", "client.p12"),
        "pem": stores(secured, "ca.pem", "client.pem", **locked),
        "inline": {"security.protocol": "SSL"} | inline,
    }
    by_login = {
        "plain": secured.login("PLAIN", f"{PLAIN} {user}"),
        "scram-256": secured.login("SCRAM-SHA-256", f"{SCRAM} {user}"),
        "scram-512": secured.login("SCRAM-SHA-512", f"{SCRAM} {user}"),
        "oauth": issuer.login(secured),
        "unsigned": secured.login("OAUTHBEARER", f"{OAUTH} unsecuredLoginStringClaim_sub=ann"),
        "kerberos": secured.login("GSSAPI", keytab) | SERVICE,
    }
    return (secured.tls, by_certificate[name]) if name in by_certificate else (secured.sasl, by_login[name])


def as_cdap(properties):
    return ",".join(f"{name}:{value}" for name, value in properties.items())


def as_worker(address, properties, client="consumer"):
    return {"bootstrap.servers": address} | {f"{client}.{name}": value for name, value in properties.items()}


def send(culvert, address, topic, properties, environment=None, **more):
    sink = kafka_sink(address, topic, format="CSV", kafkaProperties=as_cdap(properties), **more)
    return cdap(culvert, sink, "-v", "--input", culvert.write("in.csv", "n\n1\n2\n"), environment=environment)


def read(culvert, address, topic, properties, environment=None):
    config = {"in": kafka_input(address, topic, extra_kafka_options=properties)}
    return embulk(culvert, config, "-v", environment=environment)


@pytest.mark.parametrize(
    "name", ["jks", "pkcs12", "pem", "inline", "plain", "scram-256", "scram-512", "oauth", "unsigned", "kerberos"]
)
def test_the_sink_and_both_jobs_get_in(name, culvert, new_job, secured, issuer):
    (address, properties), job = way_in(name, secured, issuer), new_job()
    sent = send(culvert, address, job.topic, properties, secured.environment)
    got = read(culvert, address, job.topic, properties, secured.environment)
    assert (sent.returncode, got.returncode, got.stdout) == (0, 0, "1\n2\n")
    job.records = [Record(job.topic, b"1"), Record(job.topic, b"2")]
    worker = culvert.drain(job, as_worker(address, properties), secured.environment)
    job.assert_stored_once()
    logs = sent.stderr + got.stderr + worker.log()
    assert [secret for secret in [SECRET_MARKER, *issuer.issued] if secret in logs] == []


@pytest.mark.parametrize("name", ["oauth", "kerberos"])
def test_every_client_of_a_worker_inherits_the_top_level(name, culvert, kafka, new_job, sqlite, secured, issuer):
    sqlite.execute("create table t (id int)", "insert into t values (7)")
    source, dead = TableSource(kafka, sqlite, ONCE), unique_name()
    letters = {"errors.deadletterqueue.topic.name": dead, "errors.deadletterqueue.topic.replication.factor": 1}
    job = new_job(JSON_LINES | letters | {"errors.tolerance": "all"})
    job.send([Record(job.topic, b"{")])
    address, properties = way_in(name, secured, issuer)
    worker = culvert.start(
        source, job, settings={"bootstrap.servers": address} | properties, environment=secured.environment
    )
    assert source.wait_for_ids(worker, "t", 1) == [7]
    drain_and_stop(worker, job)
    assert values_in(kafka, dead) == ["{"]


def test_a_connector_may_bring_only_its_own_login(culvert, new_job, secured):
    job = new_job({"consumer.override.sasl.jaas.config": f'{PLAIN} username="ann" password="{PASSWORD}";'})
    job.send_numbered(3)
    policy = {"connector.client.config.override.policy": "Principal"}
    culvert.drain(job, as_worker(secured.sasl, secured.login("PLAIN")) | policy)
    job.assert_stored_once()


def mistake(name, secured, issuer):
    mutual = stores(secured, "ca.pem", "client.p12")
    not_https = {"sasl.oauthbearer.token.endpoint.url": issuer.endpoint.replace("http:", "https:")}
    return {
        "password": (secured.sasl, secured.login("SCRAM-SHA-256", f"{SCRAM} username=ann password={SECRET_MARKER}")),
        "secret": (secured.sasl, issuer.login(secured, SECRET_MARKER)),
        "scheme": (secured.sasl, issuer.login(secured) | not_https),
        "issuer": (secured.tls, stores(secured, "stranger.pem", "client.p12")),
        "host": (secured.tls.replace("127.0.0.1", "localhost"), mutual),
        "keystore": (secured.tls, {"security.protocol": "SSL", "ssl.truststore.location": secured.file("ca.pem")}),
        "port": (f"127.0.0.1:{free_port()}", mutual),
    }[name]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("password", "the login is refused"),
        ("secret", "check `clientId` and `clientSecret`"),
        ("scheme", "TLS with the token issuer"),
        ("issuer", "is not trusted"),
        ("host", "is for another host name"),
        ("keystore", "does not accept the client's certificate"),
        ("port", "Connection refused"),
    ],
)
def test_each_mistake_has_its_own_message(name, words, culvert, new_job, secured, issuer):
    (address, properties), job = mistake(name, secured, issuer), new_job()
    files = culvert.files(job, settings=as_worker(address, properties))
    results = [run(culvert, address, job.topic, properties) for run in (send, read)]
    for result in [*results, culvert.execute("check", "--connect", *files)]:
        output = result.stdout + result.stderr
        assert (result.returncode, words in output, SECRET_MARKER in output) == (1, True, False)
    worker = culvert.start_on(files)
    worker.wait_for_log(words)
    assert worker.alive() if name == "port" else worker.wait_for_exit() == 1


def test_a_source_with_a_wrong_password_stops(culvert, kafka, sqlite, secured, issuer):
    sqlite.execute("create table t (id int)", "insert into t values (7)")
    source = TableSource(kafka, sqlite, ONCE)
    settings = as_worker(*mistake("password", secured, issuer), "producer") | {"topic.creation.enable": "false"}
    worker = culvert.start(source, settings=settings)
    assert (worker.wait_for_exit(), "the login is refused" in worker.log()) == (1, True)


def test_host_names_may_go_unchecked(culvert, kafka, secured, issuer):
    address, properties = mistake("host", secured, issuer)
    unchecked = properties | {"ssl.endpoint.identification.algorithm": ""}
    assert read(culvert, address, new_topic(kafka, [b"a"]), unchecked).stdout == "a\n"


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"ssl.keystore.password": SECRET_MARKER}, "password is wrong"),
        ({"ssl.keystore.location": "client.pem"}, "ssl.key.pem"),
    ],
)
def test_check_finds_a_store_that_does_not_open(more, words, culvert, new_job, secured):
    shutil.copy(secured.file("client.pem"), culvert.folder)
    settings = as_worker(secured.tls, stores(secured, "ca.pem", "client.p12", **more))
    result = culvert.execute("check", *culvert.files(new_job(), settings=settings))
    assert (result.returncode, words in result.stdout, SECRET_MARKER in result.stdout) == (2, True, False)


@pytest.mark.long
def test_tokens_are_renewed_and_an_issuers_outage_is_waited_out(culvert, new_job, secured):
    job = new_job()
    with Issuer(seconds=6) as issuer:
        worker = culvert.start(job, settings=as_worker(secured.sasl, issuer.login(secured)))
        worker.wait_until(lambda: len(issuer.issued) > 3, "the first tokens to expire")
        job.send_numbered(5)
        job.wait_until_drained(worker)
        issuer.is_away = True
        worker.wait_for_log("cannot log in")
        time.sleep(2 * issuer.seconds)
        job.send_numbered(5)
        issuer.is_away = False
        drain_and_stop(worker, job)
    job.assert_stored_once()


def recorded(secured, wanted):
    """The last login whose token `wanted` accepts, and its extensions."""
    logins = (line.split(" ", 1) for line in Path(secured.file("tokens")).read_text().splitlines())
    return [login for login in logins if wanted(login[0])][-1]


def test_a_token_may_come_from_a_file_and_have_extensions(culvert, kafka, secured):
    token = unique_name()
    source = {"sasl.oauthbearer.token.endpoint.url": culvert.write("token", f"{token}\n").as_uri()}
    properties = secured.login("OAUTHBEARER", f"{OAUTH} extension_logicalCluster=lkc-1") | source
    assert read(culvert, secured.recorder, new_topic(kafka, [b"a"]), properties).stdout == "a\n"
    assert recorded(secured, lambda it: it == token)[1] == "{logicalCluster=lkc-1}"


def signature_v4(url, secret, region):
    """By AWS's rules for a presigned GET that signs the host alone."""
    query = dict(parse_qsl(url.query))
    signed = sorted((name, value) for name, value in query.items() if name not in ("X-Amz-Signature", "User-Agent"))
    canonical_query = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in signed)
    request = ["GET", "/", canonical_query, f"host:{url.netloc}", "", "host", hashlib.sha256().hexdigest()]
    scope, key = [query["X-Amz-Date"][:8], region, "kafka-cluster", "aws4_request"], f"AWS4{secret}".encode()
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    for part in [*scope, "\n".join(["AWS4-HMAC-SHA256", query["X-Amz-Date"], "/".join(scope), digest])]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("mechanism", ["AWS_MSK_IAM", "OAUTHBEARER"])
def test_the_msk_token_follows_the_signing_rules(mechanism, culvert, kafka, secured):
    package, key_id = "software.amazon.msk.auth.iam", unique_name()
    handler = {"sasl.login.callback.handler.class": f"{package}.IAMOAuthBearerLoginCallbackHandler"}
    properties = secured.login(mechanism, OAUTH) | handler
    if mechanism == "AWS_MSK_IAM":
        handler = {"sasl.client.callback.handler.class": f"{package}.IAMClientCallbackHandler"}
        properties = secured.login(mechanism, f"{package}.IAMLoginModule required") | handler
    account = {
        "ACCESS_KEY_ID": key_id,
        "SECRET_ACCESS_KEY": SECRET_MARKER,
        "SESSION_TOKEN": "a+b/c=",
        "REGION": "eu-north-1",
    }
    environment = {f"AWS_{name}": value for name, value in account.items()}
    assert read(culvert, secured.recorder, new_topic(kafka, [b"a"]), properties, environment).stdout == "a\n"

    def decoded(token):
        return base64.urlsafe_b64decode(token.partition(".")[0] + "==").decode(errors="replace")

    token, _ = recorded(secured, lambda it: it.startswith("aHR0") and key_id in decoded(it))
    url = urlsplit(decoded(token))
    query = dict(parse_qsl(url.query))
    assert ("=" in token, url.scheme, url.netloc) == (False, "https", "kafka.eu-north-1.amazonaws.com")
    assert (query["Action"], query["X-Amz-Expires"], query["X-Amz-Security-Token"]) == (
        "kafka-cluster:Connect",
        "900",
        "a+b/c=",
    )
    assert query["X-Amz-Credential"] == f"{key_id}/{query['X-Amz-Date'][:8]}/eu-north-1/kafka-cluster/aws4_request"
    assert query["X-Amz-Signature"] == signature_v4(url, SECRET_MARKER, "eu-north-1")


def test_shell_syntax_in_a_principal_or_a_keytabs_path_stays_text(culvert, kafka, secured):
    odd = culvert.folder / 'a "b" $(touch ran); `touch ran` \\c.keytab'
    shutil.copy(secured.file("kdc/ann.keytab"), odd)
    temporary = culvert.folder / "tmp"
    temporary.mkdir()
    topic, environment = new_topic(kafka), secured.environment | {"TMPDIR": str(temporary)}

    def attempt(principal):
        login = {"principal": principal, "keytabLocation": str(odd)}
        return send(culvert, secured.sasl, topic, secured.login("GSSAPI") | SERVICE, environment, **login)

    assert attempt(PRINCIPAL).returncode == 0
    refused = attempt("ann; touch ran")
    assert (refused.returncode, "`ann; touch ran` gets no ticket" in refused.stderr) == (1, True)
    assert (values_in(kafka, topic), (culvert.folder / "ran").exists(), list(temporary.iterdir())) == (
        ["1", "2"],
        False,
        [],
    )


def test_a_missing_kinit_is_named_and_a_ticket_cache_needs_none(culvert, kafka, secured, issuer):
    topic, cache = new_topic(kafka, [b"a"]), {"KRB5CCNAME": str(culvert.folder / "cache")}
    environment = secured.environment | cache | {"PATH": str(culvert.folder)}
    address, properties = way_in("kerberos", secured, issuer)
    assert "Kerberos needs the program `kinit`" in read(culvert, address, topic, properties, environment).stderr

    kinit = [provision.kerberos() / "bin/kinit", "-k", "-t", secured.file("kdc/ann.keytab"), PRINCIPAL]
    subprocess.run(kinit, env=environment, check=True)
    cached = secured.login("GSSAPI", f"{KERBEROS} useTicketCache=true serviceName=kafka")
    assert read(culvert, address, topic, cached, environment).stdout == "a\n"
