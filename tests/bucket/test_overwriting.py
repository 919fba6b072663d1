"""An object is never replaced by other data: not after a topic is recreated, by a router, or by a second connector."""

import re
import time
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from confluent_kafka import TopicPartition

from harness.kafka import Record
from harness.names import unique_name
from harness.waiting import wait_until
from harness.worker import STRING_CONVERTER
from support.backup import findings
from support.culvert import NO_FLUSH, QUICK_RESTART, await_failure, await_outage, await_read, drain_and_stop
from support.job import A_VALUE_PER_LINE, Job
from support.s3_proxy import operation, s3_error

BY_KEY = {"file.name.template": "{{key}}", "key.converter": STRING_CONVERTER}
ROUTER = {
    "transforms": "route",
    "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.route.regex": ".*",
    "transforms.route.replacement": "all",
}
FORMATS = {
    "csv": {},
    "json": {"format.output.type": "json", "format.output.fields": "value,offset", "file.compression.type": "gzip"},
    "parquet": {"format.output.type": "parquet", "format.output.fields": "key,value,offset,timestamp,headers"},
    "avro": {"format.output.type": "avro", "file.compression.type": "zstd"},
}


def stored(job):
    """The bytes of each object as they are, in a bucket or a folder."""
    if folder := getattr(job, "folder", None):
        return {file.name: file.read_bytes() for file in (folder / job.name).iterdir()}
    return dict(job.store.objects(job.name))


def refusal(culvert, job):
    """The log of a worker that stops, and changes no object."""
    before, result = stored(job), culvert.execute("run", *culvert.files(job))
    assert (result.returncode, stored(job)) == (1, before)
    return result.stderr


def renamed(job):
    """Another connector, with the same bucket and template."""
    other = replace(job, name=job.name + "-too", settings=job.settings | {"aws.s3.bucket.name": job.name})
    other.objects = job.objects
    return other


def strip_origins(job):
    """Leaves the objects as Java and earlier releases write them."""
    for name, content in stored(job).items():
        job.store.s3.put_object(Bucket=job.name, Key=name, Body=content)


@pytest.fixture(params=["bucket", "folder"])
def anywhere(request, new_job, tmp_path):
    def create(settings=None):
        job = new_job(settings)
        if request.param == "folder":
            job.folder = tmp_path / "store"
            job.settings["aws.s3.endpoint"] = job.folder.as_uri()
        return job

    return create


def test_an_object_carries_its_origin_and_costs_no_extra_request(culvert, new_job, kafka, proxy):
    job = new_job(proxy.settings | {"file.max.records": 2})
    job.send_numbered(6)
    job.send_multipart()
    culvert.drain_in_one_cut(job)
    origin = job.store.s3.head_object(Bucket=job.name, Key=f"{job.topic}-0-6")["Metadata"]["culvert-origin"]
    fields = dict(parse_qsl(origin))
    assert int(fields.pop("timestamp")) == kafka.read(job.topic)[6].timestamp
    assert fields == {
        **{"version": "1", "connector": job.name, "topic": job.topic, "topic-id": kafka.topic_id(job.topic)},
        **{"partition": "0", "offset": "6", "previous": "4"},
    }
    # A task looks before its first write, unless it has already seen what kind of store this is.
    assert len(proxy.seen("HEAD")) <= 1
    assert [it.headers["If-None-Match"] for it in proxy.seen("put") + proxy.seen("complete")] == ["*"] * 4


def test_a_store_that_is_known_to_check_conditions_is_never_asked_first(culvert, new_job, proxy):
    job = new_job(proxy.settings | {"file.max.records": 2, "culvert.s3.conditional.writes": "true"})
    job.send_numbered(6)
    culvert.drain_in_one_cut(job)
    assert [operation(request) for request in proxy.requests] == ["put"] * 3


