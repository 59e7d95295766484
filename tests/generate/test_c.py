import re
import shutil
import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.generated_c import GOAL_CODE, GOAL_STACK, TOOLCHAINS, TRIVIAL, footprint
from opmatrix.errors import OpmatrixError
from opmatrix.generate.c.header import header_source
from opmatrix.matrix.loader import load_matrix
from opmatrix.validation.tensor import Output, Tensor
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import SANITIZERS, calls_of, run, with_only
from tests.generate.generated_c import C_WARNINGS, GeneratedC, compile_c
from tests.matrix.drawn_expressions import drawn_matrix
from tests.matrix.small_matrices import FOLDER, loaded

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

DOCS = Path(__file__).parents[2] / "docs" / "generate.md"
IMAGE = Tensor("F32", (1, 4, 4, 1))


@pytest.fixture(scope="module")
def plain(matrix, tmp_path_factory):
    return GeneratedC(matrix, "default", tmp_path_factory.mktemp("c"), messages=False)


def test_drawn_configs_get_the_rules_and_outputs_of_python(plain, matrix):
    rules = plain.assert_same(calls_of(matrix, drawn_configs(matrix, "default", 100)))
    assert {"", "types", "size-limit", "dst-shape", "window-fits-width", "zero-point-range"} <= set(rules)
    assert "out of memory" not in rules


@pytest.mark.parametrize(
    ("name", "rule"), [("format-1", "capabilities"), ("awkward", "b"), ("open", "constant-weights")]
)
def test_a_users_matrix_gets_the_messages_of_python(tmp_path, name, rule):
    matrix = load_matrix(FOLDER / f"{name}.yaml")
    target = matrix.default_target
    rules = GeneratedC(matrix, target, tmp_path).assert_same(calls_of(matrix, drawn_configs(matrix, target, 300)))
    assert {"", "types", rule} <= set(rules) and "out of memory" not in rules


def test_drawn_expressions_have_the_same_values(tmp_path):
    matrix = drawn_matrix(seed=7, operators=4, rules=50, sizes=("empty", "symbolic"))
    calls = calls_of(matrix, drawn_configs(matrix, "default", 100))
    rules = GeneratedC(matrix, "default", tmp_path).assert_same(calls)
    assert {"", "shows-49", "each", "late"} <= set(rules) and rules.count("out of memory") < len(calls) / 20


def test_a_list_beyond_the_memory_is_never_supported(plain):
    def split(pieces):
        return "split", {"src": Tensor("F32", (1,) * 5 + (pieces,)), "axis": -1, "sizes": (1,) * pieces}

    assert plain.assert_same([split(16)]) == [""]
    assert plain.answers([split(100), split(4096)]) == [["out of memory", "unknown"]] * 2


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("neg", {"src": Tensor("F32", (2**63 - 1, 2**63 - 1))}),
        ("neg", {"src": Tensor("F32", (2**24, 2**24 + 1))}),
        ("neg", {"src": Tensor("F32", (2**31 - 1,) * 3)}),
        ("neg", {"src": Tensor("F32", (0,))}),
        *(("neg", {"src": Tensor("QASYMM8", (1,), float(scale))}) for scale in ("nan", "inf", "0", "-1")),
        ("neg", {"src": IMAGE, "dst": Output(shape=(-1,))}),
        ("neg", {}),
        ("stack", {"src": [], "axis": 0}),
        ("stack", {"src": [IMAGE]}),
        ("pool2d", {"src": IMAGE}),
        ("pool2d", {"src": IMAGE, "window": (2, 2), "kind": "NHWC"}),
    ],
)
def test_a_malformed_argument_is_refused_before_any_arithmetic(plain, op, arguments):
    assert plain.answers([(op, arguments)]) == [["config", ""]]


