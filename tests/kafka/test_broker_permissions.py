"""The permissions that the manual lists, on a broker that enforces them."""

import pytest

from harness.rest import Api
from support.acls import grant, guarded_broker
from support.connectors import EXACTLY_ONCE, Lines, await_states, new_cluster
from support.job import Job


@pytest.fixture
def guarded(own_folder):
    with guarded_broker(own_folder) as broker:
        yield broker


@pytest.mark.long
def test_a_backup_needs_no_more(culvert, guarded, store):
    kafka, login = guarded
    job = Job.create(kafka, store)
    job.send_numbered(5)
    culvert.drain(job, {"bootstrap.servers": kafka.bootstrap})
    files = culvert.files(job, settings=login)
    grant(kafka, "TOPIC", job.topic, "READ")
    grant(kafka, "GROUP", job.group, "DESCRIBE")
    grant(kafka, "TOPIC", "again", "READ WRITE CREATE")
    grant(kafka, "GROUP", "culvert-restore-", "READ", "PREFIXED")
    grant(kafka, "TRANSACTIONAL_ID", "culvert-restore-", "WRITE", "PREFIXED")
    assert culvert.execute("verify", *files).stdout == "compared 5 records with 1 object: 0 findings\n"
    for count in (5, 0):
        assert f"sent {count} records" in culvert.execute("restore", *files, "--to-topic", "again").stdout


@pytest.mark.long
def test_a_cluster_needs_no_more_and_a_missing_one_is_named(culvert, guarded, tmp_path):
    kafka, login = guarded
    settings = new_cluster() | EXACTLY_ONCE | login
    group = settings["group.id"]
    lines = Lines(kafka, tmp_path)
    grant(kafka, "GROUP", group, "READ")
    for kind in ("config", "offset", "status"):
        grant(kafka, "TOPIC", f"{group}-{kind}", "READ WRITE CREATE")
    grant(kafka, "GROUP", f"connect-{lines.sink['name']}", "READ DELETE")
    grant(kafka, "TOPIC", lines.topic, "READ WRITE")
    grant(kafka, "TRANSACTIONAL_ID", f"{group}-{lines.source['name']}-", "WRITE", "PREFIXED")
    refused = culvert.execute("run", *culvert.files(settings=settings | {"listeners": Api().url}))
    assert (refused.returncode, f"cannot create topic {group}-config-slots" in refused.stderr) == (1, True)

    grant(kafka, "TOPIC", f"{group}-config-slots", "READ WRITE CREATE")
    worker = culvert.serve(settings=settings)
    worker.wait_for_log(f"cannot use the transactional id connect-cluster-{group}")
    reply = worker.api.call("PUT", "/connectors/a/config", {"connector.class": "FileStreamSink", "topics": "t"})
    assert (reply.status, f"connect-cluster-{group}" in reply.text) == (500, True)

    grant(kafka, "TRANSACTIONAL_ID", f"connect-cluster-{group}", "WRITE")
    for config in (lines.source, lines.sink):
        worker.api.put(config)
    lines.add(3)
    lines.await_copy(worker)
    for name in (lines.source["name"], lines.sink["name"]):
        await_states(worker, name, "RUNNING", "RUNNING")
        worker.api.call_json("PUT", f"/connectors/{name}/stop")
        worker.api.call_json("DELETE", f"/connectors/{name}/offsets")
        assert worker.api.call_json("GET", f"/connectors/{name}/offsets") == {"offsets": []}
    assert worker.stop() == 0
