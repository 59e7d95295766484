"""opmatrix lint: find duplicate rows, unused definitions, unknown names and dead rules in a matrix."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, print_json
from opmatrix.matrix.files import read_file
from opmatrix.matrix.lint import Problem, lint
from opmatrix.matrix.loader import BUILTIN_PATH, builtin_matrix
from opmatrix.matrix.model import Matrix
from opmatrix.validation.validator import EXECUTED_TARGET
from opmatrix.verify.coverage import not_implemented


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the same as --matrix FILE")
    add_options(parser, "matrix", "json")


def _not_implemented(matrix: Matrix) -> Iterable[Problem]:
    """Only for the shipped matrix and its copies: another library's `default` has kernels of its own."""
    target, shipped = matrix.targets.get(EXECUTED_TARGET), builtin_matrix().targets[EXECUTED_TARGET]
    return not_implemented(matrix) if target and target.summary == shipped.summary else ()


def run(arguments: Namespace) -> Status:
    if arguments.file and arguments.matrix:
        raise UsageError("name the matrix once, either as FILE or with --matrix")
    path = arguments.file or arguments.matrix or BUILTIN_PATH
    problems = lint(read_file(path), str(path), path, _not_implemented)
    if arguments.json:
        print_json({"file": str(path), "problems": problems})
    else:
        for problem in problems:
            print(f"{problem.file}:{problem.line}: {problem.kind}: {problem.message}")
        print(f"{path}: {len(problems) or 'no'} problem{'' if len(problems) == 1 else 's'}.")
    return Status.of(not problems)
