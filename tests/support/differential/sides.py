"""Puts the same cases to Culvert and to Java. Oracle.java describes the format."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

from harness.provision import ROOT, java, kafka_classpath
from support.culvert import example_program

# The names of months and the first day of the week follow Java's locale, and `Date.toString` its zone.
JAVA_OPTIONS = ["-Duser.language=en", "-Duser.country=US", "-Duser.timezone=UTC", "-XX:TieredStopAtLevel=1", "-Xmx256m"]


def ask_culvert(cases):
    return _ask([example_program("replay")], cases)


def ask_java(cases, *jar_folders):
    oracle = Path(__file__).with_name("Oracle.java")
    classpath = ":".join([kafka_classpath(), *(f"{folder}/*" for folder in jar_folders)])
    return _ask([java(), *JAVA_OPTIONS, "-cp", classpath, oracle], map(_with_culverts_defaults, cases), timeout=300)


def _with_culverts_defaults(case):
    defaults = {"replace.null.with.default": "false"}
    converters = {side: defaults | case[side] for side in ("reader", "writer")}
    return case | converters | {"steps": [defaults | step for step in case["steps"]]}


@cache
def java_version():
    return int(re.search(r"\d+", subprocess.check_output([java(), "--version"], text=True))[0])


def _ask(command, cases, timeout=None):
    questions = "".join(json.dumps(case) + "\n" for case in cases)
    result = subprocess.run(command, cwd=ROOT, input=questions.encode(), capture_output=True, timeout=timeout)
    assert result.returncode == 0, result.stderr[-3000:].decode(errors="replace")
    return [json.loads(line) for line in result.stdout.splitlines()]