@pytest.mark.parametrize("is_large", [False, True], ids=["put", "multipart"])
def test_a_recreated_topic_stops_the_sink_until_its_names_have_the_topics_id(is_large, culvert, anywhere, kafka):
    job = anywhere()
    job.send_values(b"old", 10)
    culvert.drain(job)
    old_id, old_objects = kafka.topic_id(job.topic), stored(job)
    job.recreate_topic()
    job.send_multipart() if is_large else job.send_values(b"new", 3)
    for _ in range(2):
        log = refusal(culvert, job)
        assert all(part in log for part in (old_id, kafka.topic_id(job.topic), "deleted and created again"))
    assert job.store.s3.list_multipart_uploads(Bucket=job.name, Prefix=f"{job.topic}-0-0").get("Uploads", []) == []

    checked = culvert.execute("check", "--connect", *culvert.files(job))
    assert (checked.returncode, f"will collide with {job.topic}-0-0" in checked.stdout) == (1, True)

    job.settings["culvert.name.template"] = re.search("`culvert.name.template=(.*?)`", log)[1]
    culvert.drain(job)
    new_name = f"{job.topic}-{kafka.topic_id(job.topic)}-0-0"
    assert stored(job) == old_objects | {new_name: b"\n".join(record.value for record in job.records)}
    assert findings(culvert, job) == []


@pytest.mark.parametrize("policy", ["earliest", "latest"])
@pytest.mark.parametrize("new_records", [3, 30], ids=["shorter", "longer"])
def test_a_running_sink_reads_a_recreated_topic_from_its_start(new_records, policy, culvert, new_job):
    template = "{{topic}}-{{topic_id}}-{{partition}}-{{start_offset}}"
    job = new_job({"culvert.name.template": template, "consumer.override.auto.offset.reset": policy})
    worker = culvert.start(job)
    worker.wait_until(job.commit_metadata, "the first commit")
    job.send_values(b"old", 10)
    job.wait_until_drained(worker)
    worker.freeze()
    old = job.recreate_topic()
    job.send_values(b"new", new_records)
    worker.wake()
    drain_and_stop(worker, job)
    job.assert_stored_once(old + job.records)
    assert findings(culvert, job) == []


def test_a_running_sink_stops_at_a_recreated_topics_first_name(culvert, new_job):
    job = new_job()
    job.send_values(b"old", 10)
    worker = culvert.serve(job)
    job.wait_until_drained(worker)
    old = job.recreate_topic()
    job.send_values(b"new", 30)
    assert "deleted and created again" in await_failure(worker, job)
    job.assert_stored_once(old)


@pytest.mark.parametrize("is_recreated", [False, True], ids=["deleted", "recreated"])
def test_what_was_read_of_a_deleted_topic_is_still_stored(is_recreated, culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(10)
    worker = culvert.serve(job, settings=NO_FLUSH)
    await_read(worker, job)
    kafka.recreate_topic(job.topic) if is_recreated else kafka.delete_topic(job.topic)
    worker.wait_until(job.objects, "an object")
    assert worker.stop() == 0
    job.assert_stored_once()


def test_topics_that_are_routed_to_one_name_stop_the_sink_at_every_start(culvert, anywhere, kafka):
    job = anywhere(ROUTER)
    kafka.create_topic(other := f"{job.topic}-other")
    job.settings["topics"] += f",{other}"
    checked = culvert.execute("check", *culvert.files(job))
    assert (checked.returncode, f"topics {job.topic} and {other} will collide" in checked.stdout) == (2, True)

    job.send_values(b"first", 10)
    culvert.drain(job)
    job.send([Record(other, b"second")])
    for _ in range(2):
        assert "two topics get one name" in refusal(culvert, job)

    job.settings["culvert.name.template"] = "{{topic}}-{{topic_id}}-{{partition}}-{{start_offset}}"
    assert culvert.execute("check", *culvert.files(job)).returncode == 0
    culvert.drain(job)
    assert stored(job)[f"all-{kafka.topic_id(other)}-0-0"] == b"second"


def test_a_second_connector_with_the_same_template_stops(culvert, new_job):
    job = new_job()
    job.send_numbered(10)
    culvert.drain(job)
    second = renamed(job)
    second.settings["format.output.fields"] = "offset,value"
    checked = culvert.execute("check", *culvert.files(job, second))
    assert (checked.returncode, f"connectors {job.name} and {second.name} will collide" in checked.stdout) == (2, True)
    result = culvert.execute("run", *culvert.files(second))
    assert (result.returncode, f"an object from connector {job.name}," in result.stderr) == (1, True)
    job.assert_stored_once()


def test_a_renamed_connector_takes_its_objects_over(culvert, new_job):
    job = new_job()
    job.send_numbered(10)
    culvert.drain(job)
    job.send_numbered(5)
    culvert.drain(renamed(job))
    job.assert_stored_once()


def test_after_a_reset_of_the_offsets_a_sink_replaces_its_own_objects(culvert, anywhere, kafka):
    job = anywhere()
    job.send_numbered(3)
    culvert.drain(job)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 0)])
    job.settings["format.output.fields"] = "offset"
    assert "later objects may now repeat records" in culvert.drain(job).log()
    assert stored(job) == {f"{job.topic}-0-0": b"0\n1\n2"}


