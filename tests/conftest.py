"""One of each server for the whole run, and the fixtures that give each test its own corner of them."""

import os
import signal
from contextlib import ExitStack
from itertools import chain, zip_longest
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from harness.database_servers import MariadbServer, MysqlServer, PostgresServer  # noqa: E402
from harness.databases import Mariadb, Mysql, Postgres, Sqlite  # noqa: E402
from harness.kafka import Kafka  # noqa: E402
from harness.registry import demand_registry, registry_on_demand  # noqa: E402
from harness.servers import MinioServer, servers_folder  # noqa: E402
from harness.store import Store  # noqa: E402
from support.culvert import DEBUG_BUILD, Culvert  # noqa: E402
from support.job import Job  # noqa: E402
from support.s3_proxy import S3Proxy  # noqa: E402
from support.secured import Secured, secured_broker  # noqa: E402

ADDRESSES = pytest.StashKey[dict]()
NO_SYNC = ["innodb-flush-log-at-trx-commit=2"]


def addresses(config):
    """Where the shared servers listen. The process that leads the run starts them, and stops them as it ends."""
    if hasattr(config, "workerinput"):
        return config.workerinput["addresses"]
    if ADDRESSES not in config.stash:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        servers = ExitStack()
        config.add_cleanup(servers.close)
        folder = servers.enter_context(servers_folder())
        config.stash[ADDRESSES] = {
            **servers.enter_context(secured_broker(folder / "kafka")),
            "store": servers.enter_context(MinioServer(folder / "minio")).endpoint,
            "postgres": servers.enter_context(PostgresServer(folder / "postgres", ["fsync=off"])).port,
            "mysql": servers.enter_context(MysqlServer(folder / "mysql", NO_SYNC)).port,
            "mariadb": servers.enter_context(MariadbServer(folder / "mariadb", NO_SYNC)).port,
            "registry": servers.enter_context(registry_on_demand(folder / "registry")),
        }
    return config.stash[ADDRESSES]


def pytest_configure_node(node):
    node.workerinput["addresses"] = addresses(node.config)


def pytest_collection_modifyitems(items):
    """Starts the long tests first. xdist deals tests out in pairs, so each is paired with a short one."""
    long = [item for item in items if item.get_closest_marker("long")]
    short = [item for item in items if item not in long]
    items[:] = filter(None, chain.from_iterable(zip_longest(long, short)))


@pytest.fixture(scope="session")
def kafka(pytestconfig):
    return Kafka(addresses(pytestconfig)["kafka"])


@pytest.fixture(scope="session")
def secured(pytestconfig):
    """The other listeners of the same broker."""
    return Secured(**addresses(pytestconfig)["secured"])


@pytest.fixture(scope="session")
def store(pytestconfig):
    return Store(addresses(pytestconfig)["store"])


@pytest.fixture(scope="session")
def registry(pytestconfig):
    """The URL of a real schema registry, which starts only if a test asks for it."""
    return demand_registry(addresses(pytestconfig)["registry"])


@pytest.fixture
def culvert(kafka, tmp_path):
    binary = Path(os.environ.get("CULVERT_BINARY", DEBUG_BUILD / "culvert")).resolve()
    with Culvert(binary, kafka.bootstrap, tmp_path) as culvert:
        yield culvert


@pytest.fixture
def new_job(kafka, store):
    return lambda settings=None, partitions=1: Job.create(kafka, store, settings, partitions)


@pytest.fixture
def proxy(store):
    with S3Proxy(store.endpoint) as proxy:
        yield proxy


@pytest.fixture
def postgres(pytestconfig):
    return Postgres(addresses(pytestconfig)["postgres"])


@pytest.fixture
def mysql(pytestconfig):
    return Mysql(addresses(pytestconfig)["mysql"])


@pytest.fixture
def mariadb(pytestconfig):
    return Mariadb(addresses(pytestconfig)["mariadb"])


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path)


@pytest.fixture(params=["postgres", "mysql", "mariadb", "sqlite"])
def database(request):
    """One suite tests every dialect."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgres", "mysql", "mariadb"])
def served_database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def own_folder():
    """For servers that a test starts for itself."""
    with servers_folder() as folder:
        yield folder
