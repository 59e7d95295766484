"""`opmatrix docs DIR`."""

import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, print_json
from opmatrix.site.export import foreign_files, write_site
from opmatrix.site.proof import is_ours
from opmatrix.site.report import read_report
from opmatrix.site.site import Site
from opmatrix.validation.validator import load_validator

_EXTENSIONS = {"html": ".html", "markdown": ".md"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write; it is made if need be")
    parser.add_argument("--format", choices=list(_EXTENSIONS), default="html", help="what to write (html)")
    parser.add_argument(
        "--report", type=Path, action="append", default=[], metavar="FILE",
        help="a report of `opmatrix verify`, to show as proof; may be repeated",
    )  # fmt: skip
    parser.add_argument("--force", action="store_true", help="also replace files that opmatrix did not write")
    add_options(parser, "matrix", "json")


def run(arguments: Namespace) -> Status:
    validator = load_validator(arguments.matrix)
    reports = [read_report(path) for path in arguments.report]
    for path, report in zip(arguments.report, reports, strict=True):
        if report.matrix_digest != validator.matrix.digest:
            print(f"opmatrix docs: {path} was made for another matrix, so it is not shown as proof", file=sys.stderr)
        elif not any(map(is_ours, validator.matrix.operators.values())):
            print(
                f"opmatrix docs: {path} tests opmatrix's kernels, not this library, so it is not shown", file=sys.stderr
            )
    folder, extension = arguments.folder, _EXTENSIONS[arguments.format]
    # Nearly all that is made lives to the end, so a search for garbage, now or at the exit, would only take time.
    gc.disable()
    try:
        files = dict(Site(validator, reports, extension).files())
    finally:
        gc.freeze()
        gc.enable()
    if not arguments.force and (foreign := foreign_files(folder, files)):
        raise UsageError(f"{foreign[0]} was not written by opmatrix; choose another folder, or pass --force")
    removed = write_site(folder, files, extension)
    index = folder / f"index{extension}"
    if arguments.json:
        print_json({"index": str(index), "files": list(files), "removed": [str(path) for path in removed]})
    else:
        print(
            f"Wrote {len(files)} files" + (f" and removed {len(removed)} stale ones" if removed else "") + f": {index}"
        )
    return Status.YES
