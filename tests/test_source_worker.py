"""The worker's side of a source: topics, partitions, and the offsets file."""

import subprocess
from pathlib import Path

import pytest
from confluent_kafka.admin import ConfigResource

from harness import provision
from harness.kafka import Kafka
from support.broker import small_broker
from support.jdbc import BY_BOTH, BY_ID, ONCE, TableSource, add_events, create_events, failure_of

TRANSFORMS = "org.apache.kafka.connect.transforms"


def java_offsets(path, *entries):
    """Adds keys and values with Java's own store, and returns what the file then holds."""
    program = Path(__file__).parent / "support" / "Offsets.java"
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
    assert "takes no record without a key" in failure_of(culvert, source)
    assert list(culvert.folder.glob("*/offsets")) == []


def test_a_record_that_is_too_large_follows_the_tolerance(culvert, kafka, sqlite):
    sqlite.execute("create table t (id integer primary key, body text)")
    sqlite.execute("insert into t values (1, hex(zeroblob(600000))), (2, 'small')")
    assert "max.request.size" in failure_of(culvert, TableSource(kafka, sqlite, BY_ID))
    source = TableSource(kafka, sqlite, BY_ID | {"errors.tolerance": "all"})
    assert source.wait_for_ids(culvert.start(source), "t", 1) == [2]


@pytest.mark.long
def test_rows_that_were_read_while_the_broker_was_away_are_sent_after_a_kill(culvert, sqlite, own_folder):
    create_events(sqlite)
    add_events(sqlite, None)
    with small_broker(own_folder) as broker:
        source = TableSource(Kafka(broker.bootstrap), sqlite, BY_ID)
        files = culvert.files(source, settings={"bootstrap.servers": broker.bootstrap})
        worker = culvert.start_on(files)
        worker.wait_until((files[0].parent / "offsets").exists, "the first offset")
        broker.stop()
        add_events(sqlite, None)
        worker.wait_for_log("waiting for the broker")
        worker.kill()
        broker.start()
        assert source.wait_for_ids(culvert.start_on(files), "events", 2) == [1, 2]
