import pytest

from opmatrix.generate.doxygen.comments import read_comments
from opmatrix.generate.doxygen.tables import tables_in
from opmatrix.generate.doxygen.type_names import TypeNames
from tests.acl_data import measured_types
from tests.generate.doxygen.sources import header, review, table

CLASSES = {
    "add": "CLArithmeticAddition",
    "sub": "CLArithmeticSubtraction",
    "mul": "CLPixelWiseMultiplication",
    "concatenate": "CLConcatenateLayer",
    "max": "CLElementwiseMax",
    "min": "CLElementwiseMin",
    "squared_diff": "CLElementwiseSquaredDiff",
    "cast": "CLCast",
    "arg_max": "CLArgMinMaxLayer",
    "arg_min": "CLArgMinMaxLayer",
}


def read_tables(text):
    return [table for comment in read_comments(text) for table in tables_in(comment, TypeNames())]


def test_a_table_is_read_as_single_combinations():
    (found,) = read_tables(header("Convert", *table("Src|dst", "U8|F16, F32", "s32|16-bit Quantized", "F32|nullptr")))
    assert (found.owner, found.line, found.columns, found.problem) == ("Convert", 6, ("src", "dst"), "")
    assert found.rows == (("U8", "F16"), ("U8", "F32"), ("S32", "QSYMM16"), ("S32", "QASYMM16"), ("F32", None))


def test_all_in_several_cells_is_one_type():
    (found,) = read_tables(header("Pick", *table("a|b|c", "All|U8|All")))
    assert len(found.rows) == 17 and all(first == last for first, _, last in found.rows)


@pytest.mark.parametrize("rows", [["F32|F32", "F16|HALFLING"], ["F32"], ["F32|"], []])
def test_a_table_with_a_doubtful_row_is_listed_and_left_alone(rows):
    result = review(header("CLFloor", *table("src|dst", *rows)))
    assert ([each.status for each in result.statements], result.edits) == (["unreadable"], [])


def test_a_table_that_multiplies_out_past_the_limit_is_refused():
    def problem(width):
        return read_tables(header("Wide", *table("|".join("abcdefghijklmn"[:width]), "|".join(["U8, S8"] * width))))[
            0
        ].problem

    assert problem(13) == ""
    assert "10000" in problem(14)


@pytest.mark.parametrize(
    ("owner", "rows"),
    [
        ("CLSelect", ["src0|src1|src2|dst", "U8|All|All|All"]),
        ("CLSpaceToBatchLayer", ["src0|src1|src2|dst", "All|S32|S32|All"]),
        ("CLBatchNormalizationLayer", ["src|dst", "F32|F32", "F16|F16"]),
        ("CLComparison", ["output|input1|input2", "U8|All|All"]),
        ("ClWeightsReshapeKernel", ["weights|bias|dst", "All|none|All", "F16|F16|F16", "F32|F32|F32"]),
    ],
)
def test_columns_bind_by_name_or_by_position(owner, rows):
    assert [each.status for each in review(header(owner, *table(*rows))).statements] == ["right"]


def test_columns_that_fit_nothing_are_not_guessed():
    assert [each.status for each in review(header("CLFloor", *table("a|b|c", "F32|F32|F32"))).statements] == ["unbound"]


@pytest.mark.parametrize(
    ("owner", "before", "after"),
    [
        ("CLFloor", ["F32|F32", "U8|U8", "F16|F16"], ["F32|F32", "F16|F16"]),
        ("CLFloor", ["F16|F32", "F32|F32"], ["F16|F16", "F32|F32"]),
        ("CLFloor", ["F32|F32"], ["F32|F32", "F16|F16"]),
        ("CLFloor", ["All|All"], ["F16|F16", "F32|F32"]),
        ("dequantization_layer_per_channel_nchw", ["QSYMM8_PER_CHANNEL |F32, U8"], ["QSYMM8_PER_CHANNEL |F32, F16"]),
    ],
)
def test_only_wrong_rows_change_and_the_columns_stay_aligned(owner, before, after):
    assert review(header(owner, *table("src|dst", *before))).corrected() == header(owner, *table("src|dst", *after))


def test_a_list_with_arrows_is_a_table_too():
    heading = ["Valid configurations (Input1,Input2) -> Output :", ""]
    before = ["  - (F32,F32)   -> F32 (the fastest)", "  - (U8,U8)     -> S16"]
    after = ["  - (F32,F32)   -> F32 (the fastest)", "  - (F16,F16)   -> F16"]
    owner = "CLElementwisePower"
    assert review(header(owner, *heading, *before)).corrected() == header(owner, *heading, *after)


