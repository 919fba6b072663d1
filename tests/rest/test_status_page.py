"""The status page, in a real browser."""

import re
import signal
import subprocess
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from harness.kafka import Record
from harness.rest import connector_path
from harness.servers import free_port
from harness.worker import isolated_environment
from support.browser import browser_page
from support.connectors import Lines, await_placement, await_states, new_cluster
from support.culvert import NO_FLUSH
from support.job import JSON_LINES
from support.loopback import LoopbackServer, Reply
from support.s3_proxy import s3_error
from support.tcp_proxy import KafkaProxy

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    """It fails the test if a script throws, or a dialog opens."""
    with browser_page(locale="en-GB", permissions=["clipboard-read", "clipboard-write"]) as page:
        mishaps = []
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        yield page
        assert mishaps == []


def row(page, name):
    """A connector's own line."""
    return page.locator(f'.connector[data-name="{name}"] > .line')


def cells(page, part):
    """The rows of a table in the connector that is open."""
    texts = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f".details:visible .{part} tr:has(td)").evaluate_all(texts)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def record_texts(page, selector):
    """Gives a function that returns every text which the element has shown from now on."""
    watch = """element => {
        const seen = new Set([element.textContent]);
        new MutationObserver(() => seen.add(element.textContent)).observe(element, {childList: true, subtree: true});
        return seen;
    }"""
    seen = page.locator(selector).evaluate_handle(watch)
    return lambda: set(seen.evaluate("seen => [...seen]"))


def assert_since(line, earliest, latest):
    shown = re.fullmatch(r"Since .*(\d\d:\d\d:\d\d) \(\d+ s\)", line.locator(".since").inner_text())[1]
    seconds = range(int(earliest), int(latest) + 1)
    assert shown in [f"{datetime.fromtimestamp(second):%H:%M:%S}" for second in seconds]


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_a_failed_task_comes_first_says_why_and_is_restarted(culvert, kafka, tmp_path, page):
    worker, lines, name = culvert.serve(), Lines(kafka, tmp_path), f"z</div>{MARKUP}?#"
    requests, missing = [], tmp_path / MARKUP
    page.on("request", lambda request: requests.append(request.url))
    page.goto(re.search(r"the status page is at (\S+)", worker.log())[1] + "/")
    expect(page.get_by_text("There are no connectors")).to_be_visible()
    worker.api.put(lines.source)
    worker.api.put(lines.sink | {"name": name, "file": missing / "out", "tasks.max": 2})
    failed, source = page.locator(".connector").first, page.locator(".connector", has_text=lines.source["name"])
    expect(failed.locator(".state")).to_have_text(["Failed"] * 3)
    expect(failed.locator(".name").first).to_have_text(name)
    expect(failed.locator(".trace").last).to_contain_text(f"cannot open {missing}")
    expect(page).to_have_title("1 failed · Culvert")
    page.get_by_role("button", name=name, exact=True).click()
    expect(failed.locator(".errors")).to_contain_text(f"cannot open {missing}")
    expect(failed.locator(".config")).to_contain_text(name)
    assert page.locator("img").count() == 0

    missing.mkdir()
    page.get_by_role("button", name="Restart task 1").click()
    expect(failed.locator(".state")).to_have_text(["Failed", "Failed", "Running"])
    page.get_by_role("button", name=f"Restart {name}").click()
    expect(page.locator(".connector .state")).to_have_text(["Running"] * 4)

    page.get_by_role("button", name=f"Pause {name}").click()
    await_states(worker, name, *["PAUSED"] * 3)
    lines.add(50)
    expect(source.locator(".chart.rate")).to_have_attribute("title", re.compile("At most [1-9]"))
    expect(page.locator("#summary .lag dd")).to_have_text("50")
    page.get_by_role("button", name=f"Resume {name}").click()
    expect(page.locator("#summary .lag dd")).to_have_text("0")
    assert all(url.startswith(worker.api.url) for url in requests)


