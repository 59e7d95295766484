"""Model formats in whose own words a matrix file may be written."""

from functools import cache
from importlib import import_module

from opmatrix.matrix.dialects.signature import Dialect


@cache
def dialect(name: str) -> Dialect:
    """`onnx` or `tflite`. Its schema is read only once it is asked for."""
    found: Dialect = import_module(f"{__name__}.{name}_schema").Schema()
    return found
