import re
import shutil
from pathlib import Path

import pytest
from msgspec import to_builtins

from opmatrix.generate.cpp import header_source
from opmatrix.matrix.loader import load_matrix
from opmatrix.validation.tensor import Output, Tensor
from opmatrix.validation.validator import Validator
from tests.acl_data import ACL_TARGETS, measured_verdicts
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import (
    QUICK,
    SANITIZERS,
    WARNINGS,
    BothLanguages,
    calls_of,
    compile_program,
    run,
    with_only,
)
from tests.matrix.drawn_expressions import drawn_matrix
from tests.matrix.small_matrices import FOLDER, loaded
from tests.sampling import OWN_OPERATORS, marked

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


DOCS = Path(__file__).parent.parent.parent / "docs" / "generate.md"
# Each target is one more build.
ACL_BUILDS = [pytest.param(target, marks=marked(target == "acl-52.3")) for target in ACL_TARGETS]


@pytest.fixture(scope="module")
def built(matrix, tmp_path_factory):
    programs = {}

    def build(target):
        if target not in programs:
            # The operators that only ACL has add rows of types, and nothing else to generate.
            chosen = with_only(matrix, *OWN_OPERATORS, "lstm", "range")
            programs[target] = BothLanguages(chosen, target, tmp_path_factory.mktemp("cpp"))
        return programs[target]

    return build


@pytest.mark.parametrize("target", ACL_BUILDS)
def test_every_measured_verdict_has_the_services_rules_and_messages(built, matrix, validator, target):
    configs = [case["config"] for case in measured_verdicts(target)]
    calls = calls_of(matrix, configs)
    rules = built(target).assert_same(calls)
    assert rules.count("") == sum(case["supported"] for case in measured_verdicts(target))
    for config, answer in zip(configs, built(target).cpp(calls)[0], strict=True):
        failures = validator.validate(config, suggestions=False).failures
        served = [text for failure in failures for text in (failure.rule, failure.message, failure.field, "")]
        assert answer == served or not failures


@pytest.mark.parametrize("target", [pytest.param("default", marks=pytest.mark.exhaustive), *ACL_BUILDS])
def test_drawn_configs_with_extreme_sizes_get_the_same_answers(built, matrix, target):
    rules = built(target).assert_same(calls_of(matrix, drawn_configs(built(target).matrix, target, 150)))
    assert {"", "types", "size-limit", "dst-shape", "window-fits-width", "zero-point-range"} <= set(rules)


def test_yes_allocates_nothing_until_a_list_has_over_32_items(built):
    def split(pieces):
        return "split", {"src": Tensor("F32", (pieces,)), "axis": 0, "sizes": (1,) * pieces}

    joined = "concatenate", {"src": [Tensor("QASYMM8", (2, 3), 0.5)] * 32, "axis": 0}
    warned = "compare", {"src0": Tensor("F32", (2,)), "src1": Tensor("F32", (2,))}
    calls = [joined, warned, split(32), split(300), (joined[0], joined[1] | {"src": joined[1]["src"] * 20})]
    answers, allocations = built("acl-52.3").cpp(calls)
    assert answers == built("acl-52.3").python(calls)
    assert answers[1][0] == "true-is-255"
    assert allocations[:3] == [0, 0, 0] and min(allocations[3:]) > 0


IMAGE = Tensor("F32", (1, 4, 4, 1))


