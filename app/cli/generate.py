"""opmatrix generate: write validate() as C, C++ or Python, or the matrix format's JSON Schema."""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, chosen_target, print_json
from opmatrix.generate import cpp
from opmatrix.generate.c import header as c
from opmatrix.generate.c.names import is_namespace
from opmatrix.matrix.loader import load_matrix
from opmatrix.matrix.model import Matrix
from opmatrix.matrix.spec import json_schema
from opmatrix.spelling import unknown
from opmatrix.validation.python import module_source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("language", choices=("c", "cpp", "python", "schema"))
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="the file to write; default: standard output")
    parser.add_argument("--target", help="default: the matrix's first")
    parser.add_argument("--op", nargs="+", action="extend", metavar="NAME", help="only these operators")
    parser.add_argument("--namespace", default=c.DEFAULT_PREFIX, help="in C, the prefix of names; default: %(default)s")
    parser.add_argument("--messages", action="store_true", help="give C the messages that the other languages have")
    parser.add_argument("--depfile", type=Path, metavar="FILE", help="list the matrix's files there, for a build tool")
    parser.add_argument("--check", action="store_true", help="write nothing, and exit with 1 if PATH is out of date")
    add_options(parser, "matrix", "json")


def run(arguments: Namespace) -> Status:
    path: Path | None = None if arguments.output == Path("-") else arguments.output
    if path is None and (arguments.check or arguments.json or arguments.depfile):
        raise UsageError("--check, --json and --depfile need -o PATH")
    matrix = load_matrix(arguments.matrix)
    source = _source(matrix, arguments).encode()
    if path is None:
        sys.stdout.buffer.write(source)
        return Status.YES
    for option, file in (("-o", path), ("--depfile", arguments.depfile)):
        if file and file.exists() and any(map(file.samefile, matrix.files)):
            raise UsageError(f"{file} is the matrix itself; name another file with {option}")
    if arguments.depfile and arguments.depfile.resolve() == path.resolve():
        raise UsageError(f"-o and --depfile both name {path}")
    # Git may have changed the line ends. A file that is current is left alone, so that no build is triggered.
    current = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == source
    written = not current and not arguments.check
    if written:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    if arguments.depfile and not arguments.check:
        arguments.depfile.parent.mkdir(parents=True, exist_ok=True)
        arguments.depfile.write_bytes(_dependencies(path, matrix))
    if arguments.json:
        print_json({"path": str(path), "current": current or written, "written": written})
    elif written:
        print(f"Wrote {path}.")
    else:
        print(f"{path} is up to date." if current else f"{path} is out of date; run this again without --check.")
    return Status.of(current or written)


def _source(matrix: Matrix, arguments: Namespace) -> str:
    language, namespace = arguments.language, arguments.namespace
    if language == "schema":
        if arguments.op:
            raise UsageError("the schema is that of every matrix, so it takes no --op")
        return json.dumps(json_schema(), indent=2) + "\n"
    target = chosen_target(matrix, arguments.target)
    if arguments.op:
        matrix = _with_only(matrix, target, arguments.op)
    if language == "python":
        return module_source(matrix, target)
    if language == "c":
        if not re.fullmatch(r"[A-Za-z]\w*", namespace, re.ASCII):
            raise UsageError(f"{namespace!r} cannot start the names in C; expected letters, digits and _")
        return c.header_source(matrix, target, namespace, arguments.messages)
    if not is_namespace(namespace):
        raise UsageError(f"{namespace!r} cannot name a C++ namespace")
    return cpp.header_source(matrix, target, namespace)


def _with_only(matrix: Matrix, target: str, ops: list[str]) -> Matrix:
    """They keep the matrix's order, so that the output does not depend on how they were listed."""
    for op in ops:
        if op not in matrix.operators:
            raise UsageError(unknown("operator", op, matrix.operators))
        if target not in matrix.operators[op].rows:
            raise UsageError(f"{target} has no data on {op}")
    return replace(matrix, operators={op: matrix.operators[op] for op in matrix.operators if op in ops})


def _dependencies(path: Path, matrix: Matrix) -> bytes:
    """A rule in Make's syntax, which Ninja and CMake read too."""
    paths = (each.absolute().as_posix() for each in (path, *matrix.files))
    output, *sources = (re.sub(r"[ #]", r"\\\g<0>", each).replace("$", "$$") for each in paths)
    return os.fsencode(f"{output}: {' '.join(sources)}\n")
