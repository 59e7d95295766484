"""A report on a model, to hand on. The page shows the very HTML that the command writes."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from opmatrix import __version__
from opmatrix.check import summary
from opmatrix.check.report import ModelReport, ModelReports, all_supported
from opmatrix.check.text import reports_text
from opmatrix.site.templating import environment

_STYLES = Path(__file__).parent / "static" / "report.css"
_MOST_NAMED = 200


class Differences(NamedTuple):
    """By operator, an answer and its words for each group of `targets` that take the same nodes. The model has
    `kinds` operators, and only those are here on which the groups differ."""

    targets: list[list[str]]
    rows: dict[str, list[tuple[str, str]]]
    kinds: int


def written_report(title: str, answer: ModelReport | ModelReports, format_: str) -> str:
    """As text, markdown or html. The HTML is one file, which loads nothing and has no script."""
    reports = [answer] if isinstance(answer, ModelReport) else answer.results
    if format_ == "text":
        return reports_text(title, reports) + "\n"
    read = [report for report in reports if report.reads_file]
    template = environment(markdown=format_ == "markdown").get_template("report.j2")
    return template.render(
        title=title,
        reports=read,
        differences=_differences(read),
        unread=[*summary.unread(reports)],
        summary=summary,
        runs=_runs,
        most_named=_MOST_NAMED,
        version=__version__,
        styles=Markup(_STYLES.read_text(encoding="utf-8")),
    )


def _runs(report: ModelReport) -> list[tuple[str, int, int]]:
    """Neighbours with one answer: it, the position of the first, and how many they are."""
    groups = groupby(range(len(report.nodes)), key=lambda position: report.nodes[position].supported)
    runs = ((summary.ANSWERS[supported], [*positions]) for supported, positions in groups)
    return [(answer, positions[0], len(positions)) for answer, positions in runs]


def _differences(reports: list[ModelReport]) -> Differences | None:
    groups: dict[tuple[tuple[str, bool | None], ...], list[str]] = {}
    for report in reports:
        groups.setdefault(tuple((node.source_op, node.supported) for node in report.nodes), []).append(report.target)
    if len(groups) < 2:
        return None
    answers: dict[str, list[list[bool | None]]] = {}
    for at, nodes in enumerate(groups):
        for op, supported in nodes:
            answers.setdefault(op, [[] for _ in groups])[at].append(supported)
    rows = {op: [*map(_tally, own)] for op, own in answers.items() if any(each != own[0] for each in own)}
    return Differences([*groups.values()], rows, len(answers))


def _tally(answers: list[bool | None]) -> tuple[str, str]:
    said = f"{answers.count(True):,} of {len(answers):,}" + f", no data on {answers.count(None):,}" * (None in answers)
    return summary.ANSWERS[all_supported(answers)], said if any(x is not None for x in answers) else "no data"
