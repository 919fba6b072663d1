"""The files in `examples/`, with this run's addresses in place of theirs."""

import gzip
import json
import re

import pytest

from harness.blob_store import connection_string
from harness.databases import PASSWORD
from harness.names import unique_name
from harness.provision import ROOT
from harness.rest import Api
from harness.store import ACCESS_KEY, SECRET_KEY
from support.gcs import TokenIssuer
from support.manual import example, parse_settings
from support.typed_files import parquet_file

FOLDER = ROOT / "examples"


class Examples:
    """Copies them to where commands run. `own` stands before the name of each topic, group and bucket."""

    def __init__(self, culvert, store, registry, postgres):
        self.own, self.api, self._culvert = unique_name(), Api(), culvert
        self.bucket = self.own
        store.create_bucket(self.bucket)
        swaps = {
            "localhost:9092": culvert.bootstrap,
            "http://localhost:8081": registry,
            "http://127.0.0.1:8083": self.api.url,
            r"jdbc:postgresql:\S+": postgres.url,
            "shop-archive": f"{self.bucket}\naws.s3.endpoint={store.endpoint}",
            "shop-events": f"{self.own}-events",
            "shop-hours": f"{self.own}-hours",
            "=600000": "=1000",
            "=60000": "=300",
            r'(?m)(^(name|topics|topic.prefix|group.id|\S+.topic(.name)?)=|"topic": "|topics: \[)': rf"\g<1>{self.own}",
        }
        for path in FOLDER.iterdir():
            text = path.read_text()
            for pattern, replacement in swaps.items():
                text = re.sub(pattern, replacement, text)
            culvert.write(path.name, text)
        keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        self.environment = keys | {"DB_USER": postgres.name, "DB_PASSWORD": PASSWORD}

    def execute(self, command):
        result = self._culvert.execute(*command.split(), environment=self.environment)
        assert result.returncode == 0
        return result.stdout

    def run(self, *names):
        path = self._culvert.folder / "worker.properties"
        path.write_text(path.read_text().replace("=culvert.offsets", f"={path.with_name('offsets')}"))
        return self._culvert.start_on([path.with_name(f"{name}.properties") for name in names], self.environment)


@pytest.fixture
def examples(culvert, store, registry, postgres):
    return Examples(culvert, store, registry, postgres)


def test_each_file_is_in_the_readme_and_passes_check_without_a_warning(examples):
    names = {path.name for path in FOLDER.iterdir()} - {"README.md"}
    assert {name for name in names if name not in (FOLDER / "README.md").read_text()} == set()
    connectors = [f"worker.properties {name}" for name in names if name.startswith(("s3-", "jdbc-"))]
    for files in (*connectors, "cluster.properties"):
        assert "warning:" not in examples.execute(f"check {files}")


def test_a_file_goes_to_a_topic_to_text_to_a_bucket_and_back(examples, kafka, store):
    kafka.create_topic(topic := f"{examples.own}orders")
    examples.execute("cdap run cdap.json --input orders.csv")
    assert examples.execute("embulk run embulk.yml") == "1,FI\n2,DE\n3,FI\n"

    worker = examples.run("worker", "s3-by-country", "s3-backup")
    for name in ("by-country", "backup"):
        worker.wait_until(lambda name=name: kafka.committed(f"connect-{topic}-{name}") == 3, "the commit")
    german = gzip.decompress(store.read(examples.bucket, f"orders/country=DE/{topic}-0-1.jsonl.gz"))
    assert json.loads(german) == {"id": "2", "customer": "hidden", "country": "DE", "total": "5.00"}

    examples.execute("verify worker.properties s3-backup.properties")
    examples.execute(f"restore worker.properties s3-backup.properties --to-topic {topic}-again")
    assert [it.value for it in kafka.read(f"{topic}-again")] == [it.value for it in kafka.read(topic)]


def test_a_topic_goes_to_gcs_and_to_azure(examples, culvert, kafka, gcs, azure):
    kafka.create_topic(topic := f"{examples.own}orders")
    examples.execute("cdap run cdap.json --input orders.csv")
    bucket = f"{examples.own}-events"
    for store in (gcs, azure):
        store.create_bucket(bucket)
    with (culvert.folder / "gcs-events.properties").open("a") as file:
        file.write(f"gcs.endpoint={gcs.proxy.endpoint}\n")
    with TokenIssuer() as issuer:
        examples.environment |= issuer.as_metadata_server
        examples.environment["AZURE_STORAGE_CONNECTION_STRING"] = connection_string(azure.endpoint)
        assert "warning:" not in examples.execute(
            "check worker.properties gcs-events.properties azure-events.properties"
        )
        worker = examples.run("worker", "gcs-events", "azure-events")
        for name in ("gcs", "azure"):
            worker.wait_until(lambda name=name: kafka.committed(f"connect-{topic}-to-{name}") == 3, "the commit")
    for store in (gcs, azure):
        lines = [line for _, content in store.objects(bucket) for line in gzip.decompress(content).splitlines()]
        assert [json.loads(line)["country"] for line in lines] == ["FI", "DE", "FI"]


@pytest.mark.parametrize("store_name", ["s3", "gcs", "azure"])
def test_a_topic_goes_to_each_of_confluents_stores(store_name, examples, culvert, kafka):
    kafka.create_topic(f"{examples.own}orders")
    examples.execute("cdap run cdap.json --input orders.csv")
    examples.environment["AZURE_STORAGE_KEY"] = "a2V5"
    path, folder = culvert.folder / f"confluent-{store_name}.properties", culvert.folder / "store"
    assert "warning:" not in examples.execute(f"check worker.properties {path.name}")
    path.write_text(f"{path.read_text()}store.url={folder.as_uri()}\n")
    group = "connect-" + parse_settings(path.read_text())["name"]
    examples.run("worker", path.stem).wait_until(lambda: kafka.committed(group) == 3, "the commit")
    assert "3 record" in examples.execute(f"verify worker.properties {path.name}")


def test_a_table_goes_to_a_table_and_to_parquet(examples, kafka, store, postgres):
    postgres.execute(example("examples/README.md", "Examples", "sql"), "insert into customers (name) values ('c-17')")
    kafka.create_topic(topic := f"{examples.own}db-customers")
    worker = examples.run("worker", "jdbc-source", "jdbc-sink", "s3-parquet")
    for name in ("warehouse", "parquet"):
        worker.wait_until(lambda name=name: kafka.committed(f"connect-{examples.own}customers-to-{name}"), "the commit")
    assert postgres.execute("select id, name from latest_customers") == [(1, "c-17")]
    stored = store.read(examples.bucket, f"parquet/{topic}-0-0.parquet")
    assert parquet_file(stored).read()["name"].to_pylist() == ["c-17"]


def test_the_cluster_runs_a_connector(examples, culvert, kafka, store):
    kafka.create_topic(f"{examples.own}orders")
    examples.execute("cdap run cdap.json --input orders.csv")
    worker = examples.run("cluster")
    worker.wait_until(examples.api.is_healthy, "a healthy worker")
    examples.api.put(parse_settings((culvert.folder / "s3-backup.properties").read_text()))
    worker.wait_until(lambda: store.sizes(examples.bucket), "an object")
