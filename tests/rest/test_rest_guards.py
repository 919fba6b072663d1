"""Who may use the REST API, and what it does with a bad client."""

import re
import socket
import ssl
from contextlib import ExitStack
from dataclasses import replace

import pytest
import yaml

from harness.certificates import Identity
from harness.rest import Api
from harness.servers import free_port
from support.connectors import await_states
from support.passwords import basic, password_settings
from support.secured import PASSWORD, SECRET_MARKER, STORE_PASSWORD

IDLE = {"connector.class": "FileStreamSink", "topics": "t"}
STOPPED = {"name": "idle", "config": IDLE, "initial_state": "STOPPED"}


@pytest.mark.parametrize("through_kafka_opts", [False, True])
def test_every_route_but_the_health_check_needs_the_password(culvert, through_kafka_opts):
    settings, environment = password_settings(culvert, f"\ufeffann: {PASSWORD} \r\nnobody:\r\n"), {}
    if through_kafka_opts:
        environment["KAFKA_OPTS"] = f"-Xmx1g -Djava.security.auth.login.config={settings.pop('culvert.rest.jaas.file')}"
    worker = culvert.serve(settings=settings, environment=environment)
    ann = replace(worker.api, headers=basic("ann", PASSWORD))
    routes = yaml.safe_load(ann.call("GET", "/openapi.yaml").text)["paths"] | {
        path: ["get"]
        for path in ("/ui/overview", "/ui/connectors/a", "/ui/page.js", "/nowhere", "/health/../connectors")
    }
    for path, methods in routes.items():
        for method in set(methods) - {"parameters"}:
            reply = worker.api.call(method.upper(), re.sub(r"\{\w+}", "0", path))
            assert reply.status == (200 if path == "/health" else 401), (method, path)
    for wrong in (basic("ann", PASSWORD[:-1]), basic("bob", PASSWORD), basic("nobody", ""), {"Authorization": "Basic"}):
        reply = worker.api.call("GET", "/connectors", headers=wrong)
        assert (reply.status, reply.headers["WWW-Authenticate"][:5]) == (401, "Basic")
    assert ann.call("POST", "/connectors", STOPPED).status == 201
    assert SECRET_MARKER not in worker.log()


@pytest.mark.parametrize(
    ("passwords", "more", "cause"),
    [
        ("# nobody yet", {}, "has no line of the form"),
        ("ann: é".encode("latin-1"), {}, "ann: the value is not valid UTF-8"),
        ("ann: x", {"rest.extension.classes": "com.example.Ldap"}, "`com.example.Ldap` is not supported"),
        ("ann: x", {"rest.extension.classes": ""}, "set `rest.extension.classes="),
        ("ann: x", {"culvert.rest.jaas.file": ""}, "name the JAAS file"),
        ("ann: x", {"listeners": "https://127.0.0.1:1"}, "an HTTPS listener needs this key"),
        ("ann: x", {"listeners": "127.0.0.1:1"}, "is not of the form"),
    ],
)
def test_a_protection_that_cannot_be_given_opens_no_listener(culvert, passwords, more, cause):
    settings = {"listeners": Api().url} | password_settings(culvert, passwords) | more
    result = culvert.execute("run", *culvert.files(settings=settings))
    assert (result.returncode, "REST API is at" in result.stderr) == (2, False)
    assert cause in result.stderr


def test_connectors_from_files_run_even_if_the_api_cannot(culvert, new_job):
    """Workers that share a worker file share its port."""
    job, holder = new_job(), culvert.serve()
    for settings in ({"listeners": holder.api.url}, {"rest.extension.classes": "com.example.Ldap"}):
        job.send_numbered(3)
        assert "REST API is at" not in culvert.drain(job, settings).log()
    result = culvert.execute("run", *culvert.files(settings={"listeners": holder.api.url}))
    assert (result.returncode, "cannot listen" in result.stderr) == (1, True)


@pytest.mark.parametrize("prefix", ["listeners.https.", ""])
def test_https_with_client_certificates(culvert, prefix):
    authority = Identity.create("authority")
    contexts = {}
    for name, issuer in (("friend", authority), ("stranger", Identity.create("other")), ("bare", None)):
        contexts[name] = ssl.create_default_context(cadata=authority.certificate_pem().decode())
        contexts[name].verify_flags &= ~ssl.VERIFY_X509_STRICT
        if issuer:
            client = Identity.create(name, issuer)
            contexts[name].load_cert_chain(culvert.write(name, client.key_pem() + client.certificate_pem()))
    stores = {
        "ssl.keystore.location": culvert.write("own.p12", Identity.create("w", authority).keystore(STORE_PASSWORD)),
        "ssl.keystore.password": STORE_PASSWORD,
        "ssl.truststore.location": culvert.write("ca.pem", authority.certificate_pem()),
        "ssl.client.auth": "required",
    }
    worker = culvert.serve(settings={prefix + key: it for key, it in stores.items()}, api=Api(tls=contexts["friend"]))
    assert worker.api.call("POST", "/connectors", STOPPED).headers["Location"] == f"{worker.api.url}/connectors/idle"
    assert not any(replace(worker.api, tls=contexts[name]).is_healthy() for name in ("stranger", "bare"))
    assert "unknown key" not in worker.log()


