"""Loads a matrix file."""

import hashlib
from functools import cache
from pathlib import Path

from opmatrix.matrix.bindings import build_bindings
from opmatrix.matrix.document import MAX_BYTES, MatrixError, read_document
from opmatrix.matrix.model import Matrix, Operator
from opmatrix.matrix.operators import OperatorBuilder
from opmatrix.matrix.spec import MatrixSpec, read_spec
from opmatrix.matrix.vocabulary import Vocabulary

BUILTIN_PATH = Path(__file__).parent.parent / "support_matrix.yaml"


def load_matrix(path: Path | None = None) -> Matrix:
    """The matrix in a file, or else the one that ships with opmatrix. Raises MatrixError or OSError."""
    if path is None:
        return builtin_matrix()
    with path.open("rb") as file:
        return parse_matrix(file.read(MAX_BYTES + 1), str(path))


@cache
def builtin_matrix() -> Matrix:
    return parse_matrix(BUILTIN_PATH.read_bytes(), BUILTIN_PATH.name)


def parse_matrix(content: bytes, source: str = "matrix") -> Matrix:
    document = read_document(content, source)
    spec = read_spec(document)
    vocabulary = Vocabulary(document, spec)
    operators = {name: _operator(name, spec, vocabulary) for name in spec.operators}
    return Matrix(
        source=source,
        digest=hashlib.sha256(content).hexdigest(),
        data_types=vocabulary.data_types,
        type_sets=vocabulary.type_sets,
        targets=vocabulary.targets,
        operators=operators,
        bindings=build_bindings(spec.bindings, operators, vocabulary),
    )


def _operator(name: str, spec: MatrixSpec, vocabulary: Vocabulary) -> Operator:
    try:
        return OperatorBuilder(name, spec, vocabulary).build()
    except MatrixError as error:
        # A mistake in a family or a rule set shows only in an operator that uses it, so name that one.
        raise MatrixError(error.source, error.line, error.problem, name) from None
