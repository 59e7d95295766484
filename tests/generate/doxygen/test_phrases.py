import pytest

from tests.generate.doxygen.sources import header, kernel, parameter, review

QUANTIZED = "QASYMM8/QASYMM8_SIGNED"


def only(result):
    (statement,) = result.statements
    return statement


@pytest.mark.parametrize(
    "words",
    [
        "Data types supported: F16/F32",
        "Data type supported: F32/F16.",
        "Supported data types: F16, F32",
        "Supported data type:F16 or F32",
        "data types supported : f16 | f32",
        "DataType supported: FP16/FP32. Data layouts supported: NCHW/NHWC.",
        "Supported data types are half and float;",
        "Data types supported: F16/32 (written in place)",
        "Data type supported: Data type supported: F16 F32",
        "Data types\n     * supported: F16/\n     *   F32",
        "Data types supported: F16/F32\n     * All but the lowest two sizes must match.",
        "Data types supported: the same as @p output",
        "Data types and layouts supported: same as \\p output.",
        "Same as @p output.",
    ],
)
def test_spelling_is_no_drift(words):
    source = header("CLFloor", f"@param[in] input A tensor. {words}")
    assert only(review(source)).status == "right"
    assert only(review(source.replace("CLFloor", "CLComparison").replace("input", "input1"))).status == "drifted"


def test_drift_names_the_line_and_both_sides():
    found = only(review(header("CLNegLayer", "@param[in] input A tensor.", "   Data types supported: U8/F16/F32.")))
    assert (found.line, found.owner, found.parameter, found.operators) == (7, "CLNegLayer", "input", ("neg",))
    assert (found.status, found.promised_but_refused, found.supported_but_missing) == ("drifted", ("U8",), ("S32",))


def test_a_wrong_list_is_reported_once_however_many_phrases_refer_to_it():
    source = header("CLFloor", parameter("input", "F32"), parameter("output", "same as @p input"))
    assert [each.status for each in review(source).statements] == ["drifted", "right"]


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("biases", f"Same as @p input, S32 when input is {QUANTIZED}."),
        ("biases", "Should match @p input data type if floating point, otherwise S32."),
        ("biases", f"same as @p input (if F32/F16) or S32 (if {QUANTIZED})"),
        ("biases", "Same as @p input, except for input of quantized type where biases should be of S32 type."),
        ("biases", f"S32 for {QUANTIZED} @p input, or same as @p input"),
        ("weights", f"Same as @p input, also could be QSYMM8_PER_CHANNEL if input is {QUANTIZED}."),
        ("weights", f"Same as @p input or QSYMM8_PER_CHANNEL if @p input is {QUANTIZED}."),
        ("input", f"{QUANTIZED} for all layouts, F16/F32 for NCHW."),
    ],
)
def test_conditions_are_understood(name, claim):
    source = header("CLConvolutionLayer", parameter(name, claim))
    assert only(review(source)).status == "right"
    assert only(review(source, "acl-19.05")).status == ("right" if name == "biases" else "drifted")


@pytest.mark.parametrize(
    "claim",
    [
        "",
        "depends on the subclass",
        "F16/QS8",
        "F16, QS8",
        "All except wide ones",
        "F16 unless @p output is F32",
        "F16 if @p output is wider than U8",
        "All integer types",
        "quantized types",
        "F16, but never F32",
        "same as @p output and @p other",
    ],
)
def test_what_cannot_be_read_is_listed_and_left_alone(claim):
    result = review(header("CLFloor", parameter("input", claim)))
    assert (only(result).status, result.edits) == ("unreadable", [])
    assert only(result).reason


@pytest.mark.parametrize(
    ("source", "status", "reason"),
    [
        (header("CLUnheardOf", parameter("input", "U8")), "unbound", "CLUnheardOf"),
        (header("CLAbsLayer", parameter("input", "U8")), "no_data", "abs"),
        (header("CLConcatenateLayer", parameter("scratch", "U8")), "unbound", "scratch"),
        (header("CLConcatenateLayer", parameter("output", "same as @p typo")), "unbound", "typo"),
    ],
)
def test_what_is_not_bound_is_listed_and_left_alone(source, status, reason):
    result = review(source, "acl-21.02")
    assert (only(result).status, result.edits) == (status, [])
    assert reason in only(result).reason


