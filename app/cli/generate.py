"""opmatrix generate: write validate() as C++ or Python, or the matrix format's JSON Schema."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, chosen_target, print_json
from opmatrix.generate.cpp import DEFAULT_NAMESPACE, header_source
from opmatrix.generate.cpp_names import is_namespace
from opmatrix.matrix.loader import load_matrix
from opmatrix.matrix.model import Matrix
from opmatrix.matrix.spec import json_schema
from opmatrix.validation.python import module_source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("language", choices=("cpp", "python", "schema"))
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="the file to write; default: standard output")
    parser.add_argument("--target", help="default: the matrix's first")
    parser.add_argument("--namespace", default=DEFAULT_NAMESPACE, help="for C++; default: %(default)s")
    parser.add_argument("--check", action="store_true", help="write nothing, and exit with 1 if PATH is out of date")
    add_options(parser, "matrix", "json")


def run(arguments: Namespace) -> Status:
    path: Path | None = None if arguments.output == Path("-") else arguments.output
    if path is None and (arguments.check or arguments.json):
        raise UsageError("--check and --json need -o PATH")
    matrix = load_matrix(arguments.matrix)
    source = _source(matrix, arguments).encode()
    if path is None:
        sys.stdout.buffer.write(source)
        return Status.YES
    if path.exists() and any(map(path.samefile, matrix.files)):
        raise UsageError(f"{path} is the matrix itself; name another file with -o")
    # Git may have changed the line ends. A file that is current is left alone, so that no build is triggered.
    current = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == source
    written = not current and not arguments.check
    if written:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    if arguments.json:
        print_json({"path": str(path), "current": current or written, "written": written})
    elif written:
        print(f"Wrote {path}.")
    else:
        print(f"{path} is up to date." if current else f"{path} is out of date; run this again without --check.")
    return Status.of(current or written)


def _source(matrix: Matrix, arguments: Namespace) -> str:
    if arguments.language == "schema":
        return json.dumps(json_schema(), indent=2) + "\n"
    target = chosen_target(matrix, arguments.target)
    if arguments.language == "python":
        return module_source(matrix, target)
    if not is_namespace(arguments.namespace):
        raise UsageError(f"{arguments.namespace!r} cannot name a C++ namespace")
    return header_source(matrix, target, arguments.namespace)
