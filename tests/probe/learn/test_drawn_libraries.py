"""Drawn libraries: types removed and added, and limits under conditions, which may hide each other."""

import math
from itertools import product
from random import Random

import pytest
from hypothesis import Phase
from hypothesis import strategies as st

from opmatrix.matrix.lint import lint
from opmatrix.validation.validator import load_validator
from tests.probe.learn.libraries import POOL, Library
from tests.sampling import given_in_two_parts

TYPES = ("F32", "F16", "S32", "U8", "S16")
NUMBERS = {
    "batch": "src['shape'][0]",
    "height": "src['shape'][1]",
    "width": "src['shape'][2]",
    "channels": "src['shape'][3]",
    "down": "a['stride'][0]",
    "across": "a['stride'][1]",
}
PRODUCTS = ("math.prod(src['shape'])", "src['shape'][1] * src['shape'][2]")
CONDITIONS = {
    "mode": ["a['mode'] == 'max'", "a['mode'] == 'l2'", "a['mode'] != 'max'"],
    "type": ["src['dtype'] == 'F32'", "src['dtype'] in ('F16', 'F32')", "src['dtype'] != 'F32'"],
    "exact": ["a['exact']", "not a['exact']"],
    "bias": ["bias is not None", "bias is None"],
}


@st.composite
def limits(draw):
    """A condition, a term, a comparison and a number."""
    kinds = draw(st.lists(st.sampled_from(sorted(CONDITIONS)), max_size=2, unique=True))
    when = " and ".join(draw(st.sampled_from(CONDITIONS[kind])) for kind in kinds) or "True"
    large = st.one_of(st.integers(20, 300), st.integers(10_001, 2_000_000), st.sampled_from([4096, 32767, 65535]))
    upper = st.tuples(st.sampled_from([*NUMBERS.values(), *PRODUCTS]), st.just("<="), large)
    small = st.tuples(st.sampled_from([NUMBERS["down"], NUMBERS["across"]]), st.just("<="), st.integers(1, 8))
    lower = st.tuples(st.sampled_from([NUMBERS["height"], NUMBERS["width"]]), st.just(">="), st.integers(2, 4))
    multiple = st.tuples(st.just(NUMBERS["channels"]), st.just("%"), st.sampled_from([2, 4, 16]))
    return (when, *draw(st.one_of(upper, upper, upper, small, lower, multiple)))


def statement(types, drawn):
    kept = (f"(not ({when}) or {term} {sign} {number}{' == 0' * (sign == '%')})" for when, term, sign, number in drawn)
    same = "dst['dtype'] == src['dtype'] == (bias or src)['dtype']"
    return " and ".join([f"src['dtype'] in {list(types)}", same, *kept])


def telling_configs(drawn):
    """Each number on both sides of each limit, in every setting, with the others as small as they may be."""
    rng, sides = Random(0), sorted({number + step for *_, number in drawn for step in (-1, 0, 1, 2, 16)} - {0})
    floors = [[1] * 6, *([1, *(rng.randint(1, 4) for _ in "hw"), rng.choice([1, 2, 4, 16]), 1, 1] for _ in range(4))]
    for dtype, mode, exact, has_bias in product(TYPES, ("max", "average", "l2"), (False, True), (False, True)):
        for floor, at, value in product((floors[0], rng.choice(floors)), range(6), sides):
            numbers = [*floor[:at], value, *floor[at + 1 :]]
            for divided in {value, max(value * value // math.prod(numbers[:4]), 1)}:
                numbers[at] = divided
                inputs = {"src": {"dtype": dtype, "shape": numbers[:4]}}
                inputs |= {"bias": {"dtype": dtype, "shape": [numbers[3]]}} if has_bias else {}
                attrs = {"mode": mode, "exact": exact, "stride": numbers[4:]}
                if max(math.prod(numbers[:4]), *numbers) <= 2**24:
                    yield {"op": "pool", "inputs": inputs, "attrs": attrs, "outputs": {"dst": {"dtype": dtype}}}


def check_library(folder, types, drawn, seed):
    source = statement(types, drawn)
    library = Library(folder, POOL, f"return {source}")
    text, truth = library.learn(seed=seed), compile(source, "library", "eval")
    validator = load_validator(library.output)
    for config in telling_configs(drawn):
        names = {"math": math, "a": config["attrs"], "bias": None, **config["inputs"], **config["outputs"]}
        assert validator.validate(config, suggestions=False).supported is eval(truth, names), (config, text)
    assert text.count("require:") <= 1 + len(drawn), text
    assert lint(text.encode(), "learnt.yaml") == []
    assert library.report.agreement == 1


@given_in_two_parts(
    st.lists(st.sampled_from(TYPES), min_size=2, unique=True),
    st.lists(limits(), min_size=1, max_size=4),
    st.integers(0, 9),
    sample=1,
    rest=12,
    phases=[Phase.generate],  # A draw takes seconds, so to shrink one would take many minutes.
)
def test_the_exact_limits_come_back(tmp_path_factory, types, drawn, seed):
    check_library(tmp_path_factory.mktemp("library"), types, drawn, seed)


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(2))
def test_a_multiple_of_16_in_one_setting_comes_back_beside_a_multiple_of_4_in_all(tmp_path, seed):
    drawn = [
        ("src['dtype'] in ('F16', 'F32') and a['exact']", NUMBERS["down"], "<=", 2),
        ("bias is None", NUMBERS["across"], "<=", 2),
        ("True", NUMBERS["channels"], "%", 4),
        ("a['exact'] and bias is None", NUMBERS["channels"], "%", 16),
    ]
    check_library(tmp_path, ["F16", "F32", "S16", "U8"], drawn, seed)
