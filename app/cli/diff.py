"""`opmatrix diff A B`: each side is a target, a matrix file, or FILE:TARGET."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, print_json
from opmatrix.matrix.diff import DialectsDifferError, Side, diff_matrices, diff_sides, side_of
from opmatrix.matrix.diff_text import as_markdown, as_text
from opmatrix.matrix.loader import load_matrix
from opmatrix.matrix.model import Matrix
from opmatrix.spelling import unknown

_WRITERS = {"text": as_text, "markdown": as_markdown}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="A", help="a target, a matrix file, or FILE:TARGET")
    parser.add_argument("after", metavar="B", help="what to compare it with, in the same way")
    parser.add_argument("--target", help="of matrix files, compare this target alone")
    parser.add_argument("--format", choices=[*_WRITERS, "json"], default="text", help="how to print it (text)")
    parser.add_argument("--check", action="store_true", help="exit with 1 if B may refuse something that A supports")
    add_options(parser, "json", "matrix")


def run(arguments: Namespace) -> Status:
    matrix = load_matrix(arguments.matrix)
    (old, old_target), (new, new_target) = (_read(word, matrix) for word in (arguments.before, arguments.after))
    try:
        if shared := arguments.target or old_target or new_target:
            diff = diff_sides(
                _side(arguments.before, old, old_target, shared), _side(arguments.after, new, new_target, shared)
            )
        else:
            diff = diff_matrices(old, new)
    except DialectsDifferError as error:
        raise UsageError(str(error)) from None
    if arguments.json or arguments.format == "json":
        print_json(diff)
    else:
        sys.stdout.write(_WRITERS[arguments.format](diff, old, new))
    return Status.NO if arguments.check and diff.narrows else Status.YES


def _read(word: str, matrix: Matrix) -> tuple[Matrix, str | None]:
    if word in matrix.target_names or not Path(word).is_file():
        with suppress(LookupError):
            return matrix, matrix.library(word)[1]
    if Path(word).exists():
        return load_matrix(Path(word)), None
    file, _, target = word.rpartition(":")
    if file and Path(file).exists():
        return load_matrix(Path(file)), target
    if "/" in word or Path(file or word).suffix in (".yaml", ".yml"):
        raise UsageError(f"there is no file {file or word!r}")
    raise UsageError(unknown("target or matrix file", word, matrix.target_names))


def _side(word: str, matrix: Matrix, own: str | None, shared: str) -> Side:
    """A bare target goes by its full name."""
    try:
        return side_of(matrix, own or shared, "" if own and ":" not in word else word)
    except LookupError as error:
        raise UsageError(f"{matrix.source}: {error}") from None
