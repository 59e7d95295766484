import pytest

from opmatrix.generate.doxygen.tables import read_tables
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
        ("CLFloor", ["All|All"], ["F32|F32", "F16|F16"]),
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
