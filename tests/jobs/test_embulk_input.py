"""Which records an Embulk job reads, when it ends, and what it commits."""

import json
import struct
import threading
import time
from contextlib import closing

import pytest
from confluent_kafka import Consumer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer

from harness.kafka import Record, watermarks
from harness.waiting import TIMEOUT_SECONDS, wait_until
from support.batch import CSV_FILES, append, embulk, kafka_input, new_topic, numbered, s3_output
from support.manual import example
from support.serdes import BY_TOPIC, value_of

RESUMING = {"load_from_beginning": False, "extra_kafka_options": {"auto.offset.reset": "earliest"}}


def rows(culvert, section, *arguments):
    result = embulk(culvert, {"in": section}, *arguments)
    assert result.returncode == 0
    return sorted(result.stdout.splitlines())


def texts(start, end):
    return sorted(str(number) for number in range(start, end))


def maintained(kafka, topic, columns, **more):
    columns = [{"name": name, "type": ty} for name, ty in columns.items()]
    return {
        "type": "kafka",
        "brokers": [kafka.bootstrap],
        "topics": [topic],
        "serialize_format": "json",
        "columns": columns,
    } | more


def test_the_manuals_input_alone_seeks_and_commits_nothing(culvert, kafka):
    orders, refunds = new_topic(kafka, numbered(0, 9), 3), new_topic(kafka)
    kafka.produce([Record(refunds, None, key=b"k")])
    text = example("docs/embulk.md", "A record on each line", "yaml")
    text = text.replace("localhost:9092", kafka.bootstrap).replace("orders", orders).replace("refunds", refunds)
    result = embulk(culvert, text + f"  kafka_group_id: {orders}\n")
    assert sorted(result.stdout.splitlines()) == [",2,2,0", ",4,1,1", ",5,2,1", ",6,0,2", ",7,1,2", ",8,2,2", "k,,0,0"]
    assert result.stderr.startswith("wrote 7 rows from 4 partitions to stdout in ")
    assert kafka.commits(orders) == []


def test_runs_go_on_from_the_groups_offsets_and_a_preview_commits_none(culvert, kafka):
    topic = new_topic(kafka, numbered(0, 4), 2)
    section = kafka_input(kafka.bootstrap, topic, load_from_beginning=False, topics=f"{topic}, {topic}")
    assert rows(culvert, section) == []
    append(kafka, topic, numbered(4, 8), 2)
    assert embulk(culvert, {"in": section}, command="preview").returncode == 0
    assert (kafka.committed(topic), rows(culvert, section), kafka.committed(topic)) == (4, texts(4, 8), 8)
    assert rows(culvert, section | {"seek": [{"topic": topic, "partition": 1, "offset": 3}]}) == ["7"]
    assert rows(culvert, section | {"load_from_beginning": True}) == texts(0, 8)


@pytest.mark.parametrize("is_original", [True, False])
def test_a_diff_file_makes_runs_incremental(is_original, culvert, kafka):
    topic = new_topic(kafka, [b'{"n":%d}' % n for n in range(5)], 2)
    original = kafka_input(kafka.bootstrap, topic, extra_kafka_options={"enable.auto.commit": False})
    section = original if is_original else maintained(kafka, topic, {"n": "long"})
    assert len(rows(culvert, section, "-c", "diff.yml")) == 5
    assert rows(culvert, section, "-c", "diff.yml") == []
    append(kafka, topic, [b'{"n":9}'])
    assert rows(culvert, section, "-c", "diff.yml") == ['{"n":9}' if is_original else "9"]


def test_stored_diff_files_are_read(culvert, kafka):
    topic = new_topic(kafka, [b'{"n":%d}' % n for n in range(3)])
    culvert.write("a.yml", f"---\nin:\n  seek:\n    - topic: {topic}\n      partition: 0\n      offset: 2\nout: {{}}\n")
    culvert.write("b.yml", f'---\nin:\n  seek_mode: offset\n  offsets_for_seeking:\n    "{topic}:0": 2\nout: {{}}\n')
    assert rows(culvert, kafka_input(kafka.bootstrap, topic), "-c", "a.yml") == ['{"n":2}']
    assert rows(culvert, maintained(kafka, topic, {"n": "long"}), "-c", "b.yml") == ["2"]


