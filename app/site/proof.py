"""What the reports of `opmatrix verify` prove about a matrix's rows, and how a target was measured."""

from collections.abc import Iterable, Sequence
from math import floor

from opmatrix.matrix.loader import builtin_matrix
from opmatrix.matrix.model import Evidence, Matrix, Operator, Outline, Target, Types
from opmatrix.site.report import Report, RowProof


def has_kernel(operator: Operator) -> bool:
    return _shares(operator, "columns")


def is_ours(operator: Operator) -> bool:
    """Whether it is a shipped operator or a copy of one. What our kernels compute says nothing of a namesake."""
    return _shares(operator, "columns", "summary", "formula")


def _shares(operator: Operator, *parts: str) -> bool:
    shipped = builtin_matrix().operators.get(operator.name)
    return shipped is not None and all(getattr(operator, part) == getattr(shipped, part) for part in parts)


class Proofs:
    """A report that was made for another matrix proves nothing about this one, and is only counted."""

    def __init__(self, matrix: Matrix, reports: Sequence[Report]) -> None:
        self.reports = [report for report in reports if report.matrix_digest == matrix.digest]
        self.ignored = len(reports) - len(self.reports)
        self._rows = [
            {(row.op, frozenset(row.types.items())): row for row in report.rows if row.cases} for report in self.reports
        ]

    def of(self, operator: Operator, types: Types) -> list[RowProof | None]:
        """One entry per report, None where it did not run the row."""
        key = operator.name, frozenset(zip(operator.columns, types, strict=True))
        return [rows.get(key) for rows in self._rows]

    def tallies(self, matrix: Matrix) -> list[tuple[Report, int, int, int]]:
        """For each report: the rows that passed, those that failed, and those that it did not run."""
        found = [
            self.of(operator, row.types)
            for operator in filter(is_ours, matrix.operators.values())
            for row in operator.rows.get(matrix.default_target, ())
        ]
        outcomes = [[proof and proof.passed for proof in proofs] for proofs in zip(*found, strict=True)]
        return [
            (report, each.count(True), each.count(False), each.count(None))
            for report, each in zip(self.reports, outcomes, strict=False)
        ]


def evidence_sentence(target: Target | Outline) -> str:
    if (evidence := target.evidence) is None:
        return ""
    facts = [f"version {evidence.version}"] * bool(evidence.version)
    facts += [f"{evidence.cases:,} cases"] if evidence.cases is not None else []
    facts += [f"seed {evidence.seed}"] if evidence.seed is not None else []
    sentences = [f"Measured: {', '.join(facts)}."] * bool(facts)
    if evidence.agreement is not None:
        sentences.append(f"It agrees with the library on {_percent(evidence.agreement, 2)} of a fresh draw.")
    return " ".join([*sentences, evidence.note]).strip()


def agreement(targets: Iterable[Outline]) -> str:
    """Of one target with its number of cases, or the least of several. Empty unless each states one."""
    stated = [each.evidence or Evidence() for each in targets]
    shares = [each.agreement for each in stated if each.agreement is not None]
    if len(shares) < len(stated):
        return ""
    if len(stated) > 1:
        return _percent(min(shares), 1) + " or more" * (min(shares) < max(shares))
    return _percent(shares[0], 1) + (f" of {stated[0].cases:,}" if stated[0].cases else "")


def _percent(share: float, digits: int) -> str:
    """Rounded down, so that 100% means every case."""
    return f"{floor(round(share * 10 ** (digits + 2), 6)) / 10**digits:g}%"


def worst_error(proof: RowProof) -> str:
    if proof.worst_error == 0:
        return "exact"
    return f"{proof.worst_error:.2g}" + (f" step{'s' * (proof.worst_error != 1)}" if proof.unit == "steps" else "")
