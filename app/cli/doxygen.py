"""`opmatrix doxygen`: checks or rewrites the type comments in C++ and OpenCL sources."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, chosen_target, print_json
from opmatrix.generate.doxygen import report
from opmatrix.generate.doxygen.baseline import Baseline
from opmatrix.generate.doxygen.patch import patch
from opmatrix.generate.doxygen.review import Reviewer
from opmatrix.generate.doxygen.sources import SUFFIXES, replace_source
from opmatrix.generate.doxygen.survey import Survey, survey
from opmatrix.matrix.loader import load_matrix


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help=f"files, or folders of {' '.join(SUFFIXES)}"
    )
    parser.add_argument("--target", help="the target to compare with (default: the matrix's first)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="report drift and change nothing (the default)")
    mode.add_argument("--write", action="store_true", help="correct the comments that have drifted")
    parser.add_argument("--write-baseline", type=Path, metavar="FILE", help="record what is wrong today as known")
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="what is known: it neither fails nor is corrected"
    )
    parser.add_argument("--diff", action="store_true", help="print the corrections as a patch")
    parser.add_argument("--strict", action="store_true", help="also fail on a comment that could not be checked")
    parser.add_argument("--allow-empty", action="store_true", help="pass even if there is nothing to check")
    parser.add_argument("--quiet", action="store_true", help="count the unchecked comments, but do not list them")
    parser.add_argument("--github", action="store_true", help="add annotations (the default on GitHub Actions)")
    add_options(parser, "json", "matrix")


def run(arguments: Namespace) -> Status:
    matrix = load_matrix(arguments.matrix)
    target = chosen_target(matrix, arguments.target)
    found = _surveyed(arguments, Reviewer(matrix, target), target)
    if arguments.write:
        for path, review in found.drifted_files.items():
            replace_source(path, review.corrected())
    (_print_as_json if arguments.json else _print_as_text)(found, target, arguments)
    if found.findings and not arguments.write:
        return Status.NO
    counts = found.counts()
    if counts.no_data and not counts.checked:
        return Status.NO_DATA
    if arguments.strict and found.unchecked:
        return Status.NO
    if not counts.checked and not arguments.allow_empty:
        cause = "no phrase or table is bound and readable" if counts.found else "found no phrase or table of types"
        if found.foreign_files:
            cause += f" for {target} ({found.foreign_files[0]} belongs to another target's back end)"
        print(f"opmatrix doxygen: {cause}, so nothing was checked; --allow-empty lets that pass", file=sys.stderr)
        return Status.NO_DATA
    return Status.YES


def _surveyed(arguments: Namespace, reviewer: Reviewer, target: str) -> Survey:
    if path := arguments.write_baseline:
        if arguments.write:
            raise UsageError("--write-baseline records the drift and --write corrects it; give one of them")
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"--write-baseline {path}: expected a file in a folder that exists")
        baseline = Baseline.read(path, target) if path.exists() else Baseline(path, target)
        found = survey(arguments.paths, reviewer, lambda _: True)
        baseline.write(found.statements, found.files)
        return found
    if not arguments.baseline:
        return survey(arguments.paths, reviewer)
    baseline = Baseline.read(arguments.baseline, target)
    found = survey(arguments.paths, reviewer, baseline.knows)
    if outdated := baseline.outdated(found.files):
        print(f"{arguments.baseline}: {outdated} no longer found; --write-baseline drops them", file=sys.stderr)
    return found


def _diff(found: Survey) -> bytes:
    patches = (patch(_patched_name(path), each.text, each.edits) for path, each in found.drifted_files.items())
    return "".join(line for lines in patches for line in lines).encode(errors="surrogateescape")


def _patched_name(path: Path) -> str:
    """patch(1) refuses an absolute name, one with `..`, and a link."""
    real, here = path.resolve(), Path.cwd().resolve()
    return (real.relative_to(here) if real.is_relative_to(here) else path).as_posix()


def _print_as_json(found: Survey, target: str, arguments: Namespace) -> None:
    result = {
        "target": target,
        "counts": found.counts(),
        "findings": found.findings,
        "offers": found.offers,
        "unchecked": found.unchecked,
        "written": [review.file for review in found.drifted_files.values() if arguments.write],
    }
    print_json(result | ({"diff": _diff(found).decode(errors="replace")} if arguments.diff else {}))


def _print_as_text(found: Survey, target: str, arguments: Namespace) -> None:
    # With --diff, standard output holds only the patch, so that it can be piped.
    stream = sys.stderr if arguments.diff else sys.stdout
    annotate = arguments.github or os.environ.get("GITHUB_ACTIONS") == "true"
    unchecked = [] if arguments.quiet else found.unchecked
    listed = (unchecked, arguments.strict), (found.offers, False), (found.findings, not arguments.write)
    for statements, fails in listed:
        for statement in statements:
            print(report.text_line(statement), file=stream)
            if annotate and fails:
                print(report.annotation(statement), file=stream)
    print(report.summary(found.counts(), target, arguments.write), file=stream)
    if arguments.diff:
        sys.stdout.buffer.write(_diff(found))
