"""Weights in other files: beside the model, in an archive, or missing."""

import os
import tarfile

import numpy as np
import pytest
from onnx import TensorProto

from opmatrix.compiler.pipeline import ModelCompiler, check_model
from opmatrix.formats.errors import MissingDataError, ModelError
from opmatrix.formats.model_file import ModelFile, archived
from opmatrix.formats.reading import read_model
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model

W = floats(8, 20)


def pointing(location, dims=W.shape, data_type=TensorProto.FLOAT, op="MatMul", **entries):
    model = onnx_model([node(op, "x w")], {"x": ("n", 8)})
    tensor = model.graph.initializer.add(name="w", data_type=data_type, dims=dims, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return model.SerializeToString()


def saved(folder, location="w.data", **entries):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "m.onnx").write_bytes(pointing(location, **entries))
    return folder / "m.onnx"


def weights(file):
    return read_model(file if isinstance(file, bytes) else ModelFile.at(file)).graphs[0].tensors["w"].data


@pytest.mark.parametrize("location", ["data/w.bin", "./data/w.bin", "data\\w.bin"])
def test_data_is_read_from_beside_the_model_at_its_offset(tmp_path, location):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"odd" + W.tobytes() + b"more")
    assert np.array_equal(weights(saved(tmp_path, location, offset=3)), W)


@pytest.mark.parametrize(
    "location", ["../w.data", "{root}/w.data", "link", "up/w.data", "C:\\w.data", "..\\w.data", ""]
)
def test_data_outside_the_folder_is_never_opened(tmp_path, location):
    (tmp_path / "w.data").write_bytes(W.tobytes())
    path = saved(tmp_path / "model", location.format(root=tmp_path))
    (path.parent / "link").symlink_to(tmp_path / "w.data")
    (path.parent / "up").symlink_to(tmp_path)
    with pytest.raises(ModelError, match="outside the model's folder"):
        weights(path)


def test_hugging_faces_cache_is_read_but_not_another_repositorys_files(tmp_path):
    blobs, snapshot = tmp_path / "one/blobs", tmp_path / "one/snapshots/abc/onnx"
    for folder in (blobs, snapshot, tmp_path / "other/blobs"):
        folder.mkdir(parents=True)
    (snapshot / "m.onnx").symlink_to(saved(blobs))
    for repository in ("one", "other"):
        (tmp_path / repository / "blobs/123").write_bytes(W.tobytes())
    (snapshot / "w.data").symlink_to("../../../blobs/123")
    assert np.array_equal(weights(snapshot / "m.onnx"), W)
    (snapshot / "w.data").unlink()
    (snapshot / "w.data").symlink_to(tmp_path / "other/blobs/123")
    with pytest.raises(ModelError, match="outside"):
        weights(snapshot / "m.onnx")


@pytest.mark.parametrize(
    ("entries", "said"),
    [({"offset": 4}, "truncated"), ({"offset": -4}, "no count of bytes"), ({"length": 8}, r"not \[8, 20\] values")],
)
def test_data_that_does_not_fit_is_refused(tmp_path, entries, said):
    (tmp_path / "w.data").write_bytes(W.tobytes())
    with pytest.raises(ModelError, match=said):
        weights(saved(tmp_path, **entries))


def test_values_narrower_than_a_byte_are_unpacked(tmp_path):
    (tmp_path / "w.data").write_bytes(b"\x21\x0f")
    assert weights(saved(tmp_path, dims=[3], data_type=TensorProto.INT4)).astype(int).tolist() == [1, 2, -1]


def test_a_check_needs_no_weights_and_a_run_names_the_missing_file(tmp_path, validator):
    os.mkfifo(tmp_path / "w.data")
    file = ModelFile.at(saved(tmp_path))
    assert all(check_model(file, validator, target).supported for target in ("default", "acl-52.3", "onnxruntime"))
    with pytest.raises(MissingDataError, match=r"'w\.data', which is not in the model's folder"):
        read_model(file)
    with pytest.raises(MissingDataError, match="values of tensor 'w' are needed"):
        check_model(pointing("w.data", [2], TensorProto.INT64, "Reshape"), validator)


def test_an_archive_is_read_as_tar_writes_it_and_as_we_do(tmp_path):
    path = saved(tmp_path / "export")
    (path.parent / "w.data").write_bytes(W.tobytes())
    (path.parent / "._m.onnx").write_bytes(b"what macOS adds")
    with tarfile.open(tmp_path / "m.tar", "w") as archive:
        archive.add(path.parent, "./export")
    parts = archived({"m.onnx": path.read_bytes(), "w.data": W.tobytes()})
    ours = b"".join(parts)
    assert np.array_equal(weights(tmp_path / "m.tar"), W) and np.array_equal(weights(ours), W)
    with pytest.raises(ModelError, match="truncated"):
        weights(ours[:1700])
    with pytest.raises(ModelError, match=r"holds 0 \.onnx"):
        weights(b"".join(archived({"w.data": W.tobytes()})))


def test_a_model_of_over_2_gb_is_compiled_without_reading_it_and_notices_when_it_is_written_over(tmp_path, validator):
    with (tmp_path / "w.data").open("wb") as sparse:
        sparse.truncate(3 << 30)
    compiler = ModelCompiler(ModelFile.at(saved(tmp_path, dims=[8, 3 << 25])), validator)
    graph = compiler.graph({"x": (1, 8)}, ["y"])
    (name,) = graph.constants
    assert graph.constants[name].nbytes == 3 << 30 and not graph.constants[name].flags.owndata
    (tmp_path / "w.data").write_bytes(b"")
    with pytest.raises(ModelError, match="written over"):
        graph.constants[name]


def test_large_weights_within_the_file_are_not_copied():
    large, nodes = floats(1100, 1000), [node("Add", "x small", "a"), node("Add", "a w")]
    content = onnx_file(nodes, {"x": (1000,)}, {"small": floats(1000), "w": large, "last": floats(2)})
    tensors = read_model(content).graphs[0].tensors
    assert np.array_equal(tensors["w"].data, large) and np.array_equal(tensors["last"].data, floats(2))
    assert np.shares_memory(tensors["w"].data, np.frombuffer(content, np.uint8))
    with pytest.raises(ModelError, match="truncated"):
        read_model(content[:-2_000_000])
