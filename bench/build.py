"""Builds the Culvert under measurement."""

import json
import subprocess
import sys

from harness.provision import ROOT


def build_culvert() -> list[str]:
    """The command that runs a worker from a fresh release build, wherever Cargo is set to put it."""
    cargo = ["cargo", "build", "--release", "--bin", "culvert", "--message-format=json-render-diagnostics"]
    build = subprocess.run(cargo, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if build.returncode:
        sys.exit("bench: the release build failed")
    messages = map(json.loads, build.stdout.splitlines())
    return [next(message["executable"] for message in messages if message.get("executable")), "run"]
