"""A sink that has stopped fetching misses nothing that arrives later."""

import time

import pytest

from support.jdbc import TableSink

# A sink dozes after ten quiet seconds, once it has next measured its lag.
UNTIL_IT_DOZES = 17


@pytest.mark.long
def test_sinks_wake_for_records_and_for_new_partitions(culvert, kafka, new_job, postgres):
    used, unused = new_job({"consumer.override.metadata.max.age.ms": 1000}), new_job(partitions=2)
    late = new_job({"consumer.override.auto.offset.reset": "latest"})
    table = TableSink(kafka, postgres, {"auto.create": "true", "culvert.exactly.once": "true"})
    for job in (used, late):
        job.send_numbered(3)
    worker = culvert.start(used, unused, late, table)
    for turn in range(2):
        time.sleep(UNTIL_IT_DOZES)
        if turn:
            kafka.grow_topic(used.topic, 2)
            used.partitions, used.producer = 2, kafka.producer()
        table.send_rows([{"turn": turn}])
        for job in (used, unused, late):
            job.send_numbered(4)
        for job in (used, unused, late, table):
            job.wait_until_drained(worker)
    assert worker.stop() == 0
    used.assert_stored_once()
    unused.assert_stored_once()
    late.assert_stored_once(late.records[3:])
    assert sorted(postgres.execute("select turn from target")) == [(0,), (1,)]
