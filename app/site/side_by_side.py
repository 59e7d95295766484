"""One topic on every runtime and release. Types go by how they are stored, which all dialects share."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from opmatrix.matrix import english
from opmatrix.matrix.model import Matrix, Operator, release_of
from opmatrix.matrix.opsets import spelled_together
from opmatrix.site.grid import NO, UNKNOWN, Cell, Note, Standing
from opmatrix.site.topics import OWN, Topic, dialect_of

# Each with its heading on a narrow screen. Rarer types are named in words.
COLUMNS = {
    "float32": "f32", "float16": "f16", "bfloat16": "bf16", "float64": "f64", "int8": "i8", "uint8": "u8",
    "int16": "i16", "int32": "i32", "int64": "i64", "bool": "bool",
}  # fmt: skip
_PREFERENCE = ("yes", "conditional", "unknown", "no")

Stand = Callable[[Operator, str, Mapping[str, str]], Standing]


class Answer(NamedTuple):
    """What a release says of one operator. The cells in `quantized` are taken only as a quantized type."""

    op: str
    cells: tuple[Cell, ...]
    quantized: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    main: str = ""


class Line(NamedTuple):
    """Releases of one runtime that answer alike. `opsets` are those in which the last takes the operator."""

    runtime: str
    targets: list[str]
    answer: Answer
    opsets: str


class Table(NamedTuple):
    """`absent` are the targets whose dialect has no such operator."""

    topic: Topic
    lines: list[Line]
    absent: list[str]


def runtimes(targets: list[str]) -> dict[str, list[str]]:
    """The targets by their names without a version."""
    found: dict[str, list[str]] = {}
    for target in targets:
        found.setdefault(release[0] if (release := release_of(target)) else target, []).append(target)
    return found


def table(root: Matrix, topic: Topic, stand: Stand) -> Table:
    lines, absent = [], []
    for runtime, targets in runtimes(root.target_names).items():
        alike: dict[Answer, list[tuple[str, str]]] = {}
        for target in targets:
            answers = list(_answers(root.library(target)[0], target, topic, stand))
            absent += [] if answers else [target]
            # That there is no data on one counterpart is no news where there is some on another.
            for answer, opsets in [each for each in answers if set(each[0].cells) != {UNKNOWN}] or answers[:1]:
                alike.setdefault(answer, []).append((target, opsets))
        ops = [member.op for member in topic.members]
        for answer in sorted(alike, key=lambda each: ops.index(each.op)):
            lines.append(Line(runtime, [target for target, _ in alike[answer]], answer, alike[answer][-1][1]))
    return Table(topic, lines, absent)


def _answers(matrix: Matrix, target: str, topic: Topic, stand: Stand) -> Iterator[tuple[Answer, str]]:
    for op in (member.op for member in topic.members if member.dialect == dialect_of(matrix)):
        versions = matrix.versions(op, target) if op in matrix.operators else []
        supporting = [each for each in versions if each.rows[target]]
        if versions:
            attrs = topic.attrs if dialect_of(matrix) == OWN else {}
            found = stand((supporting or versions)[-1], target, attrs)
            yield _answer(matrix, op, found), spelled_together(x.opsets for x in supporting) if matrix.dialect else ""
        else:
            is_lacking = matrix.dialect and matrix.targets[target].unlisted != "unknown"
            yield Answer(op, (NO if is_lacking else UNKNOWN,) * len(COLUMNS)), ""


def _answer(matrix: Matrix, op: str, found: Standing) -> Answer:
    by_storage: dict[str, list[tuple[str, Cell]]] = {}
    for name, cell in found.cells.items():
        if matrix.data_types[name].quantization != "per_channel":
            by_storage.setdefault(matrix.data_types[name].storage, []).append((name, cell))
    best = {
        storage: min((cell for _, cell in cells), key=lambda cell: _PREFERENCE.index(cell.support))
        for storage, cells in by_storage.items()
    }
    taken = [storage for storage, cell in best.items() if cell.is_taken]
    quantized = [
        storage
        for storage in taken
        if all(matrix.data_types[name].is_quantized for name, cell in by_storage[storage] if cell.is_taken)
    ]
    # Nothing says how a target treats a type that its matrix has no name for.
    cells = tuple(best.get(storage, UNKNOWN) for storage in COLUMNS)
    others = tuple(storage for storage in taken if storage not in COLUMNS)
    return Answer(op, cells, tuple(quantized), others, tuple(found.notes()), found.main if taken else "")


def choices(topic: Topic) -> str:
    return english.listed([f"{name} = {value}" for name, value in topic.attrs.items()], "and") if topic.attrs else ""
