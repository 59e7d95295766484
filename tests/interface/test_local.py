import gc
import pickle

import numpy as np
import pytest

import opmatrix
from opmatrix.interface.engines import engine_for
from tests.api.samples import addition, offset_model
from tests.formats.onnx_files import node, onnx_file

MATRIX = """
format: 1
targets: {mine: {summary: Mine}}
include: operators.yaml
"""
OPERATORS = """
format: 1
operators:
  neg:
    summary: Negates.
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types: [{src: %s, dst: same}]
    example: {shapes: {src: [1]}}
"""


def test_a_matrix_is_read_again_when_a_file_of_it_changes(tmp_path):
    (root := tmp_path / "mine.yaml").write_text(MATRIX)
    (tmp_path / "operators.yaml").write_text(OPERATORS % "F32")
    assert opmatrix.run("neg", src=[1.0], matrix=root)["dst"].tolist() == [-1]
    (tmp_path / "operators.yaml").write_text(OPERATORS % "F16")
    with pytest.raises(opmatrix.UnsupportedError) as refusal:
        opmatrix.run("neg", src=[1.0], matrix=root)
    assert refusal.value.verdict.target == opmatrix.check(offset_model(), matrix=str(root)).target == "mine"
    with pytest.raises(opmatrix.MatrixError) as mistake:
        opmatrix.validate(addition(), matrix=b"format: 1\nnonsense: 1")
    assert str(pickle.loads(pickle.dumps(mistake.value))) == str(mistake.value)


def test_a_device_is_chosen_by_id_or_name():
    info = engine_for(None).info
    assert opmatrix.run("neg", src=1.0, device=int(info.id))["dst"] == -1
    with pytest.raises(opmatrix.NoDeviceError, match="There are"):
        opmatrix.load(offset_model(), device="no such card")


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_model_that_is_closed_or_dropped_frees_the_device_at_once(is_closed):
    memory = engine_for(None).connection.memory
    gc.collect()
    model = opmatrix.load(offset_model(shape=(1 << 18, 4)))
    held = memory.allocated_bytes
    if is_closed:
        model.close()
    else:
        del model
    assert held - memory.allocated_bytes >= 8 << 20


def test_arrays_like_those_of_an_earlier_run_are_still_checked():
    model = opmatrix.load(onnx_file([node("Neg", "x")], {"x": (2, 2)}))
    x = np.arange(4, dtype=np.float32).reshape(2, 2)
    for given in (x, x, x.T, x.T, x.astype(">f4"), x.astype(">f4"), x.ravel(), x.ravel()):
        assert np.array_equal(model.run({"x": given})["y"], -given.reshape(2, 2))
    for wrong in ({"x": x.astype(np.int32)}, {"z": x}, {"x": x, "z": x}, {"x": np.ma.masked_equal(x, 1)}):
        with pytest.raises(opmatrix.ConfigError):
            model.run(wrong)
