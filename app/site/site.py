"""Renders the pages. The server and `opmatrix docs` share this class and its templates."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from opmatrix.matrix import diff_text
from opmatrix.matrix.diff import Side, diff_sides
from opmatrix.matrix.model import Matrix, Types
from opmatrix.site import dialect_pages, grid, operator_page, reference, snippets
from opmatrix.site.arithmetic import arithmetic_notes
from opmatrix.site.conditions import Condition, common_rule_ids, row_conditions
from opmatrix.site.links import Layout, Page
from opmatrix.site.proof import Proofs, has_kernel, is_ours
from opmatrix.site.report import Report
from opmatrix.site.templating import environment
from opmatrix.site.worked_examples import worked_example
from opmatrix.validation.validator import Validator

STATIC_FOLDER = Path(__file__).parent / "static"
LOCAL_SERVER = "http://127.0.0.1:8000/"
# The other static files belong to the pages that need a server.
_EXPORTED_ASSETS = ("icon.svg", "site.css", "site.js")
# A page lists this many operators on either side of its own, which keeps a huge matrix's site from growing as a square.
_MOST_NEIGHBOURS = 100


class Site:
    """`extension` is .html or .md for files, and empty for pages that are served.

    Each library in another dialect has a site of its own, whose `root` is the matrix that includes it.
    """

    def __init__(
        self, validator: Validator, reports: Sequence[Report] = (), extension: str = "", root: Matrix | None = None
    ) -> None:
        matrix = self._matrix = validator.matrix
        self._validator, self._root = validator, root or matrix
        self._library_site = cache(lambda library: Site(library, (), extension, matrix))
        self._names = sorted(matrix.operators)
        self._layout = Layout(self._root.default_target, extension)
        self._templates = environment(markdown=extension == ".md")
        self._proofs = Proofs(matrix, reports)
        self._ours = set() if matrix.dialect else {name for name, each in matrix.operators.items() if is_ours(each)}
        self._common_rules = frozenset() if matrix.dialect else common_rule_ids(matrix)
        self._sides = {name: Side(name, matrix, name) for name in matrix.targets}
        self._conditions = cache(self._row_conditions)
        self._shared = cache(self._for_all_targets)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The whole site, by path."""
        pages, names = [], self._matrix.target_names
        for target in names:
            matrix = self._matrix.library(target)[0]
            pages += [Page("overview", target), *(Page("operator", target, op) for op in matrix.operators)]
            pages += [
                Page("compare", target, baseline=each) for each in names if each != target and each in matrix.targets
            ]
        for page in pages:
            yield self._layout.address(page), self.render(page).encode()
        for name in _EXPORTED_ASSETS if self._layout.extension == ".html" else ():
            yield f"static/{name}", (STATIC_FOLDER / name).read_bytes()

    def render(self, page: Page, server: str = LOCAL_SERVER, openapi: Mapping[str, Any] | None = None) -> str:
        """`server` is the address that examples call. Only the API page needs `openapi`."""
        if page.target in self._matrix.libraries:
            return self._library_site(self._validator.library(page.target)[0]).render(page, server, openapi)
        template: str = page.kind
        match page.kind:
            case "overview" if self._matrix.dialect:
                content = dialect_pages.overview(self._matrix, page.target)
            case "operator" if self._matrix.dialect:
                template, content = "dialect_operator", dialect_pages.operator(self._matrix, page.op, page.target)
            case "overview":
                content = self._overview(page.target)
            case "operator":
                content = self._operator(page.op, page.target, server)
            case "compare":
                content = self._comparison(page.baseline, page.target)
            case "try":
                content = self._form(page.op, page.target)
            case "docs":
                content = {"openapi": openapi, "groups": reference.operations_by_tag(openapi or {}, server)}
            case "check":
                content = {}
        return self._templates.get_template(f"{template}.j2").render(self._frame(page), **content)

    def _frame(self, page: Page) -> dict[str, Any]:
        root, every_target = self._layout.root(page), self._root.target_names
        names = [name for name in self._matrix.targets if name in every_target]

        def href(**changes: Any) -> str:
            linked = replace(page, **changes)
            # Another dialect has other operators.
            return root + self._layout.address(linked if linked.target in names else Page("overview", linked.target))

        # Releases are listed oldest first, so a target is set beside the one before it, and the first beside the last.
        baseline = names[names.index(page.target) - 1]
        is_provable = page.op in self._ours if page.op else bool(self._ours)
        return {
            "matrix": self._matrix,
            "targets": names,
            "every_target": every_target,
            "switch": self._switch,
            "page": page,
            "target": page.target,
            "root": root,
            "href": href,
            "operator_href": lambda op: root + self._layout.address(Page("operator", page.target, op)),
            "comparison_href": href(kind="compare", baseline=page.baseline or baseline) if len(names) > 1 else None,
            "served": not self._layout.extension,
            "proofs": self._proofs if is_provable and page.target == self._matrix.default_target else None,
        }

    @cached_property
    def _switch(self) -> list[str]:
        """This matrix's targets, and one of each other's: the root's first, and a library's last."""
        last = {id(library): name for name, library in self._root.libraries.items()}
        shown = {self._root.default_target, *last.values(), *self._matrix.targets}
        return [name for name in self._root.target_names if name in shown]

    def _row_conditions(self, op: str, target: str) -> dict[Types, list[Condition]]:
        return row_conditions(self._matrix, self._matrix.operators[op], target, self._common_rules)

    def _for_all_targets(self, op: str) -> dict[str, Any]:
        matrix, operator = self._matrix, self._matrix.operators[op]
        rules = operator_page.rules(operator)
        return {
            "operator": operator,
            "rules": [each for each in rules if each.id not in self._common_rules],
            "common_rules": [each for each in rules if each.id in self._common_rules],
            "warnings": operator_page.warnings(operator, rules),
            "capabilities": operator_page.capabilities(operator),
            "definitions": operator_page.definitions(operator),
            "has_kernel": has_kernel(operator),
            "is_ours": op in self._ours,
            "arithmetic": arithmetic_notes(matrix, operator, op in self._ours),
            "doc_faults": operator_page.doc_faults(matrix, operator),
        }

    def _overview(self, target: str) -> dict[str, Any]:
        matrix = self._matrix
        operators = sorted(matrix.operators.values(), key=lambda each: (target not in each.rows, each.name))
        return {
            "grid": [
                (each, grid.cells(matrix, each, target, self._conditions(each.name, target))) for each in operators
            ],
            "known_count": sum(target in each.rows for each in operators),
            "row_count": sum(len(each.rows.get(target, ())) for each in operators),
            "faults": [
                (each.name, fault)
                for each in operators
                if any(target in fault.targets for fault in each.warnings)
                for fault in self._shared(each.name)["warnings"]
                if target in fault.targets
            ],
            "doc_faults": {
                each.name: operator_page.doc_faults(matrix, each)[target]
                for each in operators
                if target in each.doc_faults
            },
        }

    def _operator(self, op: str, target: str, server: str) -> dict[str, Any]:
        operator = self._matrix.operators[op]
        example, at = worked_example(self._validator, operator, target), bisect_left(self._names, op)
        return self._shared(op) | {
            "tensors": operator_page.tensors(self._matrix, operator, target),
            "rows": operator_page.type_rows({name: self._conditions(op, name) for name in operator.rows}, target),
            "neighbours": self._names[max(0, at - _MOST_NEIGHBOURS) : at + _MOST_NEIGHBOURS],
            "example": example,
            "curl": example and snippets.curl(server + example.path, example.config),
            "python": example and snippets.python(server + example.path, example),
        }

    def _comparison(self, baseline: str, target: str) -> dict[str, Any]:
        matrix, diff = self._matrix, diff_sides(self._sides[baseline], self._sides[target])
        return {
            "diff": diff,
            "totals": diff_text.totals(diff),
            "changes": {each.op: diff_text.lines(each, matrix, matrix) for each in diff.operators},
        }

    def _form(self, op: str, target: str) -> dict[str, Any]:
        """Starts from the example of any target that has one, or else from a bare row."""
        operator = self._matrix.newest(op, target) or self._matrix.operators[op]
        found = (worked_example(self._validator, operator, each) for each in (target, *operator.rows))
        example = next(filter(None, found), None)
        rows = [row for each in (target, *operator.rows) for row in operator.rows.get(each, ())[:1]]
        types = dict(zip(operator.columns, rows[0].types, strict=True)) if rows else {}
        given = (each.name for each in operator.inputs if not (each.optional and self._matrix.dialect))
        inputs = {name: {"dtype": types[name], "shape": [1]} for name in given if types.get(name)}
        return {
            "operator": operator,
            "start": json.dumps((example and example.config) or {"inputs": inputs}),
            "has_kernel": has_kernel(operator),
            "capabilities": [name for name, on in operator_page.capabilities(operator).items() if target in on],
        }
