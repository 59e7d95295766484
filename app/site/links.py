"""Where each page lives, on a server and in a folder. Links are relative, so the site works under any prefix."""

from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import urlencode

Kind = Literal["overview", "operator", "topic", "targets", "types", "compare", "try", "check", "docs"]


class Page(NamedTuple):
    """A comparison goes from `baseline` to `target`. A topic's page is that of an operator of `dialect`."""

    kind: Kind
    target: str
    op: str = ""
    baseline: str = ""
    dialect: str = ""


@dataclass(frozen=True, slots=True)
class Layout:
    """Without an `extension` the pages are served, and the target is a query parameter."""

    default_target: str
    extension: str = ""

    def address(self, page: Page) -> str:
        """From the root of the site."""
        return self._file(page) + self.extension if self.extension else self._url(page)

    def root(self, page: Page) -> str:
        """The way back up from a page."""
        return "../" * self.address(page).count("/") or "./"

    def _file(self, page: Page) -> str:
        name = page.op.replace(":", ".")
        match page.kind:
            case "compare":
                return f"compare/{page.baseline}/{page.target}"
            case "targets" | "types":
                return page.kind
            case "topic":
                # Some file systems cannot tell add, Add and ADD apart.
                return f"operators/{page.dialect}.{name}"
        folder = "" if page.target == self.default_target else f"targets/{page.target}/"
        return folder + (f"operators/{name}" if name else "index")

    def _url(self, page: Page) -> str:
        if page.kind == "compare":
            return "compare?" + urlencode({"from": page.baseline, "to": page.target})
        path: str = "" if page.kind == "overview" else page.kind
        path = f"operators/{page.op}" if page.kind in ("operator", "topic") else path
        query = {"op": page.op} if page.kind == "try" and page.op else {}
        if page.target != self.default_target:
            query["target"] = page.target
        return f"{path}?{urlencode(query)}" if query else path
