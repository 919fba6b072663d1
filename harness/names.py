"""Names that keep concurrent users of one broker and store apart."""

import secrets


def unique_name() -> str:
    """A fresh name that is valid for a topic, a group and a bucket."""
    return "x" + secrets.token_hex(5)
