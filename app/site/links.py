"""Where each page lives, on a server and in a folder. Links are relative, so the site works under any prefix."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

Kind = Literal["overview", "operator", "compare", "try", "check", "docs"]


@dataclass(frozen=True, slots=True)
class Page:
    """A comparison goes from `baseline` to `target`."""

    kind: Kind
    target: str
    op: str = ""
    baseline: str = ""


@dataclass(frozen=True, slots=True)
class Layout:
    """Without an `extension` the pages are served, and the target is a query parameter."""

    default_target: str
    extension: str = ""

    def address(self, page: Page) -> str:
        """From the root of the site."""
        return self._file(page) if self.extension else self._url(page)

    def root(self, page: Page) -> str:
        """The way back up from a page."""
        return "../" * self.address(page).count("/") or "./"

    def _file(self, page: Page) -> str:
        if page.kind == "compare":
            return f"compare/{page.baseline}/{page.target}{self.extension}"
        folder = "" if page.target == self.default_target else f"targets/{page.target}/"
        return folder + (f"operators/{page.op.replace(':', '.')}" if page.op else "index") + self.extension

    def _url(self, page: Page) -> str:
        if page.kind == "compare":
            return "compare?" + urlencode({"from": page.baseline, "to": page.target})
        path = {"overview": "", "operator": f"operators/{page.op}"}.get(page.kind, page.kind)
        query = {"op": page.op} if page.kind == "try" and page.op else {}
        if page.target != self.default_target:
            query["target"] = page.target
        return f"{path}?{urlencode(query)}" if query else path
