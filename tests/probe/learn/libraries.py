"""Made-up libraries behind real adapters."""

import sys
from textwrap import dedent

from opmatrix.probe.learn import learn
from opmatrix.probe.run import Run
from opmatrix.probe.trial import probe
from opmatrix.validation.validator import load_validator

ADAPTER = """\
import json, math, os, sys
def answer(c):
    op, a = c["op"], c.get("attrs", {})
    globals().update({"bias": None, **c["inputs"], **c.get("outputs", {})})
%s
for line in sys.stdin:
    found = answer(json.loads(line))
    said = {"supported": False, "reason": found} if isinstance(found, str) else found
    print(json.dumps(said if isinstance(said, dict) else {"supported": bool(said)}), flush=True)
"""

POOL = """\
format: 1
type_sets:
  Float: [F16, F32]  # what the FPU does
operators:
  # Our only window.
  pool:
    inputs:
      src: {dims: [batch, height, width, channels]}
      bias: {dims: [length], optional: true}
    outputs:
      dst:
        shape: "[src.batch, (src.height - 1) // stride.height + 1, (src.width - 1) // stride.width + 1, src.channels]"
    attrs:
      mode: {one_of: [max, average, l2]}
      stride: {fields: [height, width], default: [1, 1], min: 1}
      exact: {type: bool, default: false}
    types:
      - {src: [Float, S32], bias: same, dst: same}
    rules:
      - {id: bias-length, require: "bias.length == src.channels"}  # one each
    example: {shapes: {src: [1, 4, 4, 2], bias: [2]}}
"""

SCALE = """\
format: 1
operators:
  scale:
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    attrs:
      mode: {one_of: [fast, exact]}
      factor: {type: float, default: 1.0}
    types:
      - {src: [F32, F16], dst: same}
    example: {shapes: {src: [2, 3]}}
"""


class Library:
    """`body` is that of a function of `op`, the attributes `a` and each tensor. Text that it gives is a refusal."""

    def __init__(self, folder, matrix, body):
        self.folder, self.matrix, self.output = folder, folder / "matrix.yaml", folder / "learnt.yaml"
        if matrix is not None:
            self.matrix.write_text(matrix)
        self.script = folder / "adapter.py"
        self.script.write_text(ADAPTER % "\n".join(f"    {line}" for line in dedent(body).strip().splitlines()))

    def run(self, matrix, target=None, **options):
        found, known = load_validator(matrix).matrix.library(options.get("like") or target)
        ops = options.pop("ops", None) or tuple(op for op, each in found.operators.items() if known in each.rows)
        return Run((sys.executable, str(self.script)), matrix, target or known, ops, **options)

    def learn(self, target=None, **options):
        self.report = learn(self.run(self.matrix, target, **options), self.output)
        return self.output.read_text()

    def findings(self, target=None, **options):
        return [each.title for each in probe(self.run(self.output, target, **options)).findings]
