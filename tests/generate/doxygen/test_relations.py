"""Conditions are held against the rows, and a link between types survives its correction."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.generate.doxygen.review import Reviewer
from opmatrix.matrix.loader import parse_matrix
from tests.generate.doxygen.sources import header, parameter, review

QUANTIZED = "QASYMM8/QASYMM8_SIGNED"


def unwrapped(text):
    return re.sub(r"\n +\* {2,}", " ", re.sub(r"/\n +\* {2,}", "/", text))


def fully_connected(claim):
    return header("ClFullyConnected", "@param[in] src The input.", parameter("biases", claim))


@pytest.mark.parametrize(
    "claim",
    [
        "Same as @p src, S32 when @p src is {}",
        "Same as @p src, S32 if the input is of type {}",
        "S32 if @p src is {}, otherwise same as @p src",
        "S32 for {} input, or else same as @p src",
        "Same as @p src, except for input of {} type where biases should be of S32 type",
        "Same as @p src if @p src is not {}, S32 otherwise",
        "S32 (if {}), same as @p src",
        "Same as @p src (S32 for {} inputs)",
        "Same as @p src. S32 when @p src is {}.",
    ],
)
@pytest.mark.parametrize(
    ("right", "backwards"),
    [(QUANTIZED, "F16/F32"), ("quantized", "float"), ("QASYMM8 or QASYMM8_SIGNED", "F16 or F32")],
)
def test_a_condition_that_is_stated_backwards_is_drift(claim, right, backwards):
    assert [each.status for each in review(fully_connected(claim.format(right))).statements] == ["right"]
    result = review(fully_connected(claim.format(backwards)))
    assert [each.status for each in result.statements] == ["drifted"]
    assert result.statements[0].reason.startswith("when ")
    assert [each.status for each in review(result.corrected()).statements] == ["right"]
    assert "ame as @p src" in result.corrected()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Same as @p src. Optional.", f"Same as @p src, S32 when @p src is {QUANTIZED}. Optional."),
        ("same as \\p input", f"same as \\p src, S32 when \\p src is {QUANTIZED}"),
        ("Same as @p src, S32 when src is F16/F32", f"Same as @p src, S32 when src is {QUANTIZED}"),
        ("Same as @p src if quantized, otherwise S32", "Same as @p src if F16/F32, otherwise S32"),
        ("same as @p src (if F32/F16)", f"same as @p src (if F32/F16), S32 when @p src is {QUANTIZED}"),
        ("Same as @p src, S64 when src is QASYMM8", f"Same as @p src, S32 when @p src is {QUANTIZED}"),
        (
            "S32 for F32 input, F32 for F32 input, F16 for F16 input",
            f"S32 for {QUANTIZED} input, F32 for F32 input, F16 for F16 input",
        ),
    ],
)
def test_a_relation_is_written_as_one_in_the_authors_words(before, after):
    assert unwrapped(review(fully_connected(before)).corrected()) == fully_connected(after)


def test_a_type_that_any_input_allows_needs_no_condition():
    source = header("dwc_native_quantized_nhwc", parameter("wei_ptr", "same as @p src_ptr"))
    assert "same as @p src_ptr or QSYMM8_PER_CHANNEL\n" in review(source).corrected()


def test_the_same_names_are_not_the_same_type():
    source = header("CLPixelWiseMultiplication", parameter("input2", "same as @p input1"))
    assert [each.status for each in review(source).statements] == ["drifted"]


@pytest.mark.parametrize(("types", "status"), [("U8", "right"), ("S16", "drifted")])
def test_only_if_allows_a_type_and_does_not_promise_it(types, status):
    rest = f"S16/S32/F16/F32/{QUANTIZED}/QSYMM16"
    source = header("ClMul", parameter("dst", f"U8 (only if both inputs are {types}), {rest}"))
    assert [each.status for each in review(source).statements] == [status]


@pytest.mark.parametrize("margin", [" * ", "/// "])
def test_a_line_that_grows_too_long_is_broken_under_the_description(margin):
    def source(*lines):
        return (
            "/**\n" * (margin == " * ") + "".join(f"{margin}{line}\n" for line in lines) + " */\n" * (margin == " * ")
        )

    start = ["Sets it up.", "@param[in] src  The input."]
    words = "@param[in] bias The bias, which has one value for each output. Data types supported: Same as @p src"
    before = source(*start, words + ".") + "void ClFullyConnected::configure();"
    rest = " " * 16 + f"S32 when @p src is {QUANTIZED}."
    assert review(before).corrected() == source(*start, words + ",", rest) + "void ClFullyConnected::configure();"


TYPES = st.sampled_from(["U8", "S32", "F16", "F32"])
ROWS = st.sets(st.tuples(TYPES, TYPES), min_size=1, max_size=6)


def reviewer(rows):
    types = ", ".join(f"{{src: {first}, dst: {second}}}" for first, second in sorted(rows))
    text = f"""
        format: 1
        operators: {{op: {{inputs: [src], outputs: [dst], types: [{types}]}}}}
        bindings: {{mine: {{entries: [{{names: Op, operators: op, rows: all}}]}}}}
    """
    return Reviewer(parse_matrix(text.encode()), "default")


@settings(max_examples=40)
@given(ROWS, st.dictionaries(TYPES, TYPES, min_size=1))
def test_a_claim_with_a_condition_for_each_type_is_right_only_for_its_own_rows(rows, stated):
    claim = ", ".join(f"{dst} when @p src is {src}" for src, dst in stated.items())
    for actual in (rows, set(stated.items())):
        judge = reviewer(actual)
        result = judge.review(header("Op", parameter("dst", claim)), "a.h")
        assert (result.statements[0].status == "right") == (actual == set(stated.items()))
        assert judge.review(result.corrected(), "a.h").edits == []
