"""An operator with two outputs of different types, through everything that is made from a matrix."""

import shutil

import pytest

from opmatrix.generate.doxygen.review import Reviewer
from opmatrix.site.links import Page
from opmatrix.validation.examples import example_config
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator
from tests.generate.doxygen.sources import header, parameter, table
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import BothLanguages, calls_of
from tests.matrix.small_matrices import loaded
from tests.site.reading import ReadPage, site_of

MATRIX = loaded("""
format: 1
operators:
  top_k:
    inputs: [src]
    attrs: {k: {type: int, min: 1}}
    outputs:
      values: {shape: "replace(src.shape, -1, k)", keeps_quantization: {of: src}}
      indices: {shape: "replace(src.shape, -1, k)"}
    types: [{src: [F32, QASYMM8], values: same, indices: [S32, U8]}]
    rules:
      - {id: enough, require: "k <= src.shape[-1]", guards: [values.shape, indices.shape]}
      - {id: index-fits, require: "src.shape[-1] - 1 <= indices.highest"}
    example: {shapes: {src: [2, 5]}, attrs: {k: 3}}
bindings:
  own: {entries: [{names: TopK, operators: top_k, rows: all}]}
""")


def test_each_output_is_inferred_checked_and_repaired_by_itself():
    src = {"dtype": "QASYMM8", "shape": [2, 300], "scale": 0.5}
    config, validator = {"op": "top_k", "inputs": {"src": src}, "attrs": {"k": 3}}, Validator(MATRIX)
    assert validator.validate(config).outputs == {
        "values": Tensor("QASYMM8", (2, 3), 0.5),
        "indices": Tensor("S32", (2, 3)),
    }
    refused = validator.validate(config | {"outputs": {"values": {"shape": [2, 4]}, "indices": {"dtype": "U8"}}})
    assert [each.rule for each in refused.failures] == ["values-shape", "index-fits"]
    assert refused.suggestions[0].change == "Leave out values's shape, to have it inferred. Use S32 for indices."
    assert validator.validate(example_config(MATRIX, MATRIX.operators["top_k"], "default"))


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_generated_python_and_cpp_agree(tmp_path):
    calls = calls_of(MATRIX, drawn_configs(MATRIX, "default", 600))
    rules = BothLanguages(MATRIX, "default", tmp_path, []).assert_same(calls)
    assert {"", "values-shape", "indices-shape", "index-fits"} <= set(rules)


def test_the_page_and_the_form_have_both():
    site = site_of(MATRIX, extension="")
    page = ReadPage(site.render(Page("operator", "default", "top_k")))
    assert {"values-shape", "indices-shape"} <= set(page.ids)
    assert "Data types supported: same as src" in page.text and "Data types supported: U8/S32" in page.text
    form = site.render(Page("try", "default", "top_k"))
    assert all(f'data-section="outputs" data-operand="{name}"' in form for name in ("values", "indices"))


def test_comments_are_checked_for_both():
    rows = table("src|values|indices", "F32|F32|S32", "F32|F32|U8", "QASYMM8|QASYMM8|S32")
    source = header("TopK", *rows, parameter("values", "Same as @p src"), parameter("indices", "S32"))
    statements = Reviewer(MATRIX, "default").review(source, "a.h").statements
    assert [each.supported_but_missing for each in statements] == [(("QASYMM8", "QASYMM8", "U8"),), (), ("U8",)]
