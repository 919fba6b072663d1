"""What `culvert check --json` says."""

import json


def check_json(culvert, *arguments, **options):
    """The exit status, and each connector's entry by its name."""
    result = culvert.execute("check", "--json", *arguments, **options)
    return result.returncode, {entry["name"]: entry for entry in json.loads(result.stdout)["connectors"]}


def verdicts(entries):
    return {name: entry["verdict"] for name, entry in entries.items()}


def messages(entry, severity):
    """The findings of one severity as a text, each after its key."""
    return "\n".join(f"{it['key']}: {it['message']}" for it in entry["findings"] if it["severity"] == severity)
