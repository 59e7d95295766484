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
    attrs: {{a: {{type: int}}, b: {{type: int}}, steps: {{type: ints}}, flag: {{type: bool}},
      text: {{type: string}}}}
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
        ("src.constant and not bias.static", "src must be constant and bias must not be of a static shape."),
        ("-127 <= src.least", "The least value of src must be at least -127."),
        ("src.channel_sum <= 1 << 16", "The largest sum of magnitudes over a channel of src must be at most 1 << 16."),
        ("src.bytes <= 1024", "src must have at most 1024 bytes."),
        ("max(src.scales) < 2 ** -3", "The greatest scale of src must be less than 2 ** -3."),
        ("all(z == 0 for z in src.zero_points)", "Every z in the list of zero points of src must be 0."),
        ("'dot' in capabilities or flag", "Either the device must have dot, or flag must be true."),
        ("text in ['a', 'b c']", "text must be 'a' or 'b c'."),
        ("src.dtype != float8e5m2", "src must not be F8E5M2."),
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


def test_a_tensor_that_comes_up_often_is_named_once():
    each = rule("tensor.lowest <= tensor.zero_point", ', each: inputs, when: "tensor.dtype == S8"')
    assert english.requirement(each, "bias") == (
        "when bias is S8, its lowest stored value must be at most its zero point"
    )


def test_a_rule_adds_its_outcome_and_then_the_matrixs_own_words():
    stated = rule("a < 9", ', outcome: emulated, because: "the counter has 3 bits", instead: Split it.')
    assert english.rule_sentence(stated) == (
        "a must be less than 9, or else the operator is emulated. Why: the counter has 3 bits. Instead: Split it."
    )


def test_a_width_is_left_out_only_where_it_mirrors_the_height():
    height = {"height": "src.height + padding.top + padding.bottom"}
    assert english.equations(height | {"width": "src.width + padding.left + padding.right"}, "=") == [
        f"height = {height['height']} (width likewise)"
    ]
    assert len(english.equations(height | {"width": "src.width + padding.left + padding.left"}, "=")) == 2


def test_a_shape_with_named_axes_is_told_once_for_all_layouts(matrix):
    assert english.shape_sentence(matrix.operators["resize"].outputs[0]).plain.startswith(
        "dst has batch = src.batch, height = size.height, width = size.width and channels = src.channels."
    )


def test_no_shipped_sentence_has_a_slip_of_grammar_or_a_stray_mark(matrix):
    for operator in matrix.operators.values():
        for sentence in english.sentences(operator):
            assert not re.search(r"\ba [AEIO]|\b(\w+) \1\b(?!\.)|  |[`{}]|\.\.", sentence.text), sentence.text
            assert sentence.text.endswith(".") and len(sentence.marked.plain) <= 200


numbers = st.recursive(
    st.sampled_from(["a", "b", "2", "src.rank", "len(steps)"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%", "&"]), inner).map(
            lambda each: f"({' '.join(each)})"
        ),
        st.tuples(inner, st.sampled_from(["**", "<<"]), inner).map(lambda each: "({} {} ({} + a))".format(*each)),
        st.tuples(inner, st.sampled_from(["**", "<<"])).map(lambda each: "({} {} -a)".format(*each)),
        inner.map("max([{}, 1 if 'dot' not in capabilities else -2])".format),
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
