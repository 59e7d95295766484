import shutil
from contextlib import contextmanager

import httpx
import pytest

from benchmarks.serving.servers import opmatrix_server
from tests.site.own_matrix import KEY, TEXT

# Without these, Chromium calls its makers at every start.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def serving(*options, **environment):
    with opmatrix_server(*options, env=environment | {"OPMATRIX_ACCESS_LOG": "false"}) as server:
        assert httpx.get(f"{server.url}/healthz").is_success
        yield f"{server.url}/"


@pytest.fixture(scope="session")
def site():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def own_site(tmp_path_factory):
    """A library's own matrix, behind an API key."""
    path = tmp_path_factory.mktemp("own") / "own.yaml"
    path.write_text(TEXT)
    with serving("--matrix", str(path), OPMATRIX_API_KEY=KEY) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is open, its event loop keeps other tests from starting theirs."""
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails its test on any console error, dialog or request to another host. A test may take out errors it expects."""
    with browser.new_context(viewport={"width": 1300, "height": 900}) as context:
        page = context.new_page()
        page.faults, requests = [], []
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("dialog", lambda dialog: (page.faults.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert page.faults == []
        assert [url for url in requests if not url.startswith(("http://127.0.0.1:", "file://"))] == []