def test_a_hundred_connectors_are_shown_and_each_word_of_a_filter_narrows_them(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    suffix = re.sub(r"\d", lambda digit: chr(ord("k") + int(digit[0])), lines.topic)
    names = [f"{'json' if number % 2 else 'csv'}-{number:02}-{suffix}" for number in range(100)]
    for name in names:
        broken = {"file": tmp_path / "missing" / "out"} if name in names[:4] else {}
        worker.api.put(lines.sink | {"name": name} | broken)
    page.goto(f"{worker.api.url}/ui")
    expect(page.locator(".connector > .running")).to_have_count(96)
    expect(page.locator("#summary .running dd")).to_have_text("96")
    shown = page.locator(".connector .name")
    page.get_by_label("Filter").fill("12")
    expect(shown).to_have_text([names[12]])
    page.get_by_label("Filter").fill("paused json")
    expect(page.get_by_text("No connector has all of these words")).to_be_visible()
    page.get_by_label("Filter").fill(" Failed json")
    expect(shown).to_have_text([names[1], names[3]])
    page.reload()
    expect(shown).to_have_text([names[1], names[3]])
    expect(page.get_by_label("Filter")).to_have_value(" Failed json")


def test_a_second_click_lands_on_the_same_button_whatever_happens_to_the_rows(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    names = [f"{lines.topic}-{number:02}" for number in range(30)]
    for name in names:
        worker.api.put(lines.sink | {"name": name})
    page.goto(f"{worker.api.url}/ui?filter=running")
    expect(page.locator(".connector > .running")).to_have_count(30)

    for name, millis in [(names[3], 200), (names[5], 2000)]:
        button = page.get_by_role("button", name=f"Pause {name}")
        place = centre(button)
        page.mouse.click(*place)
        expect(page.get_by_role("status")).to_contain_text(f"Told {name} to pause")
        page.wait_for_timeout(millis)
        page.mouse.click(*place)
        expect(row(page, name).locator(".state")).to_have_text("Paused")
        expect(button).to_be_focused()
        assert centre(button) == place
    expect(page.get_by_role("status")).to_have_text(f"Nothing to do: {name} is already paused.")
    assert [name for name in names if worker.api.states(name)[0] == "PAUSED"] == [names[3], names[5]]

    # A row above grows by its trace, and shrinks as it is deleted.
    worker.api.put(lines.sink | {"name": names[1], "file": tmp_path / "missing" / "out"})
    expect(row(page, names[1]).locator(".state")).to_have_text("Failed")
    assert centre(button) == pytest.approx(place, abs=1)
    worker.api.call_json("DELETE", connector_path(names[1]))
    expect(row(page, names[1]).locator(".state")).to_have_text("Deleted")
    assert centre(button) == pytest.approx(place, abs=1)

    page.mouse.move(0, 0)
    expect(page.locator(".connector")).to_have_count(27)


def test_a_paused_sink_that_is_restarted_has_its_true_lag(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    name = lines.sink["name"]
    worker.api.put(lines.sink)
    page.goto(f"{worker.api.url}/ui")
    page.get_by_role("button", name=f"Pause {name}").click()
    await_states(worker, name, "PAUSED", "PAUSED")
    kafka.produce(Record(lines.topic, b"line") for _ in range(50))
    total = page.locator("#summary .lag dd")
    expect(total).to_have_text("50")
    seen = record_texts(page, "#summary .lag dd")
    page.get_by_role("button", name=f"Restart {name}").click()
    worker.wait_until(lambda: worker.api.metrics()["kafka_connect_worker_task_count"] == 0, "the task's end")
    kafka.produce([Record(lines.topic, b"line")])
    expect(total).to_have_text("51")
    expect(row(page, name).locator(".lag")).to_have_text("51")
    assert seen() <= {"50", "unknown", "51"}


@pytest.mark.parametrize("is_cluster", [False, True], ids=["standalone", "cluster"])
def test_a_brokers_outage_makes_the_lag_unknown_until_it_is_back(culvert, kafka, tmp_path, page, is_cluster):
    lines = Lines(kafka, tmp_path)
    # The worker keeps its tasks through the outage.
    patient = new_cluster() | {"session.timeout.ms": 120_000} if is_cluster else {}
    with KafkaProxy(kafka.bootstrap) as broker:
        worker = culvert.serve(settings=broker.settings | patient)
        worker.api.put(lines.sink)
        page.goto(f"{worker.api.url}/ui")
        line, total = row(page, lines.sink["name"]), page.locator("#summary .lag dd")
        expect(total).to_have_text("0")

        began = time.time()
        broker.refuse_connections()
        expect(line.locator(".state")).to_have_text("Waiting")
        assert (line.locator(".lag").inner_text(), total.inner_text()) == ("unknown", "unknown")
        assert_since(line, began, time.time())
        assert not any("lag_records" in sample for sample in worker.api.metrics())
        line.locator(".name").click()
        expect(page.locator(".errors")).to_contain_text("waiting for the")
        expect(page.locator(".offsets .remark")).to_contain_text("Unknown: no answer from")
        if is_cluster:
            expect(page.get_by_role("alert")).to_contain_text("has not heard from the brokers")
            assert worker.api.metrics()["culvert_worker_outage_seconds"] > 0

        broker.accept_connections()
        expect(line.locator(".state")).to_have_text("Running")
        expect(total).to_have_text("0")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_worker_that_is_cut_off_does_not_vouch_for_the_others_tasks(culvert, kafka, tmp_path, page):
    settings, lines = new_cluster() | {"session.timeout.ms": 6000}, Lines(kafka, tmp_path)
    with KafkaProxy(kafka.bootstrap) as broker:
        workers = [culvert.serve(settings=settings | broker.settings) for _ in range(2)]
        workers[0].api.put(lines.sink | {"tasks.max": 12})
        await_placement(workers[0], 12, workers)
        page.goto(f"{workers[0].api.url}/ui")
        expect(page.locator(".line .lag")).to_have_text(["0"] * 13)
        broker.refuse_connections()
        expect(page.get_by_role("alert")).to_contain_text("has not heard from the brokers")
        expect(page.locator(".line .lag")).to_have_text(["unknown"] * 13)
        for worker, state in zip(workers, ["Unassigned", "Unknown"], strict=True):
            expect(page.locator(".tasks .line", has_text=worker.api.address).locator(".state")).to_have_text(
                [state] * 6
            )


def test_a_sink_that_has_never_reached_its_broker_is_not_counted_as_0(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    worker.api.put(lines.sink | {"name": "lost", "consumer.override.bootstrap.servers": f"127.0.0.1:{free_port()}"})
    page.goto(f"{worker.api.url}/ui")
    expect(row(page, "lost").locator(".state")).to_have_text("Waiting")
    expect(row(page, "lost").locator(".lag")).to_have_text("unknown")
    expect(page.locator("#summary .lag dd")).to_have_text("unknown")
    kafka.produce(Record(lines.topic, b"line") for _ in range(7))
    config = {key: str(value) for key, value in lines.sink.items()}
    worker.api.call_json("POST", "/connectors", {"name": config["name"], "config": config, "initial_state": "PAUSED"})
    expect(page.locator("#summary .lag dd")).to_have_text("≥ 7")


def test_a_worker_that_stops_says_so_and_leaves_its_last_true_figures(culvert, new_job, proxy, page):
    job = new_job(proxy.settings)
    job.send_numbered(10)
    proxy.inject_fault("put", float("inf"), lambda _: s3_error(503, "SlowDown"))
    worker = culvert.serve(job, settings={"task.shutdown.graceful.timeout.ms": 600_000})
    page.goto(f"{worker.api.url}/ui")
    line, notice = row(page, job.name), page.get_by_role("alert")
    expect(line.locator(".state")).to_have_text("Waiting")
    job.send_numbered(5)
    expect(line.locator(".lag")).to_have_text("5")
    seen = record_texts(page, "#summary .lag dd")
    worker.process.send_signal(signal.SIGTERM)
    expect(line.locator(".state")).to_have_text("Stopping")
    expect(notice).to_contain_text("The worker is stopping")
    job.send_numbered(2)
    expect(line.locator(".lag")).to_have_text("7")
    worker.stop()
    expect(notice).to_contain_text("The worker was stopping, and no longer answers")
    expect(line.locator(".state")).to_have_text("Stopping")
    expect(line.locator(".trace")).to_contain_text("waiting for the store")
    assert seen() == {"5", "7"}


def test_a_button_that_finds_no_worker_says_so_beside_the_stale_notice_until_it_is_back(culvert, new_job, page):
    job = new_job()
    worker = culvert.serve(job)
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(f"{worker.api.url}/ui")
    notice, outcome = page.get_by_role("alert"), page.get_by_role("status")
    expect(row(page, job.name).locator(".state")).to_have_text("Running")
    worker.kill()
    page.get_by_role("button", name=f"Pause {job.name}").click()
    expect(outcome).to_have_text(f"Could not pause {job.name}: the worker does not answer.")
    expect(notice).to_contain_text("The worker does not answer. This is how things stood at")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    upper, lower = notice.bounding_box(), outcome.bounding_box()
    assert 0 <= upper["y"] < upper["y"] + upper["height"] < lower["y"] < lower["y"] + lower["height"] <= 600
    worker.start()
    expect(notice).to_be_hidden()
    assert outcome.inner_text() == ""


def test_without_connectors_there_is_a_command_that_makes_one(culvert, kafka, tmp_path, page):
    worker, lines = culvert.serve(), Lines(kafka, tmp_path)
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(f"{worker.api.url}/ui")
    page.get_by_role("button", name="Copy the command").click()
    expect(page.get_by_role("status")).to_have_text("Copied the command.")
    assert_fits(page)
    command = page.evaluate("navigator.clipboard.readText()").replace("my-topic", lines.topic)
    subprocess.run(command, shell=True, check=True, env=isolated_environment())
    kafka.produce([Record(lines.topic, b"the first record")])
    expect(row(page, "first").locator(".state")).to_have_text("Running")
    worker.wait_for_log("the first record")


def test_a_connector_opens_to_its_errors_offsets_and_config_and_fits_a_phone(culvert, new_job, page):
    secrets = {
        "value.converter.schema.registry.url": "http://me:hush-1@127.0.0.1/registry?key=hush-2",
        "producer.override.sasl.jaas.config": 'a.PlainLoginModule required username="me" password="hush-3";',
        "aws.secrt.access.key": "hush-4",
    }
    job = new_job(JSON_LINES | secrets | {"errors.tolerance": "all"}, partitions=2)
    job.send(Record(job.topic, value) for value in (b"1", b"{", b"2"))
    worker = culvert.serve(job, settings=NO_FLUSH)
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(f"{worker.api.url}/ui")
    row(page, job.name).locator(".name").click()
    expect(page.locator(".errors")).to_contain_text(f"skipped topic {job.topic}, partition 0, offset 1: ")
    expected = [[job.topic, "0", "0", "3", "3"], [job.topic, "1", "0", "0", "0"]]
    worker.wait_until(lambda: cells(page, "offsets") == expected, "the offsets")
    config = dict(cells(page, "config"))
    assert config["topics"] == job.topic
    assert [config[key] for key in [*secrets, "aws.secret.access.key"]] == [
        "http://[hidden]@127.0.0.1/registry?[hidden]",
        "a.PlainLoginModule [hidden]",
        "[hidden]",
        "[hidden]",
    ]
    assert "hush" not in page.content()
    assert_fits(page)


def test_any_worker_of_a_cluster_shows_the_failure_and_the_stop_of_anothers_task(culvert, new_job, proxy, page):
    settings = new_cluster() | {"task.shutdown.graceful.timeout.ms": 600_000}
    workers = [culvert.serve(settings=settings) for _ in range(2)]
    job = new_job(JSON_LINES | proxy.settings)
    workers[0].api.put(job.config | {"name": "spread", "tasks.max": 12, "topics": new_job().topic})
    await_placement(workers[0], 12, workers)
    workers[0].api.put(job.config)
    place = await_placement(workers[0], 13, workers)[job.name, 0]
    owner, other = sorted(workers, key=lambda worker: worker.api.address != place)
    page.goto(f"{other.api.url}/ui")
    line = row(page, job.name)
    expect(line.locator(".lag")).to_have_text("0")

    began = time.time()
    job.send(Record(job.topic, value) for value in (b"{", b"1", b"2"))
    expect(line.locator(".state")).to_have_text("Failed")
    assert_since(line, began, time.time())
    expect(line.locator(".lag")).to_have_text("3")

    proxy.inject_fault("put", float("inf"), lambda _: s3_error(503, "SlowDown"))
    other.api.put(job.config | {"errors.tolerance": "all"})
    expect(line.locator(".state")).to_have_text("Waiting")
    line.locator(".name").click()
    for phrase in ("`errors.tolerance=all` skips such records", "skipped topic", "waiting for the store"):
        expect(page.locator(".details:visible .errors")).to_contain_text(phrase)
    owner.process.send_signal(signal.SIGTERM)
    expect(line.locator(".state")).to_have_text("Stopping")
    assert other.api.states(job.name) == ["RUNNING", "RUNNING"]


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
