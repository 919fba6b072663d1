"""What the manual says about the repository itself."""

import re

from bench import chart
from harness.provision import ROOT
from support.manual import examples

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"


def test_every_source_file_that_is_named_exists():
    named = {
        path for page in PAGES for path in re.findall(r"`((?:crates|tests|src|bench)/[\w./-]+)`", page.read_text())
    }
    assert {path for path in named if not (ROOT / path).exists()} == set()


def test_the_chart_shows_the_table():
    assert chart.CHART.read_text() == chart.draw()


def test_the_walk_through_quotes_the_transform_as_it_is():
    source = (ROOT / "crates/plugins/transforms/src/apache/drop_headers.rs").read_text()
    assert [text for text in examples("docs/contributing.md", "rust")["Adding a transform"] if text not in source] == []
