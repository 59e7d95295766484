from itertools import product

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.lost_values import lost_values
from opmatrix.validation.validator import Validator
from tests.matrix.small_matrices import loaded

MARK = "which changes values"
PLAIN = [each for each in STANDARD_TYPES.values() if not each.is_quantized]
QUANTIZED = [each for each in STANDARD_TYPES.values() if each.quantization in ("asymmetric", "symmetric")]


def changes(validator, op, dtype, **rest):
    tensor = {"dtype": dtype, "shape": [2, 2]}
    verdict = validator.validate({"op": op, "target": "acl-52.3", "inputs": {"src0": tensor, "src1": tensor}, **rest})
    return [each.change for each in verdict.suggestions]


def copying(types, **parts):
    operator = {"inputs": ["src"], "outputs": {"dst": {"shape": "src.shape"}}, "types": [{"src": types, "dst": "same"}]}
    return Validator(loaded({"format": 1, "operators": {"op": operator | parts}}))


def test_s8_is_offered_s16_and_not_u8(validator):
    assert changes(validator, "add", "S8") == [f"Use {dtype} for src0 and src1." for dtype in ("S16", "S32", "F16")]


def test_f32_is_offered_for_s32_as_changing_values(validator):
    offered = changes(validator, "matmul", "S32")
    assert offered[0] == "Use F32 for src0 and src1, which changes values past 2^24."
    assert all(MARK in each for each in offered)


def test_a_type_that_keeps_the_values_comes_first_even_if_it_needs_a_second_change():
    rule = {"id": "slow", "when": "src.dtype == S16", "require": "not fast"}
    validator = copying(["U8", "S16"], attrs={"fast": {"type": "bool"}}, rules=[rule])
    config = {"op": "op", "inputs": {"src": {"dtype": "S8", "shape": [1]}}, "attrs": {"fast": True}}
    assert [each.change for each in validator.validate(config).suggestions] == [
        "Use S16 for src. Set fast to false.",
        "Use U8 for src, which changes values outside 0 to 255.",
    ]


def telling_values(dtype):
    if not dtype.is_float:
        return [dtype.lowest, dtype.highest, dtype.highest - 2]
    limits = ml_dtypes.finfo(dtype.storage)
    return [float(limits.min), float(limits.smallest_subnormal), 1 + float(limits.eps)]


def holds(dtype, value):
    if not dtype.is_float:
        return value == int(value) and dtype.lowest <= value <= dtype.highest
    with np.errstate(over="ignore"):
        return float(np.float64(value).astype(dtype.storage)) == value


def test_a_plain_type_is_marked_exactly_where_a_value_changes():
    for have, want in product(PLAIN, PLAIN):
        kept = all(holds(want, value) for value in telling_values(have))
        assert kept == (not lost_values(have, want)), (have.name, want.name)


@pytest.mark.parametrize("want", QUANTIZED, ids=lambda dtype: dtype.name)
def test_an_unmarked_quantized_type_comes_with_a_quantization_that_holds_every_real_value(want):
    validator = copying(want.name)

    @given(st.sampled_from([each for each in QUANTIZED if each != want]), st.data())
    def check(have, data):
        zero = data.draw(st.integers(have.lowest, have.highest)) if have.quantization == "asymmetric" else 0
        src = {"dtype": have.name, "shape": [1], "scale": 0.5, "zero_point": zero}
        [suggestion] = validator.validate({"op": "op", "inputs": {"src": src}}).suggestions
        offered = suggestion.config["inputs"]["src"]
        reals = [0.5 * (stored - zero) for stored in (have.lowest, have.highest, have.highest - 1)]
        stored = [real / offered["scale"] + offered.get("zero_point", 0) for real in reals]
        assert MARK in suggestion.change or all(holds(want, each) for each in stored)

    check()
