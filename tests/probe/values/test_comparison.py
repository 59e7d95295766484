from math import inf, nan

import numpy as np
import pytest

from opmatrix.probe.values.comparison import compare, tolerance
from tests.kernels.decided import pair, quantized, row, signed
from tests.kernels.running import accepted, config, stored_array, tensor


def passes(described, actual, expected):
    call, _ = accepted(described)
    return compare(call, *({"dst": stored_array(call.outputs["dst"], each)} for each in (actual, expected))).passed


def add(dtype, **attrs):
    return config("add", pair(dtype, [0, 0], [0, 0]), **attrs)


def per_channel():
    return tensor("QSYMM8_PER_CHANNEL", [[1, 2], [3, 4]], [0.5, 0.25], axis=0)


SAME_SCALES = {"scale": [0.5, 0.25], "axis": 0}


@pytest.mark.parametrize(
    ("described", "allowed"),
    [
        (add("F32"), 2e-5),
        (add("F16"), 2e-3),
        (add("BFLOAT16"), 1.6e-2),
        (add("S32"), 0),
        (config("div", pair("F32", [1], [1])), 0),
        (config("add", {"src0": signed([1]), "src1": signed([1])}, {"scale": 1.0}), 1),
        (config("mul", pair("U8", [1], [1]), scale=0.25), 0),
        (config("mul", pair("U8", [1], [1]), scale=1 / 255), 1),
        (config("resize", {"src": tensor("U8", row([1]))}, size=[1, 1]), 1),
        (config("resize", {"src": tensor("U8", row([1]))}, size=[1, 1], method="nearest"), 0),
        (config("cast", {"src": tensor("F32", [1])}, quantized("QASYMM8", 0.5)), 0),
        (config("pool2d", {"src": signed(row([1]))}, window=[1, 1]), 0),
        (config("concatenate", {"src": [signed([1]), signed([1])]}, axis=0), 0),
        (config("concatenate", {"src": [signed([1]), signed([1], 0.3)]}, quantized("QASYMM8_SIGNED", 0.3), axis=0), 1),
        (config("permute", {"src": per_channel()}, perm=[1, 0]), 0),
        (config("permute", {"src": per_channel()}, SAME_SCALES, perm=[1, 0]), 1),
    ],
)
def test_each_kind_of_result_has_its_tolerance(described, allowed):
    assert tolerance(accepted(described)[0]) == allowed


def test_floats_err_by_a_share_of_the_largest_finite_output_however_small():
    assert passes(add("F32"), [1000, 0.019], [1000, 0])
    assert not passes(add("F32"), [1000, 0.021], [1000, 0])
    assert not passes(add("F32"), [inf, 1e-30], [inf, 0])
    assert not passes(add("F16"), [0, 0], [1e-3, 1e-5])


def test_a_sum_that_cancels_errs_by_a_share_of_its_largest_term():
    call, inputs = accepted(config("reduce", {"src": tensor("F32", [1000, -1000])}, axis=0))
    for found, allowed in ((0.019, True), (0.021, False)):
        assert compare(call, {"dst": np.float32([found])}, {"dst": np.float32([0])}, inputs).passed == allowed


@pytest.mark.parametrize("actual", [nan, inf, -inf, 3e38])
@pytest.mark.parametrize("expected", [nan, inf, -inf, 3e38])
def test_a_value_that_is_not_finite_matches_only_itself(actual, expected):
    assert passes(add("F32"), [0, actual], [0, expected]) == (str(actual) == str(expected))


def test_one_step_shows_among_64_bit_integers():
    assert not passes(add("U64"), [0, 2**64 - 2], [0, 2**64 - 1])
    assert not passes(add("S64"), [0, -(2**63)], [0, 2**63 - 1])


@pytest.mark.parametrize(("overflow", "adjacent"), [("wrap", True), ("saturate", False)])
def test_the_ends_of_a_range_are_adjacent_only_where_results_wrap(overflow, adjacent):
    assert passes(config("mul", pair("U8", [1], [1]), scale=0.3, overflow=overflow), [255], [0]) == adjacent


def test_a_move_must_keep_every_bit():
    move = config("reshape", {"src": tensor("F32", [0])}, shape=[1])
    payload, other = np.array([[0x7FC00001], [0x7FC00002]], np.uint32).view(np.float32)
    assert passes(move, payload, payload)
    assert not passes(move, payload, other)
    assert not passes(move, [0.0], [-0.0])


@pytest.mark.parametrize("actual", [np.zeros((1, 2), np.float32), np.zeros(2, np.float16)])
def test_another_shape_or_type_is_a_mismatch(actual):
    comparison = compare(accepted(add("F32"))[0], {"dst": actual}, {"dst": np.zeros(2, np.float32)})
    assert "expected float32[2]" in comparison.mismatch


def test_a_mismatch_names_the_worst_element():
    actual, expected = ({"dst": np.array(each, np.int32)} for each in ([1, 9], [0, 2]))
    assert (
        compare(accepted(add("S32"))[0], actual, expected).mismatch
        == "dst[1] is 9, expected 2; 2 of 2 values are wrong"
    )
