import pytest

from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import BUILTIN_PATH
from tests.matrix.small_matrices import FOLDER, SMALL, with_rule


def found(text):
    return [(problem.line, problem.kind) for problem in lint(text.encode(), "m.yaml")]


@pytest.mark.parametrize("path", [BUILTIN_PATH, FOLDER / "format-1.yaml"])
def test_a_good_matrix_has_no_problems(path):
    assert lint(path.read_bytes(), path.name, path) == []


def test_a_row_that_repeats_a_combination_names_the_first():
    [problem] = lint((SMALL + "      - {src: [S32, F32], mask: U8, dst: same, only: old}\n").encode(), "m.yaml")
    assert (problem.line, problem.message) == (10, "(F32, U8, F32) is already a row of old, on line 9")


def test_the_same_row_for_different_targets_is_no_duplicate():
    rows = "".join(f"      - {{src: S32, mask: U8, dst: same, only: {target}}}\n" for target in ("old", "new"))
    assert found(SMALL + rows) == []


@pytest.mark.parametrize(
    "definition",
    [
        "type_sets: {Spare: [F16]}",
        "target_sets: {spare: [old]}",
        "dimensions: {spare: {NC: [batch, channels]}}",
        "rule_sets: {spare: []}",
        "families: {spare: {}}",
        "data_types: {F16: , F32: , U8: , S8: }",
        "    let: {spare: src.rank}",
    ],
)
def test_a_definition_that_nothing_uses_is_reported(definition):
    assert found(f"{SMALL}{definition}\n") == [(10, "unused")]


def test_a_target_with_no_rows_is_unused():
    assert found(SMALL + "    only: new\n") == [(2, "unused")]


@pytest.mark.parametrize(
    ("when", "require", "reason"),
    [
        ("src.dtype == S32", "radius < 3", "never apply"),
        ("src.dtype == F16 and dst.dtype == F32", "radius < 3", "never apply"),
        ("src.dtype not in All", "radius < 3", "never apply"),
        ("mode != 'box' and mode != 'gauss'", "radius < 3", "never apply"),
        ("src.rank > 4 and src.rank < 5", "radius < 3", "never apply"),
        ("present(mask) and not present(mask)", "radius < 3", "never apply"),
        ("radius == 0", "src.rank < 3", "never apply"),
        ("False", "radius < 3", "never apply"),
        (None, "src.dtype in [F16, F32]", "never fail"),
        ("radius > 5", "radius > 3", "never fail"),
    ],
)
def test_a_dead_rule_is_reported(when, require, reason):
    [problem] = lint(with_rule(require, when).encode(), "m.yaml")
    assert (problem.line, problem.kind) == (11, "dead-rule") and reason in problem.message


@pytest.mark.parametrize(
    "when",
    [
        "src.dtype == F16 and mode == 'gauss'",
        "src.rank > 3 and src.rank < 5",
        "src.scale > 0.4 and src.scale < 0.5",
        "radius > 1 and src.rank > 5 and radius > src.rank",
        "src.rank not in [0, 1, 2]",
        "not present(mask)",
        "any(tap > 1 for tap in taps)",
    ],
)
def test_a_rule_that_can_apply_is_not(when):
    assert found(with_rule("len(taps) < 3", when)) == []


def test_a_rule_or_warning_without_a_target_or_a_row_is_dead():
    text = SMALL + "    rules: [{id: r, require: radius < 3, only: old, except: old}]\n"
    text += "    warnings: [{id: w, when: src.dtype == U8, effect: x}]\n"
    assert found(text) == [(10, "dead-rule"), (11, "dead-rule")]


def test_a_shared_rule_is_alive_if_any_operator_needs_it():
    common = "common_rules: [{id: r, each: inputs, when: tensor.dtype == S8, require: tensor.rank < 3}]\n"
    assert found(SMALL + common) == [(10, "dead-rule")]
    assert found(SMALL + "  copy: {inputs: [a], outputs: [b], types: [{a: S8, b: S8}]}\n" + common) == []


def test_one_run_reports_every_kind_and_every_unknown_name():
    text = SMALL + (
        "      - {src: F32, mask: U8, dst: same}\n"
        "    rules:\n"
        "      - {id: a, require: radios < 3 and src.dtype in Half}\n"
        "      - {id: b, require: radius < 3, only: older}\n"
        "      - {id: c, when: src.dtype == U8, require: radius < 3}\n"
        "  copy: {inputs: [a], outputs: [b], types: [{a: F33, b: same}]}\n"
        "type_sets:\n"
        "  Half: [F16]\n"
        "  Spare: [F16]\n"
    )
    kinds = ["duplicate-row", "unknown-name", "unknown-name", "dead-rule", "unknown-name", "unused"]
    assert found(text) == list(zip([10, 12, 13, 14, 15, 18], kinds, strict=True))


def test_the_example_of_the_docs_has_no_problems():
    docs = (FOLDER.parents[2] / "docs" / "matrix.md").read_text()
    assert found(docs.partition("```yaml\n")[2].partition("```")[0]) == []


@pytest.mark.parametrize("read", ["src.values", "mask.values", "dst.values"])
def test_reading_values_that_validation_is_never_given_is_reported(read):
    [problem] = lint(with_rule(f"all(each > 0 for each in {read})").encode(), "m.yaml")
    assert (problem.line, problem.kind) == (11, "empty-values") and f"{read} is always []" in problem.message


def test_values_may_be_read_of_an_input_that_decides_a_shape():
    text = SMALL + "    rules: [{id: r, each: inputs, require: 0 not in tensor.values}]\n"
    assert found(text) == [(10, "empty-values")]
    assert found(text.replace("src: {}", "src: {decides_shape: true}")) == []
    assert found(SMALL.replace("src.shape", "src.values")) == [(4, "empty-values")]
