"""The servers that all tests share, by name. Each function runs one, and yields its address."""

from contextlib import contextmanager

from harness.database_servers import MariadbServer, MysqlServer, PostgresServer
from harness.registry import RegistryServer
from harness.servers import AzuriteServer, MinioServer
from harness.stand_ins import StandInServer
from support.broker import small_broker
from support.secured import secured_broker

NO_SYNC = ["innodb-flush-log-at-trx-commit=2"]


@contextmanager
def _kafka(folder):
    with small_broker(folder) as broker:
        yield broker.bootstrap


@contextmanager
def _minio(folder):
    with MinioServer(folder) as server:
        yield server.endpoint


@contextmanager
def _azurite(folder):
    with AzuriteServer(folder) as server:
        yield server.endpoint


@contextmanager
def _registry(folder):
    with RegistryServer(folder) as server:
        yield server.url


@contextmanager
def _postgres(folder):
    with PostgresServer(folder, ["fsync=off"]) as server:
        yield server.port


@contextmanager
def _mysql(folder):
    with MysqlServer(folder, NO_SYNC) as server:
        yield server.port


@contextmanager
def _mariadb(folder):
    with MariadbServer(folder, NO_SYNC) as server:
        yield server.port


@contextmanager
def _stand_ins(folder):
    with StandInServer(folder) as server:
        yield server.ports


LAUNCHERS = {
    "kafka": _kafka,
    "secured-kafka": secured_broker,
    "minio": _minio,
    "azurite": _azurite,
    "registry": _registry,
    "postgres": _postgres,
    "mysql": _mysql,
    "mariadb": _mariadb,
    "stand-ins": _stand_ins,
}
