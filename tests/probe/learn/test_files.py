"""What becomes of the user's files."""

import shutil
import subprocess
import sys

import pytest
import yaml

from opmatrix.matrix.lint import lint
from opmatrix.validation.validator import load_validator
from tests.probe.learn.libraries import POOL, SCALE, Library
from tests.sampling import some_of

TAKES = "s = src['shape']\nreturn src['dtype'] == dst['dtype'] in {} and {}"
SHARED = """\
format: 1
targets: {new: , old: }
families:
  unary:
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types:
      - {src: [F32, F16], dst: same}
    rules:
      - {id: few-axes, require: "src.rank <= 4"}
operators:
  one: {family: unary}
  two: {family: unary}
"""


def supported(path, op, dtype, shape, target=None):
    config = {"op": op, "target": target, "inputs": {"src": {"dtype": dtype, "shape": shape}}}
    return load_validator(path).validate(config).supported


def changed_lines(before, after):
    old, new = before.splitlines(), [line for line in after.splitlines() if "evidence" not in line]
    return [line.strip() for line in old if line not in new], [line.strip() for line in new if line not in old]


def assert_clean(library, target=None, **options):
    assert lint(library.output.read_bytes(), "learnt.yaml", library.output) == []
    assert library.findings(target, seed=3, **options) == []


def test_only_what_is_wrong_changes_and_a_second_run_changes_nothing(tmp_path):
    matrix = "# Ours.\n" + SCALE.replace("format: 1\n", "format: 1\ntargets:\n  lib:   {summary: 'It.'}  # the one\n\n")
    matrix += "    rules:\n      # By hand.\n      - id: few-axes   # see the manual\n        require: src.rank <= 4\n"
    matrix += "      - {id: positive,   require: 'factor >= -8'}\n"
    body = TAKES.format(("F32", "F16", "S8"), "len(s) <= 6 and a['factor'] >= -8 and math.prod(s) <= 70000")
    library = Library(tmp_path, matrix, body)
    text = library.learn(version="2.1")
    removed, added = changed_lines(matrix, text)
    assert removed == ["lib:   {summary: 'It.'}  # the one", "- {src: [F32, F16], dst: same}", "require: src.rank <= 4"]
    assert added == [
        "- {src: [F32, F16, S8], dst: same}",
        'require: "src.rank <= 6"',
        '- {id: src-size-limit, require: "src.size <= 70000"}',
    ]
    evidence = load_validator(library.output).matrix.targets["lib"].evidence
    assert (evidence.version, evidence.seed, evidence.cases, evidence.agreement) == ("2.1", 0, library.report.cases, 1)
    assert library.matrix.read_text() == matrix
    assert_clean(library)
    assert library.learn(version="2.1") == text
    shutil.copy(library.output, library.matrix)
    assert library.learn(version="2.1", seed=9) == text


@pytest.mark.parametrize(
    ("stated", "kept", "expected"),
    some_of(
        [
            ("src.rank <= 4", "len(s) <= 3", [{"id": "mine", "require": "src.rank <= 3"}]),
            ("src.rank <= 4", "True", None),
            ("2 <= src.rank <= 4", "2 <= len(s) <= 5", [{"id": "mine", "require": "2 <= src.rank <= 5"}]),
            (
                "src.size * 3 + 1 <= 100",
                "math.prod(s) <= 33 or src['dtype'] == 'F32'",
                [{"id": "mine", "when": "src.dtype == F16", "require": "src.size * 3 + 1 <= 100"}],
            ),
            (
                "src.size + 5 * src.rank <= 100",
                "math.prod(s) + 5 * len(s) <= 777",
                [{"id": "mine", "require": "src.size + 5 * src.rank <= 777"}],
            ),
        ],
        1,
    ),
)
def test_a_written_limit_is_corrected_in_either_direction(tmp_path, stated, kept, expected):
    matrix = SCALE + f'    rules: [{{id: mine, require: "{stated}"}}]\n'
    library = Library(tmp_path, matrix, TAKES.format(("F32", "F16"), f"({kept})"))
    assert yaml.safe_load(library.learn())["operators"]["scale"].get("rules") == expected
    assert_clean(library)


