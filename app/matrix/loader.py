"""Loads a matrix."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from opmatrix.matrix.bindings import build_bindings
from opmatrix.matrix.document import MatrixError, read_document
from opmatrix.matrix.files import LibraryFile, MatrixFiles, read_file
from opmatrix.matrix.lineage import Version
from opmatrix.matrix.model import Matrix, Operator, Outline
from opmatrix.matrix.on_demand import OnDemand
from opmatrix.matrix.operators import OperatorBuilder
from opmatrix.matrix.opsets import EVERY_OPSET
from opmatrix.matrix.spec import TargetSpec
from opmatrix.matrix.versions import versions_of
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.spelling import unknown

BUILTIN_PATH = Path(__file__).parent.parent / "support_matrix.yaml"


def load_matrix(path: Path | None = None) -> Matrix:
    """The matrix in a file, or else the one that ships with opmatrix. Raises MatrixError or OSError."""
    return builtin_matrix() if path is None else parse_matrix(read_file(path), str(path), path)


@cache
def builtin_matrix() -> Matrix:
    return parse_matrix(read_file(BUILTIN_PATH), BUILTIN_PATH.name, BUILTIN_PATH, lazy=True)


def parse_matrix(content: bytes, source: str = "matrix", location: Path | None = None, *, lazy: bool = False) -> Matrix:
    """Without a `location` it opens no path that the text names, so the text may come from anyone.

    If `lazy`, an operator is built, and its mistakes are raised, only when it is asked for.
    """
    return build_matrix(Vocabulary(MatrixFiles(read_document(content, source), location)), lazy)


def build_matrix(vocabulary: Vocabulary, lazy: bool = False) -> Matrix:
    files = vocabulary.files
    versioned: Mapping[str, Mapping[range, Operator]] = OnDemand(vocabulary.operators, partial(_versions, vocabulary))
    if not lazy:
        built = {}
        for name in versioned:
            with vocabulary.recovering():
                built[name] = dict(versioned[name])
        versioned = built
    operators = OnDemand(versioned, partial(_newest, versioned))
    libraries = OnDemand(files.libraries, partial(_library, lazy))
    by_target = {target: file for file in files.libraries for target in file.targets}
    matrix = Matrix(
        source=files[0].document.source,
        files=tuple(filter(None, files.locations)),
        digest=files.digest,
        dialect=vocabulary.dialect,
        data_types=vocabulary.data_types,
        type_sets=vocabulary.type_sets,
        targets=vocabulary.targets,
        operators=operators,
        versioned=versioned,
        libraries=OnDemand(by_target, partial(_library_of, libraries, by_target)),
        outlines=dict(_outlines(vocabulary)),
        read_bindings=partial(build_bindings, operators, vocabulary),
        counterparts={title: stated for title, (_, stated) in files.definitions("counterparts").items()},
    )
    if not lazy and not vocabulary.mistakes:
        matrix.read_bindings()
        _require_named_operators(vocabulary)
        for file in files.libraries:
            if not file.is_shipped and vocabulary.mistakes is None:
                libraries[file]
    return matrix


def _require_named_operators(vocabulary: Vocabulary) -> None:
    """A misspelt one under `graph` would only never match."""
    for name, (path, _) in vocabulary.files.definitions("targets").items() if vocabulary.dialect else ():
        assert vocabulary.dialect
        for op in vocabulary.targets[name].graph.operators:
            if op not in vocabulary.operators and ":" not in op and op not in vocabulary.dialect.names:
                raise vocabulary.error((*path, "graph"), unknown("operator", op, vocabulary.dialect.names))


def _outlines(vocabulary: Vocabulary) -> Iterator[tuple[str, Outline]]:
    dialect = vocabulary.dialect.name if vocabulary.dialect else None
    for name, target in vocabulary.targets.items():
        yield name, Outline(name, dialect, target.summary, target.falls_back_to, target.evidence)
    for file in vocabulary.files.libraries:
        specs = {name: each or TargetSpec() for name, each in file.head.targets.items()}
        for name, own in specs.items():
            # Through at most as many as there are, since a cycle is found only when the file is read.
            like = own
            for _ in specs:
                like = like if like.falls_back_to else specs.get(like.like or "", like)
            yield name, Outline(name, file.head.dialect, own.summary, like.falls_back_to, own.evidence)


def _versions(vocabulary: Vocabulary, name: str) -> Mapping[range, Operator]:
    versions: Mapping[range, Version | None] = {EVERY_OPSET: None}
    if vocabulary.dialect:
        versions = versions_of(name, vocabulary.dialect, vocabulary)
    return OnDemand(versions, partial(_operator, vocabulary, name, versions))


def _operator(vocabulary: Vocabulary, name: str, versions: Mapping[range, Version | None], opsets: range) -> Operator:
    try:
        return OperatorBuilder(name, vocabulary, versions[opsets]).build()
    except MatrixError as error:
        # A mistake in a family or a rule set shows only in an operator that uses it, so name that one.
        raise type(error)(error.source, error.line, error.problem, name) from None


def _newest(versioned: Mapping[str, Mapping[range, Operator]], name: str) -> Operator:
    return versioned[name][[*versioned[name]][-1]]


def _library(lazy: bool, file: LibraryFile) -> Matrix:
    return build_matrix(Vocabulary(file.read()), lazy or file.is_shipped)


def _library_of(libraries: Mapping[LibraryFile, Matrix], files: Mapping[str, LibraryFile], target: str) -> Matrix:
    return libraries[files[target]]
