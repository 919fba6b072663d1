"""Connectors and clusters for the tests of the REST API."""

from harness.names import unique_name
from harness.worker import STRING_CONVERTER, cluster_settings

STRINGS = {"key.converter": STRING_CONVERTER, "value.converter": STRING_CONVERTER}
EXACTLY_ONCE = {"exactly.once.source.support": "enabled"}
# Without it, Java spends half a minute on looking through every jar.
JAVA = {"plugin.discovery": "service_load"}


def new_cluster(replicas=1):
    return cluster_settings(unique_name(), replicas) | STRINGS | {"culvert.slots": 12}


def await_states(worker, name, *states):
    """The connector's state, and then each task's."""
    worker.wait_until(lambda: worker.api.states(name) == list(states), f"{name} to be {states}")


def await_placement(worker, tasks, workers):
    def settled():
        placed = worker.api.placement()
        return placed if (len(placed), set(placed.values())) == (tasks, {it.api.address for it in workers}) else None

    return worker.wait_until(settled, f"{tasks} tasks on {len(workers)} workers")


class Lines:
    """A file whose lines one connector sends to a topic, and another to a second file."""

    def __init__(self, kafka, folder):
        self.kafka, self.topic, self.written = kafka, unique_name(), []
        self._input, self._output = folder / f"{self.topic}.in", folder / f"{self.topic}.out"
        self._input.touch()
        self._output.touch()
        kafka.create_topic(self.topic)
        source = {"connector.class": "FileStreamSource", "file": self._input, "topic": self.topic}
        sink = {"connector.class": "FileStreamSink", "file": self._output, "topics": self.topic}
        self.source = {"name": f"{self.topic}-in"} | source | STRINGS
        self.sink = {"name": f"{self.topic}-out"} | sink | STRINGS

    def add(self, count):
        lines = [f"line {number}" for number in range(len(self.written), len(self.written) + count)]
        with self._input.open("a") as file:
            file.writelines(f"{line}\n" for line in lines)
        self.written += lines

    def in_topic(self):
        return [record.value.decode() for record in self.kafka.read(self.topic)]

    def copied(self):
        return self._output.read_text().splitlines()

    def await_copy(self, worker):
        worker.wait_until(lambda: self.written[-1] in self.copied(), "the last line's copy")
