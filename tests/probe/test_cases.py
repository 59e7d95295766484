from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.probe.boundaries import boundary
from opmatrix.probe.cases import cases, drawn
from opmatrix.probe.knobs import most_elements, value_of
from opmatrix.probe.space import Space
from tests.probe.made_up import BLUR, space_of
from tests.sampling import OWN_OPERATORS

WIDTH = ("inputs", "src", "shape", -1)
BLUR_SPACE = space_of(BLUR)


def operator(inputs="[src]", outputs="{dst: {shape: src.shape}}", row="{src: F32, dst: same}", top="", **parts):
    more = "".join(f"    {key}: {value}\n" for key, value in parts.items())
    head = f"format: 1\n{top}\noperators:\n  op:\n    inputs: {inputs}\n    outputs: {outputs}\n"
    return f"{head}    types: [{row}]\n{more}"


def test_cases_hold_every_row_its_neighbours_and_both_sides_of_a_limit():
    drawn = list(cases(BLUR_SPACE, 0))
    types = set(map(BLUR_SPACE.types_of, drawn))
    assert {("F32",) * 3, ("F16",) * 3, ("U8",) * 3, ("F32", "F16", "F32"), ("F16", "F16", "U8")} <= types
    assert {(each["attrs"]["mode"], each["attrs"]["radius"]) for each in drawn} >= {
        (mode, radius) for mode in ("fast", "exact") for radius in (1, 50, 51)
    }
    assert any(each["inputs"]["mask"].get("constant") for each in drawn)


@settings(max_examples=15)
@given(st.integers(0, 2**63 - 1))
def test_a_drawn_case_is_complete_and_never_malformed(seed):
    for config in islice(drawn(BLUR_SPACE, seed), 20):
        src, mask, dst = (*config["inputs"].values(), config["outputs"]["dst"])
        assert src["shape"] == mask["shape"] == dst["shape"]
        assert config["attrs"].keys() == {"mode", "radius"} and config["attrs"]["radius"] >= 1
        assert most_elements(config) <= 2**24


def test_only_the_random_cases_depend_on_the_seed():
    one, again, other = (list(cases(space_of(BLUR), seed)) for seed in (1, 1, 2))
    assert one == again and one[:150] == other[:150] and one[-20:] != other[-20:]


def test_every_operator_that_we_run_has_a_claimed_start_without_its_example(validator):
    for op in OWN_OPERATORS.values():
        space = Space(validator, replace(op, example=None), "default")
        assert space.starts and space.verdict(space.starts[0]), op.name


def test_every_operator_that_only_acl_has_has_a_start_in_claimed_types(validator):
    for op in (each for each in validator.matrix.operators.values() if each.name not in OWN_OPERATORS):
        space = Space(validator, op, next(target for target, rows in op.rows.items() if rows))
        assert space.starts and space.types_of(space.starts[0]) in space.rows, op.name


def test_sizes_that_must_match_grow_together(validator):
    space = Space(validator, validator.operator("conv2d"), "default")
    grouped = space.changed(
        space.changed(space.starts[0], ("inputs", "weights", "shape", -4), 4), ("attrs", "groups"), 2
    )
    wide = space.changed(grouped, WIDTH, 20_000)
    assert (wide["inputs"]["weights"]["shape"][-1], wide["attrs"]["groups"]) == (10_000, 2)
    many = space.changed(space.starts[0], ("inputs", "weights", "shape", -4), 20_000)
    assert many["inputs"]["bias"]["shape"] == [20_000] and many["outputs"]["dst"]["shape"][-1] == 20_000


def test_each_axis_of_a_large_example_still_grows_far():
    space = space_of(operator("{src: {dims: [n, h, w, c]}}", example="{shapes: {src: [1, 180, 180, 3]}}"))
    assert max(value_of(each, WIDTH) for each in cases(space, 0) if space.verdict(each)) > 1_000_000


@pytest.mark.parametrize(
    ("rule", "knob", "last", "first"),
    [
        ("src.rank == 1 and src.size <= 100000000", WIDTH, 100_000_000, 100_000_001),
        ("src.shape[-1] * 3 + 1 <= 9001", WIDTH, 3000, 3001),
        ("src.shape[-1] % 16 == 0", WIDTH, 16, 17),
        ("gain <= 0.25", ("attrs", "gain"), 0.25, 0.251),
        ("src.scale >= 0.001", ("inputs", "src", "scale"), 0.001, 0.00099),
        ("src.constant", ("inputs", "src", "constant"), True, False),
        ("src.static", ("inputs", "src", "static"), True, False),
        ("src.size != 0 or gain > 1e12", WIDTH, 1, 0),
        ("not src.constant or src.greatest <= 100", ("inputs", "src", "greatest"), 100, 101),
    ],
)
def test_both_sides_of_a_rule_are_tried(rule, knob, last, first):
    rules, attrs = f'[{{id: r, require: "{rule}", outcome: refused}}]', "{gain: {type: float, default: 0.1}}"
    top = "sizes: [empty, symbolic]\ndata_types: {QASYMM8: }"
    space = space_of(operator(row="{src: QASYMM8, dst: same}", top=top, rules=rules, attrs=attrs))
    sides = {(value_of(each, knob), bool(space.verdict(each))) for each in cases(space, 0)}
    assert {(last, True), (first, False)} <= sides


@pytest.mark.parametrize(
    ("rule", "defines"),
    [
        ('require: "broadcastable(a.shape, b.shape)"', True),
        ('require: "-a.rank <= n < a.rank"', True),
        ('require: "a.size % n == 0"', True),
        ('require: "a.rank >= 1"', True),
        ('require: "a.rank == 2", guards: a.shape', True),
        ('require: "a.rank <= 4", guards: a.shape', False),
        ('require: "a.rank == 2"', False),
        ('require: "n == a.rank - 1"', False),
        ('require: "a.size + b.size <= 4096"', False),
        ('require: "a.shape == b.shape", when: "a.dtype == F16"', False),
        ('require: "a.shape == b.shape", outcome: refused', False),
    ],
)
def test_a_rule_that_defines_the_operator_is_told_from_a_limit(rule, defines):
    parts = {"attrs": "{n: {type: int, default: 1}}", "rules": f"[{{id: r, {rule}}}]"}
    space = space_of(operator("[a, b]", "{c: {shape: a.shape}}", "{a: [F32, F16], b: same, c: same}", **parts))
    assert ("r" in space.definitions) == defines


def test_an_operator_of_a_draft_needs_no_shapes_and_its_optional_tensors_come_and_go():
    text = operator(
        "{src: , bias: {optional: true}}",
        "{dst: , mask: {optional: true}}",
        "{src: F32, bias: same, dst: same, mask: same}",
    )
    drawn = list(cases(space_of(text), 0, sample=40))
    assert all(each["outputs"]["dst"]["shape"] == each["inputs"]["src"]["shape"] for each in drawn)
    assert len({("bias" in each["inputs"], "mask" in each["outputs"]) for each in drawn}) == 4


@given(st.integers(3, 1_000_000))
@settings(max_examples=25)
def test_a_boundary_is_found_exactly(limit):
    far = BLUR_SPACE.changed(BLUR_SPACE.starts[0], WIDTH, 2_000_000)
    assert boundary(BLUR_SPACE, far, WIDTH, 2, lambda each: value_of(each, WIDTH) > limit) == (limit, limit + 1)
