"""Made-up libraries and their matrices."""

import json
import sys

from opmatrix.cli.main import main
from opmatrix.matrix.loader import parse_matrix
from opmatrix.probe.space import Space
from opmatrix.validation.validator import Validator

BLUR = """
format: 1
data_types: {F32: , F16: , U8: }
operators:
  blur:
    inputs: [src, mask]
    outputs: {dst: {shape: src.shape}}
    attrs:
      mode: {one_of: [fast, exact]}
      radius: {type: int, default: 1, min: 1}
    types: [{src: [F32, F16], mask: same, dst: same}]
    rules:
      - {id: same-shape, require: "src.shape == mask.shape"}
      - {id: small-radius, require: "radius <= 50"}
"""

# `ok` starts as what BLUR says, and the body may change it or misbehave.
_ADAPTER = """
import json, math, os, sys, time
for line in sys.stdin:
    config = json.loads(line)
    src, attrs, more = next(iter(config["inputs"].values())), config["attrs"], {{}}
    shape, dtype = src["shape"], src["dtype"]
    alike = all(each["dtype"] == dtype for side in ("inputs", "outputs") for each in config[side].values())
    ok = alike and dtype in ("F32", "F16") and attrs.get("radius", 1) <= 50
    {body}
    print(json.dumps({{"supported": ok, **more}}))
"""


def adapter_command(folder, body="pass"):
    (folder / "adapter.py").write_text(_ADAPTER.format(body=body.replace("\n", "\n    ")))
    return [sys.executable, "-S", "-E", "-u", str(folder / "adapter.py")]


def arguments(folder, body="pass", matrix=BLUR):
    (folder / "matrix.yaml").write_text(matrix)
    return ["probe", "--adapter", " ".join(adapter_command(folder, body)), "--matrix", str(folder / "matrix.yaml")]


def probed(folder, capsys, body="pass", *options, matrix=BLUR):
    """The exit status and the JSON report."""
    status = main([*arguments(folder, body, matrix), "--json", *map(str, options)])
    return status, json.loads(capsys.readouterr().out)


def causes(report):
    return sorted((each["kind"], each["cause"]) for each in report["findings"])


def space_of(text, op=None):
    matrix = parse_matrix(text.encode())
    return Space(Validator(matrix), matrix.operators[op or next(iter(matrix.operators))], matrix.default_target)
