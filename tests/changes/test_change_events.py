"""What becomes of single change events, and of Debezium's types in them."""

import json
from datetime import datetime, timedelta

from harness.kafka import Record
from harness.worker import JSON_CONVERTER
from support import manual
from support.change_stream import change_event, typed
from support.jdbc import TableSink, dead_letters, envelope, tolerant

PAGE = "docs/change-streams.md"
# 2026-03-01 23:30:00.000001
MICROS = 1_772_407_800_000_001


def test_the_manuals_history_is_stored_as_shown(culvert, new_job):
    heading = "Keep every change in a bucket"
    lines = manual.example(PAGE, heading, "json").split("\n")
    job = new_job(
        {"format.output.type": "jsonl", "format.output.envelope": "false"} | manual.example_settings(PAGE, heading)
    )
    job.send(Record(job.topic, change_event(json.loads(line))) for line in lines[0::3])
    job.send([Record(job.topic, None)])
    culvert.drain(job)
    assert b"\n".join(content for _, content in sorted(job.objects().items())).decode().split("\n") == lines[1::3]


def test_a_path_takes_its_time_from_each_of_debeziums_units(culvert, new_job):
    row = {"day": 20_513, "millis": MICROS // 1000, "micros": MICROS, "nanos": MICROS * 1000}
    fields = {
        "day": typed("time.Date", "int32"),
        "millis": typed("time.Timestamp"),
        "micros": typed("time.MicroTimestamp"),
        "nanos": typed("time.NanoTimestamp"),
    }
    directories = "/".join(f"{{{{field:name={name},unit=yyyy-MM-ddTHH}}}}" for name in row)
    template = directories + "/{{field:name=day}}/{{topic}}-{{partition}}-{{start_offset}}"
    job = new_job({"value.converter": JSON_CONVERTER, "format.output.type": "jsonl", "culvert.name.template": template})
    job.send([Record(job.topic, envelope(row, fields))])
    culvert.drain(job)
    [name] = job.objects()
    assert name.split("/")[:5] == ["2026-03-01T00", "2026-03-01T23", "2026-03-01T23", "2026-03-01T23", "20513"]


def test_a_column_of_numbers_still_gets_the_count(culvert, kafka, database):
    sink = TableSink(kafka, database, {"auto.create": "true"})
    sink.send_rows([{"at": MICROS}], {"at": typed("time.MicroTimestamp")})
    culvert.drain(sink)
    assert database.execute('select "at" from target') == [(MICROS,)]


def test_mysqls_spans_fill_an_interval_and_are_refused_as_a_time_of_day(culvert, kafka, postgres):
    postgres.execute("create table target (span interval, clock time, at timestamp)")
    sink, hour = tolerant(TableSink(kafka, postgres)), 3_600_000_000
    fields = {"span": typed("time.MicroTime"), "clock": typed("time.MicroTime"), "at": typed("time.NanoTimestamp")}
    sink.send_rows([{"span": -838 * hour - 1, "clock": None, "at": MICROS * 1000}, {"clock": 25 * hour}], fields)
    culvert.drain(sink)
    wanted = (timedelta(hours=-838, microseconds=-1), None, datetime(2026, 3, 1, 23, 30, 0, 1))
    assert postgres.execute("select * from target") == [wanted]
    [letter] = dead_letters(kafka, sink)
    assert b"it is not within a day" in letter["__connect.errors.exception.message"]
