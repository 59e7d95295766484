"""Runs a sample of the cases of `opmatrix verify` on Oclgrind, and prints the names of the kernels that it launched.

Its argument is `few`, for the smallest cases that launch every kernel, or `rest`.
"""

import sys
from collections import defaultdict

from opmatrix.compiler.steps import Graph
from opmatrix.kernels.planner import plan_call
from opmatrix.kernels.work import estimated_work
from opmatrix.probe.values.cases import cases
from opmatrix.probe.values.comparison import compare
from opmatrix.reference import reference
from opmatrix.runtime import programs
from opmatrix.runtime.devices import candidates
from opmatrix.runtime.engine import Engine
from opmatrix.validation.validator import builtin_validator
from tests.sampling import OWN_OPERATORS

# Past these, the simulator takes many seconds for a case.
MOST_WORK, MOST_LAUNCHES = 80_000, 4
# What these kernels read and share depends on the operator, so each operator is run, in one of the two types. In the
# others only the arithmetic does, so both types are.
VARIED_KERNELS = ("reduce", "remap")


def sample(traits):
    """Of the cases that end in the same kernels, in F32 and in QASYMM8, the middle one in size."""
    validator, alike = builtin_validator(), defaultdict(list)
    for operator in OWN_OPERATORS.values():
        for dtype in ("F32", "QASYMM8"):
            types = next((row.types for row in operator.rows["default"] if dtype in row.types), None)
            for case in cases(operator, types, 0) if types else ():
                call, _ = validator.accept(case.config)
                kernels = [launch.kernel for launch in plan_call(call, traits).launches]
                if estimated_work(call) <= MOST_WORK and 0 < len(kernels) <= MOST_LAUNCHES:
                    last = kernels[-1]
                    variety = operator.name if last in VARIED_KERNELS else (dtype, min(len(call.inputs), 3))
                    kind = variety, last, "turn_filters" in kernels, kernels.count(last) > 1
                    alike[kind].append((call, case.inputs, kernels))
    return [sorted(group, key=lambda each: estimated_work(each[0]))[len(group) // 2] for group in alike.values()]


def divided(chosen):
    parts, seen = {"few": [], "rest": []}, set()
    for call, inputs, kernels in sorted(chosen, key=lambda each: estimated_work(each[0])):
        parts["rest" if seen.issuperset(kernels) else "few"].append((call, inputs, kernels))
        seen.update(kernels)
    return parts


def main(part):
    # Oclgrind's compiler corrupts its heap if it is called from two threads.
    programs._MOST_PARALLEL_BUILDS = 1
    engine = Engine("Oclgrind")
    for call, inputs, kernels in divided(sample(candidates("Oclgrind")[0].traits))[part]:
        # Unlike `run`, this builds only the programs that it launches.
        outputs = engine.run_once(Graph.of_call(call, {}), inputs).outputs
        comparison = compare(call, outputs, reference(call, inputs))
        assert comparison.passed, (comparison.mismatch, call)
        print(*kernels)


if __name__ == "__main__":
    main(sys.argv[1])
