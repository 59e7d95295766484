"""The shipped adapter, against the installed onnxruntime."""

import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from opmatrix.probe.adapter import Adapter, AdapterError
from opmatrix.probe.adapters import shipped
from opmatrix.probe.adapters.onnxruntime import ask_model, mismatch


@pytest.fixture(scope="module")
def installed():
    return shipped("onnxruntime", sys.executable)


@pytest.fixture(scope="module")
def ask(installed):
    with Adapter(installed.command) as adapter:
        yield lambda op, opset, attrs=None, **inputs: adapter.ask(
            {"op": op, "opset": opset, "inputs": inputs, "attrs": attrs or {}}
        )


def tensor(dtype, *shape, **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def test_it_names_the_installed_release(installed):
    assert installed.version == onnxruntime.__version__
    assert installed.target == "onnxruntime-" + ".".join(installed.version.split(".")[:2])
    assert shipped("./onnxruntime", sys.executable) is None


def test_what_is_not_installed_is_named(tmp_path):
    with pytest.raises(AdapterError, match=r"no provider Abacus; it has .*CPU"):
        shipped("onnxruntime:Abacus", sys.executable)
    with pytest.raises(AdapterError, match="cannot be started"):
        shipped("onnxruntime", str(tmp_path / "python"))


def test_a_kernel_is_native_and_casts_and_expansions_are_emulated(ask):
    assert ask("Sigmoid", 13, X=tensor("F32", 2)).outcome == "native"
    assert ask("Sigmoid", 13, X=tensor("float16", 2)).outcome == "emulated"
    assert ask("Mish", 18, X=tensor("float32", 2)).outcome == "emulated"


def test_what_the_optimizer_only_speeds_up_is_native(ask):
    weights = tensor("float32", 16, 16, 3, 3, constant=True)
    assert ask("Conv", 11, X=tensor("float32", 1, 16, 8, 8), W=weights).outcome == "native"


@pytest.mark.parametrize("dtype", ["bfloat16", "float8e4m3fn", "string", "bool"])
def test_types_that_numpy_cannot_hand_over_are_run(ask, dtype):
    assert ask("Identity", 19, input=tensor(dtype, 3)).supported


def test_a_refusal_that_comes_only_when_it_runs_has_a_short_reason(ask):
    weights = tensor("float32", 1, 1, 3, 3)
    answer = ask(
        "Conv", 11, {"auto_pad": "SAME_UPPER", "dilations": [2, 2]}, X=tensor("float32", 1, 1, 7, 7), W=weights
    )
    assert answer.supported is False
    assert answer.reason.startswith("Dilation not supported")


def test_a_malformed_node_is_no_refusal(ask):
    assert ask("Add", 14, A=tensor("float32", 2), B=tensor("float32", 3)).supported is None
    assert ask("Conv", 11, X=tensor("float32", 1, 2, 5, 5), W=tensor("float32", 1, 3, 3, 3)).supported is None
    assert ask("Relu", 14, Z=tensor("float32", 2)).supported is None


def test_made_up_data_is_no_refusal(ask):
    assert ask("Gather", 13, data=tensor("float32", 1), indices=tensor("int64", 2)).supported
    assert ask("Div", 14, A=tensor("int32", 2), B=tensor("int32", 2)).supported
    assert ask("Reshape", 14, data=tensor("float32", 2, 3), shape=tensor("int64", 1)).supported is None


def test_a_whole_model_is_loaded_and_run():
    def asked(dtype):
        text = f'<ir_version: 7, opset_import: ["": 14]> g ({dtype}[N] x) => ({dtype}[N] z) {{y = Neg(x) z = Relu(y)}}'
        return ask_model(onnx.parser.parse_model(text).SerializeToString())

    assert asked("float") == (True, {0, 1}, "")
    assert (asked("int64").loads, "Relu" in asked("int64").reason) == (False, True)


def test_only_gross_differences_in_finite_values_are_a_mismatch():
    expected = np.array([100.0, np.nan, 1.0])
    assert mismatch("Y", np.array([100.5, 0.0, 1.5]), expected) == ""
    assert mismatch("Y", np.array([100.0, 0.0, np.nan]), expected) == "Y has nan where the CPU has 1"
    assert mismatch("Y", np.array([1000]), np.array([1001]))
