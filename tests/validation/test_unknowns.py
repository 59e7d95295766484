"""What a config may leave open: sizes, shapes and values."""

import copy
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.formula import formula
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import calls_of, load_module
from tests.matrix.drawn_expressions import drawn_matrix
from tests.matrix.small_matrices import loaded


def judge(require="True", shape="x.shape", sizes=("empty", "symbolic"), stated=None, **inputs):
    operator = {
        "inputs": {"x": None, "y": {"optional": True}},
        "outputs": {"z": {"shape": shape}},
        "types": [{"x": ["float32", "int8", "int64"], "y": "same", "z": "same"}],
        "rules": [{"id": "it", "require": require}],
    }
    validator = Validator(loaded({"format": 1, "sizes": sizes, "operators": {"op": operator}}))
    tensors = {name: each if isinstance(each, dict) else {"shape": each} for name, each in inputs.items()}
    inputs = {name: {"dtype": "int8"} | each for name, each in tensors.items()}
    return validator.validate({"op": "op", "inputs": inputs, "outputs": {"z": {"shape": stated}}})


def answer(verdict):
    return "no" if verdict.failures else "depends" if verdict.warnings else "yes"


@pytest.mark.parametrize(
    ("require", "x", "y", "expected"),
    [
        ("x.shape[0] <= 4", ["N", 3], [1], "depends"),
        ("x.shape[1] <= 4", ["N", 3], [1], "yes"),
        ("x.shape[1] <= 2", [None, 3], [1], "no"),
        ("x.shape[0] == 1 and x.rank == 4", ["N", 3], [1], "no"),
        ("x.shape[0] == 1 or x.rank == 2", ["N", 3], [1], "yes"),
        ("all(size < 3 for size in x.shape)", ["N", 3], [1], "no"),
        ("x.shape == y.shape", ["N", 3], ["N", 3], "yes"),
        ("x.shape == y.shape", ["N", 3], ["M", 3], "depends"),
        ("x.shape == y.shape", [None, 3], [None, 3], "depends"),
        ("x.shape == y.shape", ["N", 3], ["M", 4], "no"),
        ("broadcastable(x.shape, y.shape)", ["N", 3], [1, 3], "yes"),
        ("broadcastable(x.shape, y.shape)", ["N", 3], [2, 2], "no"),
        ("x.size > 0", ["N", 0], [1], "no"),
        ("x.rank <= 4", None, [1], "depends"),
        ("x.rank <= 4 or y.rank == 1", None, [1], "yes"),
        ("not ((x.shape[0] == 0 or y.shape[5] == 1) and y.rank == 1)", ["N"], [1], "depends"),
        ("x.shape[5] == 1", ["N"], [1], "no"),
        ("x.static", ["N"], [1], "no"),
        ("x.static", [0], [1], "yes"),
        ("y.values == [2]", [1], {"shape": [1]}, "depends"),
        ("y.values[0] > 2 ** 40", [1], {"shape": [1], "data": [2**63 - 1]}, "yes"),
        ("y.constant and y.least >= 0", [1], {"shape": [1]}, "no"),
        ("y.constant and y.least >= 0", [1], {"shape": [1], "constant": True}, "depends"),
        ("y.least >= 0", [1], {"shape": [1], "least": -1}, "no"),
        ("y.greatest <= 1", [1], {"shape": [2], "data": [0, "NaN"]}, "no"),
    ],
)
def test_a_rule_fails_only_where_it_surely_does(require, x, y, expected):
    assert answer(judge(require, x=x, y=y)) == expected


def test_the_verdict_says_what_a_rule_depends_on():
    verdict = judge("x.shape[0] <= 4", x=["batch", 3])
    [warning] = verdict.warnings
    assert verdict.supported and (warning.rule, warning.field) == ("it", "inputs.x.shape")
    assert warning.message == (
        "op: the size of x along axis 0 must be at most 4; this depends on the shape of x, "
        "which the config does not give in full. Symbols: batch."
    )


@pytest.mark.parametrize(
    ("shape", "x", "stated", "inferred"),
    [
        ("x.shape", ["N", None, 0], None, ("N", None, 0)),
        ("x.shape", ["N", 3], [5, "M"], (5, 3)),
        ("x.shape", None, None, None),
        ("broadcast(x.shape, [1, 1, 4])", ["N", 0, "M"], None, ("N", 0, 4)),
        ("[x.shape[0] * 2, x.shape[0] * 1, x.rank]", ["N"], None, (None, "N", 1)),
        (None, [2], None, None),
        (None, [2], ["N"], ("N",)),
    ],
)
def test_an_output_is_inferred_as_far_as_it_can_be(shape, x, stated, inferred):
    assert judge(shape=shape, x=x, stated=stated).outputs["z"].shape == inferred


