"""The examples of docs/transforms.md run as shown, and `check` refuses the patterns that cannot be honoured."""

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support import manual
from support.culvert import drain_and_stop

PAGE = "docs/transforms.md"
PACKAGE = "org.apache.kafka.connect.transforms"
BARE_JSON_LINES = {"value.converter": JSON_CONVERTER, "format.output.type": "jsonl", "format.output.envelope": "false"}


def test_the_manuals_examples_give_what_they_show(culvert, new_job, kafka):
    examples = []
    for heading in manual.examples(PAGE, "properties"):
        lines = manual.example(PAGE, heading, "json").encode().split(b"\n")
        job = new_job(BARE_JSON_LINES | manual.example_settings(PAGE, heading))
        topic = job.settings["topics"] = f"{job.topic}.orders"
        kafka.create_topic(topic)
        job.send(Record(topic, None if line == b"null" else line) for line in lines[0::3])
        examples.append((job, lines[1::3]))
    jobs = [job for job, _ in examples]
    drain_and_stop(culvert.start(*jobs), *jobs)
    for job, shown in examples:
        assert b"\n".join(content for _, content in sorted(job.objects().items())).split(b"\n") == shown


@pytest.mark.parametrize(
    ("name", "keys", "phrase"),
    [
        ("RegexRouter", {"regex": "a(?x) b", "replacement": "b"}, "transforms.t.regex: `(?x` is not supported"),
        ("RegexRouter", {"regex": "(a)", "replacement": "$2"}, "transforms.t.replacement: the pattern has no group 2"),
        ("TimestampRouter", {"timestamp.format": "yyyy-MM-ddTHH"}, "`T` is not a pattern letter; write `'T'`"),
        ("TimestampConverter$Value", {"target.type": "unix", "format": "yyyy-ww"}, "can be written, but not read"),
    ],
)
def test_check_refuses_a_pattern_that_cannot_be_honoured(name, keys, phrase, culvert, new_job):
    settings = {f"transforms.t.{key}": value for key, value in ({"type": f"{PACKAGE}.{name}"} | keys).items()}
    result = culvert.execute("check", *culvert.files(new_job(BARE_JSON_LINES | {"transforms": "t"} | settings)))
    assert result.returncode == 2
    assert phrase in result.stdout
