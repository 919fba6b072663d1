"""What a connector reads and writes in one measurement, and how far it has come."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

from confluent_kafka import Consumer

from bench.backlog import Backlog
from bench.change_events import change_key, change_values
from bench.counting import count_records
from bench.events import user_key
from bench.services import Services
from harness import provision
from harness.databases import Database
from harness.kafka import watermarks
from harness.names import unique_name
from harness.worker import JSON_CONVERTER

PARTITIONS = 4
MAX_FLUSH_SIZE = 50_000
ROWS_PER_INSERT = 500_000
# The rows from {first} to {last}, in each database's words.
ROWS = {
    "postgres": """select n, md5(n::text), timestamp '2024-01-01' + n * interval '7 ms',
        'https://shop.example/toys/' || n % 90000, n % 50000 / 100.0, n % 12 from generate_series({first}, {last}) n""",
    "mysql": """with recursive numbers (n) as (select {first} union all select n + 1 from numbers where n < {last})
        select /*+ set_var(cte_max_recursion_depth = 1M) */
        n, lpad(hex(n * 7919), 32, 'a'), timestamp '2024-01-01 00:00:00' + interval n * 7000 microsecond,
        concat('https://shop.example/toys/', n % 90000), n % 50000 / 100.0, n % 12 from numbers""",
}


class Arrived(NamedTuple):
    records: int
    stored_bytes: float = math.nan


class Route(ABC):
    """A new input and output, both called `name`. `config` has the connector's keys that lead to them."""

    config: Mapping[str, object]
    worker_settings: Mapping[str, object] = {}

    def __init__(self, services: Services) -> None:
        self.name, self.loaded = unique_name(), 0
        self._kafka = services.kafka

    def load(self, count: int) -> None:
        """Returns once the input holds `count` more records."""
        self._append(count)
        self.loaded += count

    def plan_loads(self, *counts: int) -> None:  # noqa: B027
        """Tells it, before its config is used, of the loads that it will get."""

    def through_jar(self) -> Self:
        """Has Culvert reach PostgreSQL through its JDBC driver. Java ignores the key."""
        self.config = {**self.config, "culvert.jdbc.driver": "jar"}
        self.worker_settings = {"plugin.path": provision.jdbc_driver("postgres")}
        return self

    def _names(self, count: int) -> list[str]:
        """For inputs, of which the first has the route's own."""
        return [self.name, *(f"{self.name}_{number}" for number in range(1, count))]

    @abstractmethod
    def _append(self, count: int) -> None: ...

    @abstractmethod
    def is_under_way(self) -> bool:
        """Whether the worker has started on its input."""

    @abstractmethod
    def progress(self) -> int:
        """How many records the worker is done with."""

    @abstractmethod
    def close(self) -> Arrived:
        """Counts the output, and removes it and the input."""


class FromTopic(Route):
    def __init__(
        self,
        services: Services,
        values: Sequence[bytes],
        partitions: int = PARTITIONS,
        key_of: Callable[[int], bytes] = user_key,
        topics: int = 1,
    ) -> None:
        super().__init__(services)
        self._backlogs = {it: Backlog(self._kafka, it, partitions, values, key_of) for it in self._names(topics)}
        self.config = {"topics": ",".join(self._backlogs), **self._open_output(services)}

    @abstractmethod
    def _open_output(self, services: Services) -> Mapping[str, object]: ...

    def _append(self, count: int) -> None:
        for backlog, share in zip(self._backlogs.values(), _shares(count, len(self._backlogs)), strict=True):
            backlog.load(share)

    def remove_input(self) -> None:
        for topic in self._backlogs:
            self._kafka.delete_topic(topic)

    def is_under_way(self) -> bool:
        return any(self._kafka.assignments(f"connect-{self.name}"))

    def progress(self) -> int:
        return self._kafka.committed(f"connect-{self.name}")


class TopicToBucket(FromTopic):
    def _open_output(self, services: Services) -> Mapping[str, object]:
        self._store = services.store
        self._store.create_bucket(self.name)
        return self._store.sink_config(self.name)

    def close(self) -> Arrived:
        sizes = self._store.sizes(self.name)
        arrived = Arrived(count_records(self._store, self.name, sizes), sum(sizes.values()))
        self._store.remove_bucket(self.name)
        self.remove_input()
        return arrived


