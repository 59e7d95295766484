"""Tensors on the host: NumPy arrays of stored values. Importable without OpenCL."""

from typing import Any

import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy)
import numpy as np
from numpy.typing import NDArray

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.tensor import Tensor

Array = NDArray[Any]

NUMPY_TYPES: dict[str, np.dtype[Any]] = {name: np.dtype(dtype.storage) for name, dtype in STANDARD_TYPES.items()}
# Only at a model's boundary: the operators within take its booleans as U8.
BOOL = "BOOL"
NUMPY_TYPES[BOOL] = np.dtype(bool)


def byte_size(tensor: Tensor) -> int:
    return tensor.size * NUMPY_TYPES[tensor.dtype].itemsize


def bytes_of(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)
