"""One series of calls that covers every route of the REST API, and its errors."""

import time

from harness.rest import connector_path
from harness.waiting import wait_until

SOURCE = "org.apache.kafka.connect.file.FileStreamSourceConnector"
SINK = "org.apache.kafka.connect.file.FileStreamSinkConnector"
LINES = "one\ntwo\nthree\n"
# Versions, ids and the wording of messages.
INCIDENTAL = {"version", "commit", "kafka_cluster_id", "worker_id", "message", "trace", "last_modified"}


def masked(value):
    """The value with the type of each incidental member in its place."""
    if isinstance(value, dict):
        return {key: type(it).__name__ if key in INCIDENTAL else masked(it) for key, it in value.items()}
    return [masked(item) for item in value] if isinstance(value, list) else value


def members(items):
    """The shape of a list of objects."""
    return sorted({tuple(sorted(item)) for item in items})


def validation(reply):
    configs = reply["configs"]
    return {
        "members": sorted(reply),
        "name": reply["name"],
        "has errors": reply["error_count"] > 0,
        "faulty": sorted(config["value"]["name"] for config in configs if config["value"]["errors"]),
        "definitions": members(config["definition"] for config in configs),
        "values": members(config["value"] for config in configs),
        "file": [config["value"]["value"] for config in configs if config["value"]["name"] == "file"],
    }


