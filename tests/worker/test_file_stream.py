"""Connect's quick start: a file into a topic, and back."""

from types import SimpleNamespace

from support.connectors import Lines
from support.culvert import await_outage


def test_a_file_is_followed_across_a_restart_a_line_at_a_time(culvert, kafka, tmp_path):
    lines = Lines(kafka, tmp_path)
    files = culvert.files(*(SimpleNamespace(config=config) for config in (lines.source, lines.sink)))
    for added, expected in (("é\r\n\n日本\rhal", ["é", "", "日本"]), ("f\n", ["é", "", "日本", "half"])):
        with lines.source["file"].open("ab") as file:
            file.write(added.encode())
        worker = culvert.start_on(files)
        worker.wait_until(lambda expected=expected: lines.copied() == expected, "the copy")
        assert worker.stop() == 0
        assert lines.in_topic() == lines.copied() == expected


def test_a_file_is_awaited_and_read_again_once_it_is_shorter(culvert, kafka, tmp_path):
    lines = Lines(kafka, tmp_path)
    path = lines.source["file"]
    path.unlink()
    source = SimpleNamespace(name=lines.source["name"], config=lines.source)
    worker = culvert.serve(source)
    await_outage(worker, source, "file")
    for text, expected in (("first\n", ["first"]), ("2\n", ["first", "2"])):
        path.write_text(text)
        worker.wait_until(lambda expected=expected: lines.in_topic() == expected, "the lines")