def test_an_offset_that_retention_has_removed_loses_no_more(culvert, kafka):
    topic = new_topic(kafka, numbered(0, 9))
    kafka.delete_records_before(topic, 0, 6)
    section = kafka_input(kafka.bootstrap, topic, seek=[{"topic": topic, "partition": 0, "offset": 2}])
    assert rows(culvert, section) == texts(6, 9)
    strict = embulk(culvert, {"in": section | {"extra_kafka_options": {"auto.offset.reset": "none"}}})
    assert (strict.returncode, "has the offsets 6 to 9, and not 2" in strict.stderr) == (1, True)


def many_tasks(kafka, topic, **more):
    """A job that waited for one poll would outlast the test's timeout."""
    return kafka_input(kafka.bootstrap, topic, num_tasks=5, poll_timeout_sec=10 * int(TIMEOUT_SECONDS), **more)


def test_more_tasks_than_partitions_on_an_empty_topic(culvert, kafka):
    assert embulk(culvert, {"in": many_tasks(kafka, new_topic(kafka, [], 2)), "out": CSV_FILES}).returncode == 0
    files = sorted((culvert.folder / "out").iterdir())
    assert [(file.name, file.read_bytes()) for file in files] == [(f"part00{n}.00.csv", b"value\r\n") for n in range(5)]


@pytest.mark.parametrize(("isolation", "expected"), [("read_committed", "ab"), ("read_uncommitted", "abcde")])
def test_a_topic_that_ends_in_markers_and_an_open_transaction(isolation, expected, culvert, kafka):
    topic = new_topic(kafka, [], 2)
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()
    for values, end in [("ab", producer.commit_transaction), ("cd", producer.abort_transaction), ("e", producer.flush)]:
        producer.begin_transaction()
        kafka.produce([Record(topic, it.encode(), n) for n, it in enumerate(values)], producer)
        end()
    assert rows(culvert, many_tasks(kafka, topic, extra_kafka_options={"isolation.level": isolation})) == list(expected)


@pytest.mark.parametrize("is_original", [True, False])
def test_by_default_a_run_ends_before_an_open_transaction_and_the_next_goes_on_there(is_original, culvert, kafka):
    topic = new_topic(kafka)
    original = kafka_input(kafka.bootstrap, topic)
    section = original if is_original else maintained(kafka, topic, {"n": "long"})
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()

    def begin_with(number):
        producer.begin_transaction()
        kafka.produce([Record(topic, b'{"n":%d}' % number)], producer)

    def run():
        result = embulk(culvert, {"in": section}, "-c", "diff.yml")
        assert result.returncode == 0
        return [int(line.strip('{"n:}')) for line in result.stdout.splitlines()], result.stderr

    for number, end in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        begin_with(number)
        end()
    await_stable_end(kafka, topic, 4)
    numbers, log = run()
    assert (numbers, "open transaction" in log) == ([1], False)

    append(kafka, topic, [b'{"n":3}'])
    begin_with(4)
    append(kafka, topic, [b'{"n":5}'])
    numbers, log = run()
    assert numbers == [3]
    assert "has an open transaction at offset 5" in log
    assert "1 partition ended at an open transaction" in log
    assert run()[0] == []

    producer.commit_transaction()
    await_stable_end(kafka, topic, 8)
    assert run()[0] == [4, 5]


def await_stable_end(kafka, topic, offset):
    """A transaction's marker is written a moment after its end has been acknowledged."""
    with closing(Consumer(kafka.client_config | {"group.id": "unused"})) as consumer:
        wait_until(lambda: watermarks(consumer, topic, 0)[1] == offset, "the marker")


def test_a_stored_offset_beyond_an_open_transaction_is_kept(culvert, kafka):
    topic = new_topic(kafka)
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    kafka.produce([Record(topic, b"open")], producer)
    section = kafka_input(kafka.bootstrap, topic)
    uncommitted = section | {"extra_kafka_options": {"isolation.level": "read_uncommitted"}}
    assert (rows(culvert, uncommitted, "-c", "diff.yml"), rows(culvert, section, "-c", "diff.yml")) == (["open"], [])
    append(kafka, topic, [b"later"])
    producer.commit_transaction()
    await_stable_end(kafka, topic, 3)
    assert rows(culvert, section, "-c", "diff.yml") == ["later"]


