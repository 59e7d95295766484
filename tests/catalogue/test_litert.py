"""The targets of LiteRT's CPU kernels: what users ran into, and the installed release's own answers."""

import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import opmatrix
from opmatrix.cli.main import main
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects import dialect
from opmatrix.probe.adapter import Adapter, AdapterError
from opmatrix.probe.adapters import shipped
from opmatrix.probe.adapters.tflite_model import one_node_model
from opmatrix.probe.knobs import TYPES
from opmatrix.probe.space import Space
from opmatrix.validation.validator import load_validator

litert = pytest.importorskip("opmatrix.probe.adapters.litert")
TARGET = "litert-2.5"
MODELS = sorted((Path(__file__).parents[3] / "shared" / "models").glob("*.tflite"))
pytestmark = pytest.mark.skipif(not version("ai-edge-litert").startswith("2.5."), reason="this release is not measured")


@pytest.fixture(scope="module")
def runs():
    with Adapter(shipped("litert", sys.executable).command) as adapter:
        yield lambda config: adapter.ask(config).supported


def tensor(dtype, shape=(2, 3), **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def unary(op, source, result):
    return {"op": op, "inputs": {"input": source}, "outputs": {"output": result}}


def binary(op, each, result=None, **more):
    return {"op": op, "inputs": {"input1": each, "input2": each}, "outputs": {"output": result or each}, **more}


def computed(config):
    model = one_node_model(config)
    interpreter = litert.invoked(model.content, model.feeds)
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def warnings(config):
    return [each.rule for each in opmatrix.validate(config, target=TARGET).warnings]


def test_add_of_int8_with_no_quantization_is_refused_as_litert_aborts_on_it(runs):
    plain, scaled = binary("ADD", tensor("int8")), binary("ADD", tensor("int8", scale=0.5))
    verdict = opmatrix.validate(plain, target="litert")
    assert (verdict.target, verdict.outcome, verdict.failures[0].rule) == (TARGET, "refused", "has-scale")
    assert (runs(plain), runs(scaled), opmatrix.validate(scaled, target=TARGET).supported) == (False, True, True)


@pytest.mark.parametrize(("opset", "expected"), [(1, True), (6, True), (7, False)])
def test_a_version_counts_only_past_the_last_that_the_release_has(runs, opset, expected):
    config = binary("ADD", tensor("float16"), opset=opset)
    assert (opmatrix.validate(config, target=TARGET).supported, runs(config)) == (expected, expected)
    assert opmatrix.validate(config, target="litert-1.4").outcome == "refused"


def test_int16_rsqrt_is_hundreds_of_steps_off_and_has_a_warning():
    stored = np.arange(100, 32767, 97)
    source = tensor("int16", stored.shape, scale=2**-12, data=stored.tolist())
    config = unary("RSQRT", source, tensor("int16", stored.shape, scale=2**-12))
    assert np.abs(computed(config) - 4096 / np.sqrt(stored / 4096)).max() > 600
    assert warnings(config) == ["int16-table"]


def test_each_operator_that_is_said_to_ignore_the_output_scale_does():
    validator, tried = load_validator(None).library(TARGET)[0], 0
    ops = "BROADCAST_TO GATHER MAXIMUM MAX_POOL_2D NEG PAD RESHAPE RESIZE_BILINEAR SLICE SPACE_TO_DEPTH TRANSPOSE"
    for op in ops.split():
        space = Space(validator, validator.matrix.operators[op], TARGET)
        types = tuple("int8" if each == "float32" else each for each in space.types_of(space.starts[0]))
        same = space.changed(space.starts[0], TYPES, types)
        other = space.changed(same, ("outputs", "output", "scale"), 0.5)
        assert ("not-requantized" in warnings(same), "not-requantized" in warnings(other)) == (False, True), op
        tried += np.array_equal(*(computed(space.spelled_out(each)) for each in (same, other)))
    assert tried == len(ops.split())


def test_no_suggestion_has_a_known_fault():
    half = {"input": tensor("float16", (1, 4, 4, 2)), "filter": tensor("float16", (3, 1, 1, 2))}
    config = {
        "op": "CONV_2D",
        "inputs": half | {"bias": tensor("float16", [3])},
        "attrs": {"stride_h": 1, "stride_w": 1},
    }
    suggestions = opmatrix.validate(config, target=TARGET).suggestions
    assert suggestions[0].config["inputs"]["filter"]["dtype"] == "float32"


def test_every_builtin_operator_is_listed(matrix):
    assert {*dialect("tflite").names} <= {*matrix.library(TARGET)[0].operators}


def test_a_later_schemas_operator_or_type_is_unknown(monkeypatch):
    def outcome(op, dtype):
        tensors = dict.fromkeys("xy", FileTensor(dtype, (2,)))
        graph = FileGraph("", [FileNode("y", op, "", 1, ("x",), ("y",), {}, None)], tensors, ["x"], ["y"])
        with monkeypatch.context() as patch:
            patch.setattr("opmatrix.formats.tflite_writer.OPERATORS", {0: "ADD", 19: "RELU", 999: "LATER"})
            patch.setattr("opmatrix.formats.tflite_writer.TYPES", {0: "FLOAT32", 99: "LATER"})
            content = write_tflite(FileModel("tflite", b"", [graph], {}))
        return opmatrix.check(content, target=TARGET).nodes[0].outcome

    assert [outcome("RELU", "float32"), outcome("LATER", "float32"), outcome("RELU", "later")] == [
        "native",
        "unknown",
        "unknown",
    ]


def test_an_unknown_variant_is_named():
    with pytest.raises(AdapterError, match="no variant 'npu'; it has cpu, xnnpack, gpu"):
        shipped("litert:npu", sys.executable)


def test_a_sample_agrees_with_the_installed_release(capsys):
    ops = ["ADD", "CONV_2D", "FULLY_CONNECTED", "SOFTMAX", "STRIDED_SLICE"]
    assert main(["probe", "--adapter", "litert", "--sample", "15", "--op", *ops]) == 0, capsys.readouterr().out


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_public_models_get_the_real_verdict(path):
    expected = path.stem not in ("person_detect_int8", "selfie_segmentation_fp16")
    assert (opmatrix.check(path, TARGET).supported, litert.ask_model(path.read_bytes()).loads) == (expected, expected)


def test_a_new_release_learns_its_operators_last_versions_and_diff_shows_them(tmp_path, capsys):
    older = "format: 1\ndialect: tflite\ntargets: {litert-2.0: {refused_opsets: {builtin: 2+}}}\n"
    (path := tmp_path / "m.yaml").write_text(older + "operators: {SIGN: {types: [{input: float32, output: same}]}}\n")
    assert (
        main(["probe", "--adapter", "litert", "--matrix", str(path), "--learn", "--sample", "3", "-o", str(path)]) == 0
    )
    assert main(["diff", "litert-2.0", TARGET, "--matrix", str(path)]) in (0, 1)
    assert "Versions: SIGN 1 -> 1-2." in capsys.readouterr().out
