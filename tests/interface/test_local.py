import gc
import pickle

import pytest

import opmatrix
from opmatrix.interface.engines import engine_for
from tests.api.samples import addition, offset_model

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