@pytest.mark.long
def test_a_compacted_topic(culvert, kafka):
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    topic = new_topic(kafka, [], 1, eager)
    kafka.produce(Record(topic, b"%d" % n, key=b"%d" % (n % 3)) for n in range(30))
    time.sleep(0.5)
    kafka.produce([Record(topic, b"30", key=b"last")])
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (found := rows(culvert, many_tasks(kafka, topic))) == texts(0, 31) and time.monotonic() < deadline:
        time.sleep(1)
    assert (found, kafka.committed(topic)) == (texts(27, 31), 31)


def test_a_busy_topic_is_read_in_pieces_with_each_row_once(culvert, kafka):
    topic, stop, sent = new_topic(kafka, [], 2), threading.Event(), []

    def keep_sending():
        producer = kafka.producer()
        while not stop.is_set():
            kafka.produce([Record(topic, it, int(it) % 2) for it in numbered(len(sent), len(sent) + 50)], producer)
            sent.extend(range(50))

    sender = threading.Thread(target=keep_sending)
    sender.start()
    try:
        pieces = [rows(culvert, many_tasks(kafka, topic, **RESUMING)) for _ in range(3)]
    finally:
        stop.set()
        sender.join()
    pieces.append(rows(culvert, many_tasks(kafka, topic, **RESUMING)))
    assert sorted(row for piece in pieces for row in piece) == texts(0, len(sent))


def test_a_job_that_is_killed_while_it_writes_leaves_no_file_and_loses_nothing(culvert, kafka):
    topic, out = new_topic(kafka, [b'{"n":%d}' % n for n in range(50_000)]), culvert.folder / "out"
    section = maintained(kafka, topic, {"n": "long"}, other_consumer_configs={"group.id": topic})
    whole_path = CSV_FILES | {"path_prefix": str(out / "part")}
    endless = culvert.write("killed.yml", {"in": section | {"termination_mode": "endless"}, "out": whole_path})
    job = culvert.start_on([endless, "-c", culvert.folder / "diff.yml"], command=["embulk", "run"])
    job.wait_until(lambda: any(file.stat().st_size for file in out.glob(".*.partial")), "some output")
    job.kill()
    assert (list(out.glob("part*")), kafka.committed(topic)) == ([], 0)
    assert embulk(culvert, {"in": section, "out": CSV_FILES}, "-c", "diff.yml").returncode == 0
    [file] = out.iterdir()
    assert (sorted(file.read_text().splitlines()[1:]), kafka.committed(topic)) == (texts(0, 50_000), 50_000)


def test_a_job_that_is_killed_between_two_uploads_loses_nothing(culvert, kafka, store, proxy):
    topic, hold = new_topic(kafka, numbered(0, 100), 2), proxy.hold_puts(after=1)
    store.create_bucket(topic)
    config = {
        "in": kafka_input(kafka.bootstrap, topic, num_tasks=2, **RESUMING),
        "out": s3_output(proxy.endpoint, topic),
    }
    job = culvert.start_on([culvert.write("killed.yml", config)], command=["embulk", "run"])
    hold.wait_for_put(job)
    job.kill()
    assert (len(store.sizes(topic)), kafka.committed(topic)) == (1, 0)
    hold.release()
    append(kafka, topic, numbered(100, 110), 2)
    assert embulk(culvert, config).returncode == 0
    assert sorted(line for _, data in store.objects(topic) for line in data.decode().splitlines()[1:]) == texts(0, 110)


def test_deserializers_and_every_column(culvert, kafka):
    topic, package = new_topic(kafka), "org.apache.kafka.common.serialization."
    kafka.produce([Record(topic, struct.pack(">d", 1e7), key=struct.pack(">i", -5), timestamp=42)])
    classes = {
        "key_deserializer": f"{package}IntegerDeserializer",
        "value_deserializer": f"{package}DoubleDeserializer",
    }
    section = kafka_input(kafka.bootstrap, topic, columns=["TOPIC", "timestamp", "Value", "key"], **classes)
    assert rows(culvert, section) == [f"{topic},42,1.0E7,-5"]
    wrong = embulk(culvert, {"in": section | {"key_deserializer": f"{package}LongDeserializer"}, "out": CSV_FILES})
    assert "partition 0, offset 0: column `key`: it has 4 bytes" in wrong.stderr
    assert (wrong.returncode, list((culvert.folder / "out").iterdir())) == (1, [])

    section = kafka_input(kafka.bootstrap, new_topic(kafka, [b"caf\xe9"]))
    assert rows(culvert, section) == ["caf\ufffd"]
    assert rows(culvert, section | {"extra_kafka_options": {"value.deserializer.encoding": "ISO-8859-1"}}) == ["café"]


