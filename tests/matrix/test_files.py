import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.cli.main import main
from opmatrix.matrix.document import MAX_BYTES, MatrixError
from opmatrix.matrix.files import MAX_FILES
from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import BUILTIN_PATH, load_matrix, parse_matrix
from opmatrix.validation.validator import Validator
from tests.matrix.small_matrices import FOLDER

DOCS = (FOLDER.parents[2] / "docs" / "matrix.md").read_text()
OPS, NPU = re.findall(r"```yaml\n# \w+\.yaml\n(.*?)```", DOCS, re.DOTALL)
EXP = "  exp: {inputs: [src], outputs: {dst: {shape: src.shape}}, types: [{src: F32, dst: same}]}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(ops=OPS, **others):
    for name, text in {"ops": ops, "npu": NPU, **others}.items():
        Path(f"{name}.yaml").write_text(text)
    return load_matrix(Path("ops.yaml"))


def answers(matrix, op, dtype="F16", shape=(2,)):
    """By target: True, None, or the rules that are broken."""
    config = {"op": op, "inputs": {"src": {"dtype": dtype, "shape": shape}}}
    verdicts = {name: Validator(matrix).validate(config | {"target": name}) for name in matrix.targets}
    return {name: [failure.rule for failure in each.failures] or each.supported for name, each in verdicts.items()}


def test_rows_and_added_rules_hold_for_their_own_files_targets():
    matrix = load()
    assert answers(matrix, "relu") == {"default": True, "npu-1": True}
    assert answers(matrix, "relu", "F32") == {"default": True, "npu-1": ["types"]}
    assert answers(matrix, "relu", shape=[1] * 5) == {"default": True, "npu-1": ["four-axes"]}


def test_a_new_operator_claims_nothing_for_another_files_target_until_a_row_names_it():
    assert answers(load(OPS + EXP), "exp", "F32") == {"default": True, "npu-1": None}
    assert answers(load(npu=NPU + EXP), "exp", "F32") == {"default": None, "npu-1": True}
    named = EXP.replace("same}", "same}, {src: F16, dst: same, only: npu-1}")
    assert answers(load(OPS + named), "exp") == {"default": ["types"], "npu-1": True}


def test_the_definitions_rules_hold_everywhere_and_its_known_faults_at_home():
    common = "common_rules: [{id: ID, each: inputs, require: tensor.size > 2}]\n"
    parts = "    rules: [{id: matrix, require: src.rank == 2}]\n    warnings: [{id: w, when: 'True', effect: x}]\n"
    matrix = load(OPS + parts + common.replace("ID", "large"), npu=NPU + common.replace("ID", "here"))
    assert answers(matrix, "relu") == {"default": ["large", "matrix"], "npu-1": ["large", "here", "matrix"]}
    assert matrix.operators["relu"].warnings[0].targets == ("default",)


def test_a_file_without_targets_has_its_includers_and_all_share_their_names():
    Path("parts").mkdir()
    root = "format: 1\ninclude: parts/more.yaml\ntargets: {a: , b: }\ntype_sets: {Float: [Half, F32]}\n"
    more = "format: 1\ninclude: [../sets.yaml, ./../sets.yaml]\noperators:\n" + EXP.replace("F32", "Float")
    matrix = load(root, **{"parts/more": more, "sets": "format: 1\ntype_sets: {Half: [F16]}"})
    assert answers(matrix, "exp") == {"a": True, "b": True}
    assert len(matrix.files) == 3


def test_a_root_may_add_a_target_to_a_matrix_that_it_includes():
    matrix = load(NPU + "include: base.yaml", base=OPS.replace("include: [npu.yaml]", "targets: {cpu: }"))
    assert answers(matrix, "relu", "F32") == {"npu-1": ["types"], "cpu": True}


def test_a_copy_of_the_shipped_root_works_anywhere_and_additions_to_it_claim_nothing(matrix):
    text = BUILTIN_PATH.read_text()
    assert load(text).digest == matrix.digest
    added = load(text.replace("\ntargets:\n", "\ntargets:\n  npu:\n") + "  tan: {family: float-function}\n")
    assert list(added.operators["tan"].rows) == ["default"]
    assert not any("npu" in operator.rows for operator in added.operators.values())


def test_a_catalogue_beside_the_file_wins():
    Path("catalogue").mkdir()
    matrix = load(OPS.replace("npu.yaml", "catalogue/acl.yaml"), **{"catalogue/acl": NPU})
    assert list(matrix.targets) == ["default", "npu-1"]


