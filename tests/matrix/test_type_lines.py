from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.type_lines import grouped_rows, type_lines

COLUMNS = ("a", "b", "c")


def test_lines_read_as_acls_do(matrix):
    rows = [("F32", "F32", "U8"), ("F16", "F16", "U8")]
    assert type_lines(matrix, COLUMNS, rows) == {"a": "F16/F32", "b": "same as a", "c": "U8"}
    assert type_lines(matrix, ["a"], [(name,) for name in matrix.data_types]) == {"a": "All"}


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
