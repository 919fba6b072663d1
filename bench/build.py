"""Builds the programs under measurement."""

import json
import subprocess
import sys

from harness.provision import ROOT


def build(*target: str) -> str:
    """The executable of a fresh release build, wherever Cargo is set to put it."""
    cargo = ["cargo", "build", "--release", *target, "--message-format=json-render-diagnostics"]
    built = subprocess.run(cargo, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if built.returncode:
        sys.exit("bench: the release build failed")
    messages = map(json.loads, built.stdout.splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))