@pytest.fixture(scope="module")
def shows(tmp_path_factory):
    """Its one rule is always broken, and shows the numbers that it is given."""
    attrs = {
        "reals": {"type": "floats", "bits": 64},
        "a": {"type": "int", "bits": 64},
        "b": {"type": "int", "bits": 64},
    }
    rules = [{"id": "reals", "require": "len(reals) < 0"}, {"id": "product", "require": "a * b != a * b"}]
    operator = {"inputs": ["x"], "outputs": {"y": {"shape": "x.shape"}}, "attrs": attrs, "rules": rules}
    matrix = loaded({"format": 1, "operators": {"op": operator | {"types": [{"x": "F32", "y": "F32"}]}}})
    return GeneratedC(matrix, "default", tmp_path_factory.mktemp("c"))


ANY_BITS = st.binary(min_size=8, max_size=8).map(lambda bits: struct.unpack("d", bits)[0])
TIES = st.integers(10**8, 10**9).map(lambda digits: digits + 0.5)


@settings(max_examples=25)
@given(st.lists(st.floats() | ANY_BITS | TIES, min_size=20, max_size=32), st.integers(1, 2**63 - 1))
def test_floats_are_spelled_and_products_overflow_as_in_python(shows, reals, a):
    edges = (5e-324, 1.7976931348623157e308, 999999999.5, 1e9, 0.0001, 0.00009999999999, -0.0, 100.0)
    most = (2**63 - 1) // a
    cases = [(tuple(reals), most), (edges, min(most + 1, 2**63 - 1))]
    shows.assert_same([("op", {"x": IMAGE, "reals": each, "a": -a, "b": b}) for each, b in cases])


@pytest.mark.parametrize("messages", [False, True])
def test_the_header_needs_no_library_and_also_compiles_as_cpp(matrix, tmp_path, messages):
    header = header_source(with_only(matrix, "softmax", "split"), "acl-52.3", "my", messages)
    assert re.findall(r"#include <(.*)>", header) == ["stdbool.h", "stddef.h", "stdint.h"]
    source = "void (*const used[])(void) = {(void (*)(void))my_examine_softmax, (void (*)(void))my_examine_split};"
    built = compile_c(tmp_path, header, source, ["-ffreestanding", "-fno-stack-protector", "-fno-pic", "-Os", "-c"])
    assert run(["nm", "--undefined-only", built]) == ""
    assert not re.search(r" [bBdD] ", run(["nm", built])), "it keeps state"
    assert (b" must " in built.read_bytes()) == messages
    run(["g++", "-std=c++11", *C_WARNINGS[1:], "-fsyntax-only", "-x", "c++", tmp_path / "support.h"])


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
def test_clang_has_no_warning(matrix, tmp_path):
    chosen = with_only(matrix, "conv2d", "split", "reshape", "pad", "range", "lstm")
    (path := tmp_path / "support.h").write_text(header_source(chosen, "acl-cpu-52.3", messages=True))
    run(["clang", *C_WARNINGS, "-fsyntax-only", path])


@pytest.mark.parametrize("toolchain", [name for name, (compiler, *_) in TOOLCHAINS.items() if shutil.which(compiler)])
def test_a_trivial_operator_fits_a_microcontroller(toolchain):
    size = footprint(TRIVIAL, "default", "relu", toolchain)
    goal = GOAL_CODE * (1 if toolchain == "Cortex-M4" else 1.25)
    assert 0 < size.code <= goal and 0 < size.stack <= GOAL_STACK and size.lines < 400


def test_more_capabilities_than_bits_are_refused():
    def needing(count):
        row = {"x": "F32", "y": "F32", "requires": [f"c{at}" for at in range(count)]}
        return loaded({"format": 1, "operators": {"op": {"inputs": ["x"], "outputs": ["y"], "types": [row]}}})

    assert " (UINT64_C(1) << 63)" in header_source(needing(64), "default")
    with pytest.raises(OpmatrixError, match="65 capabilities"):
        header_source(needing(65), "default")


def test_the_example_of_the_docs_runs(matrix, tmp_path):
    [usage] = re.findall(r"```c\n(.*?)```", DOCS.read_text(), re.DOTALL)
    header = header_source(with_only(matrix, "conv2d"), "acl-52.3", messages=True)
    printed = run([compile_c(tmp_path, header, f"#include <stdio.h>\nint main(void) {{\n{usage}}}", SANITIZERS)])
    assert printed.count("\n") == 2 and printed in DOCS.read_text()
