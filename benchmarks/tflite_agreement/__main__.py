"""python -m benchmarks.tflite_agreement ADAPTER [--seed N] [--count N] [--op NAME] [--matrix FILE] [--models ...]

Holds `opmatrix.check` against the installed runtime that ADAPTER names, such as litert:gpu or vela:ethos-u55, on drawn
files or on the models named. "Unknown" is wrong.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from itertools import islice
from pathlib import Path

import opmatrix
from benchmarks.tflite_agreement.files import File, drawn_files
from opmatrix.probe.adapters import shipped
from opmatrix.probe.adapters.serving import CrashError, Isolated

GOAL = 0.99

Runtime = Callable[[File], tuple[frozenset[int] | None, str]]


def real_runtime(adapter: str) -> tuple[str, Runtime]:
    """Its target, and what gives the nodes of a file that it takes, or None if it refuses the file, with a reason."""
    if not (found := shipped(adapter, sys.executable)):
        sys.exit(f"no adapter {adapter} ships with opmatrix")
    library, variant = found.command[-2:]
    ask = Isolated(import_module(f"opmatrix.probe.adapters.{library}").ask_model)

    def taken(file: File) -> tuple[frozenset[int] | None, str]:
        try:
            answer = ask(file.content, variant, file.feeds)
        except CrashError as error:
            return None, str(error)
        return (answer.taken or frozenset()) if answer.loads else None, answer.reason

    return found.target, taken


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("adapter")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--op", action="append")
    parser.add_argument("--matrix", type=Path)
    parser.add_argument("--models", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    target, runtime = real_runtime(arguments.adapter)
    drawn = (each for each in drawn_files(arguments.seed) if not arguments.op or each.title.split()[0] in arguments.op)
    files = [File(path.name, path.read_bytes(), {}) for path in arguments.models] or islice(drawn, arguments.count)
    asked, right, exact, wrong_files = Counter[str](), Counter[str](), 0, 0
    for file in files:
        (taken, reason), report = runtime(file), opmatrix.check(file.content, target=target, matrix=arguments.matrix)
        nodes = [node for node in report.nodes if not node.graph]
        loads = all(node.outcome != "refused" for node in report.nodes)
        if taken is None and len(nodes) > 1:  # A runtime that gives up says nothing of each node.
            nodes = []
        real = ["refused" if taken is None else "taken" if at in taken else "fallback" for at in range(len(nodes))]
        misses = [at for at, node in enumerate(nodes) if node.supported is not (real[at] == "taken")]
        asked.update(real)
        right.update(outcome for at, outcome in enumerate(real) if at not in misses)
        exact += (len(nodes) - len(misses)) * (loads == (taken is not None))
        wrong_files += loads != (taken is not None)
        if misses or loads != (taken is not None):
            print(
                "WRONG" if misses else "outcome", file.title, f"\n  real: {real[misses[0]] if misses else ''} {reason}"
            )
            for node in [nodes[at] for at in misses[:5]] or [
                next((x for x in nodes if not x.supported), report.nodes[0])
            ]:
                print(f"  ours: {node.source_op} {node.outcome}", *(each.message for each in node.failures[:1]))
    print(f"{target}: {right.total()} of {asked.total()} nodes agree, {exact} also on whether the file loads")
    for outcome in sorted(asked):
        print(f"  really {outcome}: {right[outcome]} of {asked[outcome]}")
    return right.total() < GOAL * asked.total() or bool(arguments.models and wrong_files)


if __name__ == "__main__":
    sys.exit(main())
