"""One load runs at any shape, with its weights in another file, here and on a server."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opmatrix
from opmatrix import ConfigError, ModelError, Tensor, UnsupportedModelError
from opmatrix.cli.main import main
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_writer import write_tflite
from tests.compiler.running import graph_of, run
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model, onnxruntime_tensors
from tests.formats.tflite_files import Op, T, tflite_file

# One step of a decoder: new keys join a cache, and each token is held against them all.
DECODER = onnx_model(
    [
        node("MatMul", "x w", "key"),
        node("Concat", "past key", "present", axis=1),
        node("Transpose", "present", "turned", perm=[0, 2, 1]),
        node("MatMul", "key turned", "scores"),
        node("Add", "scores mask"),
    ],
    {"x": ("batch", "length", 16), "past": ("batch", "past_length", 16), "mask": ("batch", 1, "total")},
    {"w": floats(16, 16)},
    "y present",
)
CONTENT = DECODER.SerializeToString()


def step(batch, length, past):
    return {"x": floats(batch, length, 16), "past": floats(batch, past, 16), "mask": floats(batch, 1, length + past)}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "decoder.onnx"
    onnx.save(onnx.ModelProto.FromString(CONTENT), path, save_as_external_data=True, location="decoder.onnx.data")
    return path


def test_a_run_takes_its_shapes_from_its_inputs(calls, path):
    assert calls.check(path).supported
    with calls.load(path) as model:
        assert model.inputs["x"] == Tensor("F32", ("batch", "length", 16))
        for sizes in ((1, 5, 0), (1, 1, 5), (3, 2, 7), (0, 2, 2), (1, 0, 3)):
            found, expected = model.run(step(*sizes)), onnxruntime_tensors(CONTENT, step(*sizes))
            for name, tensor in found.tensors.items():
                assert tensor.shape == expected[name].shape and np.allclose(found[name], expected[name], atol=1e-4)
        model.prepare(step(2, 2, 0))
        assert model.run(step(2, 3, 0), ["key"])["key"].shape == (2, 3, 16)


def test_shapes_that_the_model_does_not_take_are_named(calls, path):
    with calls.load(path, shapes={"batch": 2, "length": 3, "past_length": 0, "total": 3}) as model:
        assert model.outputs["y"] == Tensor("F32", (2, 3, 3)) and model.run(step(1, 4, 1))["y"].shape == (1, 4, 5)
        with pytest.raises(ConfigError, match=r"expected \[batch, length, 16\], but the tensor is \[1, 2, 15\]"):
            model.run(step(1, 2, 0) | {"x": floats(1, 2, 15)})
        with pytest.raises(ConfigError, match=r"cannot run on .*mask \[1, 1, 9\].*node 'y'"):
            model.run(step(1, 2, 0) | {"mask": floats(1, 1, 9)})
    with pytest.raises(ModelError, match="unknown input or symbol 'bach'; did you mean 'batch'"):
        calls.load(path, shapes={"bach": 1})


def test_bytes_alone_bring_no_external_data(calls, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with pytest.raises(ModelError, match="did not come with the model"):
        calls.load(path.read_bytes())


def test_an_open_model_that_no_shape_could_run_is_refused_at_once(calls):
    with pytest.raises(UnsupportedModelError, match="Det"):
        calls.load(onnx_file([node("Det", "x")], {"x": ("n", "n")}))


def test_a_model_for_which_no_sizes_are_guessed_still_loads():
    content = onnx_file([node("Reshape", "x shape")], {"x": ("n",)}, {"shape": np.array([-1, 7, 11])})
    assert opmatrix.load(content).run(floats(154))["y"].shape == (2, 7, 11)


def test_flat_values_fill_the_one_open_size():
    model = opmatrix.load(onnx_file([node("Neg", "x")], {"x": ("n", 2)}))
    assert model.run([1, 2, 3, 4])["y"].tolist() == [[-1, -2], [-3, -4]]
    with pytest.raises(ConfigError, match="state its `shape`"):
        model.run([1, 2, 3])


def test_a_tflite_axis_that_varies_takes_any_size():
    file = read_model(tflite_file(Op("NEG", [T((1, 3))], [T((1, 3))])))
    tensors = {name: each._replace(varying=(0,)) for name, each in file.graphs[0].tensors.items()}
    model = opmatrix.load(write_tflite(file._replace(graphs=[file.graphs[0]._replace(tensors=tensors)])))
    assert next(iter(model.run(floats(5, 3)).values())).tolist() == (-floats(5, 3)).tolist()


def test_the_command_needs_no_shape(path, tmp_path, capsys):
    np.savez(tmp_path / "in.npz", **step(1, 3, 0))
    assert main(["run", str(path), str(tmp_path / "in.npz"), "-o", str(tmp_path / "out.npz")]) == 0
    assert "y: F32 [1, 3, 3]" in capsys.readouterr().out
    assert main(["check", str(path), "--shape", "batch=1"]) == 0


EMPTY_CASES = [
    ([node("Add", "a b")], "ij", "j"),
    ([node("MatMul", "a b")], "ij", "jk"),
    ([node("Concat", "a b", axis=0)], "ij", "kj"),
    ([node("ReduceSum", "a one", "sum"), node("Mul", "sum b")], "ij", "k"),
    ([node("Softmax", "a", "soft"), node("Transpose", "soft", "turned"), node("Sub", "turned b")], "ij", "i"),
    ([node("Slice", "a one two", "part"), node("Concat", "b part", axis=0)], "ij", "kj"),
]


@settings(max_examples=60)
@given(st.sampled_from(EMPTY_CASES), st.fixed_dictionaries(dict.fromkeys("ijk", st.sampled_from([0, 1, 3]))))
def test_axes_of_size_0_give_what_onnxruntime_does(case, sizes):
    nodes, *axes = case
    inputs = {name: floats(*(sizes[axis] for axis in own)) for name, own in zip("ab", axes, strict=True)}
    content = onnx_file(nodes, dict(zip("ab", map(tuple, axes), strict=True)), {"one": [1], "two": [2]})
    found = run(graph_of(content, {name: each.shape for name, each in inputs.items()}), inputs)["y"]
    expected = onnxruntime_tensors(content, inputs)["y"]
    assert found.shape == expected.shape and np.allclose(found, expected, atol=1e-5)


def test_layers_that_repeat_keep_their_own_constants():
    nodes = [node("Mul", f"v{at} c{at}", f"m{at}") for at in range(4)]
    nodes += [node("MatMul", f"m{at} w{at}", f"v{at + 1}") for at in range(4)]
    constants = {f"c{at}": np.float32(1 + at % 2) for at in range(4)} | {f"w{at}": floats(9, 9) + at for at in range(4)}
    content, x = onnx_file(nodes, {"v0": ("n", 9)}, constants, "v4"), floats(2, 9)
    for at in range(4):
        x = x * constants[f"c{at}"] @ constants[f"w{at}"]
    assert np.allclose(run(graph_of(content, {"n": (2,)}), {"v0": floats(2, 9)})["v4"], x, rtol=1e-3)
