"""opmatrix lint: find duplicate rows, unused definitions, unknown names and dead rules in a matrix."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_json_option, add_matrix_option, print_json
from opmatrix.matrix.files import read_file
from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import BUILTIN_PATH


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the same as --matrix FILE")
    add_matrix_option(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> Status:
    if arguments.file and arguments.matrix:
        raise UsageError("name the matrix once, either as FILE or with --matrix")
    path = arguments.file or arguments.matrix or BUILTIN_PATH
    problems = lint(read_file(path), str(path), path)
    if arguments.json:
        print_json({"file": str(path), "problems": problems})
    else:
        for problem in problems:
            print(f"{problem.file}:{problem.line}: {problem.kind}: {problem.message}")
        print(f"{path}: {len(problems) or 'no'} problem{'' if len(problems) == 1 else 's'}.")
    return Status.of(not problems)
