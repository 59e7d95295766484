"""Each test that takes `calls` runs in this process and on a server."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from ml_dtypes import bfloat16

import opmatrix
from opmatrix import ConfigError, ModelError, Tensor, UnsupportedError, UnsupportedModelError
from tests.api.samples import addition, masking_model, offset_model
from tests.formats.onnx_files import node, onnx_file

F32 = np.array([1, 2], np.float32)
X = np.array([[1, 2, 3, 4]], np.float32)


def test_a_config_is_a_mapping_a_path_or_bytes_and_is_left_as_it_was(calls, tmp_path):
    config = addition()
    (path := tmp_path / "add.json").write_text(json.dumps(config), "utf-8-sig")
    forms = (config, MappingProxyType(config), path, str(path), path.read_bytes())
    assert {str(calls.validate(each, target="acl-52.3")) for each in forms} == {
        "add is supported on acl-52.3.\n  dst: F32 [2]"
    }
    assert calls.run(config, target="acl-52.3")["dst"].tolist() == [4, 6]
    assert config == addition()


def test_a_config_may_hold_numpys_values(calls):
    src = {"dtype": "QASYMM8", "shape": np.array([2]), "scale": np.float32(0.5), "zero_point": np.uint8(3)}
    config = {"op": "dequantize", "inputs": {"src": src}, "outputs": {"dst": {"dtype": np.float16}}}
    assert calls.validate(config).outputs == {"dst": Tensor("F16", (2,))}
    blocks = {"src": np.zeros((4, 1, 1, 1), ">f4"), "block_shape": np.array([2, 2], np.int32)}
    assert calls.validate({"op": "batch_to_space", "inputs": blocks}).outputs["dst"].shape == (1, 2, 2, 1)


def test_a_type_that_the_matrix_lacks_is_not_taken_for_a_misspelling(calls):
    verdict = calls.validate({"op": "abs", "inputs": {"src": np.zeros(2)}})
    assert not verdict and "F32" in str(verdict) and "did you mean" not in str(verdict)


@pytest.mark.parametrize("config", [{"op": "addd"}, {"op": "add"}, [1], b"{", {"op": "add", "attrs": object()}])
def test_what_is_no_config_raises_the_same_on_a_server(remote, config):
    with pytest.raises(ConfigError) as here:
        opmatrix.validate(config)
    with pytest.raises(ConfigError) as there:
        remote.validate(config)
    assert here.value.args == there.value.args


def test_a_refused_run_carries_its_verdict(calls):
    with pytest.raises(UnsupportedError) as refusal:
        calls.run(config := addition(right=(1, 2, 3)))
    assert refusal.value.verdict == opmatrix.validate(config) == pickle.loads(pickle.dumps(refusal.value)).verdict
    with pytest.raises(UnsupportedError) as no_data:
        calls.run("neg", src=F32, target="acl-19.05")
    assert no_data.value.verdict.supported is None


@settings(max_examples=25)
@given(st.data(), st.sampled_from(["<f4", ">f4", ">f2", ">i8", "u1"]))
def test_any_layout_of_an_array_keeps_its_values(remote, data, dtype):
    whole = data.draw(arrays.arrays(dtype, arrays.array_shapes(min_dims=2, max_dims=3, max_side=4)))
    view = data.draw(
        st.sampled_from([whole.T, whole[::-1], whole[..., ::2], np.broadcast_to(whole, (2, *whole.shape))])
    )
    view.flags.writeable = False
    for calls in (opmatrix, remote):
        result = calls.run("reshape", src=view, attrs={"shape": view.shape})["dst"]
        assert result.dtype == view.dtype.newbyteorder("=") and result.flags.writeable
        np.testing.assert_array_equal(result, view)


@pytest.mark.parametrize(
    ("op", "tensors", "dtype", "expected"),
    [
        ("add", {"src0": F32, "src1": 2}, "float32", [3, 4]),
        ("add", {"src0": F32, "src1": np.float32(2)}, "float32", [3, 4]),
        ("add", {"src0": F32, "src1": np.sqrt(4)}, "float32", [3, 4]),
        ("add", {"src0": 0.5, "src1": F32.astype(bfloat16)}, bfloat16, [1.5, 2.5]),
        ("add", {"src0": [1, 2], "src1": (0.5, 0.5)}, "float32", [1.5, 2.5]),
        ("add", {"src0": range(2), "src1": [(1,), (2,)]}, "int32", [[1, 2], [2, 3]]),
        ("add", {"src0": np.array([2**53]), "src1": 1}, "int64", [2**53 + 1]),
        ("add", {"src0": [F32, F32], "src1": 1}, "float32", [[2, 3], [2, 3]]),
        ("neg", {"src": 2**40}, "int64", -(2**40)),
        ("neg", {"src": Tensor("F16", (2,), data=[1, 2])}, "float16", [-1, -2]),
        ("exp", {"src": [0]}, "float32", [1]),
        ("gather", {"src": F32, "indices": [1, 0], "attrs": {"axis": 0}}, "float32", [2, 1]),
        ("select", {"condition": np.array([True, False]), "src0": [-1, -2], "src1": [3, 4]}, "int32", [-1, 4]),
        ("select", {"condition": [True, False], "src0": F32, "src1": [0, 0]}, "float32", [1, 0]),
    ],
)
def test_numbers_take_a_type_that_holds_them(calls, op, tensors, dtype, expected):
    result = calls.run(op, **tensors)["dst"]
    assert (result.dtype, result.tolist()) == (dtype, expected)


@pytest.mark.parametrize(
    ("tensors", "field", "said"),
    [
        ({"src1": np.ones(2)}, "inputs.src1.dtype", "astype"),
        ({"src1": np.ones(2, np.complex64)}, "inputs.src1.dtype", "complex64"),
        ({"src1": {"dtype": "F32", "data": np.array([1, 2])}}, "inputs.src1.dtype", "holds int64"),
        ({"src1": np.ma.array(F32, mask=[0, 1])}, "inputs.src1", "masked"),
        ({"src1": F32[:0]}, "inputs.src1.shape[0]", "no axis of size 0"),
        ({"src1": [[1], [2, 3]]}, "inputs.src1.data", "ragged"),
        ({"src1": 2**24 + 1}, "inputs.src1.data", "cannot hold 16777217"),
        ({"src1": 1e39}, "inputs.src1.data", "beyond the range"),
        ({"src0": F32.astype(np.uint8), "src1": 300}, "inputs.src1.data", "0 to 255"),
        ({"src1": "b.npy"}, "inputs.src1.data", "takes numbers"),
        ({"src2": F32}, "inputs.src2", "unknown input"),
        ({"src1": None}, "inputs.src1", "missing"),
        ({"src1": F32, "inputs": {"src1": F32}}, "inputs.src1", "twice"),
        ({"src1": F32, "activation": "relu"}, "inputs.activation", "attrs="),
        ({"src1": F32, "target": "acl-1"}, "target", "unknown target"),
    ],
)
def test_what_cannot_be_taken_as_it_is_gets_a_message(calls, tensors, field, said):
    with pytest.raises(ConfigError, match=said) as error:
        calls.run("add", **{"src0": F32} | tensors)
    assert error.value.field == field


def test_quantization_may_stand_beside_the_values_or_apart(calls):
    stored, scales = np.array([[2, 2]], np.int8), np.array([0.5, 2], np.float32)
    described = {"dtype": "QSYMM8_PER_CHANNEL", "scale": scales, "axis": 1}
    for result in (
        calls.run("dequantize", src=described | {"data": stored}),
        calls.run("dequantize", {"src": described}, src=stored),
        calls.run({"op": "dequantize", "inputs": {"src": described}}, src=stored.tolist()),
    ):
        assert str(result) == "dst: F32 [1, 2]\n[[1. 4.]]"
    quantized = calls.run("quantize", src=F32, outputs={"dst": {"dtype": "QASYMM8", "scale": 0.5, "zero_point": 1}})
    assert quantized["dst"].tolist() == [3, 5]
    assert calls.run("dequantize", src=quantized.tensors["dst"])["dst"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("storage", "scale", "dtype"),
    [
        ("uint8", 0.5, "QASYMM8"),
        ("int8", 0.5, "QASYMM8_SIGNED"),
        ("int8", np.array([0.5, 2]), "QSYMM8_PER_CHANNEL"),
        ("int16", 0.5, "QSYMM16"),
        ("uint16", 0.5, "QASYMM16"),
    ],
)
def test_an_array_with_a_scale_is_quantized(storage, scale, dtype):
    config = {
        "op": "reshape",
        "inputs": {"src": {"data": np.ones(2, storage), "scale": scale}},
        "attrs": {"shape": [2]},
    }
    assert opmatrix.validate(config).outputs["dst"].dtype == opmatrix.run(config).tensors["dst"].dtype == dtype


def test_variadic_operands_are_lists_both_ways(calls):
    joined = calls.run("concatenate", src=(F32, [3], {"data": F32}), attrs={"axis": 0})["dst"]
    parts = calls.run("split", src=joined, attrs={"axis": 0, "sizes": [3, 2]})
    assert [each.tolist() for each in parts["dst"]] == [each.tolist() for each in parts.values()] == [[1, 2, 3], [1, 2]]
    with pytest.raises(KeyError, match="did you mean"):
        parts["dst.2"]
    with pytest.raises(ConfigError, match="expected a list"):
        calls.run("concatenate", src=F32, attrs={"axis": 0})


def test_threads_get_their_own_results_which_later_runs_leave_alone(calls):
    with calls.load(offset_model()) as model, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: (calls.run("neg", src=X * n), model.run(X * n)), range(24)))
    for n, (operator, loaded) in enumerate(results):
        assert (operator["dst"].tolist(), loaded["y"].tolist()) == ((-X * n).tolist(), (-X * n - 1).tolist())


def test_a_model_is_a_path_or_bytes(calls, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(content := offset_model())
    for form in (path, str(path), content, bytearray(content), memoryview(content)):
        assert calls.check(form, target="acl-52.3") == opmatrix.check(content, "acl-52.3")
    for call in (calls.check, calls.load):
        with pytest.raises(FileNotFoundError):
            call(tmp_path / "absent.onnx")
        with pytest.raises(TypeError, match="path or as the file's bytes"):
            call(7)
        with pytest.raises(ModelError):
            call(b"no model")
        with pytest.raises(ConfigError, match="unknown target"):
            call(content, target="acl-1")


def test_a_refused_model_carries_its_report(calls):
    content = onnx_file([node("Det", "x")], {"x": [2, 2]})
    with pytest.raises(UnsupportedModelError) as refusal:
        calls.load(content)
    assert refusal.value.report == opmatrix.check(content)


def test_a_symbolic_input_takes_its_sizes(calls):
    content = offset_model(shape=("n", 4))
    assert calls.load(content, shapes={"x": np.array([3, 4])}).inputs == {"x": Tensor("F32", (3, 4))}
    for shapes in ((3, 4), {"x": 3}, {"n": (1, 4)}, {"x": (1.5, 4)}, {"z": (3, 4)}):
        with pytest.raises(ModelError):
            calls.load(content, shapes=shapes)


def test_a_model_gives_its_outputs_or_the_tensors_that_are_wanted(calls):
    with calls.load(offset_model()) as model:
        assert repr(model) == "<Model ('x': F32 [1, 4]) -> ('y': F32 [1, 4])>"
        assert model.run({"x": [[1, 2, 3, 4]]})["y"].tolist() == [[-2, -3, -4, -5]]
        assert list(model.run(X, ["y", "shifted"])) == ["y", "shifted"] and list(model.run(X, "shifted")) == ["shifted"]
        for arguments, said in (
            ([{}], "inputs.x: missing"),
            ([{"z": X}], "unknown input"),
            ([X.reshape(2, 2)], "expected .1, 4."),
            ([X.astype(np.int32)], "holds int32"),
            ([X, ["shiftd"]], "did you mean 'shifted'"),
        ):
            with pytest.raises(ConfigError, match=said):
                model.run(*arguments)
    with pytest.raises(ValueError, match="closed"):
        model.run(X)
    model.close()


def test_a_models_booleans_are_bool(calls):
    model = calls.load(masking_model())
    hidden = model.run({"x": [1, 2, 3], "mask": np.array([True, False, True])})["hidden"]
    assert (hidden.dtype, hidden.tolist()) == (bool, [False, True, False])
    with pytest.raises(ConfigError, match="by name"):
        model.run(X)
