"""Reaching a database: URLs, passwords, TLS and outages."""

import os
import shutil
import subprocess
from urllib.parse import quote

import pytest
from cryptography import x509

from harness import provision
from harness.certificates import Identity, as_jks
from harness.database_servers import MariadbServer, MysqlServer, PostgresServer
from harness.databases import PASSWORD, Mariadb, Mysql, Postgres
from support.culvert import await_outage, drain_and_stop
from support.jdbc import BY_ID, CONVERTERS, TableSink, TableSource, add_events, create_events, log_of_failure
from support.manual import example_settings

STORE_PASSWORD = "store-s3cret"


def test_a_wrong_password_is_named_and_no_password_is_logged(culvert, kafka, served_database, jdbc_driver):
    create_events(served_database)
    add_events(served_database, None)
    url, user = served_database.url, served_database.name
    bare = {"connection.user": None, "connection.password": None}
    right = TableSource(
        kafka, served_database, BY_ID | bare | {"connection.url": f"{url}?user={user}&password={PASSWORD}"}
    )
    worker = culvert.start(right)
    right.wait_for(worker, "events", 1)
    logs = [worker.log()]
    wrong_logins = [{"connection.password": f"not-{PASSWORD}"}]
    # The jars read a URL's login by rules of their own.
    if jdbc_driver == "native":
        wrong_logins.append({"connection.url": f"{url}?password={quote(f'&{PASSWORD}')}"})
        wrong_logins.append({"connection.url": url.replace("//", f"//{user}:not-{PASSWORD}@")})
    for settings in wrong_logins:
        for job in (TableSource(kafka, served_database, BY_ID | settings), TableSink(kafka, served_database, settings)):
            logs += [
                log_of_failure(culvert, job),
                culvert.execute("-v", "check", "--connect", *culvert.files(job)).stdout,
            ]
            assert all("check `connection.user` and `connection.password`" in log for log in logs[-2:])
    assert PASSWORD not in "".join(logs)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"connection.url": f"oracle:thin:ann/{PASSWORD}@db:1521:x"}, "this is not a URL such as jdbc:"),
        ({"culvert.jdbc.driver": "jar"}, "SQLite has only its native driver"),
        ({"connection.url": "jdbc:postgresql://db/x?sslhostnameverifier=y"}, "`sslhostnameverifier` is not supported"),
        ({"table.whitelist": "view_a,view_b", "inline.views.definitions": "(SELECT 1)"}, "1 definition(s), and"),
        ({"db.timezone": "Mars/Olympus"}, "`Mars/Olympus` is not a time zone"),
        ({"query": "SELECT 1", "table.whitelist": "t"}, "excludes `query`"),
    ],
)
def test_check_names_a_mistake_offline(settings, words, culvert, kafka, sqlite):
    result = culvert.execute("check", *culvert.files(TableSource(kafka, sqlite, BY_ID | settings)))
    assert (result.returncode, words in result.stdout, PASSWORD in result.stdout) == (2, True, False)


def test_the_manuals_configs_pass_the_check(culvert, kafka, sqlite):
    jobs = [TableSource(kafka, sqlite, {}), TableSink(kafka, sqlite)]
    jobs[0].config = example_settings("docs/jdbc-source.md", "The JDBC source")
    jobs[1].config = example_settings("docs/jdbc-sink.md", "The JDBC sink")
    assert "0 error(s), 0 warning(s)" in culvert.execute("check", *culvert.files(*jobs, settings=CONVERTERS)).stdout


@pytest.mark.long
@pytest.mark.parametrize(("server_class", "database_class"), [(PostgresServer, Postgres), (MysqlServer, Mysql)])
@pytest.mark.also_through_jar
def test_a_restart_is_waited_out_and_dead_letters_nothing(server_class, database_class, culvert, kafka, own_folder):
    with server_class(own_folder) as server:
        database = database_class(server.port)
        create_events(database)
        add_events(database, None)
        database.execute("create table target (id int)")
        retrying = {"connection.backoff.ms": 500, "errors.tolerance": "all"}
        source, sink = (
            TableSource(kafka, database, BY_ID | retrying | {"table.whitelist": "events"}),
            TableSink(kafka, database, retrying),
        )
        letters = {"topic.name": f"{sink.name}-dead", "topic.replication.factor": 1}
        sink.config |= {f"errors.deadletterqueue.{key}": value for key, value in letters.items()}
        sink.send_rows([{"id": 1}])
        worker = culvert.serve(source, sink)
        source.wait_for(worker, "events", 1)
        sink.wait_until_drained(worker)

        server.stop()
        sink.send_rows([{"id": 2}])
        for job in (source, sink):
            await_outage(worker, job, "database")
        server.start()
        add_events(database, None)
        assert len(source.wait_for(worker, "events", 2)) == 2
        drain_and_stop(worker, sink)
        assert database.execute("select id from target order by 1") == [(1,), (2,)]
        assert kafka.read(f"{sink.name}-dead") == []


