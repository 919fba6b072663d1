"""`culvert schema`, which proposes the schema file for a topic of plain JSON."""

import json
from decimal import Decimal

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support.backup import send_in_transactions
from support.confluent import PARQUET, ConfluentJob
from support.manual import example
from support.typed_files import parquet_rows

PAGE, HEADING = "docs/layout.md", "Proposing the schema file"
READING = {"value.converter": JSON_CONVERTER, "value.converter.culvert.schema.file": "proposed.json"}
TO_PARQUET = {
    "format.output.type": "parquet",
    "format.output.envelope": "false",
    "connect.parquet.avro.write-old-list-structure": "false",
}
MESSAGES = [
    '{"id": 1, "price": 2, "note": null, "tags": [], "extra": {}, "labels": {"app/name": "a"}, "serial": 1}',
    '{"id": 2, "price": 2.5, "buyer": {"name": "é😀", "vip": true}, "lines": [{"sku": "a", "n": 1}, null]}',
    '{"id": 3, "serial": 123456789012345678901234567890, "rate": 0.12345678901234567890123, "grid": [[1], []]}',
    '{"id": 9223372036854775807, "rate": -1.5, "buyer": {"town": null, "name": ""}, "labels": {"tier": "b"}}',
]


def send_texts(job, texts):
    job.send(Record(job.topic, text.encode(), number % job.partitions) for number, text in enumerate(texts))


def propose(culvert, job, *options, settings=None):
    result = culvert.execute("schema", *culvert.files(job, settings=settings), *options)
    result.names = [field["field"] for field in json.loads(result.stdout)["fields"]] if result.stdout else None
    return result


def without_nulls(value):
    """A member that a message lacks is null in its row."""
    if isinstance(value, dict):
        return {name: without_nulls(member) for name, member in value.items() if member is not None}
    return [without_nulls(element) for element in value] if isinstance(value, list) else value


@pytest.mark.parametrize("dialect", ["aiven", "confluent"])
def test_the_unedited_proposal_lands_the_topic_with_equal_values(culvert, kafka, store, new_job, dialect):
    if dialect == "aiven":
        job = new_job(READING | TO_PARQUET, 2)
    else:
        job = ConfluentJob.create(kafka, store, READING | {"format.class": PARQUET, "flush.size": 2}, 2)
    send_texts(job, MESSAGES)
    # The shell has emptied the file by the time that the command starts.
    job.settings["value.converter.culvert.schema.file"] = culvert.write("proposed.json", "")
    result = propose(culvert, job)
    assert result.returncode == 0 and "takes all of 4 sampled records" in result.stderr
    assert kafka.commits(job.group) == [] and job.objects() == {}
    for doubt in [
        "`price`: both integers and fractions",
        "`note`, `buyer.town`: always null",
        "`tags`: always an empty array",
        "`extra`: always an empty object",
        "`labels`: its members' names look like data",
        "`serial`: integers beyond 64 bits",
        "`rate`: more digits than a double keeps",
    ]:
        assert f"unsure: {doubt}" in result.stderr

    culvert.write("proposed.json", result.stdout)
    culvert.drain(job)
    rows = sorted((row for content in job.objects().values() for row in parquet_rows(content)), key=lambda it: it["id"])
    assert without_nulls(rows) == without_nulls([json.loads(text, parse_float=Decimal) for text in MESSAGES])


def test_the_manuals_example_gives_what_is_shown(culvert, new_job):
    job = new_job(READING | TO_PARQUET)
    send_texts(job, example(PAGE, HEADING, "jsonl").splitlines())
    result = propose(culvert, job)
    assert result.stdout == example(PAGE, HEADING, "json")
    assert result.stderr.replace(job.name, "orders-to-s3") == example(PAGE, HEADING, "text")


def test_a_small_sample_has_old_middle_and_new_records_of_every_partition(culvert, new_job):
    job = new_job(TO_PARQUET, 2)
    marks = {0: "oldest", 500: "middle", 999: "newest"}
    records = [
        Record(job.topic, json.dumps({f"{marks.get(number, 'plain')}{partition}": 1}).encode(), partition)
        for number in range(1000)
        for partition in range(2)
    ]
    send_in_transactions(job, records, len(records))
    job.kafka.await_transactions(job.topic)
    result = propose(culvert, job, "--records", "200", settings={"value.converter": JSON_CONVERTER})
    assert set(result.names) == {f"{mark}{partition}" for mark in [*marks.values(), "plain"] for partition in range(2)}
    # The last offset of each partition is the transaction's marker.
    assert "takes all of 198 sampled records" in result.stderr


def test_it_describes_messages_before_the_transforms_and_tries_them_after(culvert, new_job):
    job = new_job(READING | TO_PARQUET)
    send_texts(job, ['{"user-id": 1}'])
    result = propose(culvert, job)
    assert result.returncode == 1 and "unsure: `user-id`: not a name" in result.stderr
    job.settings |= {
        "transforms": "rename",
        "transforms.rename.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
        "transforms.rename.renames": "user-id:user_id",
    }
    result = propose(culvert, job)
    assert (result.returncode, result.names) == (0, ["user-id"])


def test_records_that_no_schema_holds_are_named(culvert, new_job):
    job = new_job(READING | TO_PARQUET)
    send_texts(job, ['{"id": 1}', '{"id": 2}', '{"id": "3"}', "{oops"])
    result = propose(culvert, job)
    assert (result.returncode, result.names) == (1, ["id"])
    assert "unsure: `id`: mixed types (2 numbers, 1 string)" in result.stderr
    assert "offset 2: " in result.stderr and "offset 3: " in result.stderr
    assert "refuses 2 of 4 sampled records" in result.stderr


def test_a_message_that_nests_too_deep_for_parquet_is_an_error(culvert, new_job):
    for depth, cause in [(300, "200 levels"), (999, "proposed schema cannot be used")]:
        job = new_job(READING | TO_PARQUET)
        send_texts(job, ['{"a":' * depth + "1" + "}" * depth])
        result = culvert.execute("schema", *culvert.files(job))
        assert result.returncode == 1 and cause in result.stderr


def test_it_says_why_there_is_nothing_to_propose(culvert, new_job):
    def outcome(job):
        result = propose(culvert, job)
        assert result.stdout == ""
        return result.returncode, result.stderr.strip().splitlines()[-1].partition(" ERROR ")[2].rpartition(
            ".properties: "
        )[2]

    job = new_job(READING | TO_PARQUET)
    assert outcome(job) == (1, "the sink's topics have no records to sample")
    job.send([Record(job.topic, b"\xff"), Record(job.topic, None)])
    assert outcome(job) == (1, "there is no JSON in the sample of 2 records")
    job.settings["topics"] += "-absent"
    assert outcome(job) == (1, "none of the sink's topics exists")
    assert outcome(new_job()) == (2, "only JsonConverter reads a schema file; set `value.converter` to it")


def test_a_string_among_decimals_is_not_read_as_base64(culvert, new_job):
    job = new_job(READING | TO_PARQUET)
    send_texts(job, ['{"serial": 123456789012345678901234567890}', '{"serial": 1}', '{"serial": "1234"}'])
    result = propose(culvert, job)
    assert (result.returncode, "this Decimal must be a number" in result.stderr) == (1, True)
