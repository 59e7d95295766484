"""Makes constants of the parameters that a model never varies.

A short kernel's time goes on its instructions, and many of those serve strides, bounds and choices that are the same
in every layer. What has differed once, within a graph or between shapes, stays a parameter, so that a model's programs
soon serve all its shapes.
"""

from collections import defaultdict
from collections.abc import Mapping

from opmatrix.kernels.plan import Launch, Program
from opmatrix.kernels.source import agreed_params, is_linkable

# For each kernel of a program, the parameters that have been the same in all of a model's launches so far.
FixedParams = dict[tuple[Program, str], Mapping[str, str]]


def with_fixed_params(launches: list[Launch], fixed: FixedParams) -> list[Launch]:
    """Drops from `fixed` what these launches vary."""
    packed = defaultdict[tuple[Program, str], set[bytes]](set)
    for launch in launches:
        if is_linkable(launch.program.file, launch.kernel):
            packed[launch.program, launch.kernel].add(launch.params)
    programs = {}
    for (program, kernel), params in packed.items():
        agreed = agreed_params(program.file, kernel, params)
        kept = {
            path: value for path, value in fixed.get((program, kernel), agreed).items() if agreed.get(path) == value
        }
        fixed[program, kernel] = kept
        assignments = " ".join(f"params{path} = {value};" for path, value in kept.items())
        programs[program, kernel] = program._replace(fixed=(kernel, assignments))
    return [each._replace(program=programs.get((each.program, each.kernel), each.program)) for each in launches]
