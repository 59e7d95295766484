"""python -m benchmarks.acl_agreement "ADAPTER COMMAND" [--target T] [--op ...] [--seed N] [--count N]

Holds an ACL target against the real library, through adapters/acl, on drawn configs. docs/acl.md says how they count.
"""

import json
import shlex
import sys
from argparse import ArgumentParser
from collections import Counter
from itertools import islice

from benchmarks.acl_agreement.configs import drawn_configs
from opmatrix.probe.adapter import Adapter
from opmatrix.validation.validator import load_validator

GOAL = 0.995
SAME, UNNAMED, ILL_FORMED, WRONG = (
    "the same answer",
    "ACL accepts, but no doc names the types",
    "ACL accepts, but the config is ill formed",
    "wrong",
)


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("adapter")
    parser.add_argument("--target", default="acl-cpu-52.3")
    parser.add_argument("--capabilities", nargs="*")
    parser.add_argument("--op", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000)
    arguments = parser.parse_args()
    validator, target = load_validator(None), arguments.target
    operators = validator.matrix.operators
    names = [name for name, operator in operators.items() if operator.rows.get(target) and "default" in operator.rows]
    names = arguments.op or names
    device = {} if arguments.capabilities is None else {"capabilities": arguments.capabilities}
    counts, accepted = Counter[str](), 0
    with Adapter(shlex.split(arguments.adapter)) as adapter:
        for case, config in islice(drawn_configs(validator.matrix, target, names, arguments.seed), arguments.count):
            answer, verdict = adapter.ask(config), validator.validate(config | device, suggestions=False)
            rules = [failure.rule for failure in verdict.failures]
            # A crash is a refusal. An adapter that cannot ask, like a target without data, is wrong.
            real = False if answer.fault else answer.supported
            if real is not None and real == verdict.supported:
                kind = SAME
            elif real and "types" in rules:
                kind = UNNAMED
            else:
                kind = ILL_FORMED if real and case == "shape" else WRONG
            if kind == WRONG:
                print(json.dumps(config), f"ACL: {answer.supported} {answer.reason}", f"broken: {rules}", sep="\n  ")
            counts[kind] += 1
            accepted += bool(real)
    print(f"{target}: {arguments.count} configs of {len(names)} operators, of which ACL accepts {accepted}")
    for kind in (SAME, UNNAMED, ILL_FORMED, WRONG):
        print(f"{counts[kind]:7} {counts[kind] / arguments.count:7.2%}  {kind}")
    return int(1 - counts[WRONG] / arguments.count < GOAL)


if __name__ == "__main__":
    sys.exit(main())