@pytest.fixture
def tls_files(own_folder):
    """An authority, a stranger, and the server's and a client's certificates, in the formats that users have."""
    authority = Identity.create("authority")
    server, client = (Identity.create(name, authority) for name in ("server", "client"))
    files = {
        "ca.pem": authority.certificate_pem(),
        "ca.p12": authority.truststore(STORE_PASSWORD),
        "stranger.pem": Identity.create("stranger").certificate_pem(),
        "server.pem": server.certificate_pem(),
        "server.key": server.key_pem(),
        "client.pem": client.certificate_pem(),
        "client.key": client.key_pem(),
        "client.pk8": client.key_der(),
        "client.p12": client.keystore(STORE_PASSWORD),
    }
    for name, content in files.items():
        (own_folder / name).write_bytes(content)
    (own_folder / "server.key").chmod(0o600)
    return own_folder


def connects(culvert, kafka, database, parameters, host="127.0.0.1", **options):
    url = f"{database.url.replace('127.0.0.1', host)}?{parameters}"
    result = culvert.execute(
        "check", "--connect", *culvert.files(TableSink(kafka, database, {"connection.url": url})), **options
    )
    assert STORE_PASSWORD not in result.stdout
    return result.returncode == 0 or result.stdout


@pytest.mark.native_only
def test_postgres_over_tls(culvert, kafka, tls_files, postgres):
    options = {"ssl_cert_file": "server.pem", "ssl_key_file": "server.key", "ssl_ca_file": "ca.pem"}
    server = PostgresServer(
        tls_files / "server", ["ssl=on", *(f"{key}={tls_files / it}" for key, it in options.items())]
    )
    server.allow("hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-ca")
    if server.user:
        shutil.chown(tls_files / "server.key", server.user)
    own, trusted = f"sslcert={tls_files}/client.pem&sslkey={tls_files}/client", f"sslrootcert={tls_files}/ca.pem"
    with server:
        database = Postgres(server.port)

        def outcome(parameters, host="127.0.0.1"):
            return connects(culvert, kafka, database, parameters, host)

        assert outcome(f"{own}.key") is True
        assert outcome(f"sslmode=verify-full&{trusted}&{own}.pk8") is True
        assert outcome(f"ssl=true&{trusted}&sslkey={tls_files}/client.p12&sslpassword={STORE_PASSWORD}") is True
        assert outcome(f"sslmode=verify-ca&{trusted}&{own}.key", "localhost") is True
        assert "mismatch" in outcome(f"ssl=true&{trusted}&{own}.key", "localhost")
        assert "certificate verify failed" in outcome(
            f"sslmode=verify-ca&sslrootcert={tls_files}/stranger.pem&{own}.key"
        )
        assert outcome(f"ssl=require&{own}.key") is True
        assert outcome(f"channelBinding=require&{own}.key") is True
        assert "client certificate" in outcome("sslmode=require")
        assert "no encryption" in outcome("sslmode=disable")
    assert "does not support TLS" in connects(culvert, kafka, postgres, "sslmode=require")
    assert "does not support TLS" in connects(culvert, kafka, postgres, "ssl=require")
    assert "channel binding" in connects(culvert, kafka, postgres, "channelBinding=require")


