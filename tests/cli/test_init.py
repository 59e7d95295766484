import json
import shlex
import sys

import pytest

from opmatrix.cli.main import main
from opmatrix.generate.draft.naming import free_name
from opmatrix.matrix.loader import load_matrix

HEADER = """\
/** Valid data type configurations:
 * |src0 |Bias (opt.) |dst0 |dst1 |
 * |:----|:-----------|:----|:----|
 * |F16  |F16         |F16  |S32  |
 * |F32  |F32         |F32  |S32  |
 * |S32  |nullptr     |S32  |S32  |
 * |U8   |S32         |F32  |U8   |
 */
class GPUTopK {};

class Copy {
    /** Valid data type configurations:
     * |in  |target |
     * |:---|:------|
     * |All |All    |
     */
    void configure();
};
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_starter_lints_clean_and_replaces_nothing_unasked(tmp_path):
    path = tmp_path / "support_matrix.yaml"
    assert main(["init"]) == 0 and main(["lint", str(path)]) == 0
    path.write_text("mine")
    assert main(["init"]) == 2 and path.read_text() == "mine"
    assert main(["init", "--force"]) == 0 and list(load_matrix(path).operators) == ["add", "softmax"]


def test_a_draft_has_the_rows_of_the_tables_and_agrees_with_them(tmp_path):
    (tmp_path / "lib.h").write_text(HEADER)
    assert main(["init", "own.yaml", "--from", "."]) == 0
    top_k, copy = load_matrix(tmp_path / "own.yaml").operators.values()
    assert (top_k.name, top_k.columns) == ("gpu_top_k", ("src0", "bias_opt", "dst0", "dst1"))
    assert [each.optional for each in top_k.inputs] == [False, True]
    assert {row.types for row in top_k.rows["default"]} == {
        ("F16", "F16", "F16", "S32"),
        ("F32", "F32", "F32", "S32"),
        ("S32", None, "S32", "S32"),
        ("U8", "S32", "F32", "U8"),
    }
    assert (copy.columns, len(copy.rows["default"])) == (("in_2", "target_2"), 17)
    assert main(["lint", "own.yaml"]) == 0
    assert main(["doxygen", "--matrix", "own.yaml", "--check", "--strict", "lib.h"]) == 0


def test_a_row_that_cannot_be_read_is_listed_and_not_guessed(tmp_path, capsys):
    (tmp_path / "lib.h").write_text(HEADER.replace("|U8   |S32", "|U7   |S32"))
    assert main(["init", "--from", "lib.h", "--json"]) == 0
    [note] = json.loads(capsys.readouterr().out)["skipped"]
    assert note.startswith("lib.h:1: line 7: ") and "U7" in note
    assert len(load_matrix(tmp_path / "support_matrix.yaml").operators["gpu_top_k"].rows["default"]) == 3


def test_sources_without_a_table_give_no_file(tmp_path):
    (tmp_path / "lib.h").write_text("// Nothing here.\n")
    assert main(["init", "--from", "lib.h"]) == 3 and main(["init", "--from", "missing.h"]) == 2
    assert not (tmp_path / "support_matrix.yaml").exists()


LIBRARY = """\
class NEPReluLayer {
    /** Valid data layouts:
     * - NHWC
     *
     * Valid data type configurations:
     * |src0    |src1    |dst     |
     * |:-------|:-------|:-------|
     * |QASYMM8 |QASYMM8 |QASYMM8 |
     * |F32     |F32     |F32     |
     *
     * @param[in]  input  Data types supported: QASYMM8/F32.
     * @param[out] output Data types supported: same as @p input.
     * @param[in]  alpha  Data types supported: same as @p input.
     * @param[in]  bias   (Optional) Data types supported: same as @p input, S32 if @p input is quantized.
     */
    void configure();
};
class NEAddMulAdd {
    /** Valid data type configurations:
     * |input1 |add_output |final_output |
     * |:------|:----------|:------------|
     * |F32    |F32        |F32          |
     */
    void configure();
};
/** @param[in]  input_data  Data type: int8_t/int16_t. Data layouts supported: NCHW/NHWC.
 *  @param[in]  pad_x       How far.
 *  @param[in]  pad_y       Same as @p pad_x.
 *  @param[out] output_data Data type: same as @p input
 *  @param[out] mask        (Optional) Data type: uint8_t
 */
