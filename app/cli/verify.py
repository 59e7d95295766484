"""opmatrix verify: runs every row of the default target, and whole graphs, on the device, against NumPy."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from opmatrix.cli.common import Status, add_options, check_run_options, print_json
from opmatrix.matrix.model import Types
from opmatrix.probe.run import progress_bar
from opmatrix.runtime.engine import Engine
from opmatrix.site.report import Report, RowProof
from opmatrix.validation.validator import load_validator
from opmatrix.verify.graph_proof import prove_graphs
from opmatrix.verify.processes import prove_in_processes
from opmatrix.verify.proof import prove_row, rows_to_prove


def add_arguments(parser: ArgumentParser) -> None:
    add_options(parser, "device", "matrix")
    parser.add_argument("--op", nargs="+", action="extend", help="only these operators")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the JSON report here")
    parser.add_argument("--seed", type=int, default=0, help="draw other values for the same cases (default: 0)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes that share the rows (default: 1)")
    add_options(parser, "json")


def run(arguments: Namespace) -> Status:
    check_run_options(arguments, "report")
    validator = load_validator(arguments.matrix)
    validator.require_kernels(None)
    rows = rows_to_prove(validator.matrix, [validator.operator(op).name for op in arguments.op or ()])
    engine, seed = Engine(arguments.device), arguments.seed
    if arguments.jobs == 1:
        pending: Iterable[RowProof] = (
            prove_row(validator, engine.run_every_way, op, types, seed) for op, types in rows
        )
    else:
        pending = prove_in_processes(arguments.matrix, engine.info.id, rows, seed, arguments.jobs)
    proofs = _with_progress(pending, rows)
    # The graphs are made of the shipped rows, and so prove nothing of another matrix.
    graphs = [] if arguments.matrix else list(prove_graphs(engine, {op for op, _ in rows}, seed))
    has_failed = any(proof.cases and not proof.passed for proof in proofs) or not all(each.passed for each in graphs)
    info, passed = engine.info, bool(proofs) and not has_failed and all(proof.passed for proof in proofs)
    report = Report(validator.matrix.digest, info.name, info.platform, info.driver, seed, passed, proofs, graphs)
    if arguments.json:
        print_json(report)
    else:
        _print_findings(report)
    if arguments.report:
        arguments.report.write_bytes(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    if has_failed:
        return Status.NO
    return Status.YES if passed else Status.NO_DATA


def _with_progress(pending: Iterable[RowProof], rows: list[tuple[str, Types]]) -> list[RowProof]:
    """On stderr: a line as each operator ends, and on a terminal also a bar."""
    proofs: list[RowProof] = []
    counts = Counter(op for op, _ in rows)
    with progress_bar("rows") as progress:
        for proof in progress.track(pending, total=len(rows)):
            proofs.append(proof)
            own = [each for each in proofs if each.op == proof.op]
            if len(own) == counts[proof.op]:
                progress.console.print(f"[{len(proofs)}/{len(rows)}] {proof.op}: {_tally(own)}")
    return proofs


def _print_findings(report: Report) -> None:
    for proof in report.rows:
        if not proof.passed:
            types = " ".join(f"{name}={dtype}" for name, dtype in proof.types.items() if dtype)
            print(f"{'FAILED ' if proof.cases else ''}{proof.op} {types}: {proof.failure}")
    for graph in report.graphs:
        if not graph.passed:
            print(f"FAILED graph {graph.name}, of {graph.steps} steps in {graph.launches} launches: {graph.failure}")
    graphs = f", and {sum(each.passed for each in report.graphs)} of {len(report.graphs)} graphs" * bool(report.graphs)
    print(f"{report.device} ({report.platform}), seed {report.seed}: {_tally(report.rows)}{graphs}")


def _tally(proofs: list[RowProof]) -> str:
    outcomes = Counter("passed" if each.passed else "failed" if each.cases else "not run" for each in proofs)
    others = "".join(f", {outcomes[name]} {name}" for name in ("failed", "not run") if outcomes[name])
    return f"{outcomes['passed']} of {len(proofs)} rows passed{others} ({sum(each.cases for each in proofs)} cases)"
