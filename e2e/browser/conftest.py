import pytest
from playwright.sync_api import expect, sync_playwright

from e2e.browser.chromium import launch, sign_in
from tests.support.hq import BundledHQ

expect.set_options(timeout=60_000)


# Playwright holds the thread's event loop, so it must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield launch(driver)


@pytest.fixture
def hq(tmp_path):
    with BundledHQ(tmp_path) as server:
        yield server


@pytest.fixture
def stranger(browser, hq):
    """A page that is not signed in. No script may fail in it, and it may ask nothing of any other site."""
    context = browser.new_context(base_url=hq.url, timezone_id="Asia/Tokyo")
    context.set_default_timeout(60_000)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    context.on("request", lambda request: request.url.startswith(hq.url) or faults.append(request.url))
    page = context.new_page()
    page.faults = faults
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def page(stranger, hq):
    stranger.goto("/")
    sign_in(stranger, hq.password)
    return stranger