int tiny_pad_s8(const int8_t *input_data, int pad_x, int pad_y, int8_t *output_data);
"""


@pytest.fixture
def drafted(tmp_path):
    (tmp_path / "lib.h").write_text(LIBRARY)
    assert main(["init", "own.yaml", "--from", "lib.h"]) == 0
    return load_matrix(tmp_path / "own.yaml").operators


def test_a_draft_binds_every_phrase_that_it_read(drafted, capsys):
    assert list(drafted) == ["ne_prelu_layer", "ne_add_mul_add", "tiny_pad_s8"]
    assert main(["lint", "own.yaml"]) == 0
    assert main(["doxygen", "--matrix", "own.yaml", "--strict", "lib.h"]) == 0
    assert "11 of 11 phrases and tables checked" in capsys.readouterr().out


def test_phrases_add_the_tensors_that_a_table_lacks(drafted):
    prelu, fused, pad = drafted.values()
    assert [each.name for each in prelu.inputs if each.optional] == ["bias"]
    assert {row.types for row in prelu.rows["default"]} == {("F32",) * 4, ("QASYMM8", "QASYMM8", "S32", "QASYMM8")}
    assert [each.name for each in fused.outputs] == ["add_output", "final_output"]
    assert [row.types for row in pad.rows["default"]] == [("S8", "S8", "U8"), ("S16", "S16", "U8")]
    assert [each.optional for each in pad.outputs] == [False, True]


ADAPTER = """\
import json, sys
for line in sys.stdin:
    config = json.loads(line)
    types = {each["dtype"] for each in [*config["inputs"].values(), *config["outputs"].values()]}
    print(json.dumps({"supported": types in ({"F32"}, {"F16"})}), flush=True)
"""


def test_a_draft_is_ready_to_be_learnt_layouts_included(drafted, tmp_path):
    def verdict(matrix, dtype):
        inputs = {name: {"dtype": dtype, "shape": [2]} for name in ("src0", "src1")}
        config = {
            "op": "ne_prelu_layer",
            "inputs": inputs,
            "outputs": {"dst": {"shape": [2]}},
            "attrs": {"layout": "NCHW"},
        }
        (tmp_path / "config.json").write_text(json.dumps(config))
        return main(["validate", "--matrix", matrix, "config.json"])

    (tmp_path / "adapter.py").write_text(ADAPTER)
    adapter = shlex.join([sys.executable, "adapter.py"])
    learn = ["probe", "--adapter", adapter, "--matrix", "own.yaml", "--op", "ne_prelu_layer", "--jobs", "1", "--learn"]
    assert main([*learn, "-o", "new.yaml"]) == 0
    assert [verdict("own.yaml", "F32"), verdict("new.yaml", "F32"), verdict("new.yaml", "F16")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("NEGEMMLowpOutputStage", "ne_gemm_lowp_output_stage"),
        ("CLQLSTMLayer", "cl_qlstm_layer"),
        ("NEFFT1D", "ne_fft1d"),
        ("NEL2NormalizeLayer", "ne_l2_normalize_layer"),
        ("CpuDepthwiseConv2d", "cpu_depthwise_conv2d"),
        ("CLROIAlignLayer", "cl_roi_align_layer"),
        ("arm_convolve_1x1_s8", "arm_convolve_1x1_s8"),
        ("pooling_layer_MxN_nhwc", "pooling_layer_mxn_nhwc"),
    ],
)
def test_names_break_between_words(written, name):
    assert free_name(written, ()) == name