def compactable_job(kafka, store, settings=None):
    """Fifty records, of which compaction leaves the first and the last. So the first object's name comes up again."""
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    kafka.create_topic(topic := unique_name(), settings=eager)
    job = Job(kafka, store, topic, {"topics": topic} | A_VALUE_PER_LINE | (settings or {}))
    job.send(Record(topic, b"%d" % n, key=b"first" if n == 0 else b"other") for n in range(50))
    return job


def compact(job):
    def is_compacted():
        time.sleep(0.2)
        job.send([Record(job.topic, b"rolls the segment", key=b"last")])
        return sum(record.key == b"other" for record in job.kafka.read(job.topic)) == 1

    wait_until(is_compacted, "compaction")


def test_a_reset_does_not_replace_records_that_compaction_has_removed_since(culvert, kafka, store):
    job = compactable_job(kafka, store)
    culvert.drain_in_one_cut(job)
    compact(job)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 0)])
    assert "the topic is compacted" in refusal(culvert, job)


def test_a_replay_does_not_replace_records_that_compaction_has_removed_since(culvert, kafka, store, proxy):
    job = compactable_job(kafka, store, proxy.settings)

    def stores_without_an_answer(request):
        answer = proxy.forward(request)
        return None if operation(request) == "put" else answer

    proxy.intercept = stores_without_an_answer
    worker = culvert.start(job, settings=QUICK_RESTART)
    worker.wait_until(job.objects, "the object")
    worker.kill()
    proxy.intercept = proxy.forward
    compact(job)
    job.settings |= {"consumer.override.group.instance.id": QUICK_RESTART["consumer.group.instance.id"]}
    assert "the topic is compacted" in refusal(culvert, job)


def test_a_connector_that_filters_does_not_replace_the_objects_of_one_that_did_not(culvert, new_job):
    job = new_job()
    job.send(Record(job.topic, b"%d" % n, headers=[("odd", b"")] * (n % 2)) for n in range(9))
    culvert.drain_in_one_cut(job)
    second = renamed(job)
    second.settings |= {
        "transforms": "drop",
        "transforms.drop.type": "org.apache.kafka.connect.transforms.Filter",
        "transforms.drop.predicate": "odd",
        "predicates": "odd",
        "predicates.odd.type": "org.apache.kafka.connect.transforms.predicates.HasHeaderKey",
        "predicates.odd.name": "odd",
    }
    result = culvert.execute("run", *culvert.files(second))
    assert (result.returncode, "records that this connector leaves out" in result.stderr) == (1, True)
    job.assert_stored_once()


@pytest.mark.parametrize("kind", FORMATS)
def test_an_object_without_an_origin_is_replaced_only_if_it_starts_with_the_same_record(kind, culvert, new_job, kafka):
    """The first run stands for a Java worker that crashed before its commit."""
    job = new_job(FORMATS[kind])
    job.send(Record(job.topic, b"old-%d" % n, key=b"key", headers=[("h", b"1")]) for n in range(5))
    culvert.drain(job)
    strip_origins(job)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 0)])
    job.send_values(b"old", 5)
    culvert.drain(job)
    assert (len(stored(job)), findings(culvert, job)) == (1, [])

    strip_origins(job)
    job.recreate_topic()
    job.send_values(b"new", 20)
    assert "an object without an origin" in refusal(culvert, job)


