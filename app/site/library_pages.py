"""What the pages say of the targets of one matrix: the root, or a library that it includes in another dialect."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from opmatrix.matrix import diff_text
from opmatrix.matrix.diff import Side, diff_sides
from opmatrix.matrix.model import Operator, Types
from opmatrix.site import dialect_pages, grid, operator_page, snippets
from opmatrix.site.arithmetic import arithmetic_notes
from opmatrix.site.conditions import Condition, RowConditions, common_rule_ids
from opmatrix.site.proof import Proofs, has_kernel, is_ours
from opmatrix.site.report import Report
from opmatrix.site.side_by_side import COLUMNS
from opmatrix.site.snippets import Server
from opmatrix.site.worked_examples import worked_example
from opmatrix.validation.validator import Validator

Content = dict[str, Any]
_Choices = tuple[tuple[str, str], ...]


class LibraryPages:
    def __init__(self, validator: Validator, reports: Sequence[Report]) -> None:
        matrix = self.matrix = validator.matrix
        self._validator, self._proofs = validator, Proofs(matrix, reports)
        self._ours = set() if matrix.dialect else {name for name, each in matrix.operators.items() if is_ours(each)}
        self._common_rules = common_rule_ids(matrix)
        self._sides = {name: Side(name, matrix, name) for name in matrix.targets}
        self._dialect_pages = dialect_pages.DialectPages(matrix)
        self._row_conditions = cache(self._conditions_of)
        self._conditions = cache(self._conditions_on)
        self._shared = cache(self._for_all_targets)

    def proofs(self, op: str, target: str) -> Proofs | None:
        is_provable = op in self._ours if op else bool(self._ours)
        return self._proofs if is_provable and target == self.matrix.default_target else None

    def standing(self, operator: Operator, target: str, attrs: Mapping[str, str]) -> grid.Standing:
        rows = self._conditions(operator.name, operator.opsets, target, tuple(attrs.items()))
        return grid.standing(self.matrix, operator, target, rows)

    def only_lacks(self, op: str, target: str) -> bool:
        """Whether all that is known of the operator is that the target does not take it."""
        versions = self.matrix.versions(op, target)
        if not versions:
            return self.matrix.targets[target].unlisted != "unknown"
        return not any(
            each.rows[target] or target in each.doc_faults or any(target in fault.targets for fault in each.warnings)
            for each in versions
        )

    def overview(self, target: str) -> Content:
        matrix = self.matrix
        if matrix.dialect:
            known = sorted(self._dialect_pages.known(target), key=lambda each: not each.rows[target])
            return self._grid(known, target) | self._dialect_pages.overview(target)
        operators = sorted(matrix.operators.values(), key=lambda each: (target not in each.rows, each.name))
        return self._grid(operators, target) | {
            "opsets": {},
            "row_count": sum(len(each.rows.get(target, ())) for each in operators),
            "faults": [
                (each.name, fault)
                for each in operators
                if any(target in fault.targets for fault in each.warnings)
                for fault in self._shared(each.name)["warnings"]
                if target in fault.targets
            ],
            "doc_faults": {
                each.name: self._shared(each.name)["doc_faults"][target]
                for each in operators
                if target in each.doc_faults
            },
        }

    def operator(self, op: str, target: str, server: Server, is_file: bool) -> Content:
        """Among files, only the first target gets a whole config as its example."""
        if self.matrix.dialect:
            return self._dialect_pages.operator(op, target)
        operator = self.matrix.operators[op]
        example = worked_example(self._validator, operator, target, is_file and target != self.matrix.default_target)
        conditions = {name: self._conditions(op, operator.opsets, name, ()) for name in operator.rows}
        return self._shared(op) | {
            "tensors": operator_page.tensors(self.matrix, operator, target),
            "rows": operator_page.type_rows(operator, conditions, target, list(self.matrix.targets)),
            "example": example,
            "curl": example and snippets.curl(server, example.path, example.config),
            "python": example and snippets.python(server, example),
        }

    def comparison(self, baseline: str, target: str) -> Content:
        matrix, diff = self.matrix, diff_sides(self._sides[baseline], self._sides[target])
        return {
            "diff": diff,
            "totals": diff_text.totals(diff),
            "changes": ((each.op, diff_text.lines(each, matrix, matrix)) for each in diff.operators),
        }

    def form(self, op: str, target: str) -> Content:
        """Starts from the example of any target that has one, or else from a bare row."""
        operator = self.matrix.newest(op, target) or self.matrix.operators[op]
        found = (worked_example(self._validator, operator, each) for each in (target, *operator.rows))
        example = next(filter(None, found), None)
        rows = [row for each in (target, *operator.rows) for row in operator.rows.get(each, ())[:1]]
        types = dict(zip(operator.columns, rows[0].types, strict=True)) if rows else {}
        given = (each.name for each in operator.inputs if not (each.optional and self.matrix.dialect))
        inputs = {name: {"dtype": types[name], "shape": [1]} for name in given if types.get(name)}
        return {
            "operator": operator,
            "start": json.dumps((example and example.config) or {"inputs": inputs}),
            "has_kernel": not self.matrix.dialect and has_kernel(operator),
            "capabilities": [name for name, on in operator_page.capabilities(operator).items() if target in on],
        }

    def _conditions_of(self, op: str, opsets: range, choices: _Choices) -> RowConditions:
        return RowConditions(self.matrix, self.matrix.versioned[op][opsets], self._common_rules, dict(choices))

    def _conditions_on(self, op: str, opsets: range, target: str, choices: _Choices) -> dict[Types, list[Condition]]:
        return self._row_conditions(op, opsets, choices).on(target)

    def _grid(self, operators: Sequence[Operator], target: str) -> Content:
        standings, needs = grid.with_needs_apart([self.standing(each, target, {}) for each in operators])
        # A format has many types that a runtime takes nowhere.
        types = [
            name
            for name, dtype in self.matrix.data_types.items()
            if not self.matrix.dialect or dtype.storage in COLUMNS or any(x.cells[name].is_taken for x in standings)
        ]
        return {
            "grid": list(zip(operators, standings, strict=True)),
            "types": types,
            "needs": needs,
            "known_count": sum(target in each.rows for each in operators),
        }

    def _for_all_targets(self, op: str) -> Content:
        matrix, operator = self.matrix, self.matrix.operators[op]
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
