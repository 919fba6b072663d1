"""One broker and one store for the whole run, and the fixtures that give each test its own corner of them."""

import os
import signal
import tempfile
from contextlib import ExitStack
from itertools import chain, zip_longest
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from harness.kafka import Kafka  # noqa: E402
from harness.provision import ROOT  # noqa: E402
from harness.registry import demand_registry, registry_on_demand  # noqa: E402
from harness.servers import MinioServer  # noqa: E402
from harness.store import Store  # noqa: E402
from support.broker import small_broker  # noqa: E402
from support.culvert import Culvert  # noqa: E402
from support.job import Job  # noqa: E402
from support.s3_proxy import S3Proxy  # noqa: E402

ADDRESSES = pytest.StashKey[dict]()


def addresses(config):
    """Where the shared servers listen. The process that leads the run starts them, and stops them as it ends."""
    if hasattr(config, "workerinput"):
        return config.workerinput["addresses"]
    if ADDRESSES not in config.stash:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        servers = ExitStack()
        config.add_cleanup(servers.close)
        folder = Path(servers.enter_context(tempfile.TemporaryDirectory(prefix="culvert-servers-")))
        config.stash[ADDRESSES] = {
            "kafka": servers.enter_context(small_broker(folder / "kafka")).bootstrap,
            "store": servers.enter_context(MinioServer(folder / "minio")).endpoint,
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
def store(pytestconfig):
    return Store(addresses(pytestconfig)["store"])


@pytest.fixture(scope="session")
def registry(pytestconfig):
    """The URL of a real schema registry, which starts only if a test asks for it."""
    return demand_registry(addresses(pytestconfig)["registry"])


@pytest.fixture
def culvert(kafka, tmp_path):
    binary = Path(os.environ.get("CULVERT_BINARY", ROOT / "target/debug/culvert")).resolve()
    with Culvert(binary, kafka.bootstrap, tmp_path) as culvert:
        yield culvert


@pytest.fixture
def new_job(kafka, store):
    return lambda settings=None, partitions=1: Job.create(kafka, store, settings, partitions)


@pytest.fixture
def proxy(store):
    with S3Proxy(store.endpoint) as proxy:
        yield proxy
