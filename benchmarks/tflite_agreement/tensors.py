"""Random tensors for a .tflite file: mostly as a converter writes them, and now and then as none would."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from opmatrix.formats.graph import FileQuantization, FileTensor

Shape = Sequence[int]

# How often each is a node's type.
_TYPES = {
    "int8": 32, "float32": 26, "uint8": 11, "int16": 13, "int32": 8, "int64": 3, "float16": 3, "bool": 2, "uint32": 1,
    "float64": 1,
}  # fmt: skip
QUANTIZED = ("int8", "uint8", "int16")
_ACTIVATIONS = ("NONE",) * 9 + ("RELU", "RELU", "RELU6", "RELU6", "RELU_N1_TO_1", "TANH")


class Node(NamedTuple):
    """An absent input is None."""

    op: str
    inputs: Sequence[FileTensor | None]
    outputs: Sequence[FileTensor]
    attrs: dict[str, Any]


def scales_of(tensor: FileTensor) -> Any:
    return tensor.quantization.scales if tensor.quantization else np.ones(1)


class Draw:
    """The choices of one node, whose main type is `dtype`."""

    def __init__(self, rng: Random) -> None:
        self.rng, self.numbers = rng, np.random.default_rng(rng.getrandbits(32))
        self.dtype = self.any_type()

    def any_type(self) -> str:
        return self.rng.choices(list(_TYPES), list(_TYPES.values()))[0]

    def pick(self, *choices: Any) -> Any:
        return self.rng.choice(choices)

    def chance(self, probability: float = 0.5) -> bool:
        return self.rng.random() < probability

    def activation(self) -> dict[str, str]:
        return {"fused_activation_function": self.pick(*_ACTIVATIONS)}

    def rank(self, least: int = 1) -> int:
        return max(least, self.rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 5, 5, 6)))

    def batch(self) -> int:
        return self.rng.choice((1, 1, 1, 1, 2, 3))

    def shape(self, least_rank: int = 0, rank: int | None = None) -> list[int]:
        """One in twenty has a long axis."""
        rank = self.rank(least_rank) if rank is None else rank
        shape = [self.pick(1, 2, 3, 4, 5, 6, 8, 12) if rank < 5 else self.rng.randint(1, 4) for _ in range(rank)]
        if rank >= 3:
            shape[0] = self.batch()
        if rank and self.chance(0.05):
            shape = [min(size, 2) for size in shape]
            shape[self.rng.randrange(rank)] = self.pick(100, 300, 1000, 4096, 5000, 70000 if rank < 5 else 64)
        return shape

    def axis(self, rank: int) -> int:
        return self.rng.randrange(rank) - rank * self.chance(0.25)

    def quantization(self, dtype: str, scale: float = 0) -> FileQuantization | None:
        """Wider integers have none, unless a scale is asked for."""
        if not scale and (dtype not in QUANTIZED or self.chance(0.02)):
            return None
        is_symmetric = bool(scale) or (dtype == "int16" and self.chance(0.97))
        zero = 0 if is_symmetric else self.pick(0, -128, self.rng.randint(-128, 127)) + 128 * (dtype == "uint8")
        spread = 4 if self.chance(0.08) else 1
        scale = scale or 10 ** self.rng.uniform(-spread, spread) * (2e-4 if dtype == "int16" else 0.03)
        if self.chance(0.1) and not is_symmetric:
            scale = 2.0 ** round(np.log2(scale))
        return FileQuantization(np.array([scale], "float32"), np.array([zero], "int64"), 0, False)

    def tensor(self, shape: Shape, dtype: str = "", constant: float = 0) -> FileTensor:
        dtype = dtype or self.dtype
        # Nothing is zero, so that it may be divided by.
        data = self.numbers.integers(1, 4, shape).astype(dtype) if self.chance(constant) else None
        return FileTensor(dtype, tuple(shape), data, quantization=self.quantization(dtype))

    def like(self, source: FileTensor, shape: Shape, constant: float = 0) -> FileTensor:
        """Mostly with the same quantization, as an operator that only moves values has."""
        drawn = self.tensor(shape, source.dtype, constant)
        return drawn._replace(quantization=source.quantization) if self.chance(0.8) else drawn

    def parameter(self, values: Any, constant: float = 0.88, wide: float = 0.06) -> FileTensor:
        """A shape, an axis or the like. One that is not constant has the form `fed`, and keeps the values to feed."""
        data = np.asarray(values, "int64" if self.chance(wide) else "int32")
        return FileTensor(data.dtype.name, data.shape, data, "dense" if self.chance(constant) else "fed")

    def weights(self, shape: Shape, axis: int, constant: float = 0.9) -> FileTensor:
        dtype = "int8" if self.dtype == "int16" or (self.dtype == "float32" and self.chance(0.12)) else self.dtype
        weights = self.tensor(shape, self.any_type() if self.chance(0.02) else dtype, constant)
        if weights.dtype != "int8" or self.chance(0.06):
            return weights
        scales = 10 ** self.numbers.uniform(-3, -1.5, shape[axis] if self.chance() else 1)
        return weights._replace(
            quantization=FileQuantization(
                scales.astype("float32"), np.zeros(scales.size, "int64"), axis * (scales.size > 1), False
            )
        )

    def bias(self, source: FileTensor, weights: FileTensor, length: int) -> FileTensor | None:
        if self.chance(0.12):
            return None
        if source.dtype not in QUANTIZED:
            return self.tensor([length], constant=0.94)
        bias = self.tensor([length], "int64" if source.dtype == "int16" and self.chance(0.75) else "int32", 0.94)
        scales = (scales_of(source)[0] * scales_of(weights)).astype("float32")
        return bias._replace(quantization=FileQuantization(scales, np.zeros(scales.size, "int64"), 0, False))
