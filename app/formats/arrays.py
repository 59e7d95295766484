"""Tensors on the host: NumPy arrays of stored values. Importable without OpenCL."""

from collections.abc import Sequence
from math import prod
from typing import Any

import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy)
import numpy as np
from numpy.typing import NDArray

from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor

Array = NDArray[Any]

NUMPY_TYPES: dict[str, np.dtype[Any]] = {name: np.dtype(dtype.storage) for name, dtype in STANDARD_TYPES.items()}
# Only at a model's boundary: the operators within take its booleans as U8.
BOOL = "BOOL"
NUMPY_TYPES[BOOL] = np.dtype(bool)


def byte_size(tensor: Tensor) -> int:
    return tensor.size * NUMPY_TYPES[tensor.dtype].itemsize


def shaped(array: Array, shape: Sequence[int], field: str) -> Array:
    """NumPy refuses a shape of too many elements even if one of its sizes is 0. Raises ConfigError."""
    if not array.size and prod(filter(None, shape)) > MAX_DIMENSION:
        raise ConfigError(field, f"the sizes of {list(shape)} are too large, even for an empty tensor")
    return array.reshape(shape)


def bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)