def test_a_stated_shape_that_surely_differs_is_refused():
    [failure] = judge(x=["N", 3], stated=[None, 4]).failures
    assert failure.message.endswith("the given shape is [?, 4], the inferred shape is [N, 3].")


@pytest.mark.parametrize(("size", "cause"), [(0, "no axis of size 0"), ("N", "no symbolic"), (None, "no symbolic")])
def test_operators_that_do_not_take_such_sizes_say_so(validator, size, cause):
    with pytest.raises(ConfigError, match=rf"inputs.src.shape\[1\]: neg takes {cause}"):
        validator.validate({"op": "neg", "inputs": {"src": {"dtype": "F32", "shape": [2, size]}}})
    with pytest.raises(ConfigError, match=rf"inputs.x.shape\[1\]: op takes {cause}"):
        judge(sizes=["empty"] if size != 0 else ["symbolic"], x=[2, size])


@given(
    st.lists(st.lists(st.integers(-128, 127), min_size=3, max_size=3), min_size=2, max_size=2), st.sampled_from([0, -1])
)
def test_facts_come_from_the_data(rows, axis):
    channels = list(zip(*rows, strict=True)) if axis else rows
    zero_points = list(range(len(channels)))
    total = max(sum(abs(value - zero) for value in each) for each, zero in zip(channels, zero_points, strict=True))
    require = f"x.least == {min(map(min, rows))} and x.greatest == {max(map(max, rows))} and x.channel_sum == {total}"
    x = {"shape": [2, 3], "data": rows, "axis": axis, "scale": [0.5] * len(channels), "zero_point": zero_points}
    assert answer(judge(f"{require} and x.zero_points == {zero_points}", sizes=(), x=x)) == "yes"


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ({"shape": [3], "data": [1, 2]}, "data: has 2 values"),
        ({"shape": [1], "data": ["one"]}, "data"),
        ({"shape": [1], "data": [10**400]}, "data"),
        ({"shape": [1], "data": [1], "axis": 3}, "axis: 3 is no axis"),
        ({"shape": [3], "scale": [1, 1, 1], "zero_point": [0, 1]}, "zero_point: has 2 items"),
    ],
)
def test_a_malformed_constant_is_no_config(x, cause):
    with pytest.raises(ConfigError, match=f"inputs.x.{cause}"):
        judge("x.channel_sum < 9", x=x)


def _hidden(config, generator):
    """The config with some sizes as symbols, and some shapes and facts left out."""
    config = copy.deepcopy(config)
    for operand in config["inputs"].values():
        for tensor in operand if isinstance(operand, list) else [operand]:
            if not tensor.get("data"):
                sizes = [generator.choice([size, size, f"n{size}", None]) for size in tensor["shape"] or ()]
                tensor["shape"] = None if tensor["shape"] is None or generator.random() < 0.1 else sizes
            tensor.pop(generator.choice(["least", "greatest", "channel_sum"]), None)
    return config


@pytest.mark.parametrize("seed", range(2))
def test_what_is_decided_about_an_open_config_holds_for_the_one_that_it_stands_for(seed):
    matrix, generator = drawn_matrix(seed, operators=12, rules=0, sizes=("empty", "symbolic")), random.Random(seed)
    validators, decided = load_module(matrix, "default")["VALIDATORS"], 0
    configs = [
        config | {"attrs": config["attrs"] | {"flag": False}} for config in drawn_configs(matrix, "default", 100)
    ]
    pairs = [[config, _hidden(config, generator)] for config in configs]
    for calls in calls_of_groups(matrix, pairs):
        whole, partial = (validators[op](**arguments) for op, arguments in calls)
        assert whole.failures or not partial.failures, calls
        if not whole.failures:
            said, told = ({each.rule: each.outcome for each in one.warnings} for one in (whole, partial))
            rules = matrix.operators[calls[0][0]].rules
            for rule in (each.id for each in rules if "slow" in each.id and "static" not in formula(each.require)):
                assert told.get(rule) in (said.get(rule), "undecided"), (rule, calls)
                decided += told.get(rule) == "emulated"
    assert decided > 100


def calls_of_groups(matrix, groups):
    """Of the groups whose configs are all well formed."""
    marked = [config | {"capabilities": [str(at)]} for at, group in enumerate(groups) for config in group]
    found = {}
    for call in calls_of(matrix, marked):
        found.setdefault(call[1].pop("capabilities")[0], []).append(call)
    return [calls for calls in found.values() if len(calls) == 2]
