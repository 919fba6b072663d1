"""Runs tests of PostgreSQL and MySQL through their JDBC jars too, and provides the stand-ins for other databases."""

import os
from pathlib import Path

import pytest

from harness import provision
from harness.databases import Database
from harness.stand_ins import StandIn

# The long form: every test of this folder that can goes through the jars, and no other runs.
ALL_THROUGH_JARS = bool(os.environ.get("CULVERT_THROUGH_JARS"))
NATIVE_ONLY = {"mariadb", "sqlite"}
SERVED = {"postgres", "mysql", "database", "served_database", "own_folder"}


def pytest_generate_tests(metafunc):
    if ALL_THROUGH_JARS:
        metafunc.parametrize("jdbc_driver", ["jar"], indirect=True)
    elif metafunc.definition.get_closest_marker("also_through_jar"):
        metafunc.parametrize("jdbc_driver", ["native", "jar"], indirect=True)


def pytest_collection_modifyitems(items):
    def can_run(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if parameters.get("jdbc_driver") != "jar":
            return not (ALL_THROUGH_JARS and Path(__file__).parent in item.path.parents)
        names = {*item.fixturenames, *(value for value in parameters.values() if isinstance(value, str))}
        is_served = names & SERVED
        return is_served and not names & NATIVE_ONLY and not item.get_closest_marker("native_only")

    items[:] = filter(can_run, items)


@pytest.fixture
def use_jars(monkeypatch):
    """Puts the named JDBC drivers on the `CLASSPATH` of what the test starts."""

    def use(*names):
        monkeypatch.setenv("CLASSPATH", ":".join(f"{provision.jdbc_driver(name)}/*" for name in names))
        monkeypatch.setenv("JAVA_HOME", provision.java_home())

    return use


@pytest.fixture(autouse=True)
def jdbc_driver(request, monkeypatch, use_jars):
    choice = getattr(request, "param", "native")
    if choice == "jar":
        use_jars("postgres", "mysql")
        monkeypatch.setattr(Database, "through_jar", True)
    return choice


@pytest.fixture
def stand_in(shared_server, use_jars):
    """Makes a `StandIn`, and provides its driver."""

    def make(engine, dialect=None, options=""):
        use_jars(engine)
        return StandIn(shared_server("stand-ins"), engine, dialect, options)

    return make
