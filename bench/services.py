"""The servers of one benchmark run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from confluent_kafka import Consumer

from bench.registry import event_registry
from harness.certificates import Identity
from harness.database_servers import MysqlServer, PostgresServer
from harness.databases import Database, Mysql, Postgres
from harness.kafka import Kafka, Record
from harness.names import unique_name
from harness.provision import ROOT
from harness.servers import KafkaServer, MinioServer, servers_folder
from harness.store import Store
from harness.waiting import wait_until

# Not the system's temporary folder, which may be memory: a run writes gigabytes.
OUTPUT = ROOT / "target" / "bench"


class Services:
    """Servers that last as long as `stack`. A database's starts when it is first asked for."""

    def __init__(self, stack: ExitStack, has_tls: bool) -> None:
        self._stack, self._folder = stack, stack.enter_context(servers_folder(OUTPUT))
        broker = stack.enter_context(KafkaServer(self._folder / "kafka", {"log.segment.delete.delay.ms": 0}))
        self.kafka = Kafka(broker.bootstrap)
        authority = Identity.create("authority") if has_tls else None
        # What a worker needs to trust the store.
        self.environment = _trust(authority, self._folder) if authority else {}
        identity = Identity.create("store", authority) if authority else None
        minio = stack.enter_context(MinioServer(self._folder / "minio", identity))
        self.store = Store(minio.endpoint, self.environment.get("SSL_CERT_FILE"))
        self.registry_url = stack.enter_context(event_registry())
        _warm_coordinator(self.kafka)

    def new_database(self, kind: str) -> Database:
        return Postgres(self._postgres.port) if kind == Postgres.kind else Mysql(self._mysql.port)

    @cached_property
    def _postgres(self) -> PostgresServer:
        # Another user may not be able to enter the checkout.
        folder = self._stack.enter_context(servers_folder()) if PostgresServer.user else self._folder
        return self._stack.enter_context(PostgresServer(folder / "postgres"))

    @cached_property
    def _mysql(self) -> MysqlServer:
        return self._stack.enter_context(MysqlServer(self._folder / "mysql"))


@contextmanager
def running_services(has_tls: bool) -> Iterator[Services]:
    """Fresh servers, which are stopped and whose data is removed when the block ends."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        yield Services(stack, has_tls)


def _trust(authority: Identity, folder: Path) -> dict[str, str]:
    """The variables with which Culvert and Java trust `authority`. Their files go into `folder`."""
    password = "benchmark"
    (pem := folder / "authority.pem").write_bytes(authority.certificate_pem())
    (truststore := folder / "authority.p12").write_bytes(authority.truststore(password))
    java = f"-Djavax.net.ssl.trustStore={truststore} -Djavax.net.ssl.trustStorePassword={password}"
    return {"SSL_CERT_FILE": str(pem), "JAVA_TOOL_OPTIONS": java}


def _warm_coordinator(kafka: Kafka) -> None:
    """A broker's first group is slow to form, which must not count against the first worker.

    A consumer must be the first to ask: librdkafka's admin client can crash if it lists a group's offsets before the
    coordinator is up.
    """
    name = unique_name()
    kafka.create_topic(name)
    kafka.produce([Record(name, b"warm")])
    consumer = Consumer(kafka.client_config | {"group.id": name, "auto.offset.reset": "earliest"})
    consumer.subscribe([name])
    wait_until(lambda: consumer.poll(0.1) is not None, "the broker's first group", interval=0)
    kafka.assignments(name)
    kafka.commits(name)
    consumer.close()