class Series:
    """Runs on one worker. `replies` then holds each call with its status and body, with `@` for `prefix`."""

    def __init__(self, api, prefix, folder):
        self.api, self.prefix, self.folder, self.replies = api, prefix, folder, []
        self.source, self.sink, self.topic = f"{prefix}-in", f"{prefix}-out", f"{prefix}-lines"
        self.source_config = {"connector.class": SOURCE, "topic": self.topic, "file": str(folder / "in.txt")}
        self.sink_config = {"connector.class": "FileStreamSink", "topics": self.topic, "file": str(folder / "out.txt")}

    def run(self):
        (self.folder / "in.txt").write_text(LINES)
        for part in (
            self.worker,
            self.plugins,
            self.unknown_connector,
            self.refused_creations,
            self.creation,
            self.changes,
            self.life_cycle,
            self.offsets,
            self.failed_task,
            self.loggers,
            self.deletion,
        ):
            part()
        return self.replies

    def call(self, method, path, body=None, view=masked, headers=None):
        # Java's cluster asks for a second try while it rebalances.
        while (reply := self.api.call(method, path, body, headers)).status in (409, 500) and "ebalanc" in reply.text:
            time.sleep(0.2)
        shown = (view if reply.status < 300 else masked)(reply.json)
        location = reply.headers.get("Location", "").removeprefix(self.api.url)
        line = f"{method} {path} {body!r:.300} -> {reply.status} {location} {_sorted(shown)}"
        self.replies.append(line.replace(str(self.folder), "").replace(self.prefix, "@"))

    def settle(self, name, *states):
        wait_until(lambda: self.api.states(name) == list(states), f"{name} to be {states}")

    def await_text(self, path, text):
        wait_until(lambda: text in self.api.call("GET", path).text, f"{text} in {path}")

    def worker(self):
        for path in ("/", "/health", "/connectors", "/connectors/", "/connectors?expand=status", "/nowhere"):
            self.call("GET", path)
        self.call("DELETE", "/connectors")

    def plugins(self):
        def kinds(plugins):
            return members(plugins), sorted({it["type"] for it in plugins} - {"header_converter"})

        def definitions(rows):
            return members(rows), [(row["type"], row["required"]) for row in rows if row["name"] in ("file", "topic")]

        self.call("GET", "/connector-plugins", view=kinds)
        self.call("GET", "/connector-plugins?connectorsOnly=false", view=lambda plugins: members(plugins))
        for name in (SOURCE, "FileStreamSink", "JsonConverter", "org.apache.kafka.connect.transforms.Cast$Value", "No"):
            self.call("GET", f"/connector-plugins/{name}/config", view=definitions)
        named = {"name": "n"} | self.sink_config
        for config in (
            named,
            self.sink_config,
            named | {"tasks.max": "none"},
            named | {"errors.tolerance": "some"},
            named | {"connector.class": SOURCE},
        ):
            self.call("PUT", "/connector-plugins/FileStreamSinkConnector/config/validate", config, view=validation)
        self.call("PUT", f"/connector-plugins/{SOURCE}/config/validate", {"connector.class": SOURCE}, view=validation)
        self.call("PUT", f"/connector-plugins/{SINK}/config/validate", {"topics": "t"}, view=validation)
        self.call("PUT", "/connector-plugins/No/config/validate", {"connector.class": "No"})

    def unknown_connector(self):
        offsets = {"offsets": [{"partition": {"filename": "f"}, "offset": None}]}
        for route in ("", "/config", "/status", "/tasks", "/tasks/0/status", "/topics", "/offsets"):
            self.call("GET", f"/connectors/nobody{route}")
        for route in ("/pause", "/resume", "/stop", "/topics/reset"):
            self.call("PUT", f"/connectors/nobody{route}")
        for route in ("/restart", "/restart?includeTasks=true", "/tasks/0/restart"):
            self.call("POST", f"/connectors/nobody{route}")
        self.call("PATCH", "/connectors/nobody/config", {"a": "b"})
        self.call("PATCH", "/connectors/nobody/offsets", offsets)
        self.call("DELETE", "/connectors/nobody/offsets")
        self.call("DELETE", "/connectors/nobody")

    def refused_creations(self):
        config = self.sink_config
        for body in (
            {"config": config},
            {"name": "", "config": config},
            {"name": "a\u0007b", "config": config},
            {"name": "a", "config": config | {"name": "b"}},
            {"name": "a", "config": {"topics": "t"}},
            {"name": "a", "config": config | {"tasks.max": "0"}},
            {"name": "a", "config": config | {"topics": ""}},
            {"name": "a", "config": config | {"topics.regex": ".*"}},
            {"name": "a", "config": config | {"transforms": "x", "transforms.x.type": "No"}},
            {"name": "a", "config": config, "initial_state": "ASLEEP"},
            {"name": "a", "config": config | {"connector.class": "No"}},
            {"name": "a", "config": config | {"topics": ["t"]}},
            {"name": "a"},
            b'{"name": ',
        ):
            self.call("POST", "/connectors", body)
        self.call("POST", "/connectors", {"name": "a", "config": config}, headers={"Content-Type": "text/plain"})
        self.call("PUT", "/connectors/a/config", config | {"name": "b"})
        self.call("PUT", "/connectors/a/config", {"topics": "t"})

    def creation(self):
        self.call("POST", "/connectors", {"name": self.source, "config": self.source_config}, view=_without_tasks)
        self.settle(self.source, "RUNNING", "RUNNING")
        self.call("POST", "/connectors", {"name": self.source, "config": self.source_config})
        config = self.sink_config | {"tasks.max": 2, "note": "${env:UNSET} é"}
        self.call("PUT", f"/connectors/{self.sink}/config", config, view=_without_tasks)
        self.settle(self.sink, "RUNNING", "RUNNING", "RUNNING")
        self.await_text(f"/connectors/{self.sink}/offsets", '"kafka_offset":3')
        self.await_text(f"/connectors/{self.source}/offsets", f'"position":{len(LINES)}')
        for name in (self.source, self.sink):
            self.await_text(f"/connectors/{name}/topics", self.topic)
            for route in ("", "/", "/config", "/status", "/tasks", "/tasks/0/status", "/topics", "/offsets"):
                self.call("GET", f"/connectors/{name}{route}")
        self.call("GET", "/connectors", view=sorted)
        self.call("GET", "/connectors?expand=status&expand=info&expand=other")
        for route in ("/tasks/7/status", "/tasks/first/status"):
            self.call("GET", f"/connectors/{self.sink}{route}")
        for state in ("PAUSED", "stopped"):
            name = f"{self.prefix} é&{state}"
            body = {"name": f" {name} ", "config": self.sink_config, "initial_state": state}
            self.call("POST", "/connectors", body, view=_without_tasks)
            wait_until(lambda: self.api.states(name)[:1] == [state.upper()], state)  # noqa: B023
            self.call("DELETE", connector_path(name))

    def changes(self):
        path = f"/connectors/{self.sink}/config"
        self.call("PUT", path, self.sink_config | {"note": "kept", "other": "dropped"}, view=_without_tasks)
        self.settle(self.sink, "RUNNING", "RUNNING")
        self.call("PATCH", path, {"other": None, "errors.tolerance": "all"}, view=_without_tasks)
        self.call("PATCH", path, {"tasks.max": "0"})
        self.call("PUT", path, self.sink_config | {"tasks.max": "0"})
        self.call("GET", path)
        self.await_text(f"/connectors/{self.sink}/tasks", "errors.tolerance")
        self.call("PUT", f"/connectors/{self.sink}/topics/reset")
        self.await_text(f"/connectors/{self.sink}/topics", "[]")

    def life_cycle(self):
        for name in (self.source, self.sink):
            path = f"/connectors/{name}"
            for action, states in (("pause", ["PAUSED"] * 2), ("stop", ["STOPPED"]), ("resume", ["RUNNING"] * 2)):
                self.call("PUT", f"{path}/{action}")
                self.settle(name, *states)
                self.call("GET", f"{path}/status")
                self.call("GET", path)
            for route in ("restart", "restart?onlyFailed=true", "restart?includeTasks=true", "tasks/0/restart"):
                self.call("POST", f"{path}/{route}")
                time.sleep(0.5)
                self.settle(name, "RUNNING", "RUNNING")

    def offsets(self):
        partitions = {
            self.source: ({"filename": self.source_config["file"]}, "position"),
            self.sink: ({"kafka_topic": self.topic, "kafka_partition": 0}, "kafka_offset"),
        }
        for name, (partition, member) in partitions.items():
            path = f"/connectors/{name}/offsets"

            def alter(offset, partition=partition, path=path):
                self.call("PATCH", path, {"offsets": [{"partition": partition, "offset": offset}]})

            alter({member: 1})
            self.call("DELETE", path)
            self.call("PUT", f"/connectors/{name}/stop")
            self.settle(name, "STOPPED")
            for offset in ({member: 2}, None, {member: 1}, {member: -1}, {"other": 1}):
                alter(offset)
                self.call("GET", path)
            alter({member: 1}, partition={"other": "x"})
            self.call("PATCH", path, {"offsets": []})
            for _ in range(2):
                self.call("DELETE", path)
                self.call("GET", path)

    def failed_task(self):
        name = f"{self.prefix}-failed"
        config = self.sink_config | {"value.converter": "org.apache.kafka.connect.json.JsonConverter"}
        self.call("PUT", f"/connectors/{name}/config", config, view=_without_tasks)
        self.settle(name, "RUNNING", "FAILED")
        self.call("GET", f"/connectors/{name}/status")
        self.call("GET", f"/connectors/{name}/tasks/0/status")
        self.call("POST", f"/connectors/{name}/restart?includeTasks=true&onlyFailed=true")
        self.call("POST", f"/connectors/{name}/tasks/7/restart")
        self.call("DELETE", f"/connectors/{name}")

    def loggers(self):
        self.call("GET", "/admin/loggers/no.such.logger")
        self.call("PUT", "/admin/loggers/some.logger", {"level": "DEBUG"}, view=lambda names: type(names))
        self.call("GET", "/admin/loggers", view=lambda loggers: members(loggers.values()))
        self.call("GET", "/admin/loggers/some.logger", view=sorted)
        self.call("PUT", "/admin/loggers/some.logger?scope=cluster", {"level": "WARN"})
        for body in ({}, {"level": "LOUD"}):
            self.call("PUT", "/admin/loggers/some.logger", body)

    def deletion(self):
        for name in (self.source, self.sink):
            self.call("DELETE", f"/connectors/{name}")
            wait_until(lambda: self.api.status(name) is None, "the status to go")  # noqa: B023
            self.call("GET", f"/connectors/{name}")
        self.call("GET", "/connectors")


def _without_tasks(info):
    """Java's cluster answers before it has made the tasks."""
    return info | {"tasks": type(info["tasks"]).__name__}


def _sorted(value):
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
