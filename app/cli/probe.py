"""opmatrix probe: measures a library against its matrix through an adapter, or learns the matrix from it."""

import math
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from opmatrix.cli.common import Status, UsageError, add_options, check_run_options, print_json
from opmatrix.probe.adapter import DEFAULT_TIMEOUT
from opmatrix.probe.adapters import LIBRARIES, Shipped, shipped
from opmatrix.probe.baseline import mark_known, read_baseline, write_baseline
from opmatrix.probe.offline import export, judge_answers
from opmatrix.probe.releases import nearest_release
from opmatrix.probe.run import Run
from opmatrix.probe.trial import probe
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator, load_validator

_QUICK_SAMPLE = 20
_DIALECT_BUDGET = 60.0
_SHIPPED = ", ".join(f"{name}[:{'|'.join(each.variants)}]" for name, each in LIBRARIES.items())


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--adapter", metavar="COMMAND", help="a program that answers for the library, or " + _SHIPPED)
    add("--python", metavar="PATH", help="the interpreter of a shipped adapter, for a library in another environment")
    add_options(parser, "matrix")
    add("--target", help="what the library is held against (default: the installed release, or the first target)")
    add("--op", nargs="+", action="extend", help="only these operators")
    add("--capabilities", nargs="*", metavar="NAME", help="what the device has (default: everything)")
    add("--seed", type=int, default=0, help="draw other random cases (default: 0)")
    add("--sample", type=int, nargs="?", const=_QUICK_SAMPLE, metavar="N", help="only N random cases of each operator")
    add("--max-elements", type=int, metavar="N", help="the most elements of any tensor in a case")
    add("--jobs", type=int, default=1, metavar="N", help="adapters that share the operators (default: 1)")
    add(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="a longer wait is a hang (default: 10)",
    )
    add_options(parser, "json")
    add("--junit", type=Path, metavar="FILE", help="also write the result as JUnit XML")
    add("--baseline", type=Path, metavar="FILE", help="known findings, which do not fail the run")
    add("--write-baseline", type=Path, metavar="FILE", help="record this run's findings as known")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--export", type=Path, metavar="FILE", help="write the cases, one a line, and ask nothing")
    modes.add_argument("--judge", type=Path, nargs=2, metavar=("CASES", "ANSWERS"), help="judge answers to an export")
    modes.add_argument("--learn", action="store_true", help="correct the matrix to what the library does")
    add(
        "--budget",
        type=float,
        metavar="SECONDS",
        help="what --learn gives an operator a round (default: 60 in a dialect)",
    )
    add("-o", "--output", type=Path, metavar="FILE", help="the matrix that --learn writes")


def run(arguments: Namespace) -> int:
    _check_options(arguments)
    run = _chosen_run(arguments)
    if arguments.export:
        print(f"Wrote {export(run, arguments.export):,} cases to {arguments.export}.")
        return Status.YES
    if arguments.learn:
        learnt = import_module("opmatrix.probe.learn").learn(run, arguments.output)
        print_json(learnt) if arguments.json else print(learnt)
        return 130 if run.interrupted else Status.of(bool(learnt))
    baseline = read_baseline(arguments.baseline) if arguments.baseline else None
    report = judge_answers(run, *arguments.judge) if arguments.judge else probe(run)
    if arguments.write_baseline and report.complete:
        write_baseline(arguments.write_baseline, report.findings, run.ops)
        baseline = read_baseline(arguments.write_baseline)
    elif arguments.write_baseline:
        print(f"The run was cut short, so {arguments.write_baseline} is not written.", file=sys.stderr)
    if baseline and (report.complete or run.interrupted):
        mark_known(report.findings, baseline)
    if arguments.junit:
        arguments.junit.write_bytes(report.as_junit())
    print_json(report) if arguments.json else print(report)
    if run.interrupted:
        return 130
    # A format has operators that no single node can show, which no user could mend.
    is_whole = report.agreed or report.findings, not report.untried or run.validator.matrix.dialect
    return Status.NO if report.new else Status.YES if all(is_whole) else Status.NO_DATA


