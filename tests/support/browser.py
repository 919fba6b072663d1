"""Headless Chromium, kept on loopback."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from harness import provision
from harness.waiting import TIMEOUT_SECONDS

OFFLINE = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def browser_page(**options):
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=provision.chromium(), args=OFFLINE)
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}} | options)
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield page
        browser.close()
