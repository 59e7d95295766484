import shutil
import socket
from contextlib import contextmanager

import httpx
import pytest

from benchmarks.screenshots import QUIET
from benchmarks.serving.servers import opmatrix_server
from tests.site.own_matrix import KEY, TEXT

EXECUTABLES = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}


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


def firefox_preferences(dead_port):
    """All but loopback goes to a proxy that is not there. One process for all pages takes the least time."""
    proxy = {"type": 1, "http": "127.0.0.1", "http_port": dead_port, "ssl": "127.0.0.1", "ssl_port": dead_port}
    off = [
        *("network.proxy.failover_direct", "network.proxy.allow_bypass", "network.captive-portal-service.enabled"),
        *("network.connectivity-service.enabled", "dom.ipc.processPrelaunch.enabled", "fission.autostart"),
    ]
    stated = {f"network.proxy.{name}": value for name, value in proxy.items()}
    # Playwright loses track of a page that comes back from Firefox's memory.
    stated["browser.sessionhistory.max_total_viewers"] = 0
    return stated | dict.fromkeys(off, False) | {"network.dns.disabled": True, "dom.ipc.processCount": 1}


@pytest.fixture(scope="module")
def browser_name():
    return "chromium"


@pytest.fixture(scope="module")
def tab(browser_name, tmp_path_factory):
    """For one module only: while Playwright is open, its event loop keeps other tests from starting theirs."""
    if not (executable := next(filter(None, map(shutil.which, EXECUTABLES[browser_name])), None)):
        pytest.skip(f"there is no {browser_name} on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        if browser_name == "firefox":
            # This channel drives a stock Firefox, over WebDriver BiDi.
            options = {"channel": "moz-firefox", "firefox_user_prefs": firefox_preferences(unheard.getsockname()[1])}
        else:
            options = {"args": QUIET}
        downloads = tmp_path_factory.mktemp("downloads")
        browser = getattr(playwright, browser_name).launch(
            executable_path=executable, downloads_path=downloads, **options
        )
        page = browser.new_page()
        page.faults, page.requested, page.downloads = [], [], downloads
        page.on("console", lambda message: is_fault(message) and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("dialog", lambda dialog: (page.faults.append("a dialog"), dialog.dismiss()))
        page.on("response", lambda reply: reply.status >= 400 and page.faults.append(reply.status))
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
        browser.close()


def is_fault(message):
    """Only Chromium logs a failed request, so those are noted by their status."""
    return message.type == "error" and not message.text.startswith("Failed to load resource")


@pytest.fixture
def page(tab):
    """Fails its test on any error, dialog or request to another host. A test may take out the errors it expects."""
    tab.set_viewport_size({"width": 1300, "height": 900})
    tab.faults.clear(), tab.requested.clear()
    yield tab
    faults = [*tab.faults]
    tab.evaluate("() => { try { sessionStorage.clear(); } catch {} }")
    tab.goto("about:blank")
    assert faults == []
    assert [url for url in tab.requested if not url.startswith(("http://127.0.0.1:", "file://", "blob:"))] == []
