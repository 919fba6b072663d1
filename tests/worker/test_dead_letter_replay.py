"""The manual's way to replay dead letters."""

from harness.kafka import Record
from support.culvert import drain_and_stop
from support.jdbc import TableSink, dead_letters, envelope, tolerant
from support.manual import example_settings

REPLAY = example_settings("docs/errors.md", "Replay dead letters")


def test_a_second_connector_stores_what_has_been_mended_and_keeps_the_rest(culvert, kafka, postgres):
    sink = tolerant(TableSink(kafka, postgres, {"table.name.format": "${topic}"}))
    postgres.execute(f"create table {sink.topic} (id bigint, note varchar(5))")
    notes = {1: "short", 2: "too long for now", 3: "brief", 4: "also too long"}
    sink.send_rows({"id": number, "note": note} for number, note in notes.items())
    sink.send([Record(sink.topic, b"{not json")])
    culvert.drain(sink)
    assert postgres.execute(f"select id from {sink.topic} order by id") == [(1,), (3,)]
    assert envelope({"id": 2, "note": notes[2]}) in [letter["value"] for letter in dead_letters(kafka, sink)]

    postgres.execute(f"alter table {sink.topic} alter note type text")
    own = {key: value.replace("dead-letters", f"{sink.name}-dead") for key, value in REPLAY.items()}
    sink.config = sink.config | own | {"name": f"{sink.name}-replay"}
    worker = culvert.start(sink)
    worker.wait_until(lambda: kafka.committed(f"connect-{sink.name}-replay") == 3, "the replay")
    drain_and_stop(worker)
    assert postgres.execute(f"select id, note from {sink.topic} order by id") == list(notes.items())
    [letter] = kafka.read(own["errors.deadletterqueue.topic.name"])
    assert letter.value == b"{not json"
    assert [topic.decode() for name, topic in letter.headers if name == "__connect.errors.topic"] == [sink.topic]