@pytest.mark.parametrize(
    ("op", "arguments", "field"),
    [
        ("neg", {"src": Tensor("F32", (2**63 - 1, 2**63 - 1))}, "inputs.src"),
        ("neg", {"src": Tensor("F32", (2**31 - 1,) * 3)}, "inputs.src"),
        ("neg", {"src": Tensor("F32", (0,))}, "inputs.src"),
        ("neg", {"src": Tensor("F32", (1,) * 33)}, "inputs.src"),
        ("neg", {"src": Tensor("QASYMM8", (1,), float("nan"))}, "inputs.src"),
        ("neg", {"src": Tensor("QASYMM8", (1,), 1.0, -(2**63))}, "inputs.src"),
        ("neg", {"src": IMAGE, "dst": Output(shape=(-1,))}, "outputs.dst"),
        ("neg", {}, "inputs.src"),
        ("stack", {"src": [], "axis": 0}, "inputs.src"),
        ("stack", {"src": [IMAGE]}, "attrs.axis"),
        ("stack", {"src": [IMAGE], "axis": -(2**63)}, "attrs.axis"),
        ("pool2d", {"src": IMAGE, "window": (2,)}, "attrs.window"),
        ("pool2d", {"src": IMAGE, "window": (2, 2), "kind": "NHWC"}, "attrs.kind"),
        ("pad", {"src": IMAGE, "padding": ((1,),)}, "attrs.padding"),
        ("softmax", {"src": IMAGE, "beta": float("inf")}, "attrs.beta"),
        ("batch_to_space", {"src": IMAGE, "block_shape": Tensor("S32", (2,), data=(1,))}, "inputs.block_shape"),
    ],
)
def test_what_the_service_calls_no_config_is_refused_before_any_arithmetic(built, op, arguments, field):
    [(rule, message, place, _)], _ = built("acl-52.3").cpp([(op, arguments)])
    assert (rule, place) == ("config", field) and message.startswith(f"{field}: expected")


@pytest.mark.parametrize(
    ("name", "rule"), [("format-1", "capabilities"), ("awkward", "b"), ("open", "constant-weights")]
)
def test_a_users_matrix_gets_the_same_answers(tmp_path, name, rule):
    matrix = load_matrix(FOLDER / f"{name}.yaml")
    target = matrix.default_target
    rules = BothLanguages(matrix, target, tmp_path).assert_same(calls_of(matrix, drawn_configs(matrix, target, 600)))
    assert {"", "types", rule} <= set(rules)


@pytest.mark.parametrize("sizes", [pytest.param((), marks=pytest.mark.exhaustive), ("empty", "symbolic")])
def test_drawn_expressions_have_the_same_values(tmp_path, sizes):
    matrix = drawn_matrix(seed=1 + len(sizes), operators=8 if sizes else 4, rules=50, sizes=sizes)
    calls, both = calls_of(matrix, drawn_configs(matrix, "default", 150)), BothLanguages(matrix, "default", tmp_path)
    assert {"", "shows-49", "each", "late", "unknown"} <= set(both.assert_same(calls))
    found = {pair for answer in both.python(calls) for pair in zip(answer[3::4], answer[1::4], strict=False)}
    assert {"emulated", "composed"} <= {outcome for outcome, _ in found}
    # Values that a config leaves out make a rule undecided too.
    by_sizes = [text for outcome, text in found if outcome == "undecided" and "depends on the values of" not in text]
    assert bool(by_sizes) == ("symbolic" in sizes)


def test_every_lower_case_macro_of_the_compiler_can_be_a_name(tmp_path):
    operator = {"inputs": ["src"], "outputs": ["dst"], "types": [{"src": "F32", "dst": "F32"}]}
    (tmp_path / "plain.hpp").write_text(header_source(loaded({"format": 1, "operators": {"op": operator}}), "default"))
    macros = re.findall(
        r"#define ([a-z][a-z0-9_]*)\b", run(["g++", "-std=gnu++17", "-dM", "-E", tmp_path / "plain.hpp"])
    )
    assert "errno" in macros
    rules = [{"id": name, "require": f"{name} > 0"} for name in macros]
    named = loaded({"format": 1, "operators": {"op": operator | {"let": dict.fromkeys(macros, "1"), "rules": rules}}})
    compile_program(tmp_path, header_source(named, "default"), "", ["-std=gnu++17", "-fsyntax-only"])


def test_headers_of_two_targets_share_a_program_that_is_optimized_and_has_no_exceptions(matrix, tmp_path):
    matrix = with_only(matrix, "add", "conv2d")
    (tmp_path / "old.hpp").write_text(header_source(matrix, "acl-19.05"))
    source = """#include "old.hpp"
        int main() {
            namespace a = opmatrix::target_acl_19_05;
            namespace b = opmatrix::target_acl_21_02;
            const a::Tensor old{a::DataType::kS32, {2, 3}};
            const b::Tensor later{b::DataType::kS32, {2, 3}};
            std::printf("%d %d", a::validate_add(old, old).supported(), b::validate_add(later, later).supported());
        }"""
    flags = ["-O2", "-Wshadow", "-Wconversion", "-fno-exceptions", "-fno-rtti"]
    assert run([compile_program(tmp_path, header_source(matrix, "acl-21.02"), source, flags)]) == "0 1"


