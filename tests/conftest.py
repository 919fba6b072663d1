"""Fixtures that give each test its own corner of the shared servers, which start only when a test needs them."""

import os
import signal
from contextlib import ExitStack
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from harness.blob_store import BlobStore  # noqa: E402
from harness.databases import Mariadb, Mysql, Postgres, Sqlite  # noqa: E402
from harness.kafka import Kafka  # noqa: E402
from harness.on_demand import demand_server, servers_on_demand  # noqa: E402
from harness.servers import servers_folder  # noqa: E402
from harness.store import Store  # noqa: E402
from support.culvert import DEBUG_BUILD, Culvert  # noqa: E402
from support.gcs import GcsProxy, GcsStore  # noqa: E402
from support.job import Job  # noqa: E402
from support.s3_proxy import S3Proxy  # noqa: E402
from support.shared_servers import LAUNCHERS  # noqa: E402

OWNER_URL = pytest.StashKey[str]()


def owner_url(config):
    """Where to ask for a shared server. The process that leads the run owns them, and stops them as it ends."""
    if hasattr(config, "workerinput"):
        return config.workerinput["owner_url"]
    if OWNER_URL not in config.stash:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        config.stash[OWNER_URL] = cleanup.enter_context(servers_on_demand(LAUNCHERS))
    return config.stash[OWNER_URL]


def pytest_configure_node(node):
    node.workerinput["owner_url"] = owner_url(node.config)


def pytest_collection_modifyitems(items):
    """Starts the long tests first. xdist deals tests out in pairs, so each is paired with a short one."""
    long = [item for item in items if item.get_closest_marker("long")]
    short = [item for item in items if item not in long]
    items[:] = filter(None, chain.from_iterable(zip_longest(long, short)))


@pytest.fixture(scope="session")
def shared_server(pytestconfig):
    """Gives the address of one of `LAUNCHERS`, and starts it if no test has yet."""
    return partial(demand_server, owner_url(pytestconfig))


@pytest.fixture(scope="session")
def kafka(shared_server):
    return Kafka(shared_server("kafka"))


@pytest.fixture(scope="session")
def store(shared_server):
    return Store(shared_server("minio"))


@pytest.fixture(scope="session")
def azure(shared_server):
    return BlobStore(shared_server("azurite"))


@pytest.fixture
def gcs(store):
    with GcsProxy(store.endpoint) as proxy:
        yield GcsStore(store.endpoint, proxy)


@pytest.fixture(scope="session")
def registry(shared_server):
    """The URL of a real schema registry."""
    return shared_server("registry")


@pytest.fixture
def culvert(request, tmp_path):
    binary = Path(os.environ.get("CULVERT_BINARY", DEBUG_BUILD / "culvert")).resolve()
    with Culvert(binary, lambda: request.getfixturevalue("kafka"), tmp_path) as culvert:
        yield culvert


@pytest.fixture
def new_job(kafka, store):
    return lambda settings=None, partitions=1: Job.create(kafka, store, settings, partitions)


@pytest.fixture
def proxy(store):
    with S3Proxy(store.endpoint) as proxy:
        yield proxy


@pytest.fixture
def postgres(shared_server):
    return Postgres(shared_server("postgres"))


@pytest.fixture
def mysql(shared_server):
    return Mysql(shared_server("mysql"))


@pytest.fixture
def mariadb(shared_server):
    return Mariadb(shared_server("mariadb"))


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
