"""Basic authentication on a worker's REST API."""

import base64

from support.manual import example, example_settings


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def password_settings(culvert, passwords):
    """The manual's example, with its files in the test's folder."""
    jaas = example("docs/worker.md", "Passwords", "text").replace("/etc/culvert", str(culvert.folder))
    culvert.write("rest.passwords", passwords)
    return example_settings("docs/worker.md", "Passwords") | {"culvert.rest.jaas.file": culvert.write("jaas", jaas)}
