import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.generate.doxygen.claims import read_claim
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.type_lines import grouped_rows, type_lines

COLUMNS = ("a", "b", "c")


def test_lines_read_as_acls_do(matrix):
    rows = [("F32", "F32", "U8"), ("F16", "F16", "U8")]
    assert type_lines(matrix, COLUMNS, rows) == {"a": "F16/F32", "b": "same as a", "c": "U8"}
    assert type_lines(matrix, ["a"], [(name,) for name in matrix.data_types]) == {"a": "All"}


@pytest.mark.parametrize(
    ("pairs", "line"),
    [
        ("F16:F16 F32:F32 QASYMM8:S32", "same as a, S32 when a is QASYMM8"),
        ("F32:F32 QASYMM8:QASYMM8 QASYMM8:QSYMM8", "same as a or QSYMM8 when a is QASYMM8"),
        ("F16:F16 F32:F32 QASYMM8:", "F16/F32"),
        ("F16:F16 F16:F32 F32:F32", "F16/F32"),
    ],
)
def test_a_relation_is_stated_where_it_says_more_than_the_list(matrix, pairs, line):
    rows = [tuple(dtype or None for dtype in pair.split(":")) for pair in pairs.split()]
    assert type_lines(matrix, "ab", rows)["b"] == line


@given(st.sets(st.tuples(*[st.sampled_from(["U8", "F16", "F32", "QASYMM8"])] * 2), min_size=1))
def test_a_relation_reads_back_as_exactly_its_rows(matrix, rows):
    line = type_lines(matrix, "ab", rows, "@p {}")["b"]
    claim = read_claim(line, 0, len(line), TypeNames())
    for leader in {row[0] for row in rows} if claim.references else ():
        holding = claim.holding({"a": leader})
        beside = holding if all(each.beside for each in holding[1:]) else holding[1:]
        assert {dtype for each in beside for dtype in each.types({"a": leader})} == {b for a, b in rows if a == leader}


def expanded(line):
    rows = [()]
    for cell in line.split(", "):
        types = cell.partition("=")[2]
        if types.startswith("same as "):
            rows = [(*row, row[COLUMNS.index(types[-1])]) for row in rows]
        else:
            rows = [(*row, dtype) for row in rows for dtype in types.split("/")]
    return rows


@given(st.sets(st.tuples(*[st.sampled_from(["U8", "F16", "F32", "QASYMM8"])] * 3)))
def test_grouped_rows_stand_for_exactly_the_rows_given(matrix, rows):
    assert sorted(row for line in grouped_rows(matrix, COLUMNS, rows) for row in expanded(line)) == sorted(rows)
