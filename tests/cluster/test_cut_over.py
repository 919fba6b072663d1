"""A cluster passes from Java's workers to Culvert's and back, on one worker file."""

import pytest

from harness.rest import Api
from harness.worker import java_command
from support.connectors import EXACTLY_ONCE, JAVA, Lines, await_states, new_cluster


@pytest.mark.long
@pytest.mark.parametrize("more", [{}, EXACTLY_ONCE], ids=["at-least-once", "exactly-once"])
def test_each_kind_carries_on_from_the_other_with_no_gap_or_repeat(culvert, kafka, tmp_path, more):
    settings, api, lines = new_cluster() | JAVA | more, Api(), Lines(kafka, tmp_path)
    paused, deleted = (lines.sink | {"name": name, "file": tmp_path / name} for name in ("paused", "deleted"))

    def run(java, change):
        worker = culvert.serve(settings=settings, api=api, java=java)
        change(worker)
        await_states(worker, "paused", "PAUSED", "PAUSED")
        lines.add(500)
        lines.await_copy(worker)
        names = sorted(api.call_json("GET", "/connectors"))
        assert worker.stop() == (143 if java else 0)
        assert lines.in_topic() == lines.copied() == lines.written
        return names

    def create(_):
        for config in (lines.source, lines.sink, paused, deleted):
            api.put(config)
        api.call_json("PUT", "/connectors/paused/pause")

    def change(worker):
        assert api.call_json("GET", "/connectors/paused/config") == {key: str(value) for key, value in paused.items()}
        api.call_json("DELETE", "/connectors/deleted")
        api.put(lines.sink | {"tasks.max": 2})
        api.call_json("POST", "/connectors", {"name": "stopped", "initial_state": "STOPPED", "config": stopped})
        await_states(worker, lines.sink["name"], *["RUNNING"] * 3)

    def find_the_changes(worker):
        await_states(worker, lines.sink["name"], *["RUNNING"] * 3)
        await_states(worker, "stopped", "STOPPED")

    stopped = {"connector.class": "FileStreamSink", "topics": lines.topic}
    assert "deleted" in run(True, create)
    names = run(False, change)
    assert names == ["paused", "stopped", lines.source["name"], lines.sink["name"]]
    assert run(True, find_the_changes) == run(False, find_the_changes) == names


@pytest.mark.long
def test_one_kind_is_refused_while_the_other_runs(culvert, kafka, tmp_path):
    settings, lines = new_cluster() | JAVA, Lines(kafka, tmp_path)
    java = culvert.serve(settings=settings, java=True)
    java.api.put(lines.source)
    refused = culvert.start(settings=settings | {"listeners": Api().url})
    assert refused.wait_for_exit() == 1
    assert "has members that are not Culvert's, such as Java workers" in refused.log()
    java.stop()

    ours = culvert.serve(settings=settings)
    refused = culvert.launch(java_command(True), culvert.files(settings=settings | {"listeners": Api().url}))
    assert refused.wait_for_exit() != 0
    assert "InconsistentGroupProtocolException" in refused.log()
    lines.add(3)
    ours.wait_until(lambda: lines.in_topic() == lines.written, "the lines")
