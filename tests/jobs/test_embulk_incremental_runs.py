"""Under `-c`, the output of all runs together holds each row once."""

import json
import shutil

import pytest

from harness.waiting import wait_until
from support.batch import CSV_FILES, append, embulk, kafka_input, new_topic, numbered, s3_output
from support.loopback import Reply

RESUMING = {"load_from_beginning": False, "extra_kafka_options": {"auto.offset.reset": "earliest"}}


class Export:
    """A job with two tasks, on a topic of its own, whose output is a folder or a bucket."""

    def __init__(self, kind, culvert, kafka, store):
        self.culvert, self.kafka, self.store, self.is_local = culvert, kafka, store, kind == "file"
        self.topic, self.sent = new_topic(kafka, [], 2), 0
        store.create_bucket(self.topic)
        out = CSV_FILES | {"path_prefix": "out/part.", "sequence_format": "%03d.%02d", "file_ext": ".csv"}
        self.out = out if self.is_local else s3_output(store.endpoint, self.topic)
        self.input = kafka_input(kafka.bootstrap, self.topic, num_tasks=2, **RESUMING)

    def send(self, count):
        append(self.kafka, self.topic, numbered(self.sent, self.sent + count), 2)
        self.sent += count

    def config(self, **out):
        return {"in": self.input, "out": self.out | out}

    def run(self, *arguments, **out):
        assert embulk(self.culvert, self.config(**out), *arguments).returncode == 0

    def files(self):
        if self.is_local:
            return {f"out/{file.name}": file.read_bytes() for file in (self.culvert.folder / "out").iterdir()}
        return dict(self.store.objects(self.topic))

    def rows(self):
        return sorted(int(line) for data in self.files().values() for line in data.splitlines()[1:])

    def assert_each_row_once(self):
        assert self.rows() == list(range(self.sent))


@pytest.fixture(params=["file", "s3"])
def export(request, culvert, kafka, store):
    return Export(request.param, culvert, kafka, store)


def test_later_runs_add_files_and_empty_ones_add_nothing(export):
    for count in (4, 0, 1, 0, 6):
        export.send(count)
        export.run("-c", "diff.yml")
        export.assert_each_row_once()
    numbers = ["000.00", "000.01", "000.02", "001.00", "001.02"]
    assert sorted(export.files()) == [f"out/part.{number}.csv" for number in numbers]


@pytest.mark.parametrize("sequence", ["%d", "%d%d"])
def test_names_without_a_place_for_the_run_go_on_counting(sequence, export):
    for _ in range(3):
        export.send(2)
        export.run("-c", "diff.yml", sequence_format=sequence)
    export.assert_each_row_once()
    assert len(export.files()) == 6


def test_a_new_prefix_starts_at_zero_and_an_earlier_one_is_remembered(export):
    for prefix in ("out/a", "out/b", "out/a"):
        export.send(1)
        export.run("-c", "diff.yml", path_prefix=prefix)
    export.assert_each_row_once()
    assert {"out/b000.00.csv", "out/b.000.00.csv"} & set(export.files())


@pytest.mark.parametrize("has_old_diff", [False, True])
def test_the_files_of_a_run_that_left_no_history_stay(has_old_diff, export, culvert):
    export.send(4)
    if has_old_diff:
        export.input["extra_kafka_options"] = {"auto.offset.reset": "earliest", "enable.auto.commit": False}
        seeks = [{"topic": export.topic, "partition": number, "offset": 2} for number in (0, 1)]
        culvert.write("diff.yml", {"in": {"seek": seeks}, "out": {}})
    export.run()
    export.send(4)
    export.run("-c", "diff.yml")
    export.assert_each_row_once()


def test_runs_that_each_start_with_a_new_disk_keep_each_others_files(export, culvert):
    for _ in range(4):
        export.send(4)
        export.run("-c", "diff.yml")
        (culvert.folder / "diff.yml").unlink()
    export.assert_each_row_once()


@pytest.mark.parametrize("count", [2, 10], ids=["shorter", "longer"])
def test_a_recreated_topic_is_read_from_its_start(count, export, kafka):
    export.send(4)
    export.run("-c", "diff.yml")
    kafka.recreate_topic(export.topic, 2)
    export.send(count)
    export.run("-c", "diff.yml")
    export.assert_each_row_once()


def test_an_added_partition_is_read_from_its_start(export, kafka):
    export.send(4)
    export.run("-c", "diff.yml")
    export.input["extra_kafka_options"] = {"auto.offset.reset": "latest"}
    kafka.grow_topic(export.topic, 3)
    append(kafka, export.topic, numbered(4, 10), 3)
    export.run("-c", "diff.yml")
    assert export.rows() == list(range(10))