def test_the_examples_of_the_docs_run(matrix, tmp_path):
    """The adapter is compiled against a stand-in that has the few members of ACL's classes that it reads."""
    usage, adapter = re.findall(r"```cpp\n(.*?)```", DOCS.read_text(), re.DOTALL)
    stand_in, calls = (Path(__file__).parent / name for name in ("acl_stand_in.hpp", "acl_calls.hpp"))
    source = f'#include "{stand_in}"\n{adapter}\n#include "{calls}"\nint main() {{ check_acl_calls();\n{usage}}}'
    flags = [*SANITIZERS, *QUICK, "-Wno-effc++"]
    matrix = with_only(matrix, "conv2d", "weights_reshape", "concatenate", "matmul")
    printed = run([compile_program(tmp_path, header_source(matrix, "acl-52.3"), source, flags)])
    assert printed.startswith("capabilities: conv2d takes") and printed in DOCS.read_text()


def test_each_function_has_a_doxygen_block_with_its_types(matrix):
    header = header_source(matrix, "acl-19.05")
    blocks = dict(
        found[::-1] for found in re.findall(r"/\*\*((?:(?!\*/).)*)\*/\ninline \w+ validate_(\w+)", header, re.DOTALL)
    )
    assert set(blocks) == {name for name, operator in matrix.operators.items() if "acl-19.05" in operator.rows}
    assert re.search(r"@param\[in\] src0 .*Data types supported: U8/S16/F16/F32\n", blocks["mul"])
    assert "supported: same as @p src, S32 when @p src is QASYMM8\n" in blocks["conv2d"]
    assert re.search(r"@param\[in\] dst .*Data types supported: same as @p src\n", blocks["conv2d"])
    assert "- groups-need-float: " in blocks["conv2d"] and "grouped-types" not in blocks["conv2d"]


def test_a_matrix_at_every_limit_compiles_in_both_languages(tmp_path):
    choices, layouts = [f"c{at}" for at in range(128)], [f"L{at}" for at in range(16)]
    axes = [f"a{at}" for at in range(32)]
    inputs = {"src": {"dims": "wide"}, **{f"i{at}": {"optional": True} for at in range(30)}}
    attrs = {f"n{at}": {"type": "int", "default": 1} for at in range(253)}
    deep = "abs(" * 18 + "src.a0" + ")" * 18
    operator = {
        "inputs": inputs,
        "attrs": attrs
        | {"layout": {"one_of": layouts}, "kind": {"one_of": choices}}
        | {"real": {"type": "float", "default": 0, "default_when": {"kind": dict.fromkeys(choices, 1)}}},
        "outputs": {"dst": {"dims": "wide", "shape": dict.fromkeys(axes, "1") | {"a0": deep}}},
        "types": [dict.fromkeys([*inputs, "dst"], "F32")],
        "rules": [{"id": "many", "require": f"sum([{','.join(attrs)}]) < real"}],
    }
    dimensions = {"wide": {layout: axes[at:] + axes[:at] for at, layout in enumerate(layouts)}}
    matrix = loaded({"format": 1, "dimensions": dimensions, "operators": {"op": operator}})
    call = {"src": Tensor("F32", (1,) * 31 + (2,)), "layout": "L1"}
    both = BothLanguages(matrix, "default", tmp_path, [])
    calls = [("op", call), ("op", call | {"real": 300.0})]
    refused, accepted = both.cpp(calls)[0]
    assert [refused, accepted] == both.python(calls)
    assert refused[0] == "many" and accepted == [f"F32 {'1 ' * 31}2 / / 0 0"]


