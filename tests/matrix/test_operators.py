import copy
import random

import pytest

from opmatrix.generate.cpp import header_source
from opmatrix.matrix.document import MatrixError, read_document
from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import load_matrix
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import load_module
from tests.matrix.small_matrices import FOLDER, SMALL, loaded, refusal

PLAIN = {"inputs": ["src"], "outputs": ["dst"], "types": [{"src": "F32", "dst": "same"}]}


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        (SMALL + "      - {src: F33, mask: U8, dst: same}\n", 10, "unknown data type or type set 'F33'"),
        (SMALL + "      - {src: F32, dst: same}\n", 10, "no type for mask"),
        (SMALL + "      - {src: none, mask: U8, dst: U8}\n", 10, "src is not optional"),
        (SMALL + "      - {src: same as dst, mask: U8, dst: U8}\n", 10, "an earlier tensor"),
        (SMALL + "      - {src: U8, mask: U8, dst: U8, only: olde}\n", 10, "did you mean 'old'"),
        (SMALL + "    sumary: x\n", 10, "did you mean 'summary'"),
        (SMALL + "    family: none\n", 10, "unknown family"),
        (SMALL + "    family: a\nfamilies:\n  a: {family: a}\n", 12, "inherits from itself"),
        (SMALL + "    family: a\nfamilies:\n  a:\n    rules: [{id: r, require: x}]\n", 13, "unknown name 'x'"),
        (SMALL + "    rules: [shapes]\n", 10, "unknown rule set"),
        (SMALL + "    rules: [{id: types, require: 'True'}]\n", 10, "already in use"),
        (SMALL + "    rules: [{id: r, require: 'True', guards: src}]\n", 10, "thing to guard"),
        (SMALL + "    rules: [{id: r, require: dst.rank > 0, guards: radius}]\n", 10, "takes no `guards`"),
        (SMALL + "    warnings: [{id: radius-range, when: 'True', effect: x}]\n", 10, "already in use"),
        (SMALL + "    let: {radius: '1'}\n", 10, "already in use"),
        (SMALL + "    let: {size: dst.size}\n", 10, "unknown name 'dst'"),
        (SMALL + "    example: {shapes: {src: [0]}}\n", 10, "the example's src"),
        (SMALL + "    example: {shapes: {src: [9999, 9999]}}\n", 10, "over the limit"),
        (SMALL + "    example: {shapes: {source: [1]}}\n", 10, "unknown input"),
        (SMALL.replace("default: 1,", "default: 1.5,"), 7, "the default of radius"),
        (SMALL.replace("[box, gauss]", "[box, box]"), 7, "twice"),
        (SMALL.replace("{src: {}, mask: {optional: true}}", "[src, src]"), 5, "twice"),
        (SMALL.replace("{src: {},", "{src: {dims: [rank]},"), 5, "cannot name an axis"),
        (SMALL.replace("taps:", "'a b':"), 7, "lower-case letters"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_reported_with_its_line_and_operator(text, line, problem):
    error = refusal(text)
    assert problem in error.problem and str(error).startswith(f"m.yaml:{line}: operator blur: ")


def test_a_newer_format_asks_for_an_upgrade():
    assert "upgrade" in refusal(SMALL.replace("format: 1", "format: 2")).problem


def inherited(count, family, **sections):
    operators = {f"op{at}": {"family": "f"} for at in range(count)}
    return {"format": 1, "families": {"f": PLAIN | family}, "operators": operators, **sections}


def targets(count):
    return {f"t{at}": None for at in range(count)}


def doubling_lets(count):
    return {"v0": "src.rank", **{f"v{at + 1}": f"v{at} * v{at}" for at in range(count)}}


CUBE = {"inputs": ["a", "b"], "types": [{"a": "All", "b": "All", "dst": "All"}]}
LARGE_RULES = [{"id": f"r{at}", "each": "tensors", "require": f"v8 > {at}"} for at in range(200)]
BLOW_UPS = {
    "one row": inherited(1, {"inputs": list("abcdefgh"), "types": [dict.fromkeys([*"abcdefgh", "dst"], "All")]}),
    "rows": inherited(1, CUBE | {"types": CUBE["types"] * 1000}),
    "operators x rows": inherited(2000, CUBE),
    "operators x targets x rows": inherited(50, CUBE, targets=targets(64)),
    "operators x empty rows": inherited(2000, {"types": [{"src": [], "dst": []}] * 5000}),
    "doc faults": inherited(1, CUBE | {"doc_faults": {"default": {"documented_only": CUBE["types"] * 5000}}}),
    "targets": inherited(1, {}, targets=targets(10_000)),
    "operators": inherited(10_000, {}),
    "sets": inherited(1, {}, type_sets={"Big": ["All"] * 100_000}),
    "nested lets": inherited(1, {"let": doubling_lets(60)}),
    "operators x rules": inherited(2000, {"let": doubling_lets(8), "rules": LARGE_RULES}),
    "targets x rules": inherited(1, {"let": doubling_lets(8), "rules": LARGE_RULES}, targets=targets(64)),
    "loops through lets": inherited(
        1, {"let": {"v0": "range(4096)", **{f"v{at + 1}": f"[sum(v{at}) for x in range(4096)]" for at in range(3)}}}
    ),
    "long loops": inherited(1, {"let": {"v": "[sum(range(src.size)) for x in range(4096)]"}}),
    "text": inherited(2000, {"summary": "word " * 100_000}),
    "rule sets": inherited(2000, {"rules": ["empty"] * 50_000}, rule_sets={"empty": []}),
    "families": {
        "format": 1,
        "families": {f"f{at}": {"family": f"f{at + 1}"} for at in range(10_000)},
        "operators": {"op": {"family": "f0"}},
    },
}


@pytest.mark.parametrize("name", BLOW_UPS)
def test_what_multiplies_out_of_bounds_is_refused(name):
    assert any(words in refusal(BLOW_UPS[name]).problem for words in ("the limit of", "nested deeper"))


def test_a_matrix_several_times_the_size_of_any_real_one_loads():
    rules = [{"id": f"r{at}", "when": "src.dtype == F32", "require": f"src.rank != {at}"} for at in range(10)]
    matrix = loaded(inherited(500, {"types": [{"src": "All", "dst": "same"}], "rules": rules}, targets=targets(12)))
    assert len(matrix.operators["op499"].rows["t11"]) == 17


def test_many_tensors_that_may_be_left_out_cost_no_more_than_their_rows():
    inputs, outputs = {f"i{at}": {"optional": at > 0} for at in range(16)}, [f"o{at}" for at in range(16)]
    row = dict.fromkeys([*inputs, *outputs], "same") | {"i0": "All"}
    operator = {"inputs": inputs, "outputs": {name: {"shape": "i0.shape"} for name in outputs}, "types": [row]}
    validator = Validator(loaded({"format": 1, "operators": {"op": operator}}))
    assert (
        validator.validate({"op": "op", "inputs": {"i0": {"dtype": "U8", "shape": [2]}}}).outputs["o15"].dtype == "U8"
    )


def test_a_format_1_matrix_still_means_what_it_did():
    validator = Validator(load_matrix(FOLDER / "format-1.yaml"))

    def conv(src="F32", weights=None, **rest):
        inputs = {"src": {"dtype": src, "shape": [1, 9, 2], "scale": 1.0 if weights else None}}
        inputs["weights"] = {"dtype": weights or src, "shape": [4, 3, 2], "scale": 1.0 if weights else None}
        return validator.validate({"op": "conv1d", "inputs": inputs, **rest})

    def broken(verdict):
        return [failure.rule for failure in verdict.failures]

    assert conv(attrs={"stride": 2, "padding": [1, 1]}).outputs["dst"].shape == (1, 5, 4)
    assert conv("E4M3").outputs["dst"].dtype == "F16"
    assert [each.rule for each in conv(attrs={"fast": True}).warnings] == ["fast-is-rough"]
    assert broken(conv("E4M3", target="v2.0")) == ["types"]
    assert broken(conv("F16", capabilities=[])) == ["capabilities"]
    assert broken(conv("QASYMM8", "Q4", capabilities=["fp16"])) == ["capabilities", "has-scale"]
    assert broken(conv(attrs={"stride": 0, "layout": "NCW"})) == ["stride-range", "window-fits", "channels-match"]
    assert broken(conv(attrs={"activation": "elu"}, target="v1.0")) == ["small-alpha"]
    unbind = {"op": "unbind", "inputs": {"src": {"dtype": "Q4", "shape": [2, 3], "scale": 0.5}}}
    assert [(each.shape, each.scale) for each in validator.validate(unbind).outputs["dst"]] == [((3,), 0.5)] * 2
    assert validator.validate(unbind | {"target": "v1.0"}).supported is None


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(data, generator):
    """Drops a part, renames it, or puts in its place another part or an odd value."""
    data = copy.deepcopy(data)
    (owner, key), (other, other_key) = generator.sample(list(places(data)), 2)
    alike = [node[at] for node, at in places(data) if type(node[at]) is type(owner[key])]
    odd = [None, True, 0, -1, 2**70, 1e300, "", "none", "same", "All", [], {}, [[]], other[other_key]]
    action = generator.random()
    if action < 0.25:
        del owner[key]
    elif action < 0.35 and isinstance(owner, dict):
        owner[str(other_key)] = owner.pop(key)
    else:
        owner[key] = copy.deepcopy(generator.choice(alike if action < 0.7 else odd))
    return data


@pytest.mark.parametrize("name", ["format-1", "awkward"])
def test_a_damaged_matrix_is_refused_or_else_generates_and_validates(name):
    original = read_document((FOLDER / f"{name}.yaml").read_bytes(), name).data
    generator, verdicts = random.Random(name), set()
    for seed in range(150):
        try:
            matrix = loaded(mutated(original, generator))
        except MatrixError as error:
            assert str(error).startswith("m.yaml:")
            continue
        validator, target = Validator(matrix), generator.choice(list(matrix.targets))
        assert header_source(matrix, target) and load_module(matrix, target)["TARGET"] == target
        for config in drawn_configs(matrix, target, 4, seed):
            try:
                verdicts.add(validator.validate(config).supported)
            except ConfigError:
                continue
    assert verdicts == {True, False}


def test_damaged_bytes_give_problems_or_a_clear_error():
    original, generator, outcomes = (FOLDER / "format-1.yaml").read_bytes(), random.Random(0), set()
    for _ in range(400):
        at = generator.randrange(len(original))
        noise = bytes(generator.choices(b" \n\t\0\xff:,-[]{}&*!?|>'\"#%x1", k=generator.randint(0, 2)))
        try:
            problems = lint(original[:at] + noise + original[at + generator.randint(0, 9) :], "m.yaml")
        except MatrixError:
            outcomes.add("refused")
        else:
            outcomes.update(problem.kind for problem in problems)
    assert {"refused", "unknown-name", "mistake"} <= outcomes


def test_an_operator_replaces_its_familys_kind_and_adds_to_its_traits():
    data = inherited(2, {"kind": "movement", "traits": ["keeps_order"], "attrs": {"axis": {"type": "int"}}})
    data["operators"]["op1"] |= {"kind": "reduction", "traits": ["ranks"]}
    data["operators"]["op1"]["attrs"] = {"axis": {"type": "int", "role": "axis"}}
    found = [(each.kind, each.traits, each.attrs["axis"].role) for each in loaded(data).operators.values()]
    assert found == [("movement", {"keeps_order"}, None), ("reduction", {"keeps_order", "ranks"}, "axis")]
    assert "did you mean 'elementwise'" in refusal(SMALL + "    kind: element-wise\n").problem
