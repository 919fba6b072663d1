"""A worker keeps its tasks only while its group counts it as a member."""

import pytest

from support.connectors import await_placement, new_cluster
from support.tcp_proxy import HEARTBEAT, HEARTBEAT_ACCEPTED, OFFSET_FETCH, KafkaProxy, offset_fetch_error

NOT_COORDINATOR = 16
TASKS = 12


@pytest.fixture
def sinks(kafka, new_job, tmp_path):
    topic = new_job().topic
    return {
        "name": topic,
        "connector.class": "FileStreamSink",
        "topics": topic,
        "file": tmp_path / "out",
        "tasks.max": TASKS,
    }


def await_half_of_the_tasks(workers):
    for worker in workers:
        worker.wait_until(
            lambda it=worker: it.api.metrics()["kafka_connect_worker_task_count"] == TASKS / 2, "its half"
        )
    await_placement(workers[1], TASKS, workers)


def test_a_coordinator_that_moves_just_after_the_assignment_stops_no_rebalance(culvert, kafka, sinks):
    settings = new_cluster()
    group = settings["group.id"]

    def refuse_offsets(request, body):
        is_for_the_cluster = request.api == OFFSET_FETCH and group.encode() in request.body
        return offset_fetch_error(request, group, NOT_COORDINATOR) if is_for_the_cluster else body

    with KafkaProxy(kafka.bootstrap) as proxy:
        proxy.rewrite = refuse_offsets
        workers = [culvert.serve(settings=settings | proxy.settings)]
        workers[0].api.put(sinks)
        await_placement(workers[0], TASKS, workers)
        workers.append(culvert.serve(settings=settings))
        await_half_of_the_tasks(workers)
        assert "no longer lists" not in workers[0].log()


def test_a_worker_that_is_evicted_without_notice_gives_up_its_tasks_and_joins_again(culvert, kafka, sinks):
    settings = new_cluster() | {"session.timeout.ms": 6000, "rebalance.timeout.ms": 6000}
    with KafkaProxy(kafka.bootstrap) as proxy:
        workers = [culvert.serve(settings=settings | proxy.settings)]
        workers[0].api.put(sinks)
        await_placement(workers[0], TASKS, workers)
        proxy.rewrite = lambda request, body: HEARTBEAT_ACCEPTED if request.api == HEARTBEAT else body
        workers.append(culvert.serve(settings=settings))
        workers[0].wait_until(lambda: "no longer lists this worker" in workers[0].log(), "the notice")
        proxy.rewrite = lambda request, body: body
        await_half_of_the_tasks(workers)
