"""Renews the pictures of the pages in docs/images: `python -m benchmarks.screenshots MODEL`. Needs Chromium."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.serving.servers import opmatrix_server

FOLDER = Path(__file__).parent.parent / "docs" / "images"
# Without these, Chromium calls its makers at every start.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_WIDTH = 1280


def save(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": _WIDTH, "height": height})
    page.screenshot(path=FOLDER / name)
    print(f"{name}: {(FOLDER / name).stat().st_size // 1000} kB")


def main(model: str) -> None:
    with opmatrix_server() as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.goto(f"{server.url}/?target=acl-52.3")
        save(page, "overview.png", 800)
        page.goto(f"{server.url}/operators/Sigmoid")
        save(page, "operator.png", 900)
        page.goto(f"{server.url}/")
        page.locator("[type=file]").set_input_files(model)
        page.locator(".report").wait_for()
        save(page, "model.png", 900)


if __name__ == "__main__":
    main(*sys.argv[1:])