USERS = """
format: 1
operators:
  pick:
    inputs: {src: , indices: , size: {decides_shape: true}, rest: {variadic: true}}
    outputs: {dst: {shape: "indices.values + size.values"}}
    types: [{src: S32, indices: same, size: same, rest: same, dst: same}]
    rules:
      - {id: indices, require: "all(index >= 0 for index in indices.values)"}
      - {id: each, each: inputs, require: "7 not in tensor.values"}
      - {id: rest, require: "all(len(size.values) == 0 for size in rest)"}
  scaled:
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types: [{src: All, dst: F32}]
    rules: [{id: small, require: "0 < max(src.scales) <= 1"}]
  crop:
    inputs: [src]
    attrs: {margin: {type: int}}
    outputs:
      dst: {shape: "[src.shape[0] - margin]"}
      parts: {variadic: true, shape: "[[margin] for size in src.shape]"}
    types: [{src: S32, dst: same, parts: same}]
"""


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """The service's verdict on a config, which both languages must share when they are handed all its data."""
    matrix = loaded(USERS)
    both, validator = BothLanguages(matrix, "default", tmp_path_factory.mktemp("cpp"), []), Validator(matrix)

    def answer(op, inputs, **attrs):
        verdict = validator.validate({"op": op, "inputs": to_builtins(inputs), "attrs": attrs})
        rules = [failure.rule for failure in verdict.failures]
        assert both.assert_same([(op, inputs | attrs)]) == (rules or [""])
        return rules or verdict.outputs["dst"].shape

    return answer


def test_values_are_empty_everywhere_without_decides_shape(answers):
    odd, size = Tensor("S32", (3,), data=(-1, 7)), Tensor("S32", (1,), data=(5,))
    assert answers("pick", {"src": odd, "indices": odd, "size": size, "rest": [odd]}) == (5,)
    assert answers("pick", {"src": odd, "indices": odd, "size": Tensor("S32", (1,), data=(7,)), "rest": [odd]}) == [
        "each"
    ]


@pytest.mark.parametrize(("margin", "answer"), [(1, (2,)), (5, ["dst-shape"]), (-1, ["parts-shape"])])
def test_a_negative_inferred_size_is_refused_everywhere(answers, margin, answer):
    assert answers("crop", {"src": Tensor("S32", (3,))}, margin=margin) == answer


@pytest.mark.parametrize(("scale", "answer"), [((0.5, 1.0), (2,)), ((0.5, 2.0), ["small"]), (None, ["small"])])
def test_the_greatest_scale_is_that_of_any_channel(answers, scale, answer):
    assert answers("scaled", {"src": Tensor("QSYMM8_PER_CHANNEL", (2,), scale, axis=0)}) == answer


STANDARD_CALLS = """
int main() {
    using namespace opmatrix;
    using namespace std;
    Pool2dAttributes pool;
    pool.window = {2, 2};
    SplitAttributes split;
    split.axis = 0;
    split.sizes = {2};
#if __cplusplus >= 201703L
    const std::optional<Int>& axis = split.axis;
    split.axis = axis ? axis : std::nullopt;
#endif
    const Tensor image{DataType::kF32, {2, 4, 4, 1}};
    const Output dst{DataType::kF32, nullopt};
    if (!validate_pool2d(image, dst, pool, Capabilities::only({"fp16"})) || !validate_split(image, {}, split)) return 1;
    split.axis = {};
    pool.window = {};
    return validate_split(image, {}, split) || pool.window.has_value();
}"""
# What ACL's build adds to WARNINGS, and some that other libraries do.
STRICTER = """-Wdisabled-optimization -Wformat=2 -Winit-self -Wstrict-overflow=2 -Wswitch-default -Woverloaded-virtual
    -Wctor-dtor-privacy -Wsign-promo -Wshadow -Wconversion -Wold-style-cast -Wundef"""


@pytest.mark.parametrize(("compiler", "standard"), [("g++", 14), ("g++", 20), ("clang++", 14), ("clang++", 17)])
def test_no_compiler_warns_in_any_standard(matrix, tmp_path, compiler, standard):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    (tmp_path / "support.hpp").write_text(header_source(with_only(matrix, "pool2d", "split"), "default"))
    (path := tmp_path / "main.cpp").write_text(f'#include "support.hpp"\n{STANDARD_CALLS}\n')
    run([compiler, *WARNINGS, *STRICTER.split(), f"-std=c++{standard}", path, "-o", tmp_path / "main"])
    run([tmp_path / "main"])
