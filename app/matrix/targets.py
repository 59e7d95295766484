"""The targets of a matrix, as they are listed."""

from msgspec import Struct

from opmatrix.matrix.model import Evidence, Matrix
from opmatrix.matrix.opsets import spelled

_OWN_DIALECT, _FORMATS = "opmatrix", ["onnx", "tflite"]


class TargetSummary(Struct):
    """`summary` says what "supported" means. `operators` are those with data, and `opsets` their sets, by domain.

    `formats` are those of the models that it can be asked about.
    """

    name: str
    summary: str
    operators: list[str]
    dialect: str
    like: str | None
    opsets: dict[str, str]
    evidence: Evidence | None
    formats: list[str] = []
    falls_back_to: str | None = None


class Targets(Struct):
    targets: list[TargetSummary]


def target_summary(matrix: Matrix, name: str) -> TargetSummary:
    library = matrix.library(name)[0]
    target, covered = library.targets[name], [op for op in library.operators if library.newest(op, name)]
    opsets = {domain: spelled(each) for domain, each in target.opsets.items()}
    dialect = library.dialect.name if library.dialect else None
    head = name, target.summary, covered, dialect or _OWN_DIALECT, target.like, opsets, target.evidence
    return TargetSummary(*head, formats_of(dialect), target.falls_back_to)


def formats_of(dialect: str | None) -> list[str]:
    """A target in our own dialect is asked about what a model of either format is lowered to."""
    return [dialect] if dialect else [*_FORMATS]
