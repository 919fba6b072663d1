"""A broker with secured listeners, and their certificates, users and KDC."""

import base64
import json
import os
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from harness import provision
from harness.certificates import Identity, as_jks
from harness.kafka import Kafka
from harness.kerberos import REALM, Kdc
from harness.servers import free_port
from support.broker import compile_for_broker, small_broker
from support.loopback import LoopbackServer, Reply

# Every secret holds this, so that one search of a log finds any.
SECRET_MARKER = "hush-hush"
PASSWORD, STORE_PASSWORD, KEY_PASSWORD = (f"{SECRET_MARKER}-{kind}" for kind in ("user", "store", "key"))
PRINCIPAL = f"ann@{REALM}"
MODULES = "org.apache.kafka.common.security."
PLAIN, SCRAM = f"{MODULES}plain.PlainLoginModule required", f"{MODULES}scram.ScramLoginModule required"
OAUTH, KERBEROS = (
    f"{MODULES}oauthbearer.OAuthBearerLoginModule required",
    "com.sun.security.auth.module.Krb5LoginModule required",
)


@dataclass
class Secured:
    """`tls` wants a client's certificate, `sasl` a login over TLS, and `recorder` takes and records any token."""

    folder: str
    tls: str
    sasl: str
    recorder: str

    def file(self, name):
        return str(Path(self.folder, name))

    @property
    def environment(self):
        """For a process that is to find kinit and the KDC."""
        path = os.pathsep.join([str(provision.kerberos() / "bin"), os.environ["PATH"]])
        return {"KRB5_CONFIG": self.file("kdc/krb5.conf"), "PATH": path}

    def login(self, mechanism, jaas=None):
        trust = {"security.protocol": "SASL_SSL", "ssl.truststore.location": self.file("ca.pem")}
        return trust | {"sasl.mechanism": mechanism} | ({"sasl.jaas.config": f"{jaas};"} if jaas else {})


@contextmanager
def secured_broker(folder):
    """Gives the plain address under `kafka`, and the fields of a `Secured` under `secured`."""
    secured = Secured(str(folder), *(f"127.0.0.1:{free_port()}" for _ in range(3)))
    listeners = [f"MUTUAL://{secured.tls}", f"LOGIN://{secured.sasl}", f"RECORDER://{secured.recorder}"]
    with Kdc(folder / "kdc") as kdc:
        kdc.keytab(PRINCIPAL, "ann.keytab")
        _write_stores(folder)
        compile_for_broker(Path(__file__).with_name("TokenRecorder.java"), folder)
        options = [f"-Djava.security.krb5.conf={kdc.config}", f"-Dtokens={folder / 'tokens'}"]
        settings = _broker_settings(folder, kdc.keytab("kafka/127.0.0.1", "broker.keytab"))
        with small_broker(folder, settings, options, listeners=listeners, classes=[folder]) as broker:
            admin = Kafka(broker.bootstrap).admin
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                user = UserScramCredentialUpsertion("ann", ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
                admin.alter_user_scram_credentials([user])["ann"].result()
            yield {"kafka": broker.bootstrap, "secured": vars(secured)}


def _write_stores(folder):
    authority = Identity.create("authority")
    client, stranger = Identity.create("client", authority), Identity.create("stranger")
    contents = {
        "ca.pem": authority.certificate_pem(),
        "ca.p12": authority.truststore(STORE_PASSWORD),
        "broker.p12": Identity.create("broker", authority).keystore(STORE_PASSWORD),
        "client.p12": client.keystore(STORE_PASSWORD),
        "client.pem": client.key_pem(KEY_PASSWORD) + client.certificate_pem(),
        "client.key": client.key_pem(),
        "client.crt": client.certificate_pem(),
        "stranger.pem": stranger.certificate_pem(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    as_jks(folder / "ca.p12", STORE_PASSWORD)
    as_jks(folder / "client.p12", STORE_PASSWORD, KEY_PASSWORD)


def _broker_settings(folder, keytab):
    protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,MUTUAL:SSL,LOGIN:SASL_SSL,RECORDER:SASL_SSL"
    oauth = f'{OAUTH} unsecuredLoginStringClaim_sub="broker";'
    logins = {
        "plain": f'{PLAIN} user_ann="{PASSWORD}";',
        "scram-sha-256": f"{SCRAM};",
        "scram-sha-512": f"{SCRAM};",
        "oauthbearer": oauth,
        "gssapi": f'{KERBEROS} useKeyTab=true storeKey=true keyTab="{keytab}" principal="kafka/127.0.0.1@{REALM}";',
    }
    return {f"listener.name.login.{name}.sasl.jaas.config": jaas for name, jaas in logins.items()} | {
        "listener.security.protocol.map": protocols,
        "ssl.keystore.location": folder / "broker.p12",
        "ssl.keystore.password": STORE_PASSWORD,
        "ssl.truststore.location": folder / "ca.p12",
        "ssl.truststore.password": STORE_PASSWORD,
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.kerberos.service.name": "kafka",
        "listener.name.login.sasl.enabled.mechanisms": ",".join(logins).upper(),
        # A session then ends with its token.
        "listener.name.login.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "listener.name.recorder.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.recorder.oauthbearer.sasl.jaas.config": oauth,
        "listener.name.recorder.oauthbearer.sasl.server.callback.handler.class": "TokenRecorder",
    }


class Issuer(LoopbackServer):
    """Gives the client `ann` unsigned tokens, which the broker's default validator takes until they expire."""

    def __init__(self, seconds=300):
        super().__init__()
        self.seconds, self.issued, self.is_away = seconds, [], False

    def login(self, secured, secret=PASSWORD, more=""):
        jaas = f'{OAUTH} clientId="ann" clientSecret="{secret}" scope="kafka" {more}'
        return secured.login("OAUTHBEARER", jaas) | {"sasl.oauthbearer.token.endpoint.url": f"{self.endpoint}/token"}

    def answer(self, request):
        if self.is_away:
            return Reply(503)
        expected = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
        if (request.headers["Authorization"], request.body) != (expected, b"grant_type=client_credentials&scope=kafka"):
            return Reply(401, b'{"error": "invalid_client"}')
        claims = {"sub": "ann", "iat": time.time() - 1, "exp": time.time() + self.seconds}
        parts = (
            base64.urlsafe_b64encode(json.dumps(it).encode()).decode().rstrip("=") for it in ({"alg": "none"}, claims)
        )
        self.issued.append(".".join([*parts, ""]))
        return Reply(200, json.dumps({"access_token": self.issued[-1]}).encode())
