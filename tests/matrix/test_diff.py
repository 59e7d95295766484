from itertools import combinations

import pytest
from markdown_it import MarkdownIt

from opmatrix.matrix.diff import diff_matrices, diff_targets
from opmatrix.matrix.diff_text import as_markdown, as_text
from tests.site.own_matrix import MARKUP, own_matrix
from tests.site.reading import ReadPage


def test_the_releases_differ_by_what_acls_commits_added(matrix):
    diff = diff_targets(matrix, "acl-19.05", "acl-21.02")
    changed = {each.op: each for each in diff.operators}
    assert {"src0": "QSYMM16", "src1": "QSYMM16", "dst": "QSYMM16"} in changed["mul"].rows_gained
    assert any(row["weights"] == "QSYMM8_PER_CHANNEL" for row in changed["conv2d"].rows_gained)
    assert all(any("QASYMM8_SIGNED" in row.values() for row in each.rows_gained) for each in diff.operators)
    assert changed["batch_to_space"].types["src"].after == changed["concatenate"].types["src"].after == "All"
    assert "no-activation" in [rule.id for rule in changed["add"].rules_lost]


def test_an_operator_without_data_is_neither_gained_nor_lost(matrix):
    diff = diff_targets(matrix, "acl-21.02", "acl-52.3")
    assert {"div", "tile", "gemm"} <= set(diff.no_data["acl-21.02"]) and "add" not in diff.no_data["acl-21.02"]
    assert not {each.op for each in diff.operators} & set(diff.no_data["acl-21.02"])


def test_the_way_back_loses_what_was_gained(matrix):
    for first, second in combinations(matrix.targets, 2):
        there, back = diff_targets(matrix, first, second), diff_targets(matrix, second, first)
        for one, other in zip(there.operators, back.operators, strict=True):
            assert sorted(one.rows_gained, key=str) == sorted(other.rows_lost, key=str)
            assert (one.rules_gained, one.warnings_lost) == (other.rules_lost, other.warnings_gained)


@pytest.mark.parametrize(
    ("old", "new"),
    [("[F32, INT4]", "[INT4, F32]"), ("id: example", "id: even-width"), ("width % 2 == 0", "(width%2)==0")],
)
def test_an_edit_that_keeps_the_meaning_is_no_difference(old, new):
    assert diff_matrices(own_matrix(), own_matrix(old, new)).operators == []


@pytest.mark.parametrize(
    ("old", "new", "line", "narrows"),
    [
        ("[F32, INT4]", "F32", "- row src=INT4, table=F32, dst=INT4", True),
        ("[F32, INT4], table: F32", "[F32, INT4], table: [F32, FP8]", "+ row src=F32/INT4, table=FP8", False),
        ("width % 2", "width % 4", "+ rule example: width must be a multiple of 4.", True),
        ("src.shape[-1]", "src.shape[0]", "Here width is the size of src along axis 0.", True),
        ("{FP8: fp8}", "{FP8: fp8, INT4: int4}", "~ row src=INT4, table=F32, dst=INT4 needs int4 (was nothing)", True),
        ("[half, pairs]", "[half, pairs, full]", "+ parameter style may be full.", False),
        ("{optional: true}", "", "- parameter table may be left out.", True),
        ("base: {", "step: {type: int}, base: {", "+ parameter step is required.", True),
        ("    only: npu-2\n", "", "gate on npu-1 (added)", False),
        ("    only: npu-2\n", "    only: npu-1\n", "gate on npu-2 (removed)", True),
    ],
)
def test_an_edit_of_a_file_is_told(old, new, line, narrows):
    before, after = own_matrix(), own_matrix(old, new)
    diff = diff_matrices(before, after)
    assert line in as_text(diff, before, after)
    assert any(each.narrows for each in diff.operators) == narrows


def test_a_matrixs_text_stays_text():
    matrix = own_matrix(source="\x1b[2J.yaml")
    assert "\x1b" not in as_text(diff_matrices(matrix, matrix), matrix, matrix)
    diff = diff_targets(matrix, "npu-1", "npu-2")
    assert MARKUP in ReadPage(MarkdownIt().enable("table").render(as_markdown(diff, matrix, matrix))).text
