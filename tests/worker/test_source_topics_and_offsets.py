"""The worker's side of a source: topics, partitions, and the offsets file."""

import subprocess

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from harness import provision
from harness.kafka import Kafka
from support.broker import small_broker
from support.connectors import EXACTLY_ONCE, new_cluster
from support.culvert import await_outage
from support.jdbc import BY_BOTH, BY_ID, ONCE, TableSource, add_events, create_events, log_of_failure

TRANSFORMS = "org.apache.kafka.connect.transforms"


def java_offsets(path, *entries):
    """Adds keys and values with Java's own store, and returns what the file then holds."""
    program = provision.ROOT / "tests/support/Offsets.java"
    command = [provision.java(), "-cp", provision.kafka_classpath(), program, path, *entries]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return dict(line.split("\t") for line in lines)


def test_java_and_culvert_go_on_from_each_others_offsets(culvert, kafka, postgres, tmp_path):
    spellings = {
        "usual": '{"protocol":"1","table":"public.usual"}',
        "newer": f'{{"protocol":"1","table":"{postgres.name}.public.newer"}}',
        "older": '{"table":"older"}',
        "fresh": '{"protocol":"1","table":"public.fresh"}',
    }
    for name in spellings:
        create_events(postgres, name)
        add_events(postgres, "2016-03-19 05:00:02.856665", "2016-03-19 05:00:02.856665", name=name)
    source, path = TableSource(kafka, postgres, BY_BOTH), tmp_path / "java.offsets"
    keys = {name: f'["{source.name}",{partition}]' for name, partition in spellings.items()}
    offset = '{"timestamp_nanos":856665000,"incrementing":%d,"timestamp":1458363602856}'
    java_offsets(path, '["other",{}]', "{}", *(it for name in list(keys)[:3] for it in (keys[name], offset % 1)))

    worker = culvert.start(source, settings={"offset.storage.file.filename": path})
    assert [source.wait_for_ids(worker, name, 1 + (name == "fresh")) for name in keys] == [[2], [2], [2], [1, 2]]
    assert worker.stop() == 0
    assert java_offsets(path) == {'["other",{}]': "{}"} | dict.fromkeys(keys.values(), offset % 2)


def test_topics_are_created_by_group_and_keys_go_to_javas_partitions(culvert, kafka, sqlite):
    sqlite.execute("create table wide (k text)", "insert into wide values ('a'), ('日本'), ('')")
    sqlite.execute("create table plain (k text)", "insert into plain values ('a')")
    settings = {
        "topic.creation.groups": "big",
        "topic.creation.big.include": ".*wide",
        "topic.creation.big.partitions": 12,
        "topic.creation.big.cleanup.policy": "compact",
        "transforms": "key,bare,mark",
        "transforms.key.type": f"{TRANSFORMS}.ValueToKey",
        "transforms.key.fields": "k",
        "transforms.bare.type": f"{TRANSFORMS}.ExtractField$Key",
        "transforms.bare.field": "k",
        "transforms.mark.type": f"{TRANSFORMS}.InsertHeader",
        "transforms.mark.header": "from",
        "transforms.mark.value.literal": "db",
    }
    source = TableSource(kafka, sqlite, ONCE | settings)
    worker = culvert.start(source)
    source.wait_for(worker, "wide", 3)
    source.wait_for(worker, "plain", 1)
    placed = {record.key.decode(): record.partition for record in kafka.read(f"{source.name}wide")}
    assert placed == {"a": 4, "日本": 3, "": 9}
    assert [(it.partition, it.headers) for it in kafka.read(f"{source.name}plain")] == [(0, [("from", b"db")])]
    [described] = kafka.admin.describe_configs([ConfigResource("topic", f"{source.name}wide")]).values()
    assert described.result()["cleanup.policy"].value == "compact"


def test_no_offset_passes_a_record_that_the_broker_has_refused(culvert, kafka, sqlite):
    create_events(sqlite)
    add_events(sqlite, None, None)
    source = TableSource(kafka, sqlite, BY_ID)
    kafka.create_topic(f"{source.name}events", settings={"cleanup.policy": "compact"})
    assert "takes no record without a key" in log_of_failure(culvert, source)
    assert list(culvert.folder.glob("*/offsets")) == []