def test_every_measured_fault_of_acls_tables_is_reported():
    measured = measured_types("acl-52.3")
    faulty = {
        name: entry
        for name, entry in measured.items()
        if entry.get("documented_only") or entry.get("missing_from_table")
    }
    assert set(faulty) == set(CLASSES)
    for name, entry in faulty.items():
        promised, missing = entry.get("documented_only", []), entry.get("missing_from_table", [])
        rows = [row for row in entry["supported"] if row not in missing] + promised
        result = review(header(CLASSES[name], *table(*map("|".join, [entry["columns"], *rows]))))
        (found,) = result.statements
        assert set(found.promised_but_refused) == set(map(tuple, promised)), name
        assert set(found.supported_but_missing) == set(map(tuple, missing)), name
        assert [each.status for each in review(result.corrected()).statements] == ["right"], name


def arrows(owner, *rows):
    return header(owner, "Valid conversions src -> dst :", "", *(f"  - {row}" for row in rows))


def test_a_kernel_keeps_a_row_that_its_operator_refuses_and_the_note_stays_with_that_row():
    noted = "QSYMM8_PER_CHANNEL -> QASYMM8 (ATTENTION: mind the scales)"
    lines = review(arrows("ClCastKernel", noted, "U8 -> S8, U16")).corrected().splitlines()
    assert [line for line in lines if "ATTENTION" in line] == [f"     *   - {noted}"]
    assert "QSYMM8_PER_CHANNEL -> U8, U16" in lines[lines.index(f"     *   - {noted}") + 1]
    assert "ATTENTION" not in review(arrows("ClCast", noted, "U8 -> S8, U16")).corrected()


def test_a_noted_row_loses_only_what_is_wrong():
    owner = "dequantization_layer_per_channel_nchw"
    after = arrows(owner, "QSYMM8_PER_CHANNEL -> F32 (exact)", "QSYMM8_PER_CHANNEL -> F16")
    assert review(arrows(owner, "QSYMM8_PER_CHANNEL -> F32, U8 (exact)")).corrected() == after


def test_all_stands_for_many_new_rows_and_says_what_it_leaves_out():
    assert review(header("CLPermute", *table("src|dst", "F32|F32"))).corrected() == header(
        "CLPermute", *table("src|dst", "All|All")
    )


def test_a_column_grows_in_every_line_when_a_new_name_overflows_it():
    rows = table("src|dst", *(f"{name}|F16, F32" for name in ("QASYMM8", "QASYMM8_SIGNED", "QSYMM8", "QSYMM16")))
    lines = [line for line in review(header("ClDequantize", *rows)).corrected().splitlines() if "|" in line]
    assert len(lines) == 7 and len({tuple(map(len, line.split("|"))) for line in lines}) == 1
    assert lines[1].endswith(f"|:{'-' * 18}|:{'-' * 14}|")


def page(*entries):
    def entry(owner, *rows):
        cells = "".join(f"    <tr><td>{'<td>'.join(row.split('|'))}\n" for row in rows)
        return f"<tr>\n  <td>{owner}\n  <td>\n    <table>\n    <tr><th>src<th>dst\n{cells}    </table>\n"

    listed = "".join(entry(*each) for each in entries)
    return f"/**\n@page list Operators\n<table>\n<tr><th>Name<th>Types\n{listed}</table>\n*/"


def test_a_page_has_a_table_for_each_class():
    result = review(page(["CLFloor", "F32|F32", "U8|U8"], ["CLExpLayer", "F16|F16", "F32|F32"], ["Other", "U8|U8"]))
    assert [(each.owner, each.status) for each in result.statements] == [
        ("CLFloor", "drifted"),
        ("CLExpLayer", "right"),
        ("Other", "unbound"),
    ]
    assert result.corrected() == page(
        ["CLFloor", "F32|F32", "F16|F16"], ["CLExpLayer", "F16|F16", "F32|F32"], ["Other", "U8|U8"]
    )


def test_one_table_of_a_page_can_be_exempt():
    marked = page(["CLFloor\n<!-- opmatrix: ignore -->", "U8|U8"], ["CLExpLayer", "U8|U8"])
    assert [each.status for each in review(marked).statements] == ["exempt", "drifted"]