@pytest.mark.exhaustive
def test_a_maximum_that_one_target_does_not_keep_stays_for_the_others(tmp_path):
    matrix = SCALE.replace("operators:", "targets: {new: , old: }\noperators:")
    matrix = matrix.replace("factor: {type: float, default: 1.0}", "steps: {type: int, default: 1, min: 1, max: 8}")
    library = Library(tmp_path, matrix, TAKES.format(("F32", "F16"), "a['steps'] <= 20"))
    assert yaml.safe_load(library.learn())["operators"]["scale"]["rules"] == [
        {"id": "steps-max", "require": "steps >= 1 and steps <= 8", "except": "new"},
        {"id": "steps-limit", "require": "steps <= 20", "only": "new"},
    ]
    assert_clean(library)


@pytest.mark.exhaustive
def test_a_library_that_looks_at_one_type_only_takes_any_other(tmp_path):
    library = Library(tmp_path, POOL, "return src['dtype'] in ('F32', 'F16') and src['shape'][2] <= 20000")
    pool = yaml.safe_load(library.learn())["operators"]["pool"]
    assert pool["types"] == [{"src": "Float", "bias": "All", "dst": "All"}]
    assert pool["rules"][1:] == [{"id": "src-width-limit", "require": "src.width <= 20000"}]


def test_a_rule_on_a_type_that_has_gone_goes_with_it(tmp_path):
    matrix = SCALE + '    rules: [{id: half, when: "src.dtype == F16", require: "src.rank <= 2"}]\n'
    library = Library(tmp_path, matrix, TAKES.format(("F32",), "True"))
    assert "half" not in library.learn()
    assert "half" in str(library.report)
    assert_clean(library)


def test_an_operator_that_the_library_lacks_keeps_its_rows(tmp_path):
    library = Library(tmp_path, SCALE, "return False")
    assert "not-implemented" in library.learn()
    assert supported(library.output, "scale", "F32", [2]) is False
    assert_clean(library)


@pytest.mark.parametrize(
    "targets", some_of(["{new: , old: }", "{new: }", "{old: , new: {like: old}}", "{new: , old: {like: new}}"], 1)
)
def test_other_targets_and_other_members_of_a_family_stay_as_they_were(tmp_path, targets):
    library = Library(tmp_path, SHARED.replace("{new: , old: }", targets), TAKES.format(("F32", "U8"), "len(s) <= 5"))
    library.learn("new", ops=("one",))
    for op, target in [("two", "new"), *([("one", "old"), ("two", "old")] if "old" in targets else [])]:
        verdicts = [
            supported(library.output, op, dtype, [1] * rank, target) for dtype in ("F16", "U8") for rank in (4, 5)
        ]
        assert verdicts == [True, False, False, False]
    assert_clean(library, "new", ops=("one",))


def test_a_family_is_corrected_where_all_its_members_agree(tmp_path):
    matrix = SHARED.replace(", old: ", "")
    library = Library(tmp_path, matrix, TAKES.format(("F32",), "len(s) <= 5"))
    assert changed_lines(matrix, library.learn())[1] == [
        "- {src: F32, dst: same}",
        '- {id: few-axes, require: "src.rank <= 5"}',
    ]


def test_a_new_release_is_like_an_older_one_but_for_what_changed(tmp_path):
    matrix = (
        SCALE.replace("operators:", "targets:\n  lib-1:\noperators:")
        + '    rules:\n      - {id: few, require: "src.rank <= 4"}\n'
    )
    library = Library(tmp_path, matrix, TAKES.format(("F32", "S8"), "len(s) <= 5"))
    assert changed_lines(matrix, library.learn("lib-2", like="lib-1")) == (
        [],
        [
            "lib-2:",
            "like: lib-1",
            "without: [scale/few]",
            "- {src: S8, dst: same, only: lib-2}",
            "- {src: F16, dst: same, outcome: refused, only: lib-2}",
            '- {id: few-2, require: "src.rank <= 5", only: lib-2}',
        ],
    )
    assert_clean(library, "lib-2")


