"""A library's own matrix: its own types and targets, operators that are not run here, and markup in its texts."""

from opmatrix.matrix.loader import parse_matrix

KEY = "a-key-for-these-tests"
MARKUP = "<img src=x onerror=alert(1)> & *stars* | [a](b) `ticks` </script> {{ 7 * 7 }}"

TEXT = f"""
format: 1
data_types:
  F32:
  INT4: {{encoding: int, bits: 4, quantization: symmetric}}
  FP8: {{encoding: float, bits: 8}}
targets:
  npu-1: {{summary: "{MARKUP}"}}
  npu-2: {{requires: {{FP8: fp8}}}}
operators:
  rope:
    summary: "{MARKUP}"
    formula: "dst = {MARKUP}"
    inputs: {{src: , table: {{optional: true}}}}
    outputs: {{dst: {{shape: src.shape}}}}
    attrs: {{base: {{type: float, default: 10000}}, style: {{one_of: [half, pairs]}}}}
    let: {{width: "src.shape[-1]"}}
    types:
      - {{src: [F32, INT4], table: F32, dst: same}}
      - {{src: FP8, table: F32, dst: same, only: npu-2}}
    rules:
      - {{id: example, require: "width % 2 == 0"}}
      - {{id: int4-pairs, when: "src.dtype == INT4", require: "style == 'pairs'"}}
    warnings:
      - {{id: drifts, when: "src.dtype == FP8", effect: "{MARKUP}", only: npu-2}}
  gate:
    only: npu-2
    inputs: [src]
    outputs: {{dst: {{shape: src.shape}}}}
    types: [{{src: F32, dst: same}}]
    example: {{shapes: {{src: [2]}}}}
"""


def own_matrix(old="", new="", source="own.yaml"):
    """The matrix, with one edit if asked."""
    assert old in TEXT
    return parse_matrix(TEXT.replace(old, new, 1).encode(), source)
