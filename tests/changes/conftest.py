import pytest

from harness.database_servers import PostgresServer
from harness.databases import Postgres


@pytest.fixture
def source(own_folder):
    """A database that Debezium can capture."""
    with PostgresServer(own_folder / "postgres", ["wal_level=logical"]) as server:
        yield Postgres(server.port)
