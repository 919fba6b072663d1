"""Transforms in chains: their order, their predicates, and what becomes of offsets."""

import json

import pytest

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support.backup import findings, restored
from support.confluent import JSON, ConfluentJob
from support.culvert import QUICK_RESTART
from support.job import JSON_LINES, Job

PACKAGE = "org.apache.kafka.connect.transforms"


def aliased(family, package, **members):
    """The keys that list `members` and set each up. A member is its class and its other keys."""
    settings = {family: ",".join(members)}
    for alias, (name, keys) in members.items():
        settings |= {f"{family}.{alias}.{key}": value for key, value in ({"type": f"{package}.{name}"} | keys).items()}
    return settings


def transforms(**members):
    return aliased("transforms", PACKAGE, **members)


def predicates(**members):
    return aliased("predicates", f"{PACKAGE}.predicates", **members)


FILTERED = transforms(drop=("Filter", {"predicate": "marked"})) | predicates(marked=("HasHeaderKey", {"name": "drop"}))
MARK = [("drop", b"")]


def test_each_step_sees_what_the_last_one_made(culvert, new_job):
    job = new_job(
        JSON_LINES
        | transforms(
            route=("RegexRouter", {"regex": ".*", "replacement": "routed", "predicate": "marked"}),
            zeta=("HoistField$Value", {"field": "inner", "predicate": "routed", "negate": "true"}),
            alpha=("HoistField$Value", {"field": "outer"}),
        )
        | predicates(marked=("HasHeaderKey", {"name": "drop"}), routed=("TopicNameMatches", {"pattern": "routed"}))
    )
    job.send([Record(job.topic, b"0"), Record(job.topic, b"1", headers=MARK)])
    culvert.drain(job)
    assert job.objects() == {f"{job.topic}-0-0": b'{"outer":{"inner":0}}', "routed-0-1": b'{"outer":1}'}
    assert [(commit.topic, commit.offset) for commit in job.kafka.commits(job.group)] == [(job.topic, 2)]


def test_a_cut_of_nothing_but_filtered_records_is_committed(culvert, new_job):
    job = new_job(FILTERED, partitions=2)
    job.send(Record(job.topic, b"dropped", n % 2, headers=MARK) for n in range(10))
    culvert.drain(job)
    assert job.objects() == {}


def test_a_replay_gets_past_filtered_and_skipped_records(culvert, new_job, proxy):
    job = new_job(proxy.settings | JSON_LINES | FILTERED | {"errors.tolerance": "all"}, partitions=3)
    kept = [Record(job.topic, b"1"), Record(job.topic, b"2")]
    filtered, skipped = Record(job.topic, b"0", headers=MARK), Record(job.topic, b"{")
    job.send([filtered, kept[0], skipped, kept[1], filtered])
    job.send([Record(job.topic, b"0", 1, headers=MARK), Record(job.topic, b"{", 2)])
    hold = proxy.hold_puts()
    worker = culvert.start(job, settings=QUICK_RESTART | {"offset.flush.interval.ms": 2000})
    hold.wait_for_put(worker)
    worker.kill()
    hold.release()

    worker = culvert.drain(job, QUICK_RESTART)
    job.assert_stored_once(kept)
    assert "replaying" in worker.log()
    assert "differently" not in worker.log()


def test_a_transform_that_fails_is_named_with_the_record(culvert, new_job):
    job = new_job(JSON_LINES | transforms(pick=("ExtractField$Value", {"field": "n"})))
    job.send([Record(job.topic, b'{"n":1}'), Record(job.topic, b"2")])
    worker = culvert.start(job)
    assert worker.wait_for_exit() == 1
    assert f"topic {job.topic}, partition 0, offset 1: transforms.pick (ExtractField$Value)" in worker.log()
    assert (job.committed(), list(job.objects().values())) == (1, [b"1"])


HOIST = ("HoistField$Value", {"field": "f"})


@pytest.mark.parametrize(
    ("settings", "status", "phrases"),
    [
        ({"transforms": "a"}, 2, ["transforms.a.type: this key is required"]),
        (transforms(a=("HoistFeld$Value", {})), 2, [f"did you mean {PACKAGE}.HoistField$Value"]),
        (transforms(a=HOIST) | {"transforms": "a,a"}, 2, ["`a` is listed twice"]),
        (transforms(a=("Filter", {"predicate": "p"})), 2, ["transforms.a.predicate: `p` is not listed"]),
        (transforms(a=("Filter", {"negate": "true"})), 2, ["set `transforms.a.predicate`"]),
        (
            transforms(a=("HoistField$Key", {}), b=("RegexRouter", {})) | predicates(p=("HasHeaderKey", {})),
            2,
            ["transforms.a.field", "transforms.b.regex", "predicates.p.name"],
        ),
        (transforms(a=HOIST, ab=HOIST) | {"transforms": "a"}, 0, ["transforms.ab: ignored, since `transforms`"]),
        (transforms(a=HOIST) | {"transforms.a.predicat": "p"}, 0, ["did you mean `transforms.a.predicate`"]),
    ],
)
def test_check_finds_mistakes_in_a_chain(settings, status, phrases, culvert, new_job):
    result = culvert.execute("check", *culvert.files(new_job(JSON_LINES | settings)))
    assert result.returncode == status
    for phrase in phrases:
        assert phrase in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (Job, {"format.output.type": "jsonl", "format.output.fields": "value,offset"}),
        (ConfluentJob, {"format.class": JSON, "flush.size": 1}),
    ],
    ids=["aiven", "confluent"],
)
def test_a_topic_from_the_data_is_stored_and_read_back_or_is_a_bad_record(culvert, kafka, store, kind, settings):
    routing = aliased("transforms", "io.confluent.connect.transforms", route=("ExtractTopic$Value", {"field": "to"}))
    plain_json = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
    job = kind.create(kafka, store, settings | routing | plain_json | {"errors.tolerance": "all"})
    good, bad = ["eu", "a/b", "é x", "eu-0-1", "eu"], ["../up", "a\nb", "x" * 2000, None]
    job.send(Record(job.topic, json.dumps({"to": topic}).encode()) for topic in [*good[:2], *bad, *good[2:]])
    culvert.drain(job)
    assert findings(culvert, job) == []
    for topic in set(good):
        back = [json.loads(record.value)["to"] for record in restored(culvert, job, "--topic", topic)]
        assert back == [topic] * good.count(topic)
    assert sum(content.count(b'"to"') for content in job.objects().values()) == len(good)


@pytest.mark.parametrize("topic", ["old/orders", "orders"])
def test_a_routers_folder_is_read_back_and_another_sinks_is_not(culvert, new_job, topic):
    job = new_job(transforms(route=("RegexRouter", {"regex": ".+", "replacement": topic})))
    job.send_numbered(3)
    culvert.drain(job)
    assert list(job.objects()) == [f"{topic}-0-0"]
    if "/" not in topic:
        job.store.s3.put_object(Bucket=job.name, Key="other/orders-0-0", Body=b"another's")
    assert [record.value for record in restored(culvert, job)] == [record.value for record in job.records]
