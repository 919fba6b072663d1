"""Distributed workers: where tasks run, who may write, and what a worker file must say."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.kafka import Record
from harness.names import unique_name
from harness.rest import Api, connector_path
from support.connectors import EXACTLY_ONCE, Lines, await_placement, await_states, new_cluster
from support.jdbc import BY_ID, BY_TIME, ONCE, TableSource, add_events, create_events
from support.manual import example_settings


def starts(worker):
    return worker.api.metrics()["kafka_connect_worker_task_startup_attempts_total"]


def test_a_new_worker_takes_its_share_and_no_other_task_stops(culvert, new_job):
    settings, job = new_cluster(), new_job({"tasks.max": 12}, partitions=12)
    workers = [culvert.serve(settings=settings) for _ in range(2)]
    workers[0].api.put(job.config)
    before, started = await_placement(workers[1], 12, workers), sum(map(starts, workers))
    job.send_numbered(120)
    workers.append(culvert.serve(settings=settings))
    workers[2].wait_until(lambda: set(Counter(workers[2].api.placement().values()).values()) == {4}, "a balance")
    after = await_placement(workers[2], 12, workers)
    assert [after[task] for task in after if after[task] != before[task]] == [workers[2].api.address] * 4
    assert sum(map(starts, workers)) == started + 4

    assert workers.pop(0).stop() == 0
    last = await_placement(workers[0], 12, workers)
    assert sum(last[task] != after[task] for task in last) == 4
    job.send_numbered(120)
    job.wait_until_drained(workers[0])
    job.assert_stored_once()


def test_two_workers_that_create_one_name_at_once_give_one_201_and_one_409(culvert, kafka, tmp_path):
    settings, config = new_cluster(), {"connector.class": "FileStreamSink", "topics": Lines(kafka, tmp_path).topic}
    apis, barrier = [culvert.serve(settings=settings).api for _ in range(2)], threading.Barrier(2)

    def create(name, api):
        barrier.wait()
        body = {"name": name, "config": config | {"by": api.address}, "initial_state": "STOPPED"}
        return api.call("POST", "/connectors", body).status

    with ThreadPoolExecutor(2) as pool:
        for name in (unique_name() for _ in range(8)):
            statuses = list(pool.map(create, [name] * 2, apis))
            assert sorted(statuses) == [201, 409]
            winner = apis[statuses.index(201)].address
            assert [api.call_json("GET", f"/connectors/{name}/config")["by"] for api in apis] == [winner] * 2


def test_a_dead_workers_tasks_run_again(culvert, new_job):
    settings, job = new_cluster() | {"session.timeout.ms": 6000}, new_job({"tasks.max": 12}, partitions=2)
    workers = [culvert.serve(settings=settings) for _ in range(2)]
    workers[0].api.put(job.config)
    await_placement(workers[0], 12, workers)
    workers.pop().kill()
    job.send_numbered(10)
    await_placement(workers[0], 12, workers)
    job.wait_until_drained(workers[0])
    job.assert_stored_once()


def test_any_worker_restarts_a_task_and_sets_a_logger_on_the_others(culvert, kafka, tmp_path):
    settings, lines = new_cluster(), Lines(kafka, tmp_path)
    workers = [culvert.serve(settings=settings) for _ in range(2)]
    name, missing = lines.sink["name"], tmp_path / "missing"
    workers[0].api.put(lines.sink | {"file": missing / "out"})
    await_states(workers[0], name, "RUNNING", "FAILED")
    [task] = workers[0].api.status(name)["tasks"]
    assert "cannot open" in task["trace"]
    owner, other = sorted(workers, key=lambda worker: worker.api.address != task["worker_id"])
    missing.mkdir()
    other.api.call_json("POST", f"/connectors/{name}/tasks/0/restart")
    await_states(other, name, "RUNNING", "RUNNING")
    other.api.call_json("PUT", "/admin/loggers/culvert.kafka?scope=cluster", {"level": "ERROR"})
    owner.wait_until(lambda: "culvert.kafka" in owner.api.call_json("GET", "/admin/loggers"), "the level")
    assert list(culvert.serve(settings=settings).api.call_json("GET", "/admin/loggers")) == ["root"]


def test_a_task_that_moves_gets_the_secrets_of_today(culvert, kafka, tmp_path):
    lines, secrets = Lines(kafka, tmp_path), culvert.write("secrets", f"out={tmp_path / 'old'}")
    settings = new_cluster() | {"config.providers": "file", "config.providers.file.class": "FileConfigProvider"}
    workers = [culvert.serve(settings=settings) for _ in range(2)]
    for config in (lines.source, lines.sink | {"file": f"${{file:{secrets}:out}}"}):
        workers[0].api.put(config)
    time.sleep(5)  # Until what each worker has read is no longer fresh.
    owner = workers[0].wait_until(lambda: workers[0].api.placement().get((lines.sink["name"], 0)), "the sink")
    secrets.write_text(f"out={lines.sink['file']}")
    leaving, staying = sorted(workers, key=lambda worker: worker.api.address != owner)
    assert leaving.stop() == 0
    lines.add(1)
    lines.await_copy(staying)


def test_a_connector_that_only_java_has_fails_alone_and_keeps_its_config(culvert, kafka):
    settings, config = new_cluster(), {"name": "theirs", "connector.class": "com.example.Theirs", "tasks.max": "2"}
    topic = settings["config.storage.topic"]
    kafka.create_topic(topic, settings={"cleanup.policy": "compact"})
    values = {b"connector-theirs": json.dumps({"properties": config}).encode(), b"connector-x": b"{", b"\xff": b"1"}
    kafka.produce(Record(topic, value, key=key) for key, value in values.items())
    worker = culvert.serve(settings=settings)
    await_states(worker, "theirs", *["FAILED"] * 3)
    assert "`com.example.Theirs` is not supported" in worker.api.status("theirs")["connector"]["trace"]
    assert worker.api.call_json("GET", "/connectors?expand=info").keys() == {"theirs"}
    assert worker.api.call_json("GET", "/connectors/theirs/config") == config


def test_a_woken_workers_old_task_commits_nothing_after_its_table_has_moved(culvert, kafka, postgres):
    settings, tables = new_cluster() | EXACTLY_ONCE | {"session.timeout.ms": 6000}, ["a", "b", "c", "d"]
    for table in tables:
        create_events(postgres, table)
        add_events(postgres, None, name=table)
    source = TableSource(kafka, postgres, BY_ID | {"tasks.max": 3, "exactly.once.support": "required"})
    frozen = culvert.serve(settings=settings)
    frozen.api.put(source.config)
    assert [source.wait_for_ids(frozen, table, 1) for table in tables] == [[1]] * 4
    frozen.freeze()
    heir = culvert.serve(settings=settings)
    heir.api.put(source.config | {"tasks.max": 1})
    for count in (2, 3):
        for table in tables:
            add_events(postgres, None, name=table)
        assert [source.wait_for_ids(heir, table, count) for table in tables] == [list(range(1, count + 1))] * 4
        frozen.wake()
    assert [frozen.stop() in (0, 1), heir.stop()] == [True, 0]
    assert [len(source.rows(table)) for table in tables] == [3] * 4


def test_a_stop_amid_rows_of_one_time_repeats_none_of_them(culvert, kafka, postgres):
    create_events(postgres)
    postgres.execute("insert into events (changed) select '2020-01-01' from generate_series(1, 40000)")
    worker, source = culvert.serve(settings=new_cluster() | EXACTLY_ONCE), TableSource(kafka, postgres, BY_TIME)
    worker.api.put(source.config)
    sent = f'kafka_connect_source_task_source_record_write_total{{connector="{source.name}",task="0"}}'
    worker.wait_until(lambda: worker.api.metrics().get(sent), "the first rows")
    worker.api.call_json("POST", f"/connectors/{source.name}/tasks/0/restart")
    assert sorted(source.wait_for_ids(worker, "events", 40000)) == list(range(1, 40001))


def test_offsets_that_a_person_writes_in_another_order_count(culvert, kafka, sqlite):
    create_events(sqlite)
    add_events(sqlite, None, None, None)
    worker, source = culvert.serve(settings=new_cluster() | EXACTLY_ONCE), TableSource(kafka, sqlite, BY_ID)
    path = connector_path(source.name)
    worker.api.put(source.config)
    source.wait_for(worker, "events", 3)
    worker.api.call_json("PUT", f"{path}/stop")
    [stored] = worker.api.call_json("GET", f"{path}/offsets")["offsets"]
    moved = {"partition": dict(reversed(stored["partition"].items())), "offset": {"incrementing": 1}}
    worker.api.call_json("PATCH", f"{path}/offsets", {"offsets": [moved]})
    assert worker.api.call_json("GET", f"{path}/offsets") == {"offsets": [moved]}
    worker.api.call_json("PUT", f"{path}/resume")
    assert source.wait_for_ids(worker, "events", 5) == [1, 2, 3, 2, 3]


@pytest.mark.parametrize(
    ("more", "mode", "cause"), [({}, BY_ID, "exactly.once.source.support=enabled"), (EXACTLY_ONCE, ONCE, "no offsets")]
)
def test_exactly_once_is_refused_where_it_cannot_be_given(culvert, kafka, sqlite, more, mode, cause):
    source = TableSource(kafka, sqlite, mode | {"exactly.once.support": "required"})
    reply = culvert.serve(settings=new_cluster() | more).api.call(
        "PUT", f"/connectors/{source.name}/config", source.config
    )
    assert reply.status == 400
    assert cause in reply.json["message"]


def test_a_config_that_the_topic_cannot_hold_is_refused(culvert):
    config = {"connector.class": "FileStreamSink", "topics": "t", "note": "x" * (2 << 20)}
    reply = culvert.serve(settings=new_cluster()).api.call("PUT", "/connectors/big/config", config)
    assert (reply.status, "1 MiB" in reply.text) == (400, True)


@pytest.mark.parametrize(
    ("partitions", "policy", "cause"),
    [(2, "compact", "needs one to keep its order"), (1, "delete", "would lose records")],
)
def test_a_config_topic_that_would_lose_configs_is_refused(culvert, kafka, partitions, policy, cause):
    settings = new_cluster() | {"listeners": Api().url}
    kafka.create_topic(settings["config.storage.topic"], partitions, {"cleanup.policy": policy})
    files = culvert.files(settings=settings)
    checked, ran = culvert.execute("check", "--connect", *files), culvert.execute("run", *files)
    assert (checked.returncode, ran.returncode) == (1, 1)
    assert cause in checked.stdout
    assert cause in ran.stderr


def test_check_names_the_extra_permissions_and_creates_nothing(culvert, kafka):
    settings = example_settings("docs/cluster.md", "Starting a cluster") | {"bootstrap.servers": kafka.bootstrap}
    result = culvert.execute("check", "--connect", *culvert.files(settings=settings))
    assert result.returncode == 0
    assert "topic connect-configs-slots and the transactional id connect-cluster-connect-cluster" in result.stdout
    assert "too few brokers are up" in result.stdout
    assert "unknown key" not in result.stdout
    assert not any(topic.startswith("connect-configs") for topic in kafka.admin.list_topics(timeout=60).topics)


def test_a_clusters_worker_file_is_checked_as_a_whole(culvert, new_job):
    broken = {"config.storage.topic": "same", "status.storage.topic": "same"}
    result = culvert.execute("check", *culvert.files(settings=broken))
    assert result.returncode == 2
    for text in ("group.id: a cluster needs", "offset.storage.topic: a cluster needs", "each needs its own"):
        assert text in result.stdout
    result = culvert.execute("run", *culvert.files(new_job(), settings=new_cluster()))
    assert (result.returncode, "through the REST API" in result.stderr) == (2, True)


def test_a_worker_without_its_brokers_is_starting_and_can_be_stopped(culvert):
    api = Api()
    worker = culvert.start(settings=new_cluster() | {"listeners": api.url, "bootstrap.servers": Api().address})
    worker.wait_for_log("waiting for the cluster")
    assert (api.call("GET", "/health").json["status"], api.call("GET", "/connectors").status) == ("starting", 503)
    assert worker.stop() == 0