def test_the_digest_follows_every_file_and_not_where_they_lie():
    digest = load().digest
    assert load_matrix(Path("ops.yaml").resolve()).digest == digest
    assert load(npu=NPU.replace("<= 4", "<= 5")).digest != digest


@pytest.mark.parametrize(
    ("npu", "line", "problem"),
    [
        (NPU.replace("F16", "F61"), 5, "operator relu: unknown data type"),
        (NPU.replace("rules:", "rule:"), 6, "did you mean 'rules'"),
        (NPU + "]", 7, "not valid YAML"),
        (NPU.replace("relu", "rleu"), 4, "did you mean 'relu'"),
        (NPU + "    attrs: {axis: {type: int}}", 4, "defined at ops.yaml:4, so this file cannot give it `attrs`"),
        (NPU + "    inputs: [src]", 4, "cannot give it `inputs`"),
        (NPU + "type_sets: {A: [B], B: [A]}", 7, "unknown data type or type set 'A'"),
        (NPU + "families: {f: {}}\ninclude: more.yaml", 2, "'f' is already defined at npu.yaml:7"),
        (NPU + "applies_to: npu-2", 7, "did you mean 'npu-1'"),
        (NPU + "include: [ops.yaml]", 7, "makes a cycle"),
        (NPU + "include: ./npu.yaml", 7, "makes a cycle"),
        (NPU + "include:\n  - more.yaml\n  - gone.yaml", 9, "there is no file gone.yaml"),
        (NPU + "include: .", 7, "there is no file"),
        (NPU + f"include: {'x' * 5000}", 7, "cannot include"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_reported_in_the_file_that_has_it(npu, line, problem):
    with pytest.raises(MatrixError) as caught:
        load(npu=npu, more="format: 1\nfamilies: {f: {}}")
    source = "more.yaml" if "already" in problem else "npu.yaml"
    assert str(caught.value).startswith(f"{source}:{line}: ") and problem in str(caught.value)
    assert (source, line) in [(each.file, each.line) for each in lint(OPS.encode(), "ops.yaml", Path("ops.yaml"))]


def test_lint_prints_the_included_file_and_generate_never_writes_over_it(capsys):
    load(npu=NPU + "type_sets: {Spare: [F16]}\n")
    assert main(["lint", "ops.yaml"]) == 1
    assert capsys.readouterr().out.startswith("npu.yaml:7: unused: ")
    assert main(["generate", "python", "--matrix", "ops.yaml", "-o", "npu.yaml"]) == 2
    assert Path("npu.yaml").read_text().startswith(NPU)


def test_text_that_is_no_file_opens_none():
    load()
    for name in ("npu.yaml", Path("npu.yaml").resolve(), "catalogue/../support_matrix.yaml"):
        with pytest.raises(MatrixError, match="can include only our catalogue"):
            parse_matrix(OPS.replace("npu.yaml", str(name)).encode())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for():
    os.mkfifo("pipe.yaml")
    with pytest.raises(MatrixError, match="there is no file"):
        load(OPS.replace("npu.yaml", "pipe.yaml"))


@pytest.mark.parametrize(
    ("count", "filler"),
    [(MAX_FILES, ""), (3, "#" * (MAX_BYTES // 2)), (3, f"applies_to: [&a {'x' * 64_000}, {'*a, ' * 100}]")],
    ids=["files", "bytes", "values"],
)
def test_the_files_share_their_limits(count, filler):
    chain = {f"n{at}": f"format: 1\ninclude: n{at + 1}.yaml\n{filler}" for at in range(count)}
    with pytest.raises(MatrixError, match="over the limit"):
        load("format: 1\ninclude: n0.yaml", **chain)


@given(st.lists(st.sets(st.integers(0, 4), max_size=2), min_size=5, max_size=5))
def test_any_web_of_includes_gives_each_file_once_or_names_a_cycle(edges):
    def reached(at, above):
        if at in above:
            raise RecursionError
        return {at}.union(*(reached(each, {at, *above}) for each in edges[at]))

    files = {
        f"n{at}": f"format: 1\ninclude: {[f'n{each}.yaml' for each in named]}\ntargets: {{t{at}: }}"
        for at, named in enumerate(edges)
    }
    try:
        expected = sorted(f"t{at}" for at in reached(0, set()))
    except RecursionError:
        with pytest.raises(MatrixError, match="cycle"):
            load("format: 1\ninclude: n0.yaml", **files)
    else:
        assert sorted(load("format: 1\ninclude: n0.yaml", **files).targets) == expected
