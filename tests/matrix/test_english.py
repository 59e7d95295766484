import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix import english
from opmatrix.matrix.formula import formula
from opmatrix.matrix.loader import parse_matrix

MATRIX = """
format: 1
type_sets: {{Float: [F16, F32], Integer: [U8, S8, U16, S16, S32]}}
operators:
  op:
    inputs: {{src: , bias: {{optional: true}}, table: {{optional: true}}, parts: {{variadic: true}}}}
    outputs: {{dst: {{shape: src.shape}}}}
    attrs: {{a: {{type: int}}, b: {{type: int}}, steps: {{type: ints}}, flag: {{type: bool}}}}
    types: [{{src: F32, bias: same, table: same, parts: same, dst: same}}]
    rules: [{{id: it, require: "{require}"{more}}}]
"""


def rule(require, more=""):
    return parse_matrix(MATRIX.format(require=require, more=more).encode()).operators["op"].rules[0]


@pytest.mark.parametrize(
    ("require", "sentence"),
    [
        ("src.rank == 4", "src must have rank 4."),
        ("4 >= src.rank", "src must have rank at most 4."),
        ("src.scale_count == 0", "src must have no scales."),
        ("src.size > 1", "src must have more than 1 element."),
        ("src.dtype in Integer", "src must be of an Integer type."),
        ("src.dtype not in Float", "src must be neither F16 nor F32."),
        ("src.shape[a] == b", "The size of src along axis a must equal b."),
        ("a % b == 0", "a must be a multiple of b."),
        ("(a + 1) * b <= a - (b - 1)", "(a + 1) * b must be at most a - (b - 1)."),
        ("-src.rank <= a < src.rank", "a must be at least -src.rank and less than src.rank."),
        ("not (1 <= a <= 3)", "a must not be at least 1 or must not be at most 3."),
        ("all(step >= 1 for step in steps)", "Every step in steps must be at least 1."),
        ("not any(step == 0 for step in steps)", "No step in steps may be 0."),
        ("not all(step == 0 for step in steps)", "Some step in steps must not be 0."),
        ("all(part.rank == 2 for part in parts)", "Every part in parts must have rank 2."),
        ("all(a < s for s in steps) and flag", "(For every s in steps, a must be less than s), and flag must be true."),
        ("0 not in steps", "steps must not contain 0."),
        ("present(bias) != present(table)", "Exactly one of bias and table must be given."),
        ("present(bias) == flag", "bias must be given exactly when flag is true."),
        ("not flag", "flag must be false."),
        ("a == 1 or (b == 1 and flag)", "Either a must be 1, or b must be 1 and flag must be true."),
        ("(a == 1 or b == 1) and flag", "(Either a must be 1, or b must be 1), and flag must be true."),
        ("not (a == 1 or b == 1)", "a must not be 1 and b must not be 1."),
    ],
)  # fmt: skip
def test_a_rule_reads_as_english(require, sentence):
    assert english.rule_sentence(rule(require)) == sentence


def test_a_rule_for_each_tensor_names_them_once_and_a_verdict_names_the_one_at_fault():
    each = rule("tensor.zero_point == 0", ', each: inputs, when: "tensor.dtype in Float"')
    assert english.rule_sentence(each) == (
        "When any of src, bias, table and parts is F16 or F32, it must have zero point 0."
    )
    assert english.requirement(each, "bias") == "when bias is F16 or F32, bias must have zero point 0"


def test_a_shape_with_named_axes_is_told_once_for_all_layouts(matrix):
    assert english.shape_sentence(matrix.operators["resize"].outputs[0]).plain.startswith(
        "dst has batch = src.batch, height = size.height, width = size.width and channels = src.channels."
    )


def test_no_shipped_sentence_has_a_slip_of_grammar_or_a_stray_mark(matrix):
    for operator in matrix.operators.values():
        for sentence in english.sentences(operator):
            assert not re.search(r"\ba [AEIO]|\b(\w+) \1\b(?!\.)|  |[`{}]|\.\.", sentence.text), sentence.text
            assert sentence.text.endswith(".")


numbers = st.recursive(
    st.sampled_from(["a", "b", "2", "src.rank", "len(steps)"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner).map(lambda each: f"({' '.join(each)})"),
        inner.map("(-{})".format),
        inner.map("steps[{}]".format),
        st.tuples(inner, inner, inner).map(lambda each: "({} if not (flag or {} < 3) and flag else {})".format(*each)),
    ),
    max_leaves=6,
)


@given(numbers)
def test_a_formula_reads_back_as_the_same_tree(text):
    tree = rule(f"{text} == 0").require
    assert rule(formula(tree)).require == tree
