"""What is not in the bucket is told: records that retention took unread, and objects that are gone."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import TopicPartition

from harness.kafka import Record
from harness.worker import STRING_CONVERTER
from support.backup import FIRST_TIME, LOSSLESS, PLAIN_NAMES, contents, findings, restore, restored
from support.culvert import await_trace, metric
from support.job import noise

WITH_IDS = {"culvert.name.template": "{{topic}}/{{topic_id}}/{{partition}}-{{start_offset}}"}


def send(job, prefix, count):
    numbers = range(len(job.records), len(job.records) + count)
    job.send(Record(job.topic, b"%s-%d" % (prefix, n), timestamp=FIRST_TIME + n) for n in numbers)


def backed_up(culvert, new_job, settings=None):
    """A job with five objects of ten records, which three runs have stored."""
    job = new_job(LOSSLESS | PLAIN_NAMES | {"file.max.records": 10} | (settings or {}))
    for count in (20, 10, 20):
        send(job, b"old", count)
        culvert.drain(job)
    return job


def delete(job, *starts):
    for start in starts:
        job.store.s3.delete_object(Bucket=job.name, Key=f"{job.topic}-0-{start}")


def put_without_origin(job, start, records):
    rows = (b"%d,%s" % (offset, record) for offset, record in enumerate(records, start))
    job.store.s3.put_object(Bucket=job.name, Key=f"{job.topic}-0-{start}", Body=b"\n".join(rows))


@pytest.mark.parametrize("policy", ["earliest", "latest"])
def test_a_gap_is_counted_in_the_log_the_status_and_a_metric_and_both_tools_report_it(policy, culvert, new_job, kafka):
    job = new_job(LOSSLESS)
    send(job, b"stored", 10)
    culvert.drain(job)
    send(job, b"later", 20)
    kafka.delete_records_before(job.topic, 0, 25)
    job.settings["consumer.override.auto.offset.reset"] = policy
    worker = culvert.serve(job)
    told = "a gap of 15 record(s): retention removed offsets 10 to 24"
    await_trace(worker, job, told)
    job.wait_until_drained(worker)
    assert (worker.log().count(told), metric(worker, "culvert_task_gap_records_total")) == (1, 15)
    assert findings(culvert, job) == [("gap", 0, 10, 24)]

    kafka.delete_topic(job.topic)
    assert findings(culvert, job) == [("gap", 0, 10, 24)]
    result = restore(culvert, job, "--allow-missing")
    assert (result.returncode, "offsets 10 to 24" in result.stderr, "lossless" in result.stderr) == (0, True, False)
    assert contents(kafka.read(result.topic)) == contents(job.records[:10] + job.records[25:])


def test_retention_that_overtakes_a_paused_sink_is_a_gap(culvert, new_job, kafka):
    job = new_job()
    job.send_numbered(5)
    worker = culvert.serve(job)
    job.wait_until_drained(worker)
    worker.api.call_json("PUT", f"/connectors/{job.name}/pause")
    worker.wait_until(lambda: worker.api.states(job.name) == ["PAUSED"] * 2, "the pause")
    # A paused task keeps one reply in hand, which the first of these fills.
    for number in range(20):
        job.send([Record(job.topic, b"%0100000d" % number)])
    kafka.delete_records_before(job.topic, 0, 22)
    worker.api.call_json("PUT", f"/connectors/{job.name}/resume")
    job.wait_until_drained(worker)
    [(kind, _, first, last)] = findings(culvert, job)
    assert (kind, last, metric(worker, "culvert_task_gap_records_total")) == ("gap", 21, 22 - first)
    job.assert_stored_once(job.records[:first] + job.records[22:])


def test_a_gap_before_the_first_record_and_one_that_no_object_follows_are_told(culvert, new_job, kafka):
    job = new_job()
    worker = culvert.start(job)
    worker.wait_until(job.commit_metadata, "the first commit")
    assert worker.stop() == 0
    job.send_numbered(10)
    kafka.delete_records_before(job.topic, 0, 10)
    culvert.drain(job)
    assert (job.objects(), findings(culvert, job)) == ({}, [("gap", 0, 0, 9)])


def test_under_the_policy_none_a_gap_stops_the_task(culvert, new_job, kafka):
    job = new_job({"consumer.override.auto.offset.reset": "none"})
    job.send_numbered(10)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 2)])
    kafka.delete_records_before(job.topic, 0, 6)
    result = culvert.execute("run", *culvert.files(job))
    assert (result.returncode, "offsets 2 to 5 were removed" in result.stderr, job.objects()) == (1, True, {})


def test_offsets_that_are_set_back_below_the_logs_start_leave_no_gap_in_the_bucket(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    kafka.delete_records_before(job.topic, 0, 30)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 5)])
    culvert.drain(job)
    assert (findings(culvert, job), restored(culvert, job)) == ([], contents(job.records))


@pytest.mark.parametrize(
    ("starts", "first", "last"), [([20], 20, 29), ([10, 20, 30], 10, 39), ([0], 0, 9)], ids=["one", "three", "first"]
)
def test_a_missing_object_shows_without_the_topic(starts, first, last, culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    kafka.delete_topic(job.topic)
    assert findings(culvert, job) == []
    assert "the result is lossless" in restore(culvert, job).stderr

    delete(job, *starts)
    assert findings(culvert, job) == [("missing", 0, first, last)]
    refused = restore(culvert, job)
    assert (refused.returncode, f"offsets {first} to {last}" in refused.stderr) == (1, True)
    assert refused.topic not in kafka.admin.list_topics().topics
    assert restore(culvert, job, "--dry-run").returncode == 1
    assert restored(culvert, job, "--from-offset", str(last + 1)) == contents(job.records[last + 1 :])
    assert restored(culvert, job, "--allow-missing") == contents(job.records[:first] + job.records[last + 1 :])
    tomorrow = f"{datetime.now(UTC) + timedelta(days=2):%F}"
    assert culvert.execute("verify", *culvert.files(job), "--since", tomorrow).returncode == 0


def test_a_missing_object_shows_in_a_folder_and_among_objects_that_overlap(culvert, new_job, kafka, tmp_path):
    names = {"file.name.template": "{{key}}-{{topic}}-{{partition}}-{{start_offset}}"}
    job = new_job(names | {"key.converter": STRING_CONVERTER, "aws.s3.endpoint": (tmp_path / "store").as_uri()})
    job.send(Record(job.topic, b"value", key=b"k%d" % (n % 3)) for n in range(9))
    culvert.drain(job)
    kafka.delete_topic(job.topic)
    (tmp_path / "store" / job.name / f"k1-{job.topic}-0-1").unlink()
    assert findings(culvert, job) == [("missing", 0, 1, None)]


def test_a_missing_last_object_shows_by_the_commit(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    kafka.delete_records_before(job.topic, 0, 45)
    delete(job, 40)
    assert findings(culvert, job) == [("missing", 0, 40, 44), ("missing", 0, 45, 49)]


def test_a_restore_misses_the_last_object_and_a_gap_after_it(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    send(job, b"unread", 10)
    kafka.delete_records_before(job.topic, 0, 57)
    assert findings(culvert, job) == [("gap", 0, 50, 56)]
    delete(job, 40)
    refused = restore(culvert, job)
    assert (refused.returncode, "offsets 40 to 49" in refused.stderr) == (1, True)
    assert "offsets 50 to 56" in refused.stderr


def test_records_that_a_moved_offset_has_skipped_are_missing_without_the_topic(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    send(job, b"later", 20)
    kafka.commit(job.group, [TopicPartition(job.topic, 0, 63)])
    culvert.drain(job)
    kafka.delete_topic(job.topic)
    assert findings(culvert, job) == [("missing", 0, 50, 62)]
    assert restore(culvert, job).returncode == 1


def test_a_restore_that_went_past_a_missing_object_is_never_called_lossless(culvert, new_job):
    job = backed_up(culvert, new_job)
    assert "lossless" not in restore(culvert, job, "--dry-run").stderr
    place = {"Bucket": job.name, "Key": f"{job.topic}-0-20"}
    saved = job.store.s3.get_object(**place)
    content = saved["Body"].read()
    delete(job, 20)
    target = restore(culvert, job, "--allow-missing").topic
    job.store.s3.put_object(**place, Body=content, Metadata=saved["Metadata"])
    again = restore(culvert, job, to=target)
    assert (again.returncode, "lossless" in again.stderr) == (0, False)
    assert "an earlier run went on past missing records" in again.stderr


def test_a_zstd_object_with_a_changed_byte_is_unreadable_without_the_topic(culvert, new_job, kafka):
    job = new_job(PLAIN_NAMES | {"file.compression.type": "zstd"})
    job.send([Record(job.topic, noise(2000, seed=1).replace(b"\n", b""))])
    culvert.drain(job)
    kafka.delete_topic(job.topic)
    [(name, content)] = job.store.objects(job.name)
    job.store.s3.put_object(Bucket=job.name, Key=name, Body=content[:900] + bytes([content[900] ^ 1]) + content[901:])
    assert [kind for kind, *_ in findings(culvert, job)] == ["unreadable"]


def test_objects_that_the_buckets_own_rule_has_expired_are_not_missing(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    kafka.delete_topic(job.topic)
    rule = {"ID": "expiry", "Status": "Enabled", "Filter": {"Prefix": ""}, "Expiration": {"Days": 30}}
    job.store.s3.put_bucket_lifecycle_configuration(Bucket=job.name, LifecycleConfiguration={"Rules": [rule]})
    delete(job, 0, 10, 30)
    assert findings(culvert, job) == [("missing", 0, 30, 39)]


def test_a_new_template_and_an_object_without_bytes_break_no_chain(culvert, new_job, kafka):
    job = new_job({"file.max.records": 1})
    job.send_numbered(2)
    culvert.drain(job)
    job.settings["file.name.prefix"] = "moved/"
    job.send(Record(job.topic, value) for value in (b"a", b"", b"b"))
    culvert.drain(job)
    kafka.delete_topic(job.topic)
    assert findings(culvert, job) == []


def test_two_lives_of_a_topic_are_restored_apart(culvert, new_job, kafka):
    job = backed_up(culvert, new_job, WITH_IDS)
    old_id, first_target = kafka.topic_id(job.topic), restore(culvert, job).topic
    old = job.recreate_topic()
    send(job, b"new", 60)
    culvert.drain(job)
    assert findings(culvert, job) == []

    refused = restore(culvert, job)
    assert (refused.returncode, f"{old_id}: 5 objects" in refused.stderr) == (1, True)
    assert restored(culvert, job, "--topic-id", old_id) == contents(old)
    assert restored(culvert, job, "--topic-id", kafka.topic_id(job.topic)) == contents(job.records)

    for name in job.store.sizes(job.name):
        if old_id in name:
            job.store.s3.delete_object(Bucket=job.name, Key=name)
    resumed = restore(culvert, job, to=first_target)
    assert (resumed.returncode, "another topic of the same name" in resumed.stderr) == (1, True)
    assert contents(kafka.read(first_target)) == contents(old)


def test_an_older_object_without_an_origin_beyond_the_end_needs_a_choice(culvert, new_job, kafka):
    job = new_job({"format.output.fields": "offset,value"})
    put_without_origin(job, 500, [b"of an earlier life"])
    job.send_numbered(3)
    culvert.drain(job)
    refused = restore(culvert, job)
    assert (refused.returncode, "may be of an earlier topic" in refused.stderr) == (1, True)
    assert len(restored(culvert, job, "--topic-id", kafka.topic_id(job.topic))) == 3
    assert [it.value for it in restored(culvert, job, "--topic-id", "none")] == [b"of an earlier life"]


def test_different_records_at_one_offset_are_never_dropped_as_repeats(culvert, new_job, kafka):
    job = new_job({"format.output.fields": "offset,value"})
    put_without_origin(job, 0, [b"a", b"b", b"c", b"other"])
    put_without_origin(job, 2, [b"c", b"d", b"e"])
    refused = restore(culvert, job)
    assert refused.returncode == 1
    assert f"{job.topic}-0-0 and {job.topic}-0-2 hold different records at offset 3" in refused.stderr

    result = restore(culvert, job, "--allow-conflicts", to=refused.topic)
    assert [it.value for it in kafka.read(result.topic)] == [b"a", b"b", b"c", b"other", b"d", b"e"]
    assert "1 record shared an offset with a different one" in result.stderr


def test_a_restore_from_objects_without_origins_does_not_claim_to_be_lossless(culvert, new_job):
    job = backed_up(culvert, new_job)
    for name, content in job.store.objects(job.name):
        job.store.s3.put_object(Bucket=job.name, Key=name, Body=content)
    result = restore(culvert, job)
    assert (result.returncode, "lossless" in result.stderr) == (0, False)
    assert "no origin is stored with 5 objects" in result.stderr
    assert json.loads(culvert.execute("verify", *culvert.files(job), "--json").stdout)["records"] == 50


def test_a_restore_into_a_topic_with_its_own_timestamps_does_not_claim_to_be_lossless(culvert, new_job, kafka):
    job = backed_up(culvert, new_job)
    kafka.create_topic(target := f"{job.topic}-again", 1, {"message.timestamp.type": "LogAppendTime"})
    result = restore(culvert, job, to=target)
    assert (result.returncode, "lossless" in result.stderr) == (0, False)
    assert "its timestamps are those of the restore" in result.stderr
