"""`opmatrix diff A B`: each side is a target, a matrix file, or FILE:TARGET."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_json_option, add_matrix_option, print_json
from opmatrix.matrix.diff import Side, diff_matrices, diff_sides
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
    add_json_option(parser)
    add_matrix_option(parser)


def run(arguments: Namespace) -> Status:
    matrix = load_matrix(arguments.matrix)
    (old, old_target), (new, new_target) = (_read(word, matrix) for word in (arguments.before, arguments.after))
    if shared := arguments.target or old_target or new_target:
        diff = diff_sides(
            _side(arguments.before, old, old_target or shared), _side(arguments.after, new, new_target or shared)
        )
    else:
        diff = diff_matrices(old, new)
    if arguments.json or arguments.format == "json":
        print_json(diff)
    else:
        sys.stdout.write(_WRITERS[arguments.format](diff, old, new))
    return Status.NO if arguments.check and any(each.narrows for each in diff.operators) else Status.YES


def _read(word: str, matrix: Matrix) -> tuple[Matrix, str | None]:
    if word in matrix.targets:
        return matrix, word
    if Path(word).exists():
        return load_matrix(Path(word)), None
    file, _, target = word.rpartition(":")
    if file and Path(file).exists():
        return load_matrix(Path(file)), target
    if "/" in word or Path(file or word).suffix in (".yaml", ".yml"):
        raise UsageError(f"there is no file {file or word!r}")
    raise UsageError(unknown("target or matrix file", word, matrix.targets))


def _side(name: str, matrix: Matrix, target: str) -> Side:
    if target not in matrix.targets:
        raise UsageError(f"{matrix.source}: {unknown('target', target, matrix.targets)}")
    return Side(name, matrix, target)
