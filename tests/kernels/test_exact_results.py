"""Ties and corners, where being within a step of the reference is not enough."""

import pytest

from tests.kernels.decided import DECIDED, assert_exactly
from tests.kernels.running import run


@pytest.mark.parametrize("statement", DECIDED)
def test_kernels_give_what_was_worked_out_on_paper(engine, statement):
    described, expected = DECIDED[statement]
    assert_exactly(run(engine, described), expected)
