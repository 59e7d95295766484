"""Small models with what keeps the public ones off their targets."""

from pathlib import Path

import numpy as np
import pytest

from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects.tflite_tables import default_options
from tests.formats.onnx_files import node, onnx_model

MODELS = Path(__file__).parents[3] / "shared" / "models"


def shared(name):
    if not (MODELS / name).exists():
        pytest.skip("needs the public models")
    return (MODELS / name).read_bytes()


def tensor(shape, dtype="float32", scale=None, varying=(), data=None):
    quantization = scale and FileQuantization(np.float32([scale]), np.int64([0]), 0, False)
    return FileTensor(dtype, tuple(shape), data, quantization=quantization, varying=varying)


def ints(values):
    return tensor(np.shape(values), "int32", data=np.array(values, "int32"))


def weights(*shape, dtype="float32", scale=None):
    return tensor(shape, dtype, scale, data=np.random.default_rng(0).integers(-5, 6, shape).astype(dtype))


def tflite_graph(steps, inputs="x", outputs="y", name="serving_default", **tensors):
    """A step is "OP inputs -> outputs", or that and its options."""
    nodes = []
    for text, attrs in (each if isinstance(each, tuple) else (each, {}) for each in steps):
        (op, *read), written = (side.split() for side in text.split("->"))
        nodes.append(FileNode(written[0], op, "", 1, tuple(read), tuple(written), default_options(op) | attrs, None))
    return FileGraph(name, nodes, tensors, inputs.split(), outputs.split())


def tflite(*arguments, **keywords):
    return write_tflite(FileModel("tflite", b"", [tflite_graph(*arguments, **keywords)], {}))


def onnx(nodes, *arguments, **keywords):
    from onnx.shape_inference import infer_shapes

    return infer_shapes(onnx_model(nodes, *arguments, **keywords), data_prop=True).SerializeToString()


def ultraface():
    """A dilation as SPACE_TO_BATCH_ND, and a reshape that keeps an open batch."""
    steps = [
        "SPACE_TO_BATCH_ND x blocks pads -> a",
        ("CONV_2D a w bias -> b", {"padding": "VALID", "stride_h": 1, "stride_w": 1}),
        "BATCH_TO_SPACE_ND b blocks crops -> c",
        ("SHAPE c -> sizes", {"out_type": "INT32"}),
        ("STRIDED_SLICE sizes zero one one -> batch", {"shrink_axis_mask": 1}),
        ("PACK batch rest two -> shape", {"values_count": 3}),
        "RESHAPE c shape -> y",
    ]
    sizes = {"x": (1, 7, 8, 3), "a": (1, 6, 6, 3), "b": (1, 4, 4, 4), "c": (1, 7, 8, 4)}
    numbers = {"blocks": [2, 2], "pads": [[2, 3], [2, 2]], "crops": [[0, 1], [0, 0]], "zero": [0], "one": [1]}
    return tflite(
        steps,
        **{name: tensor(shape, varying=(0,)) for name, shape in sizes.items()},
        **{name: ints(values) for name, values in (numbers | {"rest": -1, "two": 2}).items()},
        **{name: tensor(shape, "int32") for name, shape in {"sizes": [4], "batch": [], "shape": [3]}.items()},
        w=weights(4, 3, 3, 3),
        bias=weights(4),
        y=tensor((1, 1, 2), varying=(0, 1)),
    )


def deeplab():
    """A resize by 16 before an ARG_MAX, which one step of difference would change."""
    return tflite(
        [("RESIZE_BILINEAR x size -> a", {"align_corners": True}), ("ARG_MAX a axis -> y", {"output_type": "INT64"})],
        x=tensor((1, 3, 4, 21), "uint8", 0.2),
        a=tensor((1, 33, 49, 21), "uint8", 0.2),
        y=tensor((1, 33, 49), "int64"),
        size=ints([33, 49]),
        axis=ints(3),
    )


def minimum(dtype=np.int16, opset=21):
    return onnx([node("Min", "a b", name="least")], {"a": (dtype, ["n", 4]), "b": (dtype, [4])}, opset=opset)