class TopicToConfluentBucket(TopicToBucket):
    """Only a full file is stored, so `flush.size` divides each partition's share of every load."""

    def _open_output(self, services: Services) -> Mapping[str, object]:
        super()._open_output(services)
        return self._store.confluent_sink_config(self.name) | {"flush.size": MAX_FLUSH_SIZE}

    def plan_loads(self, *counts: int) -> None:
        self.config = {
            **self.config,
            "flush.size": math.gcd(MAX_FLUSH_SIZE, *(count // PARTITIONS for count in counts)),
        }


class TopicToTable(FromTopic):
    def _open_output(self, services: Services) -> Mapping[str, object]:
        self._database = services.new_database("postgres")
        sink = {"connector.class": "io.aiven.connect.jdbc.JdbcSinkConnector", "auto.create": "true"}
        return self._database.config | sink

    def close(self) -> Arrived:
        [(rows,)] = self._database.execute(f"select count(*) from {self.name}")
        self._database.execute(f"drop table {self.name}")
        self.remove_input()
        return Arrived(rows)


class ChangesToTable(TopicToTable):
    """Through Debezium's sink class, whose jars a Java worker finds on its `plugin.path`."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, change_values(), key_of=change_key)
        self.worker_settings = {"plugin.path": provision.debezium_sink().parent}

    def _open_output(self, services: Services) -> Mapping[str, object]:
        self._database = services.new_database("postgres")
        login = self._database.config
        login["connection.username"] = login.pop("connection.user")
        return login | {"connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector", "schema.evolution": "basic"}


class TableToTopic(Route):
    """The rows of all tables go to one topic. A `width` above 1 repeats the five columns beside the id."""

    def __init__(self, services: Services, kind: str = "postgres", tables: int = 1, width: int = 1) -> None:
        super().__init__(services)
        self._database: Database = services.new_database(kind)
        self._topic = f"db-{self.name}"
        self._kafka.create_topic(self._topic)
        self._reader = Consumer(self._kafka.client_config | {"group.id": "unused"})
        self._tables, self._width = self._names(tables), width
        group = f"event_id# text, at# {self._database.timestamp}, url# text, amount# float8, items# int"
        columns = ", ".join(group.replace("#", str(number or "")) for number in range(width))
        self._database.execute(*(f"create table {it} (id bigint primary key, {columns})" for it in self._tables))
        router = {"type": "org.apache.kafka.connect.transforms.RegexRouter", "regex": ".*", "replacement": self._topic}
        routing = {"transforms": "one"} | {f"transforms.one.{key}": value for key, value in router.items()}
        self.config = self._database.config | {
            "connector.class": "io.aiven.connect.jdbc.JdbcSourceConnector",
            "mode": "incrementing",
            "incrementing.column.name": "id",
            "table.whitelist": ",".join(self._tables),
            "topic.prefix": "db-",
            "poll.interval.ms": "500",
            "value.converter": JSON_CONVERTER,
            "value.converter.schemas.enable": "false",
            **(routing if tables > 1 else {}),
        }

    def _append(self, count: int) -> None:
        for table, share in zip(self._tables, _shares(count, len(self._tables)), strict=True):
            end = self.loaded + share
            for start in range(self.loaded, end, ROWS_PER_INSERT):
                rows = ROWS[self._database.kind].format(first=start + 1, last=min(start + ROWS_PER_INSERT, end))
                if self._width > 1:
                    rows = f"select n{', a, b, c, d, e' * self._width} from ({rows}) narrow (n, a, b, c, d, e)"
                self._database.execute(f"insert into {table} {rows}")

    def is_under_way(self) -> bool:
        return self.progress() > 0

    def progress(self) -> int:
        return watermarks(self._reader, self._topic, 0)[1]

    def close(self) -> Arrived:
        arrived = Arrived(self.progress())
        self._reader.close()
        self._database.execute(f"drop table {', '.join(self._tables)}")
        self._kafka.delete_topic(self._topic)
        return arrived


def _shares(count: int, parts: int) -> list[int]:
    return [len(range(part, count, parts)) for part in range(parts)]
