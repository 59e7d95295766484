"""Files in a dialect, and targets that are like others."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.matrix.diff import DialectsDifferError, diff_matrices, diff_targets
from opmatrix.matrix.diff_text import as_text
from opmatrix.matrix.document import MatrixError
from opmatrix.matrix.folding import folded
from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import BUILTIN_PATH, builtin_matrix, load_matrix, parse_matrix
from opmatrix.validation.validator import Validator

RUNTIME_PATH = Path(__file__).parent.parent / "data/matrices/runtime.yaml"
RUNTIME = load_matrix(RUNTIME_PATH)
RELEASES = """
format: 1
targets:
  npu-1: {requires: {F16: fp16}}
  npu-2: {like: npu-1, without: [neg/small]}
  npu-3: {like: npu-2, without: abs}
applies_to: npu-1
families: {unary: {inputs: [src], outputs: {dst: {shape: src.shape}}}}
operators:
  abs: {family: unary, types: [{src: F32, dst: same}]}
  neg:
    family: unary
    types:
      - {src: [F16, S16], dst: same}
      - {src: S8, dst: same, only: npu-2}
      - {src: S32, dst: same, only: [npu-1, npu-3], except: npu-2}
      - {src: S16, dst: same, outcome: refused, only: npu-3}
    rules: [{id: small, require: "src.rank < 4"}]