def test_the_admin_routes_move_to_their_own_listener(culvert):
    admin = Api()
    api = culvert.serve(settings={"admin.listeners": admin.url}).api
    statuses = [it.call("GET", path).status for it in (api, admin) for path in ("/connectors", "/admin/loggers")]
    assert statuses == [200, 404, 404, 200]


def test_only_the_allowed_origins_change_a_connector(culvert):
    allowed = {"access.control.allow.origin": "https://console.example", "access.control.allow.methods": "GET,put"}
    api = culvert.serve(settings=allowed).api
    api.call_json("POST", "/connectors", STOPPED)
    for origin, method, route, status in (
        ("https://other.example", "PUT", "/stop", 403),
        ("null", "POST", "/restart", 403),
        (f"http://127.0.0.1:{free_port()}", "POST", "/restart", 403),
        ("https://console.example", "POST", "/restart", 403),
        ("https://console.example", "PUT", "/stop", 204),
        ("https://console.example", "OPTIONS", "/stop", 200),
        (api.url, "POST", "/restart", 204),
    ):
        reply = api.call(method, f"/connectors/idle{route}", headers={"Origin": origin})
        assert reply.status == status, (origin, method)
        assert ("Access-Control-Allow-Origin" in reply.headers) == (origin == "https://console.example")


def test_a_body_that_is_too_large_or_malformed_is_refused(culvert):
    api = culvert.serve().api
    # The refusal does not wait for the body, which never comes.
    assert api.call("POST", "/connectors", b"", {"Content-Length": str(17 << 20)}).status == 413
    for body in (b"", b"[]", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b'{"name": 1, "config": []}'):
        reply = api.call("POST", "/connectors", body)
        assert (reply.status, reply.json["error_code"]) == (400, 400), body[:20]
    for name in ("%FF", "..", "%20a", "a%00"):
        assert api.call("PUT", f"/connectors/{name}/config", IDLE).status == 400, name
    assert api.call_json("GET", "/connectors") == []


def test_a_body_as_an_editor_has_saved_it_is_read(culvert):
    api, text = culvert.serve().api, '{"connector.class": "FileStreamSink",\r\n "topics": "t", "note": "é"}\r\n'
    for encoding in ("utf-8-sig", "utf-16"):
        assert api.call_json("PUT", "/connectors/a/config", text.encode(encoding))["config"]["note"] == "é"
    assert "UTF-8" in api.call("PUT", "/connectors/a/config", text.encode("latin-1")).json["message"]


def test_slow_clients_do_not_hold_up_the_rest(culvert):
    api = culvert.serve().api
    beginnings = [b"", b"GET /connec", b"POST /connectors HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"]
    with ExitStack() as sockets:
        slow = []
        for number in range(600):
            slow.append(sockets.enter_context(socket.create_connection(("127.0.0.1", api.port))))
            slow[-1].sendall(beginnings[number % 3])
        assert api.call("POST", "/connectors", STOPPED).status == 201
        # It was served while they were still waiting, and the oldest had made room.
        with pytest.raises(BlockingIOError):
            slow[-1].recv(1, socket.MSG_DONTWAIT)
        assert slow[0].recv(1) == b""


def test_the_page_the_metrics_and_the_log_show_no_secret(culvert, new_job, postgres):
    providers = {"config.providers": "env", "config.providers.env.class": "EnvVarConfigProvider"}
    worker = culvert.serve(settings=providers, environment={"SECRET": f"{SECRET_MARKER}-env"})
    api, job = worker.api, new_job({"aws.secret.access.key": "${env:SECRET}"})
    api.call_json("PUT", "/admin/loggers/root", {"level": "TRACE"})
    source = postgres.config | {"connector.class": "JdbcSourceConnector", "mode": "bulk", "topic.prefix": "p"}
    source |= {"name": "db", "connection.password": PASSWORD, "connection.url": f"{postgres.url}?password={PASSWORD}"}
    job.send_numbered(1)
    for config in (job.config, source):
        api.put(config)
        await_states(worker, config["name"], "RUNNING", "FAILED")
    assert api.call_json("GET", f"/connectors/{job.name}/config")["aws.secret.access.key"] == "${env:SECRET}"
    details = [f"/ui/connectors/{name}{part}" for name in (job.name, "db") for part in ("", "/offsets")]
    shown = [api.call("GET", path).text for path in ("/ui/overview", *details, "/metrics", "/connectors?expand=status")]
    refused = api.call("PUT", "/connectors/db/config", source | {"mode": "${env:SECRET}"})
    assert refused.status == 400
    assert SECRET_MARKER not in "".join([*shown, refused.text, worker.log()])
