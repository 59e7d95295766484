"""Reads a model file of either format. Needs no device, and opens no path."""

import re
from collections.abc import Iterable

from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.models.errors import ModelError
from opmatrix.models.importer import Shapes
from opmatrix.models.model import Model


def read_model(content: bytes, shapes: Shapes | None = None) -> Model:
    """`shapes` gives inputs their sizes by name; one with symbolic dimensions must have one. Raises ModelError."""
    if content[4:8] == b"TFL3":
        from opmatrix.models.from_tflite.importer import read_tflite

        model = read_tflite(content, shapes or {})
    else:
        from opmatrix.models.from_onnx.importer import OnnxImporter

        model = OnnxImporter(content).read(shapes or {})
    if not model.outputs:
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
