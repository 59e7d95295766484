import random

import pytest

from opmatrix.matrix import tree
from opmatrix.matrix.document import MatrixError
from opmatrix.validation.validator import Validator
from tests.matrix.small_matrices import SMALL, loaded, refusal, with_rule


def shown(expression):
    """The value as a message shows it, or None where it is undefined."""
    text = SMALL + f'    let: {{v: "{expression}"}}\n    rules: [{{id: r, require: v == v and False}}]\n'
    config = {"op": "blur", "inputs": {"src": {"dtype": "F32", "shape": [1, 2, 3]}}, "attrs": {"taps": [4, -5]}}
    [failure] = Validator(loaded(text)).validate(config, suggestions=False).failures
    return failure.message.partition("; v is ")[2].removesuffix(".") or None


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - (4 - 5)", "8"),
        ("[-7 // 2, -7 % 2, 7 % -2, -(2 - 3), 12 // (2 * 3)]", "[-4, 1, -1, 1, 2]"),
        ("7 / 2", "3.5"),
        ("1 < radius + 1 <= 2", "true"),
        ("not (True or False) and False", "false"),
        ("(1 < 2) == (3 < 2)", "false"),
        ("(1 if False else 2) * 3", "6"),
        ("src.shape[-1:] + taps[:9]", "[3, 4, -5]"),
        ("[src.rank, src.trimmed_rank, src.size]", "[3, 2, 6]"),
        ("[size * 2 for size in src.shape if size > 1]", "[4, 6]"),
        ("broadcast(src.shape, [5, 1, 1, 1])", "[5, 1, 2, 3]"),
        ("broadcastable(src.shape, [2, 1]) and not broadcastable(src.shape, [2])", "true"),
        ("insert(remove(replace(src.shape, 0, 9), -1), 2, 7)", "[9, 2, 7]"),
        ("[slice_length(10, -1, 2, -3), index(taps, -5), count(taps, 4), abs(-2), min(1, 2)]", "[3, 1, 1, 2, 1]"),
        ("present(mask) and mask.rank > 0", "false"),
        ("4611686018427387904 + 4611686018427387903", "9223372036854775807"),
        ("4611686018427387904 * 2 * 0", None),
        ("product([4611686018427387904, 4611686018427387904, 0])", "0"),
        ("sum([4611686018427387904, 4611686018427387904, -1])", None),
        ("1 // (radius - 1)", None),
        ("src.shape[3]", None),
        ("range(4097)", None),
    ],
)
def test_an_expression_means_what_it_does_in_python_within_64_bits(expression, value):
    assert shown(expression) == value


@pytest.mark.parametrize(
    ("require", "problem"),
    [
        ("radios > 1", "unknown name 'radios'; did you mean 'radius'"),
        ("src.rnak > 1", "did you mean 'rank'"),
        ("mode == 'gaus'", "did you mean 'gauss'"),
        ("summ(taps) > 1", "did you mean 'sum'"),
        ("radius", "expected bool, but `radius` is int"),
        ("src.dtype == 1", "does not compare data type with int"),
        ("taps * 2 == taps", "does not take list of int and int"),
        ("min(1, 2, 3) > 0", "takes 2 argument"),
        ("present(src)", "takes an optional"),
        ("tensor.rank > 0", "unknown name 'tensor'"),
        ("radius >", "cannot read"),
        ("radius > 0 # and radius < 9", "takes no comment"),
    ],
)
def test_a_mistake_says_what_was_expected(require, problem):
    error = refusal(with_rule(require))
    assert problem in error.problem and (error.line, error.operator) == (11, "blur")


@pytest.mark.parametrize(
    "code",
    [
        "__import__('os').mkdir('made')",
        "open('made', 'w') == 1",
        "src.__class__ == 1",
        "(lambda: True)()",
        "[x for x in taps for y in taps] == taps",
        "[1 for src.rank in taps] == taps",
        "(x := 1) == 1",
        "f'{radius}' == mode",
        "9 ** 9 ** 9 > 0",
        "1 << 99999999 > 0",
        "max(*taps, key=1) > 0",
    ],
)
def test_an_expression_is_never_code(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert refusal(with_rule(code)).line == 11
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "require",
    [
        "(" * 900 + "True" + ")" * 900,
        "not " * 450 + "True",
        "-" * 400 + "1",
        "-" * 1990 + "1",
        "1" + " + 1" * 450 + " > 0",
        "radius > 0 and " * 1000 + "True",
        "all(all(all(a < b < c for c in taps) for b in taps) for a in taps)",
        "9" * 1900 + " > 0",
    ],
    ids=lambda text: text[:12],
)
def test_an_expression_that_is_too_deep_or_large_is_refused(require):
    assert refusal(with_rule(require)).line == 11


WORDS = r"""
    src mask taps radius mode 'box' F16 All x . rank shape dtype scale ( ( ) ) [ ] , : + - * / // % ** < == not in and
    or if else for lambda 0 1 -1 2.5 1e999 1j True None ... sum all len present range é \ " { } = @ await
"""


def test_drawn_words_make_a_tree_or_a_clear_error():
    words = WORDS.split()
    generator, accepted = random.Random(0), 0
    for _ in range(3000):
        text = " ".join(generator.choices(words, k=generator.randint(1, 7)))
        try:
            [*_, rule] = loaded(with_rule(generator.choice(["{}", "({}) == 1"]).format(text))).operators["blur"].rules
        except MatrixError as error:
            assert error.line == 11
        else:
            accepted += rule.require.type == tree.BOOL
    assert accepted > 10
