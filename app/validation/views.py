"""Where a tensor's elements lie in a buffer. Axes are (size, stride) pairs, outermost first."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

Strided = tuple[int, int]


def dense(shape: Sequence[int]) -> list[Strided]:
    return [(size, prod(shape[axis + 1 :])) for axis, size in enumerate(shape)]


def coalesced(axes: Iterable[Strided]) -> list[Strided]:
    """The same walk over the fewest axes, and at least one."""
    merged: list[Strided] = []
    for size, stride in axes:
        if merged and merged[-1][1] == size * stride:
            merged[-1] = (merged[-1][0] * size, stride)
        elif size > 1:
            merged.append((size, stride))
    return merged or [(1, 1)]


class View(NamedTuple):
    """A walk over a buffer that meets a tensor's elements in their order, whatever the tensor's shape.

    A method that takes the `shape` gives None where strides cannot say its result.
    """

    base: int
    axes: tuple[Strided, ...]

    @classmethod
    def whole(cls, size: int) -> "View":
        return cls(0, ((size, 1),))

    @classmethod
    def along(cls, base: int, groups: Iterable[Iterable[Strided]]) -> "View":
        return cls(base, tuple(coalesced(chain.from_iterable(groups))))

    def by_axis(self, shape: Sequence[int]) -> list[list[Strided]] | None:
        """The parts of the walk that make up each axis."""
        left, groups = list(self.axes), []
        for wanted in reversed(shape):
            group: list[Strided] = []
            while wanted > 1:
                size, stride = left.pop()
                taken = min(size, wanted)
                if max(size, wanted) % taken:
                    return None
                left += [(size // taken, stride * taken)] * (size > taken)
                group, wanted = [(taken, stride), *group], wanted // taken
            groups.append(group or [(1, 0)])
        return groups[::-1]

    def permuted(self, shape: Sequence[int], perm: Sequence[int]) -> "View | None":
        groups = self.by_axis(shape)
        return None if groups is None else View.along(self.base, (groups[axis] for axis in perm))

    def tiled(self, shape: Sequence[int], multiples: Sequence[int]) -> "View | None":
        if (groups := self.by_axis(shape)) is None:
            return None
        return View.along(self.base, ([(times, 0), *group] for times, group in zip(multiples, groups, strict=True)))

    def sliced(self, shape: Sequence[int], slices: Mapping[int, slice]) -> "View | None":
        groups, base = self.by_axis(shape), self.base
        for axis, part in slices.items():
            if (taken := range(shape[axis])[part]) != range(shape[axis]):
                if groups is None or len(groups[axis]) > 1:
                    return None
                stride = groups[axis][0][1]
                groups[axis], base = [(len(taken), stride * taken.step)], base + taken.start * stride
        return None if groups is None else View.along(base, groups)
