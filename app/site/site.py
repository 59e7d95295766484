"""Renders the pages. The server and `opmatrix docs` share this class and its templates."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache, partial
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

from markupsafe import Markup

from opmatrix.matrix.model import Matrix, Operator
from opmatrix.site import reference, side_by_side
from opmatrix.site.grid import Standing
from opmatrix.site.library_pages import Content, LibraryPages
from opmatrix.site.links import Kind, Layout, Page
from opmatrix.site.report import Report
from opmatrix.site.search import INDEX_FILE, index_script
from opmatrix.site.snippets import Server
from opmatrix.site.templating import environment
from opmatrix.site.topics import OWN, Member, Topic, Topics, dialect_of
from opmatrix.site.type_names import type_entries
from opmatrix.validation.validator import Validator

STATIC_FOLDER = Path(__file__).parent / "static"
LOCAL_SERVER = Server("http://127.0.0.1:8000/")
# The other static files belong to the pages that need a server.
_EXPORTED_ASSETS = ("icon.svg", "search.js", "site.css", "site.js")
_TAB_BARS_KEPT = 256


class Site:
    """`extension` is .html or .md for files, and empty for pages that are served."""

    def __init__(self, validator: Validator, reports: Sequence[Report] = (), extension: str = "") -> None:
        self._validator, self._root = validator, validator.matrix
        self._layout = Layout(self._root.default_target, extension)
        self._templates = environment(markdown=extension == ".md")
        pages_of = cache(lambda library: LibraryPages(library, reports if library is validator else ()))
        self._library = cache(lambda target: pages_of(validator.library(target)[0]))
        self._table = cache(self._side_by_side)
        self._tabs = lru_cache(_TAB_BARS_KEPT)(self._rendered_tabs)
        self._pairs = cache(self._comparable)
        self._address = cache(self._address_of)
        self._kin = cache(self._targets_with)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self._root)

    @cached_property
    def search_index(self) -> str:
        return index_script(self._root, self.topics, self._layout)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The whole site, by path."""
        names, first = self._root.target_names, self._root.default_target
        pages = [Page("targets", first), Page("types", first)]
        for target in names:
            matrix = self._root.library(target)[0]
            pages += [Page("overview", target), *(Page("operator", target, op) for op in matrix.operators)]
            pages += [Page("compare", target, baseline=each) for each, to in self._pairs(target) if to == target]
        pages += [page for page in dict.fromkeys(map(self.topics.home, self.topics.all)) if page.kind == "topic"]
        for page in dict.fromkeys(map(self._stand_in, pages)):
            yield self._address(page), self.render(page).encode()
        if self._layout.extension == ".html":
            yield f"static/{INDEX_FILE}", self.search_index.encode()
            yield from ((f"static/{name}", (STATIC_FOLDER / name).read_bytes()) for name in _EXPORTED_ASSETS)

    def render(self, page: Page, server: Server = LOCAL_SERVER, openapi: Mapping[str, Any] | None = None) -> str:
        """`server` is the one that examples call. Only the API page needs `openapi`."""
        library = self._library(page.target)
        template: str = page.kind
        content: Content = {}
        match page.kind:
            case "overview":
                content = library.overview(page.target)
            case "operator":
                template = "dialect_operator" if library.matrix.dialect else template
                content = library.operator(page.op, page.target, server, bool(self._layout.extension))
                content |= self._across(page, library.matrix)
            case "topic":
                content = self._across(page, library.matrix)
            case "types":
                content = {"entries": type_entries(self._root)}
            case "compare":
                content = library.comparison(page.baseline, page.target)
            case "try":
                content = library.form(page.op, page.target)
            case "docs":
                groups = reference.operations_by_tag(openapi or {}, server)
                content = {"openapi": openapi, "groups": groups, "is_keyed": bool(server.guarded)}
        frame = self._frame(page, self._layout.root(page), page.kind)
        return self._templates.get_template(f"{template}.j2").render(frame | content)

    def render_problem(self, root: str, title: str, detail: str, asked: str) -> str:
        """For an address that leads nowhere. `root` is the way up from it, and `asked` the name in it."""
        first = self._root.default_target
        known = {name: Page("overview", name) for name in self._root.target_names}
        known |= {member.op: self.topics.page_of(member) for member in self.topics.members}
        known |= {kind: Page(kind, first) for kind in ("targets", "types", "try", "check", "docs")}
        folded = {name.lower(): name for name in reversed(known)}
        near = [folded[each] for each in get_close_matches(asked[:80].lower(), folded)]
        content = {"title": title, "detail": detail, "near": {x: root + self._address(known[x]) for x in near}}
        frame = self._frame(Page("types", first), root, "problem")
        return self._templates.get_template("problem.j2").render(frame | content)

    def _address_of(self, page: Page) -> str:
        return self._layout.address(self._stand_in(page))

    def _stand_in(self, page: Page) -> Page:
        """A file that could only say that a target lacks an operator gives way to the page on every runtime."""
        if page.kind == "operator" and self._layout.extension and page.target in self._root.libraries:
            library = self._library(page.target)
            if library.only_lacks(page.op, page.target):
                return self.topics.home(self.topics.of(Member(dialect_of(library.matrix), page.op))[0])
        return page

    def _frame(self, page: Page, root: str, section: str) -> Content:
        library, address = self._library(page.target), self._address
        names = list(library.matrix.targets)

        def href(**changes: Any) -> str:
            return root + address(page._replace(**changes))

        link = partial(self._link, root)
        pairs = self._pairs(page.target)
        # Releases are listed oldest first, so a target is set beside the one before it, and the first beside the last.
        wanted = page.baseline or names[names.index(page.target) - 1], page.target
        pair = wanted if wanted in pairs else next((each for each in reversed(pairs) if page.target in each), None)
        comparison_href = pair and root + address(Page("compare", pair[1], baseline=pair[0]))
        return {
            "root_matrix": self._root,
            "matrix": library.matrix,
            "targets": names,
            "pairs": pairs,
            "switch": self._kin(dialect_of(library.matrix), page.op),
            "page": page,
            "section": section,
            "target": page.target,
            "root": root,
            "tabs": self._tabs(root, section, page.target, comparison_href),
            "on_target": lambda target: href(target=target),
            "href": href,
            "link": link,
            "operator_href": lambda op: link("operator", page.target, op),
            "comparison_href": comparison_href,
            "served": not self._layout.extension,
            "proofs": library.proofs(page.op, page.target),
        }

    def _link(self, root: str, kind: Kind, target: str = "", op: str = "") -> str:
        return root + self._address(Page(kind, target or self._root.default_target, op))

    def _rendered_tabs(self, root: str, section: str, target: str, comparison_href: str | None) -> Markup:
        content = {"section": section, "target": target, "comparison_href": comparison_href}
        return Markup(
            environment(markdown=False)
            .get_template("tabs.j2")
            .render(
                content,
                link=partial(self._link, root),
                served=not self._layout.extension,
                can_try=bool(self._library(target).matrix.operators),
            )
        )

    def _comparable(self, target: str) -> list[tuple[str, str]]:
        """Any two of its matrix. A dialect's comparisons are slow, so its files go only from a release to a later."""
        matrix = self._root.library(target)[0]
        if matrix.dialect and self._layout.extension:
            return [x for names in side_by_side.runtimes([*matrix.targets]).values() for x in combinations(names, 2)]
        return list(permutations(matrix.targets, 2))

    def _targets_with(self, dialect: str, op: str) -> dict[str, list[str]]:
        """By runtime, those that have a page on the operator, or with none all."""
        libraries = {name: self._root.library(name)[0] for name in self._root.target_names}
        kin = [
            name for name, each in libraries.items() if not op or (dialect_of(each) == dialect and op in each.operators)
        ]
        return side_by_side.runtimes(kin)

    def _across(self, page: Page, matrix: Matrix) -> Content:
        """A server shows every runtime on each page of an operator. Files would repeat that for each target."""
        root, member = self._layout.root(page), Member(page.dialect or dialect_of(matrix), page.op)
        if not self._root.libraries:
            return {"tables": [], "across_href": None}
        topics, is_own = self.topics.of(member), member.dialect == OWN
        home = self.topics.page_of(member) if is_own else self.topics.home(topics[0])
        is_shown = page == home or not self._layout.extension
        # A format's operator stands for its first job, and links to the others.
        shown = topics if is_own else topics[:1]
        return {
            "tables": [self._table(each) for each in shown] if is_shown else [],
            "other_jobs": {x.title: root + self._address(self.topics.home(x)) for x in topics[len(shown) :]},
            "across_href": None if is_shown else root + self._address(home),
        }

    def _side_by_side(self, topic: Topic) -> side_by_side.Table:
        def stand(operator: Operator, target: str, attrs: Mapping[str, str]) -> Standing:
            return self._library(target).standing(operator, target, attrs)

        return side_by_side.table(self._root, topic, stand)
