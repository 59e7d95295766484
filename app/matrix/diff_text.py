"""A diff for people: the same lines as plain text, as Markdown and on the comparison page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from opmatrix.matrix.diff import Diff, NamedTypes, OperatorDiff
from opmatrix.matrix.folding import NamedRow, folded_text
from opmatrix.matrix.markdown import escaped
from opmatrix.matrix.model import SUPPORTED, Matrix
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
    old, new = (
        each.libraries.get(target, each)
        for each, target in ((old, difference.from_target), (new, difference.to_target))
    )
    found += [Line("row", "gained", text, "types") for text in _row_lines(new, difference.rows_gained)]
    found += [Line("row", "lost", text, "types") for text in _row_lines(old, difference.rows_lost)]
    needs: dict[str, list[NamedTypes]] = {}
    for change in difference.capabilities:
        before, after = (", ".join(names) or "nothing" for names in (change.before, change.after))
        needs.setdefault(f"needs {after} (was {before})", []).append(change.types)
    for need, rows in needs.items():
        found += [Line("row", "changed", f"{text} {need}", "capabilities") for text in _row_lines(new, rows)]
    becoming: dict[str, list[NamedTypes]] = {}
    for each in difference.outcomes:
        becoming.setdefault(f"{each.before} -> {each.after}", []).append(each.types)
    for step, rows in becoming.items():
        found += [Line("row", "changed", f"{text}: {step}", "types") for text in _row_lines(new, rows)]
    for kind, gained, lost in (
        ("rule", difference.rules_gained, difference.rules_lost),
        ("warning", difference.warnings_gained, difference.warnings_lost),
    ):
        found += [Line(kind, "gained", f"{each.id}{_within(each.opsets)}: {each.text}", each.id) for each in gained]
        found += [Line(kind, "lost", f"{each.id}{_within(each.opsets)}: {each.text}", each.id) for each in lost]
    found += [Line("parameter", "gained", each.text, "") for each in difference.parameters_gained]
    return found + [Line("parameter", "lost", each.text, "") for each in difference.parameters_lost]


def totals(diff: Diff) -> str:
    own = [each for each in diff.opsets if each.domain.isupper()]
    sets = "".join(f" Operator sets of {x.domain}: {x.before} -> {x.after}." for x in diff.opsets if x not in own)
    for status in ("added", "removed"):
        ops = dict.fromkeys(each.op for each in diff.operators if each.status == status)
        sets += f" {status.title()}: {', '.join(ops)}." * bool(ops)
    sets += f" Versions: {', '.join(f'{x.domain} {x.before} -> {x.after}' for x in own)}." * bool(own)
    if not diff.operators:
        return "No differences" + (" where both have data." if diff.no_data or sets else ".") + sets
    counts = [
        sum(len(getattr(each, name)) for each in diff.operators)
        for name in ("rows_gained", "rows_lost", "rules_gained", "rules_lost")
    ]
    changed = len({each.op for each in diff.operators})
    differ = "1 operator differs" if changed == 1 else f"{changed} operators differ"
    return "{}. Rows: {} gained, {} lost. Rules: {} gained, {} lost.".format(differ, *counts) + sets


def as_text(diff: Diff, old: Matrix, new: Matrix) -> str:
    out = [f"{diff.before} -> {diff.after}", totals(diff)]
    first_with: dict[Line, str] = {}
    for each in diff.operators:
        out += ["", _heading(each), *_told_once(each, lines(each, old, new), first_with)]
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


def _told_once(difference: OperatorDiff, found: list[Line], first_with: dict[Line, str]) -> Iterator[str]:
    """A dialect's operators share most of their rules, so one that an earlier operator showed is only named."""
    is_shared = any(each.opsets for each in (*difference.rules_gained, *difference.rules_lost))
    repeated: dict[tuple[str, str], list[str]] = {}
    for line in found:
        if is_shared and line.kind == "rule" and (op := first_with.setdefault(line, difference.op)) != difference.op:
            repeated.setdefault((line.sign, op), []).append(line.anchor)
        else:
            yield f"  {line.sign} {line.kind} {line.text}"
    yield from (f"  {sign} rules as for {op}: {', '.join(ids)}" for (sign, op), ids in repeated.items())


def _row_lines(matrix: Matrix, rows: list[NamedTypes]) -> Iterator[str]:
    groups: dict[str, list[NamedTypes]] = {}
    for row in rows:
        # The other entries hold types, and no type is named like an outcome or starts with a digit.
        notes = {key: each for key, each in row.items() if each and (each in SUPPORTED or each[0].isdigit())}
        suffix = _within(notes.get("opsets", "")) + (f" ({notes['outcome']})" if "outcome" in notes else "")
        groups.setdefault(suffix, []).append({key: each for key, each in row.items() if key not in notes})
    for suffix, group in groups.items():
        if matrix.dialect:
            texts = _dialect_rows(matrix, group)
        else:
            texts = grouped_rows(matrix, list(group[0]), [tuple(row.values()) for row in group])
        yield from (text + suffix for text in texts)


def _dialect_rows(matrix: Matrix, rows: list[NamedTypes]) -> list[str]:
    """Rows whose output has the type of their first tensor fold far better without it."""
    alike: list[NamedRow] = []
    others: list[NamedRow] = []
    for row in (tuple(each.items()) for each in rows):
        is_alike = len(row) > 1 and row[-1] == ("output", row[0][1])
        (alike if is_alike else others).append(row)
    short = [f"{text}, output=same" for text in folded_text(matrix, (row[:-1] for row in alike))]
    return min(folded_text(matrix, [*alike, *others]), short + folded_text(matrix, others), key=len)


def _within(opsets: str) -> str:
    return f" in opset {opsets}" if opsets not in ("", "1+") else ""


def _heading(difference: OperatorDiff) -> str:
    target = f" on {difference.to_target}" if difference.from_target == difference.to_target else ""
    return difference.op + target + ("" if difference.status == "changed" else f" ({difference.status})")


def _no_data(diff: Diff) -> list[str]:
    return [f"Not compared, since {name} has no data on them: {', '.join(ops)}." for name, ops in diff.no_data.items()]
