"""The check that no task has stalled."""

import re
from contextlib import suppress

from harness.waiting import wait_until


def await_progress(kafka, configs, api):
    """Every topic that a sink reads gets more records, and every sink commits each partition up to those."""
    sinks = {config["name"]: config["topics"].split(",") for config in configs if "topics" in config}
    before = {topic: kafka.end_offsets(topic) for topics in sinks.values() for topic in topics}
    ends = {}
    for topic, old in before.items():
        with suppress(TimeoutError):
            wait_until(lambda topic=topic, old=old: kafka.end_offsets(topic) != old, "more records", interval=0.3)
        ends[topic] = kafka.end_offsets(topic)
        assert ends[topic] != old, f"nothing writes to {topic}: {api.call_json('GET', '/connectors?expand=status')}"
    for name, topics in sinks.items():
        wanted = {(topic, number): end for topic in topics for number, end in enumerate(ends[topic])}
        with suppress(TimeoutError):
            wait_until(lambda name=name, wanted=wanted: not _behind(kafka, name, wanted), "the commits", interval=0.3)
        assert _behind(kafka, name, wanted) == {}, f"{name} is stuck: {api.status(name)}"


def _behind(kafka, connector, ends):
    """The partitions that a sink has not committed up to their `ends`, with their commits."""
    commits = {(commit.topic, commit.partition): commit for commit in kafka.commits(f"connect-{connector}")}

    def position(commit):
        """Unlike the offset, it passes a transaction's marker."""
        return int(re.search(rb"position=(\d+)", commit.metadata)[1]) if commit else -1

    return {
        partition: commits.get(partition) for partition, end in ends.items() if position(commits.get(partition)) < end
    }
