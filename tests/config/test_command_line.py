"""Help, and the exit status of bad usage."""

import subprocess

import pytest


def test_help_lists_the_commands(culvert):
    result = culvert.execute("--help")
    assert result.returncode == 0
    assert {"run", "check", "demo"} <= set(result.stdout.split())


@pytest.mark.parametrize("arguments", ["", "run", "check", "fly"])
def test_bad_usage_exits_2_and_shows_the_usage(arguments, culvert):
    result = culvert.execute(*arguments.split())
    assert result.returncode == 2
    assert "Usage" in result.stderr


def test_bash_completes_a_command(culvert):
    script = culvert.execute("completions", "bash").stdout
    ask = 'COMP_WORDS=(culvert res); COMP_CWORD=1; _culvert culvert res culvert; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash"], input=f"{script}\n{ask}", text=True) == "restore\n"


def test_a_missing_file_is_named(culvert):
    result = culvert.execute("run", "absent.properties")
    assert (result.returncode, result.stdout) == (2, "")
    assert "absent.properties" in result.stderr
