"""`culvert check URL` reads a running Connect, and changes nothing there."""

import json
import ssl

import pytest

from harness import provision
from harness.certificates import Identity
from harness.database_servers import PostgresServer
from harness.databases import Postgres
from harness.rest import Api
from harness.servers import free_port
from harness.worker import BYTES_CONVERTER, JSON_CONVERTER
from support.connectors import JAVA, STRINGS, Lines, await_states, new_cluster
from support.loopback import LoopbackServer, Reply
from support.passwords import basic, password_settings
from support.verdicts import check_json, messages, verdicts

PASSWORD = "open/sesame@1"
IDLE = {"name": "idle", "config": {"connector.class": "FileStreamSink", "topics": "t"}, "initial_state": "STOPPED"}


def a_mix(lines, database, folder):
    """Each connector's config, its verdict, and the state of its task in Java."""
    sink = lines.sink | {"file": folder / "other.out"}
    outbox = {"transforms": "box", "transforms.box.type": "io.debezium.transforms.outbox.EventRouter"}
    capture = STRINGS | {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": "127.0.0.1",
        "database.port": database.port,
        "database.user": "postgres",
        "database.password": PASSWORD,
        "database.dbname": database.name,
        "plugin.name": "pgoutput",
        "topic.prefix": database.name,
    }
    letters = {
        "errors.deadletterqueue.topic.name": f"{lines.topic}-dead",
        "errors.deadletterqueue.topic.replication.factor": 1,
    }
    return {
        "source": (lines.source, "runs", "RUNNING"),
        "sink é": (lines.sink, "runs", "RUNNING"),
        "json": (
            lines.source | {"topic": f"{lines.topic}-json", "value.converter": JSON_CONVERTER},
            "differs",
            "RUNNING",
        ),
        "lettered": (sink | letters, "differs", "RUNNING"),
        "outbox": (sink | outbox, "needs", "RUNNING"),
        "capture": (capture, "needs", "RUNNING"),
        "doomed": (lines.source | {"value.converter": BYTES_CONVERTER}, "needs", "FAILED"),
    }


@pytest.mark.long
def test_each_connector_of_a_java_worker_gets_the_right_verdict(culvert, kafka, own_folder, tmp_path):
    lines, cluster = Lines(kafka, tmp_path), new_cluster()
    kafka.create_topic(f"{lines.topic}-json")
    lines.add(1)
    with PostgresServer(own_folder / "postgres", ["wal_level=logical"]) as server:
        mix = a_mix(lines, Postgres(server.port), tmp_path)
        java = culvert.serve(settings=cluster | JAVA | {"plugin.path": provision.debezium().parent}, java=True)
        for name, (config, _, state) in mix.items():
            java.api.put(config | {"name": name})
            await_states(java, name, "RUNNING", state)

        def snapshot():
            configs = kafka.read(cluster["config.storage.topic"])
            return java.api.call_json("GET", "/connectors?expand=info&expand=status"), len(configs)

        before = snapshot()
        status, entries = check_json(culvert, java.api.url)
        assert snapshot() == before
        java.kill()

    expected = {name: verdict for name, (_, verdict, _) in mix.items()}
    assert (status, verdicts(entries)) == (2, expected)
    assert "replace.null.with.default" in messages(entries["json"], "note")
    assert "errors.tolerance=all" in messages(entries["lettered"], "warning")
    assert "transforms.box.type" in messages(entries["outbox"], "error")
    assert "connector.class" in messages(entries["capture"], "error")
    assert "value.converter" in messages(entries["doomed"], "error")
    assert PASSWORD not in json.dumps(entries)

    # Culvert then does with the saved reply what the verdicts have said.
    reply = culvert.write("reply.json", before[0])
    assert verdicts(check_json(culvert, reply)[1]) == expected
    worker = culvert.serve(connector_files=[reply])
    await_states(worker, "doomed", "RUNNING", "FAILED")
    for name in (name for name, verdict in expected.items() if verdict != "needs"):
        await_states(worker, name, "RUNNING", "RUNNING")
    assert {"outbox", "capture"} & set(worker.api.call_json("GET", "/connectors")) == set()