@pytest.mark.parametrize("is_large", [False, True], ids=["put", "multipart"])
@pytest.mark.parametrize("reaction", ["ignores", "refuses"])
def test_a_store_that_does_not_check_conditions_is_asked_first(reaction, is_large, culvert, new_job, proxy):
    def without_conditions(request):
        if "If-None-Match" in request.headers and reaction == "refuses":
            return s3_error(501, "NotImplemented")
        reply = proxy.forward_unconditionally(request)
        reply.headers["Server"] = "another store"
        return reply

    proxy.intercept, job = without_conditions, new_job(proxy.settings | {"file.max.records": 1})
    job.store.s3.put_object(Bucket=job.name, Key=f"{job.topic}-0-2", Body=b"other data")
    worker = culvert.serve(job)
    for _ in range(2):
        job.send_multipart() if is_large else job.send_numbered(1)
        job.wait_until_drained(worker)
    job.send_multipart() if is_large else job.send_numbered(1)
    assert "will not overwrite" in await_failure(worker, job)
    assert job.objects() == {f"{job.topic}-0-{n}": it.value for n, it in enumerate(job.records[:2])} | {
        f"{job.topic}-0-2": b"other data"
    }


def test_a_keys_object_does_not_go_back_when_the_offsets_do(culvert, anywhere, kafka):
    job = anywhere(BY_KEY)
    job.send(Record(job.topic, value, key=b"k") for value in (b"old", b"new"))
    culvert.drain(job)
    # The replay of this pin ends at the older value.
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 0, "culvert/1 end=1 time=0 digest=0")])
    worker = culvert.start(job, settings=NO_FLUSH)
    worker.wait_until(lambda: job.committed() == 1, "the replay")
    assert stored(job) == {"k": b"new"}


def test_a_keys_object_takes_the_value_of_a_recreated_topic(culvert, anywhere):
    job = anywhere(BY_KEY)
    job.send(Record(job.topic, value, key=b"k") for value in (b"first", b"second"))
    culvert.drain(job)
    job.recreate_topic()
    job.send([Record(job.topic, b"third", key=b"k")])
    culvert.drain(job)
    assert stored(job) == {"k": b"third"}


@pytest.mark.parametrize("has_earlier_value", [False, True])
def test_a_late_upload_does_not_set_a_keys_object_back(has_earlier_value, culvert, new_job, proxy):
    job = new_job(proxy.settings | BY_KEY)
    worker = culvert.start(job, settings=QUICK_RESTART)
    if has_earlier_value:
        job.send([Record(job.topic, b"first", key=b"k")])
        job.wait_until_drained(worker)
    hold = proxy.hold_puts()
    job.send([Record(job.topic, b"old", key=b"k")])
    hold.wait_for_put(worker)
    worker.kill()
    hold.admit_others()
    job.send([Record(job.topic, b"new", key=b"k")])
    culvert.drain(job, QUICK_RESTART)
    hold.release()
    assert stored(job) == {"k": b"new"}


@pytest.mark.long
def test_a_worker_that_wakes_from_a_freeze_publishes_nothing(culvert, new_job, proxy):
    """It may not read the bucket, so only its lease can stop it."""
    job = new_job(BY_KEY)
    settings = {"consumer.session.timeout.ms": 3000, "consumer.heartbeat.interval.ms": 300}
    proxy.intercept = lambda _: s3_error(503, "SlowDown")
    job.send([Record(job.topic, b"old", key=b"k")])
    job.settings |= {"aws.s3.backoff.max.delay.ms": 100, "culvert.s3.conditional.writes": "false"} | proxy.settings
    sleeper = culvert.serve(job, settings=settings)
    del job.settings["aws.s3.endpoint"]
    await_outage(sleeper, job, "store")
    sleeper.freeze()
    job.send([Record(job.topic, b"new", key=b"k")])
    culvert.drain(job, settings)

    proxy.intercept = lambda it: s3_error(403, "AccessDenied") if it.method == "HEAD" else proxy.forward(it)
    sleeper.wake()
    sleeper.wait_until(lambda: sleeper.log().count("assigned 1 partition(s)") == 2, "its return to the group")
    assert (stored(job), proxy.seen("put")) == ({"k": b"new"}, [])
