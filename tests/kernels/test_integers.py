"""Integer arithmetic is exact in every type, held against Python's own integers."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.reference import reference
from opmatrix.validation.errors import ConfigError
from tests.kernels.decided import pair
from tests.kernels.running import accepted, config, run, tensor
from tests.sampling import given_in_two_parts

INTEGERS = [each for each in STANDARD_TYPES.values() if each.is_plain_integer]
BINARY = [
    ("mul", {}, lambda a, b: a * b),
    ("mul", {"scale": 2.0**-70, "rounding": "to_nearest_even"}, lambda a, b: round(Fraction(a * b, 2**70))),
    ("mul", {"scale": 0.25}, lambda a, b: int(Fraction(a * b, 4))),
    ("div", {}, lambda a, b: int(Fraction(a, b))),
    ("div", {"rounding": "down"}, lambda a, b: a // b),
    ("squared_diff", {}, lambda a, b: (a - b) ** 2),
]
REDUCTIONS = {"sum": sum, "prod": math.prod, "sum_square": lambda values: sum(each**2 for each in values)}


def fitted(value, dtype, overflow):
    if overflow == "wrap":
        return (value - dtype.lowest) % 2**dtype.bits + dtype.lowest
    return min(max(value, dtype.lowest), dtype.highest)


def both_results(engine, described):
    return run(engine, described).tolist(), reference(*accepted(described))["dst"].tolist()


@st.composite
def typed_values(draw):
    dtype = draw(st.sampled_from(INTEGERS))
    values = st.integers(dtype.lowest, dtype.highest).filter(bool)
    return dtype, draw(st.lists(values, min_size=2, max_size=6)), draw(st.sampled_from(["wrap", "saturate"]))


@given_in_two_parts(typed_values(), st.sampled_from(BINARY), sample=30, rest=120)
def test_arithmetic_is_that_of_whole_numbers(engine, typed, operation):
    (dtype, values, overflow), (op, attrs, function) = typed, operation
    expected = [fitted(function(a, b), dtype, overflow) for a, b in zip(values, values[::-1], strict=True)]
    described = config(op, pair(dtype.name, values, values[::-1]), overflow=overflow, **attrs)
    assert both_results(engine, described) == (expected, expected)


@given_in_two_parts(typed_values(), st.integers(0, 130), sample=20, rest=80)
def test_powers_are_those_of_whole_numbers(engine, typed, exponent):
    dtype, values, overflow = typed
    exponent = min(exponent, dtype.highest)
    expected = [fitted(each**exponent, dtype, overflow) for each in values]
    described = config("pow", pair(dtype.name, values, [exponent]), overflow=overflow)
    assert both_results(engine, described) == (expected, expected)


@given_in_two_parts(typed_values(), st.sampled_from(list(REDUCTIONS)), sample=5, rest=35)
def test_reductions_are_those_of_whole_numbers(engine, typed, kind):
    dtype, values, overflow = typed
    expected = [fitted(REDUCTIONS[kind](values), dtype, overflow)]
    described = config("reduce", {"src": tensor(dtype.name, values)}, kind=kind, axis=0, overflow=overflow)
    assert both_results(engine, described) == (expected, expected)


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (config("div", pair("S32", [16777217, 7, 2147483647], [1, 9, 3])), [16777217, 0, 715827882]),
        (config("mul", pair("U64", [100, 7], [3, 9])), [300, 63]),
        (config("div", pair("S64", [-(2**63)], [-1])), [2**63 - 1]),
        (config("mod", pair("S8", [-7, 7, -128], [2, -2, -1])), [-1, 1, 0]),
        (config("mod", pair("S8", [-7, 7, -128], [2, -2, -1]), rounding="down"), [1, -1, 0]),
        (config("pow", pair("S32", [2, -1, -1, 1, 0], [-1, -3, -2, -9, 0])), [0, -1, 1, 1, 1]),
        (config("arg_max", {"src": tensor("U64", [2**64 - 2, 2**64 - 1, 1])}, axis=0), 1),
        (config("reduce_mean", {"src": tensor("S64", [1 - 2**63, -(2**63)])}, axes=[0]), [1 - 2**63]),
        (config("reduce_mean", {"src": tensor("U8", [[[1, 2]], [[2, 3]]])}, axes=[0, 2], keep_dims=False), [2]),
    ],
)
def test_values_that_a_float_or_a_narrow_sum_would_spoil(engine, described, expected):
    assert both_results(engine, described) == (expected, expected)


@pytest.mark.parametrize(("op", "right"), [("div", [1, 0, 0]), ("mod", [1, 0, 0]), ("pow", [1, -1, -1])])
def test_a_division_by_zero_is_an_error_that_names_its_place(engine, op, right):
    call, inputs = accepted(config(op, pair("S32", [0, 0, 0], right)))
    for compute in (engine.run, reference):
        with pytest.raises(ConfigError, match="position 1 of the result is a division by zero"):
            compute(call, inputs)
    assert engine.run(call, inputs | {"src1": np.ones(3, np.int32)}).outputs["dst"].tolist() == [0, 0, 0]