def test_a_record_that_is_too_large_follows_the_tolerance(culvert, kafka, sqlite):
    sqlite.execute("create table t (id integer primary key, body text)")
    sqlite.execute("insert into t values (1, hex(zeroblob(600000))), (2, 'small')")
    assert "max.request.size" in log_of_failure(culvert, TableSource(kafka, sqlite, BY_ID))
    source = TableSource(kafka, sqlite, BY_ID | {"errors.tolerance": "all"})
    assert source.wait_for_ids(culvert.start(source), "t", 1) == [2]


KEYED_BY_K = {
    "transforms": "key,bare",
    "transforms.key.type": f"{TRANSFORMS}.ValueToKey",
    "transforms.key.fields": "k",
    "transforms.bare.type": f"{TRANSFORMS}.ExtractField$Key",
    "transforms.bare.field": "k",
    "errors.tolerance": "all",
    "errors.log.enable": "true",
}


def add_keyed_rows(sqlite, ids, keyless):
    rows = ", ".join(f"({number}, {'null' if number in keyless else number})" for number in ids)
    sqlite.execute("create table if not exists t (id integer primary key, k text)", f"insert into t values {rows}")


def serve_source(culvert, source, is_exact):
    worker = culvert.serve(settings=new_cluster() | EXACTLY_ONCE if is_exact else {})
    worker.api.put(source.config)
    return worker


@pytest.mark.long
@pytest.mark.parametrize("is_exact", [False, True])
@pytest.mark.parametrize("mode", [BY_ID, ONCE], ids=["by id", "bulk"])
def test_rows_without_a_key_for_a_compacted_topic_follow_the_tolerance(mode, is_exact, culvert, kafka, sqlite):
    ids, keyless = range(1, 3001), {700, 701, 1500, 2999}
    add_keyed_rows(sqlite, ids, keyless)
    source = TableSource(kafka, sqlite, mode | KEYED_BY_K)
    kafka.create_topic(f"{source.name}t", settings={"cleanup.policy": "compact"})
    worker = serve_source(culvert, source, is_exact)
    kept = [number for number in ids if number not in keyless]
    assert source.wait_for_ids(worker, "t", len(kept)) == kept
    for number in keyless:
        assert (f"id {number}: " if mode is BY_ID else f"row {number} of the result: ") in worker.log()


@pytest.mark.long
@pytest.mark.parametrize("is_exact", [False, True])
def test_a_refusal_within_a_batch_is_traced_to_its_row(is_exact, culvert, kafka, sqlite):
    """The topic has taken a row without a key, and is compacted afterwards."""
    add_keyed_rows(sqlite, [1, 2], keyless={1})
    source = TableSource(kafka, sqlite, BY_ID | KEYED_BY_K)
    worker = serve_source(culvert, source, is_exact)
    source.wait_for(worker, "t", 2)
    entry = ConfigEntry("cleanup.policy", "compact", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", f"{source.name}t", incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()

    def policy():
        return kafka.admin.describe_configs([resource])[resource].result()["cleanup.policy"].value

    worker.wait_until(lambda: policy() == "compact", "the new policy")
    add_keyed_rows(sqlite, [3, 4, 5], keyless={4})
    worker.wait_for_log("id 4: ")
    add_keyed_rows(sqlite, [6], keyless=())
    worker.wait_until(lambda: source.rows("t")[-1]["id"] == 6, "the last row")
    found = [row["id"] for row in source.rows("t")]
    # At least once, the rows after the stored offsets may be sent again.
    assert (found if is_exact else sorted(set(found))) == [1, 2, 3, 5, 6]


@pytest.mark.long
def test_rows_that_were_read_while_the_broker_was_away_are_sent_after_a_kill(culvert, sqlite, own_folder):
    create_events(sqlite)
    add_events(sqlite, None)
    with small_broker(own_folder) as broker:
        source = TableSource(Kafka(broker.bootstrap), sqlite, BY_ID)
        offsets = culvert.folder / "offsets"
        settings = {"bootstrap.servers": broker.bootstrap, "offset.storage.file.filename": offsets}
        worker = culvert.serve(source, settings=settings)
        worker.wait_until(offsets.exists, "the first offset")
        broker.stop()
        add_events(sqlite, None)
        await_outage(worker, source, "broker")
        worker.kill()
        broker.start()
        assert source.wait_for_ids(culvert.start(source, settings=settings), "events", 2) == [1, 2]
