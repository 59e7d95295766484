"""Reports on one model, as tables in the terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from opmatrix.check.report import NO_MAPPING, WHOLE_FILE, ModelReport, NodeVerdict
from opmatrix.spelling import printable

_WIDTH_WHEN_PIPED = 160
_INDIRECT = ("composed", "emulated")
_STYLES = {"yes": "green", "no": "red", "unsupported": "red"}


def reports_text(title: str, reports: Sequence[ModelReport], every_node: bool = False, terminal: bool = False) -> str:
    """For a `terminal`, the text is coloured and fits its width."""
    console = Console(force_terminal=terminal, force_jupyter=False, width=None if terminal else _WIDTH_WHEN_PIPED)
    with console.capture() as captured:
        console.print(_text(f"{title}: {max(len(report.nodes) for report in reports)} nodes"), soft_wrap=True)
        for table in (_summary(reports), _causes(reports), _nodes(reports, every_node)):
            if table.row_count:
                console.print(table)
    return captured.get().rstrip()


def _summary(reports: Sequence[ModelReport]) -> Table:
    table = _table("Target", "Supported", "Supported nodes", "Supported stretches")
    for report in reports:
        passed = sum(node.supported is True for node in report.nodes)
        answer = "unknown" if report.supported is None else "yes" if report.supported else "no"
        counts = Counter[str](node.outcome for node in report.nodes if node.ops and report)
        said = _word(answer) + _text("".join(f", {counts[how]} {how}" for how in _INDIRECT if counts[how]))
        table.add_row(_text(report.target), said, f"{passed} of {len(report.nodes)}", str(len(report.stretches)))
    return table


def _causes(reports: Sequence[ModelReport]) -> Table:
    table = _table("Target", "Finding", "Nodes", "Cause", "Suggestion")
    for report in reports:
        for cause in report.causes:
            count = f"{len(cause.nodes)} {cause.source_op}"
            finding = _word(cause.kind.replace("-", " "))
            table.add_row(_text(report.target), finding, _text(count), _text(cause.message), _text(cause.suggestion))
    return table


def _nodes(reports: Sequence[ModelReport], every_node: bool) -> Table:
    table = _table("#", "Node", "Operator", *(report.target for report in reports), "Suggestion")
    # Only a target in the file's own dialect judges inner graphs, whose nodes come last.
    for position, row in enumerate(zip_longest(*(report.nodes for report in reports))):
        verdicts = list(filter(None, row))
        if every_node or any(each.rule != WHOLE_FILE for node in verdicts for each in node.failures + node.warnings):
            changes = dict.fromkeys(node.suggestions[0].change for node in verdicts if node.suggestions)
            names = _text(": ".join(filter(None, (verdicts[0].graph, verdicts[0].name)))), _text(verdicts[0].source_op)
            table.add_row(str(position), *names, *map(_answer, row), _text(" ".join(changes)))
    return table


def _answer(node: NodeVerdict | None) -> Text:
    if node is None:
        return Text()
    rules = ", ".join(dict.fromkeys(finding.rule for finding in node.failures or node.warnings))
    if rules == NO_MAPPING or node.supported is None:
        return _word(rules.replace("-", " "))
    answer = f"composed of {node.composition}" if node.outcome == "composed" else "yes" if node.supported else "no"
    answer = node.outcome if node.ops and node.outcome in ("emulated", "fallback") else answer
    return _word(answer) + _text(f" ({rules})" if rules else "")


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    return table


def _word(word: str) -> Text:
    return Text.assemble((_text(word).plain, _STYLES.get(word, "yellow")))


def _text(words: str) -> Text:
    """A model's names are shown, never obeyed as markup or as escape sequences."""
    return Text(printable(words))