"""


def onnx_file(operators, head=""):
    return f"format: 1\ndialect: onnx\n{head}\noperators: {operators}".encode()


def test_a_release_lists_only_what_changed():
    operators = parse_matrix(RELEASES.encode()).operators
    neg = operators["neg"]
    assert {target: [row.types[0] for row in rows] for target, rows in neg.rows.items()} == {
        "npu-1": ["F16", "S16", "S32"],
        "npu-2": ["F16", "S16", "S8"],
        "npu-3": ["F16", "S8", "S32"],
    }
    assert neg.rows["npu-3"][0].requires == ("fp16",)
    assert neg.rules[0].targets == ("npu-1",)
    assert [len(rows) for rows in operators["abs"].rows.values()] == [1, 1, 0]


def test_a_file_of_ones_own_may_add_a_release_to_another(tmp_path):
    (tmp_path / "runtime.yaml").write_bytes(RUNTIME_PATH.read_bytes())
    head = "include: runtime.yaml\ntargets: {mine: {like: rt-1.9}}"
    (tmp_path / "mine.yaml").write_bytes(onnx_file("{Relu: {types: [{T: float64, outcome: refused}]}}", head))
    matrix = load_matrix(tmp_path / "mine.yaml")
    assert as_text(diff_targets(matrix, "rt-1.9", "mine"), matrix, matrix).splitlines()[3:] == [
        "Relu",
        "  - row X=float64 in opset 7-21",
    ]


def test_an_operator_is_split_where_its_schema_rows_or_data_change():
    assert [each.opsets.start for each in RUNTIME.versions("Relu")] == [7, 13, 14, 18, 22]
    assert RUNTIME.version("Relu", 6) is None


def test_a_let_need_hold_only_where_a_rule_reads_it():
    text = "{ReduceSum: {types: [{}], let: {n: len(axes)}, rules: [{id: one, require: n == 1, opsets: 1-12}]}}"
    assert [len(each.lets) for each in parse_matrix(onnx_file(text)).versions("ReduceSum")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (onnx_file("{Rellu: {types: [{}]}}"), "did you mean 'Relu'"),
        (onnx_file("{Relu: {types: [{T1: float32}]}}"), "type variable, in operator sets 1-5, 'T1'; did you mean 'T'"),
        (onnx_file("{Relu: {types: [{T: flaot32}]}}"), "did you mean 'float32'"),
        (onnx_file("{Relu: {types: [{opsets: 14-7}]}}"), "as in 7, 7-12 or 13+, not '14-7'"),
        (onnx_file("{Relu: {types: [{outcome: emulate}]}}"), "Expected native, emulated, composed, fallback, refused"),
        (onnx_file("{Relu: {inputs: {X: T}, types: []}}"), "ONNX gives it its `inputs`"),
        (onnx_file("{a:B: {inputs: {X: maybe T}, types: []}}"), "`optional T`"),
        (onnx_file("{}", "data_types: {F32: }"), "those of ONNX"),
        (onnx_file("{}", "targets: {a: {like: b}, b: {like: a}}"), "a is like itself"),
        (onnx_file("{}", "targets: {a: {otherwise: refuse}}"), "Expected refused, fallback"),
        (onnx_file("{}", "targets: {a: {evidence: {agreement: 99.5}}}"), "<= 1"),
        (onnx_file("{}").replace(b"onnx", b"onx"), "Expected onnx, tflite"),
        (RELEASES.replace("neg/small", "neg/smal").encode(), "unknown rule 'smal'"),
        (RELEASES.replace("without: abs", "without: ab").encode(), "unknown operator 'ab'"),
        (RELEASES.replace("only: npu-2", "opsets: 7").encode(), "only a file with a `dialect`"),
    ],
)
def test_a_mistake_is_named(content, problem):
    with pytest.raises(MatrixError) as raised:
        parse_matrix(content)
    assert problem in str(raised.value)


def test_an_included_dialect_is_a_matrix_of_its_own_and_is_linted(tmp_path):
    (tmp_path / "rt.yaml").write_bytes(onnx_file("{Relu: {types: [{T: int8, opsets: 7-13}]}}", "targets: {rt-1: }"))
    (root := tmp_path / "root.yaml").write_text(f"{RELEASES}include: rt.yaml\n")
    matrix = load_matrix(root)
    library, name = matrix.library("rt")
    assert (list(matrix.operators), list(library.operators), name) == (["abs", "neg"], ["Relu"], "rt-1")
    assert "dead-row" in [each.kind for each in lint(root.read_bytes(), str(root), root) if "rt.yaml" in each.file]
    with pytest.raises(DialectsDifferError, match="npu-1 is about the operators of opmatrix, and rt-1 about those of"):
        diff_targets(matrix, "npu-1", "rt")
    with pytest.raises(DialectsDifferError):
        diff_matrices(matrix, library)
    (tmp_path / "rt.yaml").write_bytes(onnx_file("{}", "targets: {npu-2: }"))
    with pytest.raises(MatrixError, match="'npu-2' is already defined"):
        load_matrix(root)


def test_a_catalogue_file_is_read_only_for_its_targets_and_only_what_is_asked_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr("opmatrix.matrix.files.CATALOGUE", tmp_path)
    operators = "{Relu: {types: [{}, {T: nonsense, opsets: 7-12}]}, Nonsense: {}}"
    (tmp_path / "rt.yaml").write_bytes(onnx_file(operators, "targets: {rt-1: }"))
    (tmp_path / "broken.yaml").write_bytes(onnx_file("{[", "targets: {broken-1: }"))
    matrix = parse_matrix(f"{RELEASES}include: [catalogue/rt.yaml, catalogue/broken.yaml]".encode())
    assert matrix.target_names[3:] == ["rt-1", "broken-1"]
    assert matrix.library("rt")[0].version("Relu", 14).rows["rt-1"]
    for ask in (lambda: matrix.library("broken"), lambda: matrix.library("rt")[0].version("Relu", 12)):
        with pytest.raises(MatrixError):
            ask()


def test_the_pages_example_gives_its_verdict():
    page = (BUILTIN_PATH.resolve().parent.parent / "docs/dialects.md").read_text()
    text, config = (page.partition(f"```{kind}\n")[2].partition("```")[0] for kind in ("yaml", "json"))
    verdict = Validator(parse_matrix(text.encode())).validate(json.loads(config))
    assert (verdict.target, verdict.outcome, lint(text.encode(), "page")) == ("rt-1.10", "native", [])


def test_the_shipped_matrix_is_the_same_whether_built_whole_or_as_asked():
    whole, lazy = load_matrix(BUILTIN_PATH), parse_matrix(BUILTIN_PATH.read_bytes(), "", BUILTIN_PATH, lazy=True)
    assert (whole.data_types, whole.target_names) == (lazy.data_types, lazy.target_names)
    assert builtin_matrix().library("acl")[1] == "acl-52.3"


def test_a_diff_tells_operator_sets_and_outcomes_and_of_newly_loaded_sets_only_the_news():
    diff = diff_targets(RUNTIME, "rt-1.9", "rt")
    text = as_text(diff, RUNTIME, RUNTIME)
    assert text.startswith("rt-1.9 -> rt-1.10\n") and "Operator sets of ai.onnx: 7-21 -> 7-24." in text
    for block in (
        "Relu\n  ~ row X=float16 in opset 7-21: emulated -> native",
        "Selu (removed)\n  - row X=float32 in opset 7-21",
        "Swish (added)\n  + row X=float32/float64 in opset 24",
        "Add\n  - row A=int64 in opset 7-21",
    ):
        assert f"\n\n{block}\n\n" in text
    assert "+ rule few-groups in opset 11-21: group must be at most 64." in text
    assert "Split" not in text and diff.no_data == {"rt-1.9": ["com.microsoft:QuickGelu"]}


def test_to_stop_loading_an_operator_set_narrows_a_target():
    head = "targets: {a: {opsets: {ai.onnx: 7-21}}, b: {opsets: {ai.onnx: 7-20}, refused_opsets: {ai.onnx: 21+}}}"
    matrix = parse_matrix(onnx_file("{Relu: {types: [{}]}}", head))
    assert [diff_targets(matrix, *pair).narrows for pair in ("ab", "ba")] == [True, False]


def test_two_files_in_a_dialect_are_compared_target_by_target():
    edited = parse_matrix(RUNTIME_PATH.read_bytes().replace(b"[int8, int32], opsets: 14+", b"int8, opsets: 14+"))
    lost = [(each.to_target, each.rows_lost) for each in diff_matrices(RUNTIME, edited).operators]
    assert lost == [("rt-1.9", [{"X": "int32", "opsets": "14-21"}]), ("rt-1.10", [{"X": "int32", "opsets": "14-24"}])]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sets(st.tuples(*[st.sampled_from(["float32", "int8", "bool"])] * 3)))
def test_folded_lines_stand_for_exactly_their_rows(rows):
    lines = folded(RUNTIME, [tuple(zip("abc", row, strict=True)) for row in rows])
    cells = [[cell.split("/") for cell in line.values()] for line in lines]
    assert sorted((a, b, c) for first, second, third in cells for a in first for b in second for c in third) == sorted(
        rows
    )
