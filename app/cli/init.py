"""opmatrix init: write a starter matrix, or draft one from a library's comments."""

import sys
from argparse import ArgumentParser, Namespace
from importlib.resources import files
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, print_json
from opmatrix.generate.doxygen.sources import find_sources, read_source
from opmatrix.generate.draft.text import Draft, draft_matrix
from opmatrix.matrix.loader import parse_matrix

DEFAULT_PATH = Path("support_matrix.yaml")


def add_arguments(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("file", nargs="?", type=Path, metavar="FILE", help=f"the file to write; default: {DEFAULT_PATH}")
    where.add_argument("-o", "--output", type=Path, metavar="FILE", help="the same as FILE")
    parser.add_argument(
        "--from", dest="sources", action="append", type=Path, metavar="PATH",
        help="draft it from the types that the comments name in this source or folder; may be repeated",
    )  # fmt: skip
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    add_options(parser, "json")


def run(arguments: Namespace) -> Status:
    path: Path = arguments.file or arguments.output or DEFAULT_PATH
    if arguments.sources:
        draft = draft_matrix((str(source), read_source(source)) for source in find_sources(arguments.sources))
    else:
        draft = Draft((files("opmatrix.generate") / "starter.yaml").read_text(encoding="utf-8"), [])
    for note in draft.skipped:
        print(f"{note}; left out", file=sys.stderr)
    if not draft.text:
        print("opmatrix init: found no usable phrase or table of types", file=sys.stderr)
        return Status.NO_DATA
    operators = list(parse_matrix(draft.text.encode(), "the draft").operators)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("wb" if arguments.force else "xb") as file:
            file.write(draft.text.encode())
    except FileExistsError:
        raise UsageError(f"{path} exists; name another file, or replace it with --force") from None
    if arguments.json:
        print_json({"path": str(path), "operators": operators, "skipped": draft.skipped})
    else:
        print(f"Wrote {path} with {len(operators)} operator{'s' * (len(operators) != 1)}.")
    return Status.YES