def test_the_maintained_input_takes_fields_and_skips_what_has_none(culvert, kafka):
    whole = {
        "b": True,
        "l": 7,
        "d": 2,
        "s": "x",
        "j": {"z": [True, 1.50], "a": None},
        "t": "2024-01-02 03:04:05.250000 +0100",
    }
    topic = new_topic(kafka, [json.dumps(whole).encode(), None, b"{", b"[1]", b'{"s": null}'])
    columns = {
        "_partition": "long",
        "b": "boolean",
        "l": "long",
        "d": "double",
        "s": "string",
        "j": "json",
        "t": "timestamp",
    }
    result = embulk(culvert, {"in": maintained(kafka, topic, columns)})
    assert result.stdout.splitlines() == [
        '0,true,7,2.0,x,{"z":[true,1.5],"a":null},2024-01-02 02:04:05.250000 +0000',
        "0,,,,,,",
    ]
    assert "skipped 3 records (1 tombstone, 2 invalid values)" in result.stderr


def test_a_value_of_another_type_is_converted_or_reported(culvert, kafka):
    convertible = {
        '{"b": "true", "l": "12", "d": "5.25", "s": 7}': "true,12,5.25,7",
        '{"b": 1, "l": 9007199254740993.0, "d": 2, "s": 1.50}': "true,9007199254740993,2.0,1.50",
        '{"b": "N", "l": 1e2, "d": "", "s": {"a": [true]}}': 'false,100,,{"a":[true]}',
    }
    unfit = {
        '{"l": 2.75, "s": "kept"}': "column `l` is null, since `2.75` is no long",
        '{"l": 9223372036854775808, "s": "kept"}': "column `l` is null, since `9223372036854775808` is no long",
        '{"d": "n/a", "s": "kept"}': "column `d` is null, since `n/a` is no double",
        '{"b": 2, "s": "kept"}': "column `b` is null, since `2` is no boolean",
    }
    topic = new_topic(kafka, [text.encode() for text in [*convertible, *unfit]])
    result = embulk(
        culvert, {"in": maintained(kafka, topic, {"b": "boolean", "l": "long", "d": "double", "s": "string"})}
    )
    assert result.stdout.splitlines() == [*convertible.values(), *[",,,kept"] * len(unfit)]
    for offset, cause in enumerate(unfit.values(), len(convertible)):
        assert f"partition 0, offset {offset}: {cause}" in result.stderr
    assert "skipped 0 records and 4 cells of another type" in result.stderr


def test_a_key_that_does_not_decode_is_reported(culvert, kafka):
    topic = new_topic(kafka)
    kafka.produce(Record(topic, b'{"n": 1}', key=key) for key in [struct.pack(">q", 42), b"42"])
    result = embulk(culvert, {"in": maintained(kafka, topic, {"_key": "long", "n": "long"})})
    assert result.stdout.splitlines() == ["42,1", ",1"]
    assert "offset 1: column `_key` is null, since the key is no long" in result.stderr


# A member's text in a record, and in a `json` column.
AWKWARD_JSON = {
    '"cut \\ud83d"': '"cut \\ud83d"',
    '{"\\udc00": 1}': '{"\\udc00":1}',
    "[" * 999 + "]" * 999: "[" * 999 + "]" * 999,
    '{"$serde_json::private::Number": "x"}': '{"$serde_json::private::Number":"x"}',
    '{"b": 1, "a": 2, "b": 3}': '{"b":3,"a":2}',
    "[1e2, -0.0, 1.50, 1e2000, 12345678901234567891e3]": "[100.0,-0.0,1.50,1E+2000,12345678901234567891000]",
}


def test_every_valid_json_object_gives_its_row(culvert, kafka):
    values = [f'{{"j": {text}}}'.encode() for text in AWKWARD_JSON]
    topic = new_topic(kafka, [*values, b'\xef\xbb\xbf {"s": "cut \\ud83d"}'])
    result = embulk(culvert, {"in": maintained(kafka, topic, {"s": "string", "j": "json"})})
    assert result.stdout.splitlines() == [*(f",{text}" for text in AWKWARD_JSON.values()), "cut ?,"]
    assert "skipped 0 records" in result.stderr

    embedding = CSV_FILES | {"formatter": {"type": "jsonl", "json_columns": ["value"]}}
    config = {"in": kafka_input(kafka.bootstrap, new_topic(kafka, values)), "out": embedding}
    assert embulk(culvert, config).returncode == 0
    written = (culvert.folder / "out/part000.00.csv").read_text().splitlines()
    assert written == [f'{{"value":{{"j":{text}}}}}' for text in AWKWARD_JSON.values()]


