"""Damaged and nonsensical models get a report or a ModelError, and nothing else. FUZZ_ROUNDS makes a longer run."""

import os
import random
from contextlib import suppress
from copy import deepcopy

import msgspec
import numpy as np
import pytest
from onnx import AttributeProto, numpy_helper

from opmatrix.check.report import UnsupportedModelError
from opmatrix.compiler.pipeline import check_model, compile_model
from opmatrix.formats.errors import ModelError
from tests.compiler.onnx_cases import all_cases, prepared
from tests.compiler.test_from_tflite import PLAIN, QUANTIZED
from tests.compiler.test_graph import LAYERS, layered
from tests.formats.tflite_files import tflite_file
from tests.sampling import in_two_parts

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1200"))
SAMPLED_ROUNDS = 200
EDGES = [0, 1, 2, 3, -1, -2, 7, 255, 2**16, 2**31 - 1, -(2**31)]
REALS = [0.0, -1.0, 0.5, 1e-42, 1e30, float("inf"), float("nan")]


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(content))
        word = rng.choice(EDGES).to_bytes(4, "little", signed=True)
        at, patch = rng.choice([(at, rng.randbytes(1)), (at, bytes([rng.randrange(8)])), (at & ~3, word)])
        content[at : at + len(patch)] = patch
    return bytes(content)


def odd_values(rng, array):
    values = np.resize(array, rng.choice([array.shape, array.shape, (), (0,), (array.size + 1,), (1, *array.shape)]))
    if values.size and values.dtype.kind in "iuf":
        with np.errstate(all="ignore"):
            chosen = rng.choice(REALS if values.dtype.kind == "f" else [*EDGES, 2**62])
            values.flat[rng.randrange(values.size)] = np.array(chosen).astype(values.dtype)
    return values


def odd_shape(rng, shape):
    sizes = list(shape)
    at = rng.randrange(len(sizes) + 1)
    sizes[at : at + rng.randrange(2)] = [rng.choice(EDGES)] * rng.randrange(2)
    return tuple(sizes)


def odd_tflite(rng):
    op = deepcopy(rng.choice(PLAIN + QUANTIZED))
    tensor = rng.choice([each for each in op.inputs + op.outputs if each])
    match rng.randrange(5):
        case 0 if tensor.data is not None:
            tensor.data = odd_values(rng, tensor.data)
            tensor.shape = tensor.data.shape
        case 1:
            tensor.dtype = rng.choice(
                ["float32", "float16", "int8", "uint8", "int16", "int64", "bool", "string", "int4"]
            )
        case 2:
            tensor.scale, tensor.zero_point = rng.choice([None, *REALS, [0.5, 1, 2]]), rng.choice(EDGES)
        case 3:
            op.name = rng.choice(PLAIN).name
        case _:
            tensor.shape = odd_shape(rng, tensor.shape)
    return tflite_file(op)


def odd_onnx(rng):
    model, inputs, _ = prepared(rng.choice(all_cases()))
    graph, node = model.graph, rng.choice(model.graph.node)
    arrays = {name: each for name, each in inputs.items() if isinstance(each, np.ndarray) and rng.random() < 0.3}
    graph.initializer.extend(numpy_helper.from_array(each, name) for name, each in arrays.items())
    match rng.randrange(6):
        case 0 | 1 if node.attribute:
            odd_attribute(rng, rng.choice(node.attribute))
        case 1 | 2 if graph.initializer and all(each.data_type != each.STRING for each in graph.initializer):
            tensor = rng.choice(graph.initializer)
            tensor.CopyFrom(numpy_helper.from_array(odd_values(rng, numpy_helper.to_array(tensor)), tensor.name))
        case 3:
            model.opset_import[0].version = rng.randrange(30)
        case 4 if node.input:
            node.input[rng.randrange(len(node.input))] = rng.choice(["", *node.input])
        case _ if graph.input:
            shape = rng.choice(graph.input).type.tensor_type.shape
            sizes = odd_shape(rng, [dim.dim_value for dim in shape.dim])
            del shape.dim[:]
            for size in sizes:
                shape.dim.add(dim_value=size)
    return model.SerializeToString()


def odd_attribute(rng, attribute):
    match attribute.type:
        case AttributeProto.INT:
            attribute.i = rng.choice([*EDGES, 2**62])
        case AttributeProto.FLOAT:
            attribute.f = rng.choice(REALS)
        case AttributeProto.INTS:
            attribute.ints[:] = odd_shape(rng, attribute.ints)
        case _:
            attribute.s = rng.choice([b"", b"\xff", b"SAME_LOWER"])


def layered_onnx(rng):
    return layered([(rng.choice(LAYERS), rng.randrange(9)) for _ in range(3)])[0]


FILES = {
    "damaged tflite": lambda rng: damaged(rng, tflite_file(rng.choice(PLAIN + QUANTIZED))),
    "damaged onnx": lambda rng: damaged(rng, prepared(rng.choice(all_cases()))[0].SerializeToString()),
    "damaged onnx network": lambda rng: damaged(rng, layered_onnx(rng)),
    "odd tflite": odd_tflite,
    "odd onnx": odd_onnx,
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("seeds", in_two_parts(range(ROUNDS), lambda seed: seed < SAMPLED_ROUNDS))
def test_no_file_gets_past_the_importers_errors(kind, seeds, validator):
    outcomes = set()
    for seed in seeds:
        content = FILES[kind](random.Random(seed))
        try:
            with suppress(ModelError, UnsupportedModelError):
                report = check_model(content, validator, "acl-52.3")
                msgspec.json.encode(report)
                outcomes.add(report.supported)
                compile_model(content, validator)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert {True, False} <= outcomes
