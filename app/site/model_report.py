"""A report on a model, to hand on. The page shows the very HTML that the command writes."""

from itertools import groupby
from pathlib import Path

from markupsafe import Markup

from opmatrix import __version__
from opmatrix.check import summary
from opmatrix.check.report import ModelReport, ModelReports
from opmatrix.check.text import reports_text
from opmatrix.site.templating import environment

_STYLES = Path(__file__).parent / "static" / "report.css"
_MOST_NAMED = 200


def written_report(title: str, answer: ModelReport | ModelReports, format_: str) -> str:
    """As text, markdown or html. The HTML is one file, which loads nothing and has no script."""
    reports = [answer] if isinstance(answer, ModelReport) else answer.results
    if format_ == "text":
        return reports_text(title, reports) + "\n"
    template = environment(markdown=format_ == "markdown").get_template("report.j2")
    return template.render(
        title=title,
        reports=[report for report in reports if report.reads_file],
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