def _check_options(arguments: Namespace) -> None:
    check_run_options(arguments, "junit", "write_baseline", "export", "output")
    for name in ("sample", "max_elements", "timeout", "budget"):
        if (value := getattr(arguments, name)) is not None and not 0 < value < math.inf:
            raise UsageError(f"--{name.replace('_', '-')} is {value}; expected a number above 0")
    if not (arguments.adapter or arguments.export or arguments.judge):
        raise UsageError("expected --adapter, --export or --judge")
    if arguments.output and not arguments.learn:
        raise UsageError("-o names the matrix that --learn writes; for a report, use --json or --junit")
    if arguments.budget and not arguments.learn:
        raise UsageError("--budget is for --learn; to shorten a probe, use --sample")
    if arguments.learn and not arguments.output:
        raise UsageError("--learn needs -o, the file to write; that may be the --matrix file")
    if (arguments.learn or arguments.export) and (arguments.junit or arguments.baseline or arguments.write_baseline):
        raise UsageError("--junit and baselines are for findings, which --learn and --export do not report")
    if arguments.write_baseline and arguments.write_baseline.exists():
        read_baseline(arguments.write_baseline)


def _chosen_run(arguments: Namespace) -> Run:
    ours = shipped(arguments.adapter, arguments.python or sys.executable) if arguments.adapter else None
    if ours is None and arguments.python:
        raise UsageError("--python is for a shipped adapter; put your own adapter's interpreter in its command")
    if ours is None and arguments.matrix is None and arguments.target is None:
        raise UsageError("expected --matrix, or a --target of the shipped matrix")
    command = ours.command if ours else () if arguments.adapter is None else _words(arguments.adapter)
    root = load_validator(arguments.matrix)
    target, like = _chosen_target(root, arguments, ours)
    validator = root.library(like or target)[0]
    matrix = validator.matrix
    # A new release may have operators that the one it is like lacks.
    known = (op for op in matrix.operators if (like and matrix.dialect) or matrix.newest(op, like or target))
    ops = tuple(dict.fromkeys(validator.operator(op).name for op in arguments.op or known))
    capabilities = None if arguments.capabilities is None else tuple(arguments.capabilities)
    most_elements = arguments.max_elements or (ours.learnt_up_to if ours and arguments.learn else None)
    limits = arguments.timeout, arguments.sample, most_elements, capabilities
    version = ours.version if ours else None
    budget = arguments.budget or (_DIALECT_BUDGET if matrix.dialect else math.inf)
    return Run(command, arguments.matrix, target, ops, arguments.seed, arguments.jobs, *limits, version, like, budget)


def _chosen_target(root: Validator, arguments: Namespace, ours: Shipped | None) -> tuple[str, str | None]:
    """The target, and if the matrix lacks it, the nearest one. Only --learn takes a new target.

    A release that the catalogue has is like itself.
    """
    wanted: str = arguments.target or (ours.target if ours else root.target(None))
    try:
        target = root.target(wanted)
        return target, target if ours and arguments.learn and not arguments.matrix else None
    except ConfigError:
        if arguments.target and not arguments.learn:
            raise
    if ours is None:
        return wanted, list(root.matrix.targets)[-1]
    nearest = nearest_release(ours.like, ours.target, root.matrix.target_names)
    if not nearest and not root.matrix.dialect:
        raise UsageError(f"{root.matrix.source} has no target of {ours.like}, and is not in a dialect")
    nearest = nearest or list(root.matrix.targets)[-1]
    if arguments.learn:
        return wanted, nearest
    print(f"The matrix has no target {wanted}, so it is held against {nearest}.", file=sys.stderr)
    return nearest, None


def _words(command: str) -> tuple[str, ...]:
    """Split as a shell would, unless it is the path of a file. A Python file need not be executable."""
    try:
        words = [str(Path(command).absolute())] if "/" in command and os.path.isfile(command) else shlex.split(command)
    except ValueError as error:
        raise UsageError(f"--adapter: {error}") from None
    if not words:
        raise UsageError("--adapter is empty; expected a command")
    is_script = words[0].endswith(".py") and os.path.isfile(words[0]) and not shutil.which(words[0])
    return (sys.executable,) * is_script + tuple(words)