def test_a_connect_behind_a_password_and_tls(culvert):
    authority = Identity.create("authority")
    client = Identity.create("client", authority)
    trusted = culvert.write("ca.pem", authority.certificate_pem())
    own = culvert.write("client.pem", client.key_pem() + client.certificate_pem())
    context = ssl.create_default_context(cafile=trusted)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.load_cert_chain(own)
    settings = password_settings(culvert, f"ann: {PASSWORD}") | {
        "listeners.https.ssl.keystore.location": culvert.write("w.p12", Identity.create("w", authority).keystore("pw")),
        "listeners.https.ssl.keystore.password": "pw",
        "listeners.https.ssl.truststore.location": trusted,
        "listeners.https.ssl.client.auth": "required",
    }
    api = culvert.serve(settings=settings, api=Api(tls=context, headers=basic("ann", PASSWORD))).api
    api.call_json("POST", "/connectors", IDLE)

    def outcome(*arguments, **environment):
        result = culvert.execute("check", *arguments, environment=environment)
        assert "sesame" not in result.stdout + result.stderr
        return result.returncode, result.stdout

    tls = ["--truststore", trusted, "--keystore", own]
    stores = ["--truststore", culvert.write("ca.p12", authority.truststore("one"))]
    stores += ["--keystore", culvert.write("client.p12", client.keystore("two"))]
    store_passwords = {"CULVERT_TRUSTSTORE_PASSWORD": "one", "CULVERT_KEYSTORE_PASSWORD": "two"}
    for status, report in (
        outcome(api.url, *tls, "--user", "ann", CULVERT_PASSWORD=PASSWORD),
        outcome(api.url, *stores, "--user", f"ann:{PASSWORD}", **store_passwords),
        outcome(f"https://ann:open%2Fsesame%401@{api.address}/connectors", *tls),
    ):
        assert (status, "idle: runs\n" in report) == (0, True)
    for (status, report), cause in (
        (outcome(api.url, *tls), "401 Unauthorized; give a login"),
        (outcome(f"https://ann:sesame@{api.address}", *tls), "401 Unauthorized"),
        (outcome(api.url, *tls, "--user", "ann"), "--user needs CULVERT_PASSWORD"),
        (outcome(api.url, "--keystore", own), "--truststore"),
        (outcome(api.url, *stores), "CULVERT_TRUSTSTORE_PASSWORD"),
    ):
        assert (status, cause in report) == (1, True)


class Canned(LoopbackServer):
    def __init__(self, reply):
        super().__init__()
        self.reply, self.requests = reply, []

    def answer(self, request):
        self.requests.append((request.method, request.target))
        return self.reply


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        (Reply(200, b"{}"), 0, "0 connector(s)"),
        (Reply(200, b'["a"]'), 1, "older than 2.3"),
        (Reply(200, b"<html>"), 1, "not Connect's JSON"),
        (Reply(200, b'{"version": "4.1.1"}'), 1, "no configs"),
        (Reply(302, headers={"Location": "/login"}), 1, "302 Found"),
        (None, 1, "cannot reach Connect"),
    ],
)
def test_one_get_is_all_that_is_sent_whatever_the_answer(reply, status, words, culvert):
    with Canned(reply) as server:
        result = culvert.execute("check", f"{server.endpoint}/team/")
    assert (result.returncode, words in result.stdout) == (status, True)
    assert server.requests == [("GET", "/team/connectors?expand=info")]


def test_run_refuses_a_url_and_does_not_repeat_it(culvert):
    result = culvert.execute("run", *culvert.files(), f"http://ann:sesame@127.0.0.1:{free_port()}")
    assert (result.returncode, "only `check`" in result.stderr, "sesame" in result.stderr) == (2, True, False)
