"""Reads a model file of either format. Needs no device, and opens no path."""

import re
from collections.abc import Iterable, Mapping

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel
from opmatrix.matrix.bounds import MAX_DIMENSION

Shapes = Mapping[str, tuple[int, ...]]


def read_model(content: bytes) -> FileModel:
    """Raises ModelError."""
    if content[4:8] == b"TFL3":
        from opmatrix.formats.tflite_file import read_tflite as read
    else:
        from opmatrix.formats.onnx_file import read_onnx as read
    model = read(content)
    if not model.graphs or not model.graphs[0].outputs:
        raise ModelError("the model has no outputs")
    return model


def parse_shapes(texts: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """Reads `name=1,3,320,320`. The sizes may also be in brackets, or joined by `x`."""
    shapes: dict[str, tuple[int, ...]] = {}
    for text in texts:
        name, _, listed = text.rpartition("=")
        sizes = [size.strip() for size in re.split("[,x]", listed.strip("[]() "))]
        if not name or not all(re.fullmatch("[0-9]{1,10}", size) and 1 <= int(size) <= MAX_DIMENSION for size in sizes):
            raise ModelError(
                f"{text[:200]!r} is no shape; expected a name and sizes above zero, as in input=1,3,320,320"
            )
        shape = tuple(map(int, sizes))
        if shapes.setdefault(name.strip(), shape) != shape:
            raise ModelError(f"two different shapes are given for {name!r}")
    return shapes