@pytest.mark.parametrize("in_place", [False, True])
def test_an_included_file_is_written_beside_the_output_unless_that_is_the_input(tmp_path, in_place):
    npu = "format: 1\ntargets: {npu: }\noperators:\n  scale:\n    types: [{src: F16, dst: same}]  # so far\n"
    (tmp_path / "npu.yaml").write_text(npu)
    (tmp_path / "sets.yaml").write_text("format: 1\n")
    root = SCALE.replace("operators:", "include: [npu.yaml, sets.yaml]\noperators:")
    library = Library(tmp_path, root, TAKES.format(("F16", "S8"), "len(s) <= 3"))
    (tmp_path / "out").mkdir()
    library.output = library.matrix if in_place else tmp_path / "out" / "new.yaml"
    library.learn("npu")
    assert library.matrix.read_text() == root
    assert ((tmp_path / "npu.yaml").read_text() == npu) != in_place
    assert "# so far" in (tmp_path / ("npu.yaml" if in_place else "out/new.npu.yaml")).read_text()
    assert supported(library.output, "scale", "F32", [1] * 4)
    assert_clean(library, "npu")
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == (
        [] if in_place else ["new.npu.yaml", "new.yaml"]
    )


def test_a_dialect_is_learnt_with_operator_sets_and_outcomes(tmp_path):
    matrix = "format: 1\ndialect: onnx\ntargets:\n  run-1: {opsets: {ai.onnx: 7-21}}\n"
    matrix += "type_sets:\n  Float: [float32, float64]\noperators:\n  Relu:\n    types: [{T: Float}]\n"
    body = """
    dtype, opset = X['dtype'], c['opset']
    if dtype == 'float16' or (dtype == 'int64' and opset == 18): return {'supported': True, 'outcome': 'emulated'}
    return dtype in ('float32', 'float64', 'int8') and (len(X['shape']) <= 5 or opset > 12)
    """
    library = Library(tmp_path, matrix, body)
    relu = yaml.safe_load(library.learn())["operators"]["Relu"]
    assert relu["types"] == [
        {"T": ["Float", "int8"]},
        {"T": "float16", "outcome": "emulated"},
        {"T": "int64", "opsets": 18, "outcome": "emulated"},
    ]
    assert [(rule["when"], rule["require"], rule["opsets"]) for rule in relu["rules"]] == [
        ("X.dtype in Float", "X.rank <= 5", "7-12")
    ]
    assert_clean(library)


@pytest.mark.exhaustive
def test_a_shipped_adapter_starts_a_file_from_nothing(tmp_path):
    pytest.importorskip("onnxruntime")
    output = tmp_path / "mine.yaml"
    command = [
        sys.executable,
        "-m",
        "opmatrix",
        "probe",
        "--adapter",
        "onnxruntime",
        "--op",
        "Relu",
        "com.microsoft:Gelu",
    ]
    subprocess.run([*command, "--target", "mine", "--learn", "-o", output], check=True)
    assert lint(output.read_bytes(), "mine.yaml") == []
    matrix = load_validator(output).matrix
    assert list(matrix.operators) == ["Relu", "com.microsoft:Gelu"]
    assert matrix.targets[matrix.default_target].evidence.agreement == 1
    subprocess.run([*command, "--matrix", output, "--target", "mine", "--seed", "2"], check=True)


def test_a_rule_that_several_operators_gain_is_written_once(tmp_path):
    matrix = "format: 1\ndialect: onnx\ntargets:\n  run: {opsets: {ai.onnx: 14}}\noperators:\n"
    matrix += "".join(f"  {op}: {{types: [{{T: float32}}]}}\n" for op in ("Ceil", "Floor", "Sqrt"))
    library = Library(tmp_path, matrix, "return X['dtype'] == 'float32' and len(X['shape']) <= 3")
    learnt = yaml.safe_load(library.learn(sample=5))
    [(name, [rule])] = learnt["rule_sets"].items()
    assert rule["require"] == "X.rank <= 3"
    assert [each["rules"] for each in learnt["operators"].values()] == [[name]] * 3


def test_a_delegate_gains_no_row_for_what_its_fall_back_refuses_and_a_warning_for_a_mismatch(tmp_path):
    matrix = "format: 1\ndialect: onnx\ntargets:\n  gpu: {falls_back_to: onnxruntime-1.32, opsets: {ai.onnx: 14}}\n"
    body = """
    if X['dtype'] == 'float32': return {'supported': True, 'mismatch': 'Y is off' * (len(X['shape']) > 4)}
    return {'supported': False, 'outcome': 'refused' if X['dtype'] in ('int16', 'int64', 'bfloat16') else 'fallback'}
    """
    relu = yaml.safe_load(Library(tmp_path, matrix + "operators:\n  Relu: {types: []}\n", body).learn())["operators"]
    assert relu["Relu"]["types"] == [{"T": "float32"}]
    assert [each["when"] for each in relu["Relu"]["warnings"]] == ["X.rank >= 5"]
