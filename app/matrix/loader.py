"""Loads a matrix."""

from functools import cache
from pathlib import Path

from opmatrix.matrix.bindings import build_bindings
from opmatrix.matrix.document import MatrixError, read_document
from opmatrix.matrix.files import MatrixFiles, read_file
from opmatrix.matrix.model import Matrix
from opmatrix.matrix.operators import OperatorBuilder
from opmatrix.matrix.vocabulary import Vocabulary

BUILTIN_PATH = Path(__file__).parent.parent / "support_matrix.yaml"


def load_matrix(path: Path | None = None) -> Matrix:
    """The matrix in a file, or else the one that ships with opmatrix. Raises MatrixError or OSError."""
    return builtin_matrix() if path is None else parse_matrix(read_file(path), str(path), path)


@cache
def builtin_matrix() -> Matrix:
    return parse_matrix(read_file(BUILTIN_PATH), BUILTIN_PATH.name, BUILTIN_PATH)


def parse_matrix(content: bytes, source: str = "matrix", location: Path | None = None) -> Matrix:
    """Without a `location` it opens no path that the text names, so the text may come from anyone."""
    return build_matrix(Vocabulary(MatrixFiles(read_document(content, source), location)))


def build_matrix(vocabulary: Vocabulary) -> Matrix:
    files, operators = vocabulary.files, {}
    for name in vocabulary.operators:
        try:
            with vocabulary.recovering():
                operators[name] = OperatorBuilder(name, vocabulary).build()
        except MatrixError as error:
            # A mistake in a family or a rule set shows only in an operator that uses it, so name that one.
            raise MatrixError(error.source, error.line, error.problem, name) from None
    return Matrix(
        source=files[0].document.source,
        files=tuple(file.location for file in files if file.location),
        digest=files.digest,
        data_types=vocabulary.data_types,
        type_sets=vocabulary.type_sets,
        targets=vocabulary.targets,
        operators=operators,
        bindings=() if vocabulary.mistakes else build_bindings(operators, vocabulary),
    )