@pytest.mark.native_only
def test_mysql_over_tls(culvert, kafka, tls_files):
    options = {"ssl-cert": "server.pem", "ssl-key": "server.key", "ssl-ca": "ca.pem"}

    def store(role, name):
        path = as_jks(tls_files / name, STORE_PASSWORD)
        return f"{role}CertificateKeyStoreUrl=file:{path}&{role}CertificateKeyStorePassword={STORE_PASSWORD}"

    trusted, own = store("trust", "ca.p12"), store("client", "client.p12")
    with MysqlServer(tls_files / "server", [f"{key}={tls_files / it}" for key, it in options.items()]) as server:
        database = Mysql(server.port)

        def outcome(parameters, host="127.0.0.1"):
            return connects(culvert, kafka, database, parameters, host)

        assert outcome("useSSL=false&allowPublicKeyRetrieval=true") is True
        database.execute(f"alter user {database.name} require x509")
        assert outcome(f"sslMode=REQUIRED&{own}") is True
        assert outcome(f"sslmode=require&{own}") is True
        assert "certificate verify failed" in outcome(f"ssl-mode=VERIFY_CA&{own}")
        assert outcome(f"sslMode=VERIFY_IDENTITY&{trusted}&{own}") is True
        assert outcome(f"sslMode=VERIFY_CA&{trusted}&{own}", "localhost") is True
        assert "mismatch" in outcome(f"sslMode=VERIFY_IDENTITY&{trusted}&{own}", "localhost")
        assert "certificate verify failed" in outcome(
            f"verifyServerCertificate=true&serverSslCert={tls_files}/stranger.pem&{own}"
        )
        assert "certificate verify failed" in outcome(
            f"sslMode=VERIFY_CA&serverSslCert={tls_files}/stranger.pem&{own}", "localhost"
        )
        assert outcome(f"sslMode=REQUIRED&{own}&enabledTLSProtocols=TLSv1.2,TLSv1.3") is True
        assert outcome(f"sslMode=REQUIRED&{own}&tlsVersions=TLSv1.3") is True
        by_system = {"environment": {"SSL_CERT_FILE": str(tls_files / "ca.pem")}}
        assert connects(culvert, kafka, database, f"sslMode=VERIFY_CA&{own}", **by_system) is True
        assert "certificate verify failed" in outcome(f"sslMode=VERIFY_CA&{own}")
        assert "Access denied" in outcome("sslMode=REQUIRED")


@pytest.mark.long
@pytest.mark.parametrize("version", [1, 3])
@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
@pytest.mark.native_only
def test_a_trusted_certificate_that_signs_itself(kind, version, culvert, kafka, own_folder):
    """`openssl req -x509` makes it an authority, and names the host only in its subject."""
    key, certificate = own_folder / "server.key", own_folder / "server.pem"
    request = ["req", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-subj", "/CN=localhost", "-out", certificate]
    subprocess.run(
        [
            provision.postgres() / "openssl",
            *request,
            "-x509" if version == 3 else "-x509v1",
            *["-config", "/dev/null"] * (version == 1),
        ],
        capture_output=True,
        check=True,
    )
    assert x509.load_pem_x509_certificate(certificate.read_bytes()).version.name == f"v{version}"
    if kind == "postgres":
        server = PostgresServer(
            own_folder / "server", ["ssl=on", f"ssl_cert_file={certificate}", f"ssl_key_file={key}"]
        )
        shutil.chown(key, server.user or os.geteuid())
        database_class, parameters = Postgres, f"sslmode=verify-full&sslrootcert={certificate}"
    else:
        server = MariadbServer(own_folder / "server", [f"ssl-cert={certificate}", f"ssl-key={key}"])
        database_class, parameters = Mariadb, f"sslMode=verify-full&serverSslCert={certificate}"
    with server:
        database = database_class(server.port)
        assert connects(culvert, kafka, database, parameters, "localhost") is True
        assert "certificate verify failed" in connects(
            culvert, kafka, database, parameters.partition("&")[0], "localhost"
        )


def test_a_mariadb_user_logs_in_with_ed25519(culvert, kafka, mariadb):
    mariadb.execute(f"alter user {mariadb.name} identified via ed25519 using password('{PASSWORD}')")
    assert connects(culvert, kafka, mariadb, "") is True


@pytest.mark.parametrize("method", ["md5", "password"])
def test_postgres_older_kinds_of_login(method, culvert, kafka, own_folder):
    server = PostgresServer(own_folder, ["password_encryption=md5"])
    server.allow(f"host all all 127.0.0.1/32 {method}")
    with server:
        database = Postgres(server.port)
        assert connects(culvert, kafka, database, "") is True
        assert "check `connection.user`" in connects(culvert, kafka, database, "password=wrong")