@pytest.mark.parametrize(
    "line",
    [
        "@param[in] input A tensor. Data layouts supported: same as @p output.",
        "@param[in] input Its shape must be the same as @p output.",
        "@param[in] pad_y Same as @p pad_x.",
        "Checks the supported data types of each tensor.",
    ],
)
def test_other_prose_is_no_phrase(line):
    assert review(header("CLFloor", line)).statements == []


@pytest.mark.parametrize(
    ("owner", "name", "before", "after"),
    [
        ("CLFloor", "input", "F32/U8/F16. Must be 2D.", "F32/F16. Must be 2D."),
        ("CLFloor", "input", "U8, FP32 (kept in place)", "FP32, FP16 (kept in place)"),
        ("CLFloor", "input", "float.", "float/half."),
        ("CLFloor", "input", "All except F16", "F16/F32"),
        ("CLCast", "input", "All.", "All except BFLOAT16."),
        ("CLScale", "input", f"U8/{QUANTIZED}/F16/F32", f"U8/S16/{QUANTIZED}/F16/F32"),
        ("CLFloor", "input", "All.", "F16/F32."),
        ("CLFloor", "input", "U8", "F16/F32"),
        ("CLNegLayer", "input", "F16/32", "F16/F32/S32"),
        ("CLPermute", "input", "U8/S8.", "All."),
        ("CLReduceMean", "input", "QASYMM8/F16/F32", f"{QUANTIZED}/F16/F32"),
        ("CLNegLayer", "output", "U8 (only if input is U8), S32 (if wide), F16", "S32 (if wide), F16/F32"),
        ("CLNegLayer", "output", "F16/F32 for NCHW", "S32, F16/F32 for NCHW"),
        (
            "ClFullyConnected",
            "biases",
            "Same as @p src, S32 when src is QASYMM8.",
            f"Same as @p src, S32 when src is {QUANTIZED}.",
        ),
    ],
)
def test_only_the_wrong_span_is_rewritten(owner, name, before, after):
    assert review(header(owner, parameter(name, before))).corrected() == header(owner, parameter(name, after))


def test_an_internal_kernel_keeps_its_own_rows():
    four = parameter("src", f"{QUANTIZED}/F16/F32")
    assert only(review(header("ClDepthConcatenateKernel", four))).status == "right"
    assert only(review(header("ClWidthConcatenateKernel", four))).status == "drifted"
    assert only(review(header("ClWinogradConv2d", four))).promised_but_refused == ("QASYMM8", "QASYMM8_SIGNED")


def test_a_kernel_whose_name_is_a_macro_is_bound_by_its_file():
    source = kernel("NAME_OF(OP)", parameter("in1_ptr", "QASYMM8/QASYMM8_SIGNED/QSYMM16"))
    assert only(review(source, path="cl/elementwise_operation_quantized.cl")).status == "right"
    assert only(review(source, path="cl/elementwise_operation.cl")).status == "drifted"
    assert only(review(source, path="cl/other.cl")).status == "unbound"


NINE = "U8/S8/QASYMM8/U16/S16/F16/U32/S32/F32"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            header("CLPixelWiseMultiplicationKernel", parameter("input1", "U8/S16/F16/F32.")),
            header("CLPixelWiseMultiplicationKernel", parameter("input1", f"U8/S16/F16/F32/{QUANTIZED}/QSYMM16.")),
        ),
        (
            kernel(
                "reshape_to_columns",
                parameter("src_ptr", "F16/F32"),
                "@param[in] bias_ptr A tensor. Same as @p src_ptr",
            ),
            kernel(
                "reshape_to_columns",
                parameter("src_ptr", "All"),
                parameter("bias_ptr", "F16/F32 (matching @p src_ptr),"),
                " " * 20 + "for other types of @p src_ptr this must be absent",
            ),
        ),
        (
            header("CLBatchToSpaceLayer", parameter("input", NINE)),
            header("CLBatchToSpaceLayer", parameter("input", "All")),
        ),
        (
            kernel("concatenate_depth", parameter("src_ptr", "F16, F32")),
            kernel("concatenate_depth", parameter("src_ptr", "All")),
        ),
    ],
)
def test_the_changes_that_acl_made_by_hand_between_19_05_and_21_02(before, after):
    assert review(before, "acl-21.02").corrected() == after
    assert {each.status for each in review(after, "acl-21.02").statements} == {"right"}
