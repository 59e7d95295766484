"""Ties and corners, where being within a step of the reference is not enough."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kernels.decided import DECIDED, assert_exactly
from tests.kernels.running import config, run, tensor


@pytest.mark.parametrize("statement", DECIDED)
def test_kernels_give_what_was_worked_out_on_paper(engine, statement):
    described, expected = DECIDED[statement]
    assert_exactly(run(engine, described), expected)


@given(st.sampled_from([("QASYMM8", 0), ("QASYMM8_SIGNED", -128)]), st.integers(0, 255))
def test_any_zero_point_keeps_ties_even_and_saturates_at_both_ends(engine, kind, above_lowest):
    (dtype, lowest), reals = kind, np.append(np.arange(-600, 600) / 2, [np.inf, -np.inf, 1e30, -1e30, np.nan])
    dst = {"dtype": dtype, "scale": 1.0, "zero_point": lowest + above_lowest}
    expected = np.clip(np.nan_to_num(np.rint(reals)) + lowest + above_lowest, lowest, lowest + 255)
    assert np.array_equal(run(engine, config("quantize", {"src": tensor("F32", reals)}, dst)), expected)
