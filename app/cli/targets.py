"""`opmatrix targets`: what can be asked about, and how each was measured."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from math import floor

from opmatrix.cli.common import Status, add_options, chosen_calls, print_json
from opmatrix.matrix.loader import load_matrix
from opmatrix.matrix.model import Evidence
from opmatrix.matrix.targets import Targets, formats_of
from opmatrix.spelling import printable

_HEADINGS = ("Target", "Reads", "Measured on", "Agreement", "Supported means")


def add_arguments(parser: ArgumentParser) -> None:
    add_options(parser, "matrix", "json", "url", "api-key")


def run(arguments: Namespace) -> Status:
    if arguments.json:
        print_json(Targets(chosen_calls(arguments).targets(matrix=arguments.matrix)))
        return Status.YES
    if arguments.url:
        summaries = chosen_calls(arguments).targets(matrix=arguments.matrix)
        rows = [_row(each.name, each.formats, each.evidence, each.summary) for each in summaries]
    else:
        # The heads of the files say all that is shown, where a summary builds every operator.
        outlines = load_matrix(arguments.matrix).outlines.values()
        rows = [_row(each.name, formats_of(each.dialect), each.evidence, each.summary) for each in outlines]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    for row in (_HEADINGS, *rows):
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))
    return Status.YES


def _row(name: str, formats: Sequence[str], evidence: Evidence | None, summary: str) -> tuple[str, ...]:
    evidence, facts = evidence or Evidence(), []
    if evidence.agreement is not None:
        # Rounded down, so that 100% means every case.
        facts.append(f"{floor(round(evidence.agreement * 1000, 6)) / 10:g}%")
    if evidence.cases is not None:
        facts.append(f"{evidence.cases:,} cases")
    return name, ", ".join(formats), evidence.version or "-", " of ".join(facts) or "-", " ".join(summary.split())
