"""Java properties files."""

import json
from collections.abc import Mapping


def properties(config: Mapping[str, object]) -> str:
    """The file's text, in ASCII: JSON's escapes are also Java's. A key set to None is left out."""
    return "".join(f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in config.items() if value is not None)
