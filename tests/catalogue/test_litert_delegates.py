"""The targets of XNNPACK and LiteRT's GPU accelerator, held against the installed release."""

import os
import sys
from ctypes import CDLL
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import opmatrix
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects import dialect
from opmatrix.probe.adapter import Adapter
from opmatrix.probe.adapters import shipped
from opmatrix.probe.adapters.serving import Isolated
from opmatrix.validation.validator import builtin_validator

litert = pytest.importorskip("opmatrix.probe.adapters.litert")
pytestmark = pytest.mark.skipif(not version("ai-edge-litert").startswith("2.5."), reason="this release is not measured")

SHARED = Path(__file__).parents[3] / "shared" / "models"
SOFTWARE_DEVICE = Path("/usr/lib/chromium/vk_swiftshader_icd.json")
IMAGE = (1, 4, 4, 8)


@pytest.fixture(scope="module")
def software_device():
    if not SOFTWARE_DEVICE.exists():
        pytest.skip("there is no software Vulkan device")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_ICD_FILENAMES", str(SOFTWARE_DEVICE))
        patch.setenv("LD_LIBRARY_PATH", str(SOFTWARE_DEVICE.parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def xnnpack():
    with Adapter(shipped("litert:xnnpack", sys.executable).command) as adapter:
        yield adapter.ask


@pytest.fixture(scope="module")
def gpu(software_device):
    with Adapter(shipped("litert:gpu", sys.executable).command) as adapter:
        yield adapter.ask


@pytest.fixture(scope="module")
def taken_by(software_device):
    """The nodes of a file that a delegate takes, or None if it does not load."""

    def ask(content, variant):
        # A fork is too late for LD_LIBRARY_PATH.
        CDLL(str(SOFTWARE_DEVICE.with_name("libvulkan.so.1")))
        answer = litert.ask_model(content, variant)
        return sorted(answer.taken) if answer.loads else None

    isolated = Isolated(ask)
    yield isolated
    isolated.close()


def tensor(dtype="float32", shape=IMAGE, **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def integers(values, shape=None):
    return tensor("int32", shape or [len(values)], data=values, constant=True)


def node(op, output=None, attrs=None, **inputs):
    first = next(iter(inputs.values()))
    return {"op": op, "opset": 1, "inputs": inputs, "outputs": {"output": output or first}, "attrs": attrs or {}}


def conv(source, weights, bias):
    return node("CONV_2D", attrs={"stride_h": 1, "stride_w": 1}, input=source, filter=weights, bias=bias)


def verdict(config, variant, **more):
    return opmatrix.validate(config | more, target=f"litert-{variant}")


def claimed(content, variant):
    report = opmatrix.check(content, target=f"litert-{variant}")
    return [at for at, each in enumerate(report.nodes) if each.supported] if report.loads else None


def model(*nodes, varying=(), **tensors):
    """Each node is an operator, its inputs and its output, by one-letter names. It reads x, and ends in an output."""
    listed = [FileNode(y, op, "", 1, tuple(xs), (y,), {}, None) for op, xs, y in nodes]
    image = FileTensor("float32", IMAGE, varying=varying)
    all_tensors = dict.fromkeys(("x", *(y for *_, y in nodes)), image) | tensors
    return write_tflite(FileModel("tflite", b"", [FileGraph("", listed, all_tensors, ["x"], [nodes[-1][2]])], {}))


def constant(dtype, values):
    return FileTensor(dtype, np.shape(values), np.asarray(values, dtype))


BYTES = tensor("int8", scale=0.1, zero_point=0)
FILTER, BIAS = tensor(shape=(8, 1, 1, 8), constant=True), tensor(shape=[8], constant=True)
FIVE_AXES = tensor(shape=(1, 2, 2, 2, 2))
HALVES = constant("float16", np.ones(IMAGE))

# A config, and its outcome on XNNPACK and on the GPU.
CASES = {
    "an ordinary convolution": (conv(tensor(), FILTER, BIAS), "native", "native"),
    "a computed bias": (conv(tensor(), FILTER, tensor(shape=[8])), "fallback", "refused"),
    "five axes": (node("ADD", input1=FIVE_AXES, input2=FIVE_AXES), "native", "fallback"),
    "a later version": (node("SUB", input1=tensor(), input2=tensor()) | {"opset": 3}, "native", "fallback"),
    "scales far apart": (node("ADD", BYTES | {"scale": 1e-4}, input1=BYTES, input2=BYTES), "fallback", "native"),
    "a type that the CPU lacks only when it runs": (node("ELU", input=tensor("float16")), "native", "native"),
    "a type that the CPU does not prepare": (node("CEIL", input=tensor("float16")), "native", "refused"),
    "an operator that neither has": (node("LOG_SOFTMAX", input=tensor()), "fallback", "fallback"),
    "a computed permutation": (
        node("TRANSPOSE", input=tensor(), perm=tensor("int32", [4], data=[0, 2, 1, 3])),
        "fallback",
        "refused",
    ),
    "a transposition that requantizes": (
        node("TRANSPOSE", BYTES | {"scale": 0.2}, input=BYTES, perm=integers([0, 2, 1, 3])),
        "refused",
        "native",
    ),
    "a broadcast batch": (
        node("BATCH_MATMUL", input1=tensor(), input2=tensor(shape=(1, 1, 8, 8))),
        "native",
        "fallback",
    ),
    "an end past the input": (
        node("STRIDED_SLICE", input=tensor(shape=[4]), begin=integers([0]), end=integers([9]), strides=integers([1])),
        "native",
        "fallback",
    ),
    "a recurrent state": (
        node(
            "RNN",
            input=tensor(shape=(1, 8)),
            weights=tensor(shape=(8, 8), constant=True),
            recurrent_weights=tensor(shape=(8, 8), constant=True),
            bias=BIAS,
            hidden_state=tensor(shape=(1, 8)),
        ),
        "fallback",
        "refused",
    ),
}

FAULTS = {
    "one-axis": node("SOFTMAX", attrs={"beta": 1.0}, input=tensor(shape=[8])),
    "options-ignored": node("CUMSUM", attrs={"reverse": True}, input=tensor(), axis=integers([3])),
    "bias-ignored": node("FULLY_CONNECTED", input=tensor(shape=(2, 8)), filter=tensor(shape=(8, 8)), bias=BIAS),
    "no-real-type": node(
        "PAD", input=tensor("int32", (1, 4, 4, 6)), paddings=integers([0, 0, 1, 1, 1, 1, 0, 0], (4, 2))
    ),
}

GRAPHS = {
    "two partitions": model(("TANH", "x", "a"), ("LOG_SOFTMAX", "a", "b"), ("TANH", "b", "c"), ("ABS", "c", "y")),
    "halves amid a graph": model(("TANH", "x", "a"), ("DEQUANTIZE", "h", "b"), ("ADD", "ab", "y"), h=HALVES),
    "halves in a graph that is cut": model(
        ("DEQUANTIZE", "h", "a"), ("ADD", "xa", "b"), ("LOG_SOFTMAX", "b", "y"), h=HALVES
    ),
    "an open batch": model(("TANH", "x", "y"), varying=(0,)),
    "a slice of an open batch": model(
        ("SLICE", "xbs", "y"), varying=(0,), b=constant("int32", [0] * 4), s=constant("int32", [-1] * 4)
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_xnnpack_does_with_a_node_what_its_target_says(name, xnnpack):
    config, outcome, _ = CASES[name]
    assert verdict(config, "xnnpack").outcome == (xnnpack(config).outcome or "native") == outcome


@pytest.mark.parametrize("name", CASES)
def test_the_gpu_does_with_a_node_what_its_target_says(name, gpu):
    config, _, outcome = CASES[name]
    assert verdict(config, "gpu").outcome == (gpu(config).outcome or "native") == outcome


@pytest.mark.parametrize("warning", FAULTS)
def test_a_node_that_the_gpu_takes_and_gets_wrong_has_a_warning(warning, gpu):
    found = verdict(FAULTS[warning], "gpu")
    assert found.supported
    assert [each.rule for each in found.warnings] == [warning]
    assert gpu(FAULTS[warning]).mismatch


def test_a_node_that_the_gpu_gets_right_has_no_warning(gpu):
    config = node("SOFTMAX", attrs={"beta": 1.0}, input=tensor())
    assert gpu(config).mismatch == ""
    assert not verdict(config, "gpu").warnings


@pytest.mark.parametrize("variant", ["xnnpack", "gpu"])
def test_a_config_needs_neither_a_version_nor_an_output(variant):
    found = verdict({"op": "SUB", "inputs": {"input1": tensor(), "input2": tensor()}}, variant)
    assert (found.outcome, found.warnings) == ("native", [])


def test_halves_need_the_capability_on_the_gpu():
    config = node("TANH", input=tensor("float16"))
    assert verdict(config, "gpu", capabilities=["fp16"]).supported
    assert verdict(config, "gpu", capabilities=[]).supported is False


@pytest.mark.parametrize("variant", ["xnnpack", "gpu"])
def test_every_builtin_operator_is_listed(variant):
    library, _ = builtin_validator().library(f"litert-{variant}")
    assert set(dialect("tflite").names) <= set(library.matrix.operators)


@pytest.mark.parametrize("variant", ["xnnpack", "gpu"])
@pytest.mark.parametrize("name", GRAPHS)
def test_a_delegate_takes_of_a_graph_what_check_says(name, variant, taken_by):
    assert claimed(GRAPHS[name], variant) == taken_by(GRAPHS[name], variant)


def test_the_gpu_takes_only_the_largest_partition():
    assert claimed(GRAPHS["two partitions"], "gpu") == [2, 3]
    assert claimed(GRAPHS["two partitions"], "xnnpack") == [0, 2, 3]


@pytest.mark.parametrize("path", sorted(SHARED.glob("*.tflite")), ids=lambda path: path.stem)
def test_xnnpack_takes_of_a_public_model_what_check_says(path, taken_by):
    assert claimed(path.read_bytes(), "xnnpack") == taken_by(path.read_bytes(), "xnnpack")


@pytest.mark.skipif(not SHARED.exists(), reason="the public models are absent")
def test_what_the_gpu_is_known_to_do_with_public_models():
    deeplab = opmatrix.check(SHARED / "deeplabv3_mnv2_dm05_uint8.tflite", target="litert-gpu")
    assert [each.source_op for each in deeplab.nodes if not each.supported] == ["ARG_MAX"]
    assert opmatrix.check(SHARED / "ultraface_rfb320_float.tflite", target="litert-gpu").loads is False
    assert opmatrix.check(SHARED / "selfie_segmentation_fp16.tflite", target="litert-gpu").supported
