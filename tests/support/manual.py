"""The examples in the manual, for tests to run. A test finds one by its page and the heading above it."""

import re

from harness.provision import ROOT

_HEADING_OR_BLOCK = re.compile(r"^#+ (?P<heading>[^\n]*)$|^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)


def examples(page, language):
    """The fenced blocks of one language in a page such as `docs/errors.md`: a list of texts for each heading."""
    found, heading = {}, None
    for match in _HEADING_OR_BLOCK.finditer((ROOT / page).read_text()):
        heading = match["heading"] or heading
        if match["language"] == language:
            found.setdefault(heading, []).append(match["text"])
    assert found, f"{page} has no {language} example"
    return found


def example(page, heading, language):
    """The text of the only block of that language under a heading."""
    [text] = examples(page, language)[heading]
    return text


def example_settings(page, heading):
    """The only `properties` block under a heading, as a job's settings."""
    return parse_settings(example(page, heading, "properties"))


def parse_settings(text):
    """Lines of `key=value`, with comments, continued lines and doubled backslashes."""
    lines = re.sub(r"\\\n\s*", "", text).replace("\\\\", "\\").splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