def test_a_topic_that_one_run_leaves_out_keeps_its_offsets(export, kafka):
    export.input["extra_kafka_options"] = {"auto.offset.reset": "earliest", "enable.auto.commit": False}
    other = new_topic(kafka)
    for topics in ([export.topic, other], [other], [export.topic, other]):
        export.send(2)
        export.input["topics"] = topics
        export.run("-c", "diff.yml")
    export.assert_each_row_once()


def test_a_job_that_may_not_read_its_bucket_replaces_nothing(culvert, kafka, store, proxy):
    export = Export("s3", culvert, kafka, store)
    proxy.intercept = lambda request: Reply(403) if request.method == "HEAD" else proxy.forward(request)
    for _ in range(3):
        export.send(4)
        export.run("-c", "diff.yml", endpoint=proxy.endpoint)
        (culvert.folder / "diff.yml").unlink()
    export.assert_each_row_once()


def test_only_a_flag_or_a_run_without_the_file_replaces(export):
    for arguments, kept in [(["-c", "diff.yml"], [0, 1]), (["-c", "diff.yml", "--overwrite"], [2, 3]), ([], [4, 5])]:
        export.send(2)
        export.run(*arguments)
        assert export.rows() == kept


def test_a_name_is_not_used_again_after_its_file_has_been_collected(culvert, kafka, store):
    export = Export("file", culvert, kafka, store)
    export.send(2)
    export.run("-c", "diff.yml")
    shutil.rmtree(culvert.folder / "out")
    export.send(1)
    export.run("-c", "diff.yml")
    assert list(export.files()) == ["out/part.000.01.csv"]


@pytest.mark.parametrize("uploaded", [0, 1])
def test_a_rerun_after_a_kill_during_an_upload_that_lands_repeats_nothing(uploaded, culvert, kafka, store, proxy):
    export = Export("s3", culvert, kafka, store)
    export.send(4)
    export.run("-c", "diff.yml")
    export.send(4)
    hold, config = proxy.hold_puts(after=uploaded), culvert.write("killed.yml", export.config(endpoint=proxy.endpoint))
    job = culvert.start_on([config, "-c", culvert.folder / "diff.yml"], command=["embulk", "run"])
    hold.wait_for_put(job)
    rival = embulk(culvert, export.config(), "-c", "diff.yml")
    assert (rival.returncode, "another run is using diff.yml" in rival.stderr) == (1, True)
    job.kill()
    hold.release()
    wait_until(lambda: len(export.files()) == 3 + uploaded, "the late upload")
    # With one task, the rerun has no file for each of the killed run's.
    export.input["num_tasks"] = 1
    export.send(2)
    export.run("-c", "diff.yml")
    export.assert_each_row_once()


def test_a_local_file_whose_offsets_were_not_stored_is_replaced(culvert, kafka, store):
    """The `-c` file is as a run leaves it when it is killed just after it has renamed its second file."""
    export = Export("file", culvert, kafka, store)
    export.send(4)
    export.run()
    out, topic = culvert.folder / "out", export.topic
    culvert.write(
        "diff.yml",
        f"---\nin:\n  seek:\n    - topic: {topic}\n      partition: 0\n      offset: 2\n"
        f"    - topic: {topic}\n      partition: 1\n      offset: 0\nout: {{}}\n"
        f"culvert:\n  next_files:\n    {json.dumps(str(out / 'part.000.00.csv'))}: 1 0\n"
        f"  unconfirmed_file: {json.dumps(str(out / 'part.001.00.csv'))}\n",
    )
    export.run("-c", "diff.yml")
    export.assert_each_row_once()
    assert len(export.files()) == 2


def test_a_run_that_cannot_publish_its_second_file_is_finished_by_the_next(culvert, kafka, store):
    export, in_folders = Export("file", culvert, kafka, store), {"sequence_format": "%d/%d/rows"}
    export.send(4)
    # The file is staged under run 0, and only its final folder is in the way.
    export.run("-c", "diff.yml", **in_folders)
    export.send(4)
    obstacle = culvert.write("out/part.1/1", "")
    assert embulk(culvert, export.config(**in_folders), "-c", "diff.yml").returncode == 1
    obstacle.unlink()
    export.run("-c", "diff.yml", **in_folders)
    files = (culvert.folder / "out").rglob("rows.csv")
    assert sorted(int(line) for file in files for line in file.read_text().splitlines()[1:]) == list(range(8))


def test_a_damaged_history_is_refused(culvert, kafka, store):
    culvert.write("diff.yml", {"culvert": {"next_files": {"a": "-1"}}})
    result = embulk(culvert, Export("file", culvert, kafka, store).config(), "-c", "diff.yml")
    assert (result.returncode, "is not as a run wrote it" in result.stderr) == (2, True)
