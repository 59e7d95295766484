"""A diff for people: the same lines as plain text, as Markdown and on the comparison page."""

import re
from typing import NamedTuple

from opmatrix.matrix.diff import Diff, NamedTypes, OperatorDiff
from opmatrix.matrix.markdown import escaped
from opmatrix.matrix.model import Matrix
from opmatrix.matrix.type_lines import grouped_rows

_SIGNS = {"gained": "+", "lost": "-", "changed": "~"}


class Line(NamedTuple):
    """`anchor` is where the operator's page states the thing."""

    kind: str
    change: str
    text: str
    anchor: str

    @property
    def sign(self) -> str:
        return _SIGNS[self.change]


def lines(difference: OperatorDiff, old: Matrix, new: Matrix) -> list[Line]:
    found = [
        Line("types", "changed", f"{name}: {change.before} -> {change.after}", "types")
        for name, change in difference.types.items()
    ]
    found += [Line("row", "gained", text, "types") for text in _row_lines(new, difference.rows_gained)]
    found += [Line("row", "lost", text, "types") for text in _row_lines(old, difference.rows_lost)]
    needs: dict[str, list[NamedTypes]] = {}
    for change in difference.capabilities:
        before, after = (", ".join(names) or "nothing" for names in (change.before, change.after))
        needs.setdefault(f"needs {after} (was {before})", []).append(change.types)
    for need, rows in needs.items():
        found += [Line("row", "changed", f"{text} {need}", "capabilities") for text in _row_lines(new, rows)]
    for kind, gained, lost in (
        ("rule", difference.rules_gained, difference.rules_lost),
        ("warning", difference.warnings_gained, difference.warnings_lost),
    ):
        found += [Line(kind, "gained", f"{each.id}: {each.text}", each.id) for each in gained]
        found += [Line(kind, "lost", f"{each.id}: {each.text}", each.id) for each in lost]
    found += [Line("parameter", "gained", each.text, "") for each in difference.parameters_gained]
    return found + [Line("parameter", "lost", each.text, "") for each in difference.parameters_lost]


def totals(diff: Diff) -> str:
    if not diff.operators:
        return "No differences" + (" where both have data." if diff.no_data else ".")
    counts = [
        sum(len(getattr(each, name)) for each in diff.operators)
        for name in ("rows_gained", "rows_lost", "rules_gained", "rules_lost")
    ]
    changed = len({each.op for each in diff.operators})
    differ = "1 operator differs" if changed == 1 else f"{changed} operators differ"
    return "{}. Rows: {} gained, {} lost. Rules: {} gained, {} lost.".format(differ, *counts)


def as_text(diff: Diff, old: Matrix, new: Matrix) -> str:
    out = [f"{diff.before} -> {diff.after}", totals(diff)]
    for each in diff.operators:
        out += ["", _heading(each), *(f"  {line.sign} {line.kind} {line.text}" for line in lines(each, old, new))]
    for note in _no_data(diff):
        out += ["", note]
    # A file's name is anyone's text, and must not steer the terminal.
    return "".join(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", line) + "\n" for line in out)


def as_markdown(diff: Diff, old: Matrix, new: Matrix) -> str:
    out = [f"# From {escaped(diff.before)} to {escaped(diff.after)}", "", totals(diff)]
    for each in diff.operators:
        out += ["", f"## {escaped(_heading(each))}", "", "| What | Change | Detail |", "|---|---|---|"]
        out += [f"| {line.kind} | {line.change} | {escaped(line.text)} |" for line in lines(each, old, new)]
    for note in _no_data(diff):
        out += ["", escaped(note)]
    return "\n".join(out) + "\n"


def _row_lines(matrix: Matrix, rows: list[NamedTypes]) -> list[str]:
    return grouped_rows(matrix, list(rows[0]), [tuple(row.values()) for row in rows]) if rows else []


def _heading(difference: OperatorDiff) -> str:
    target = f" on {difference.to_target}" if difference.from_target == difference.to_target else ""
    return difference.op + target + ("" if difference.status == "changed" else f" ({difference.status})")


def _no_data(diff: Diff) -> list[str]:
    return [f"Not compared, since {name} has no data on them: {', '.join(ops)}." for name, ops in diff.no_data.items()]