def test_each_record_that_is_not_valid_is_named(culvert, kafka):
    causes = {
        b'{"n": 1, "s": "latin-1 \xe4"}': "skipped the record: its value is not valid UTF-8",
        b'{"n": 2': "skipped the record: bad JSON at byte 7",
        b"": "skipped the record: its value is not a JSON object",
        b'{"n": 4}{"n": 5}': "ignored the text after the JSON object",
    }
    result = embulk(culvert, {"in": maintained(kafka, new_topic(kafka, causes), {"n": "long"})})
    assert (result.returncode, result.stdout) == (0, "4\n")
    for offset, cause in enumerate(causes.values()):
        assert f"partition 0, offset {offset}: {cause}" in result.stderr


@pytest.mark.parametrize("member", ["[" * 1000 + "]" * 1000, "1" * 1001], ids=["deep", "long"])
def test_json_beyond_the_limits_fails_the_job(member, culvert, kafka):
    topic = new_topic(kafka, [b'{"n": 1}', f'{{"n": 2, "other": {member}}}'.encode()])
    result = embulk(culvert, {"in": maintained(kafka, topic, {"n": "long"}), "out": CSV_FILES}, "-c", "diff.yml")
    assert (result.returncode, "offset 1: bad JSON" in result.stderr) == (1, True)
    assert not (culvert.folder / "diff.yml").exists()


def test_the_maintained_input_seeks_and_can_outlast_the_end(culvert, kafka):
    topic = new_topic(kafka, [], 2)
    kafka.produce(Record(topic, b'{"n":%d}' % n, n % 2, timestamp=1000 + n) for n in range(5))
    section = maintained(kafka, topic, {"n": "long"})
    assert rows(culvert, section | {"seek_mode": "timestamp", "timestamp_for_seeking": 1004}) == ["4"]
    assert rows(culvert, section | {"seek_mode": "offset", "offsets_for_seeking": {f"{topic}:0": 2}}) == ["1", "3", "4"]
    endless = section | {"termination_mode": "endless", "fetch_max_wait_ms": 5000}
    job = culvert.start_on([culvert.write("endless.yml", {"in": endless})], command=["embulk", "run"])
    job.wait_for_log("4\n")
    append(kafka, topic, [b'{"n":777}'])
    assert (job.wait_for_exit(), "777\n" in job.log()) == (0, True)


def test_the_maintained_input_reads_avro(culvert, kafka, registry):
    types = {"id": "long", "note": ["null", "string"], "at": {"type": "long", "logicalType": "timestamp-millis"}}
    schema = {"type": "record", "name": "Order", "fields": [{"name": name, "type": ty} for name, ty in types.items()]}
    serialize, topic = (
        AvroSerializer(SchemaRegistryClient({"url": registry}), json.dumps(schema), conf=BY_TOPIC),
        new_topic(kafka),
    )
    append(kafka, topic, [serialize({"id": 1, "note": "a", "at": 1500}, value_of(topic))])
    avro = {"serialize_format": "avro_with_schema_registry", "schema_registry_url": registry}
    section = maintained(kafka, topic, {"id": "long", "note": "string", "at": "timestamp"}, **avro)
    assert rows(culvert, section) == ["1,a,1970-01-01 00:00:01.500000 +0000"]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"topics": ["never-created"]}, 1, "the topic never-created does not exist"),
        ({"columns": ["value", "size"]}, 2, "in.columns: `size` is not one of"),
        ({"columns": []}, 2, "name at least one"),
        ({"seek": [{"topic": "t", "partition": 0}]}, 2, "in.seek.0.offset: this key is required"),
        ({"seek": {"topic": "t", "partition": 0, "offset": 1}}, 2, "in.seek: "),
        ({"broker_list": "localhost"}, 2, "not a list of host:port"),
        ({"type": "file"}, 2, "`file` is not supported; use one of kafka"),
        ({"num_task": 2}, 0, "did you mean `in.num_tasks`"),
    ],
)
def test_a_mistake_is_named(change, status, words, culvert, kafka):
    result = embulk(culvert, {"in": kafka_input(kafka.bootstrap, new_topic(kafka), **change)})
    assert (result.returncode, words in result.stderr) == (status, True)
