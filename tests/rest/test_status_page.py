"""The status page, in a real browser."""

import pytest
from playwright.sync_api import expect

from support.browser import browser_page
from support.connectors import Lines, await_states
from support.loopback import LoopbackServer, Reply

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    """It fails the test if a script throws, or a dialog opens."""
    with browser_page() as page:
        mishaps = []
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        yield page
        assert mishaps == []


def test_a_failed_task_comes_first_says_why_and_is_restarted(culvert, kafka, tmp_path, page):
    worker, lines, name = culvert.serve(), Lines(kafka, tmp_path), f"z</div>{MARKUP}?#"
    requests, missing = [], tmp_path / MARKUP
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{worker.api.url}/ui/")
    expect(page.get_by_text("There are no connectors")).to_be_visible()
    worker.api.put(lines.source)
    worker.api.put(lines.sink | {"name": name, "file": missing / "out", "tasks.max": 2})
    failed, source = page.locator(".connector").first, page.locator(".connector", has_text=lines.source["name"])
    expect(failed.locator(".state")).to_have_text(["Failed"] * 3)
    expect(failed.locator(".name").first).to_have_text(name)
    expect(failed.locator(".trace").last).to_contain_text(f"cannot open {missing}")
    expect(failed.locator(".lag").first).to_have_text("unknown")
    expect(page).to_have_title("1 failed · Culvert")
    assert page.locator("img").count() == 0

    missing.mkdir()
    page.get_by_role("button", name="Restart Task 1").click()
    expect(failed.locator(".state")).to_have_text(["Failed", "Failed", "Running"])
    page.get_by_role("button", name=f"Restart {name}").click()
    expect(page.locator(".connector .state")).to_have_text(["Running"] * 4)

    page.get_by_role("button", name=f"Pause {name}").click()
    await_states(worker, name, *["PAUSED"] * 3)
    lines.add(50)
    expect(source.locator(".chart.rate")).not_to_have_attribute("title", "At most 0")
    expect(page.locator("#summary .lag dd")).to_have_text("50")
    page.get_by_role("button", name=f"Resume {name}").click()
    expect(page.locator("#summary .lag dd")).to_have_text("0")

    worker.kill()
    expect(page.get_by_role("alert")).to_contain_text("The worker does not answer")
    assert all(url.startswith(worker.api.url) for url in requests)


def test_a_hundred_connectors_are_shown_and_filtered(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    for number in range(100):
        worker.api.put(lines.sink | {"name": f"{lines.topic}-{number:03}"})
    page.goto(f"{worker.api.url}/ui")
    expect(page.locator(".connector > .running")).to_have_count(100)
    expect(page.locator("#summary .running dd")).to_have_text("100")
    page.get_by_label("Filter").fill("-09")
    expect(page.locator(".connector .name")).to_have_text([f"{lines.topic}-09{digit}" for digit in range(10)])


class OtherSite(LoopbackServer):
    def answer(self, request):
        return Reply(200, b"<form method=post></form>", {"Content-Type": "text/html"})


def test_another_origins_page_cannot_change_a_connector(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    worker.api.put(lines.source)
    await_states(worker, lines.source["name"], "RUNNING", "RUNNING")
    url = f"{worker.api.url}/connectors/{lines.source['name']}"
    with OtherSite() as site:
        page.goto(site.endpoint)
        attempt = "([url, method]) => fetch(url, {method}).then(() => 'done', () => 'refused')"
        for request in ([f"{url}/pause", "PUT"], [url, "DELETE"], [f"{url}/config", "GET"]):
            assert page.evaluate(attempt, request) == "refused"
        # A form needs no permission from the browser.
        with page.expect_response(f"{url}/restart?includeTasks=true") as response:
            page.evaluate(
                "url => Object.assign(document.forms[0], {action: url}).submit()", f"{url}/restart?includeTasks=true"
            )
    assert response.value.status == 403
    assert worker.api.states(lines.source["name"]) == ["RUNNING"] * 2
