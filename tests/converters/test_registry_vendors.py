"""What Confluent's, Redpanda's and Karapace's registries answer, and the tests' real one does not."""

import json
from urllib.parse import unquote

import pytest

from harness.kafka import Record
from support.convert import AVRO_CONVERTER, Refused, read, write
from support.job import JSON_LINES
from support.loopback import LoopbackServer, Reply
from support.mock_registry import framed_int, reply
from support.typed_files import record_type

URL = "schema.registry.url"
NOT_FOUND = reply(404, error_code=40403, message="not found")
AN_INT = {"schema": '"int"', "id": 1, "version": 1, "subject": "t-value"}


class Routes(LoopbackServer):
    """Answers by path: with a Reply, or with 200 and any other value as JSON."""

    def __init__(self, routes, otherwise=NOT_FOUND):
        super().__init__()
        self.routes, self.otherwise = routes, otherwise

    def answer(self, request):
        found = self.routes.get(unquote(request.target.partition("?")[0]), self.otherwise)
        return found if isinstance(found, Reply) else Reply(200, json.dumps(found).encode())


def payloads(registry, message, **settings):
    return [it["payload"] for it in read(AVRO_CONVERTER, {URL: registry.endpoint} | settings, "t", [message])]


def job_with(new_job, registry, messages):
    converter = {"value.converter": AVRO_CONVERTER, "value.converter.schemas.enable": None}
    job = new_job(JSON_LINES | converter | {f"value.converter.{URL}": registry.endpoint, "errors.tolerance": "all"})
    job.send(Record(job.topic, message) for message in messages)
    return job


def with_rule(mode, place="domainRules", **more):
    rule = {"name": "hide", "kind": "TRANSFORM", "type": "ENCRYPT", "mode": mode, "tags": ["PII"]} | more
    answer = AN_INT | {"ruleSet": {place: [rule]}}
    paths = ["/schemas/ids/1", "/subjects/t-value", "/subjects/t-value/versions", "/subjects/t-value/versions/latest"]
    return Routes(dict.fromkeys(paths, answer))


@pytest.mark.parametrize(
    "choice", [{"use.latest.version": "true"}, {"use.schema.id": 1}, {}, {"auto.register.schemas": "true"}]
)
def test_nothing_is_written_under_a_schema_whose_rule_is_not_run(choice):
    def written(registry):
        settings = {URL: registry.endpoint, "auto.register.schemas": "false"} | choice
        return write(AVRO_CONVERTER, settings, "t", [{"schema": {"type": "int32"}, "payload": 7}])

    for place in ("domainRules", "encodingRules"):
        with with_rule("WRITEREAD", place) as registry, pytest.raises(Refused, match="the ENCRYPT rule `hide`"):
            written(registry)
    with with_rule("WRITEREAD", disabled=True) as registry:
        assert written(registry) == [framed_int(7)]


def test_a_rule_for_reading_stops_the_task_whatever_its_tolerance(culvert, new_job):
    with with_rule("WRITEREAD") as registry:
        job = job_with(new_job, registry, [framed_int(7)])
        result = culvert.execute("run", *culvert.files(job))
    assert (result.returncode, job.committed(), "the ENCRYPT rule `hide`" in result.stderr) == (1, 0, True)
    with with_rule("WRITE") as registry:
        assert payloads(registry, framed_int(7)) == [7]
    with with_rule("UPGRADE", "migrationRules") as registry:
        assert payloads(registry, framed_int(7)) == [7]
        with pytest.raises(Refused, match="rules are not supported"):
            payloads(registry, framed_int(7), **{"use.latest.version": "true"})


def referring(schema, name, subject):
    return {"schema": json.dumps(schema), "references": [{"name": name, "subject": subject, "version": 1}]}


@pytest.mark.parametrize("names_subject", [True, False], ids=["newer", "older"])
@pytest.mark.parametrize(
    ("parent", "reference", "fields"),
    [(":.prod:t-value", "line", "xy"), ("t-value", "line", "yx"), ("t-value", ":.prod:line", "xy")],
)
def test_a_reference_is_resolved_in_its_parents_context(parent, reference, fields, names_subject):
    line = referring(record_type("Line", start="Point"), "Point", "point")
    root = referring(record_type("Shape", line="Line"), "Line", reference)
    routes = {
        "/schemas/ids/1": root | ({"subject": parent} if names_subject else {}),
        "/schemas/ids/1/versions": [{"subject": parent, "version": 1}],
        "/subjects/line/versions/1": line,
        "/subjects/:.prod:line/versions/1": line,
        "/subjects/point/versions/1": {"schema": json.dumps(record_type("Point", y="int", x="int"))},
        "/subjects/:.prod:point/versions/1": {"schema": json.dumps(record_type("Point", x="int", y="int"))},
    }
    with Routes(routes) as registry:
        assert payloads(registry, framed_int(1) + b"\4") == [{"line": {"start": {fields[0]: 1, fields[1]: 2}}}]


def test_a_registry_that_forbids_unknown_ids(culvert, new_job):
    """Redpanda does, so as not to tell which ids exist."""
    with Routes({}, reply(403, error_code=403, message="Forbidden (missing required ACLs)")) as registry:
        job = job_with(new_job, registry, [framed_int(1), framed_int(2, schema_id=9), framed_int(3)])
        assert culvert.execute("check", "--connect", *culvert.files(job)).returncode == 0

        denied = culvert.execute("run", *culvert.files(job))
        assert (denied.returncode, job.committed(), "the registry's ACLs deny" in denied.stderr) == (1, 0, True)

        registry.routes = dict.fromkeys(["/schemas/ids/1", f"/subjects/{job.topic}-value/versions/latest"], AN_INT)
        culvert.drain(job)
    assert sorted(b"\n".join(job.objects().values()).split()) == [b"1", b"3"]


def test_check_tells_a_forbidden_id_from_forbidden_credentials(culvert, new_job):
    with Routes({}, reply(403, error_code=40301, message="denied")) as registry:
        files = culvert.files(job_with(new_job, registry, []))
        assert "refused the credentials with 403" in culvert.execute("check", "--connect", *files).stdout
        registry.routes = {"/subjects": []}
        assert culvert.execute("check", "--connect", *files).returncode == 0


def test_a_version_that_cannot_be_looked_up_is_done_without():
    """Karapace fails at some look-ups for good. A registry that fails at everything has an outage."""
    failure = reply(500, error_code=500, message="Internal server error")
    with Routes({"/schemas/ids/1": AN_INT, "/subjects/t-value": failure}) as registry:
        assert payloads(registry, framed_int(7)) == [7]
        registry.otherwise = failure
        with pytest.raises(Refused, match="it answered 500"):
            payloads(registry, framed_int(7))
