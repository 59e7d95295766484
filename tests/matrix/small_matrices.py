"""Matrices for tests: a small one to vary, and the ones in tests/data/matrices."""

import json
from pathlib import Path

import pytest

from opmatrix.matrix.document import MatrixError
from opmatrix.matrix.loader import parse_matrix

FOLDER = Path(__file__).parent.parent / "data" / "matrices"

# Whatever is appended starts on line 10.
SMALL = """\
format: 1
targets: {new: {}, old: {}}
operators:
  blur:
    inputs: {src: {}, mask: {optional: true}}
    outputs: {dst: {shape: src.shape}}
    attrs: {mode: {one_of: [box, gauss]}, radius: {type: int, default: 1, min: 1}, taps: {type: ints, default: []}}
    types:
      - {src: [F16, F32], mask: U8, dst: same}
"""


def loaded(data):
    """From YAML text, or from plain data."""
    return parse_matrix((data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)).encode(), "m.yaml")


def refusal(data):
    with pytest.raises(MatrixError) as caught:
        loaded(data)
    return caught.value


def with_rule(require, when=None):
    return SMALL + f"    rules:\n      - {json.dumps({'id': 'r', 'require': require, 'when': when})}\n"
