"""Cases for the operators that only move values."""

from collections.abc import Iterator
from typing import Any

from opmatrix.probe.values.patterns import Values, among, any_bits, exactly
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape, of_src

_BITS = Values(any_bits)


def _table(names: str, *cases: tuple[Any, ...]) -> Recipe:
    """Each case is the shape of src, then a value for each of the named attributes."""
    outlines = [of_src(shape, _BITS, **dict(zip(names.split(), attrs, strict=True))) for shape, *attrs in cases]
    return lambda setting: outlines


def _weights_reshape(setting: Setting) -> Iterator[Outline]:
    cases = [((1, 1, 1, 1), 1), ((5, 3, 2, 7), 1), ((6, 2, 3, 5), 3), ((32, 1, 1, 64), 2), ((67, 3, 3, 17), 1)]
    for shape, groups in cases:
        yield Outline({"weights": shape}, {"groups": groups}, {"weights": _BITS})
        if "bias" in setting.types:
            yield Outline({"weights": shape, "bias": shape[:1]}, {"groups": groups}, {"weights": _BITS, "bias": _BITS})


# Shape, block and margins. Each shape is one that batch_to_space takes and space_to_batch gives.
_BATCH_BLOCKS: list[tuple[Shape, tuple[int, int], tuple[int, int, int, int]]] = [
    ((1, 1, 1, 1), (1, 1), (0, 0, 0, 0)),
    ((6, 3, 5, 3), (2, 3), (0, 0, 0, 0)),
    ((12, 5, 4, 17), (3, 2), (1, 4, 0, 3)),
    ((8, 7, 9, 32), (2, 2), (0, 1, 2, 0)),
    ((3, 3, 37, 1), (3, 1), (2, 0, 0, 4)),
]


def _batch_to_space(setting: Setting) -> Iterator[Outline]:
    for shape, block, crops in _BATCH_BLOCKS:
        yield of_src(shape, _BITS, block=block, crops=crops)
    for shape, block, crops in _BATCH_BLOCKS[1:3]:
        values = {"src": _BITS, "block_shape": Values(exactly(*block))}
        yield Outline({"src": shape, "block_shape": (2,)}, {"crops": crops}, values)


def _space_to_batch(setting: Setting) -> Iterator[Outline]:
    for (batch, height, width, channels), (down, across), padding in _BATCH_BLOCKS:
        shape = (
            batch // (down * across),
            height * down - sum(padding[:2]),
            width * across - sum(padding[2:]),
            channels,
        )
        yield of_src(shape, _BITS, block=(down, across), padding=padding)


# The shape that the parts have in common, an axis, and each part's size along it.
_PARTS: list[tuple[Shape, int, list[int]]] = [
    ((1,), 0, [1]),
    ((1,), -1, [17, 1, 31]),
    ((5, 1), 1, [16, 48]),
    ((1, 3, 7), 0, [2, 5]),
    ((3, 1, 32), -2, [1, 4, 2, 3]),
    ((2, 7, 3, 1), 3, [3, 16, 5]),
    ((2, 1, 3, 1, 2, 5), 3, [2, 1, 3]),
    ((3, 1, 5), 1, [index % 3 + 1 for index in range(23)]),
    ((67, 1), -1, [64, 33]),
]


def _with_size(shape: Shape, axis: int, size: int) -> Shape:
    return tuple(size if at == axis % len(shape) else each for at, each in enumerate(shape))


def _concatenate(setting: Setting) -> Iterator[Outline]:
    for shape, axis, sizes in _PARTS:
        yield Outline({"src": [_with_size(shape, axis, size) for size in sizes]}, {"axis": axis}, {"src": _BITS})


def _split(setting: Setting) -> Iterator[Outline]:
    for shape, axis, sizes in _PARTS:
        yield of_src(_with_size(shape, axis, sum(sizes)), _BITS, axis=axis, sizes=sizes)


def _stack(setting: Setting) -> Iterator[Outline]:
    cases = [((), 3, 0), ((17,), 1, 1), ((3, 32), 2, 1), ((5, 7), 3, -1), ((2, 3, 1, 2, 5), 4, -4), ((2, 9), 21, 0)]
    for shape, count, axis in [*cases, ((37, 48), 2, -3)]:
        yield Outline({"src": [shape] * count}, {"axis": axis}, {"src": _BITS})


def _pad(setting: Setting) -> Iterator[Outline]:
    yield of_src((), _BITS, padding=[])
    yield of_src((17,), _BITS, padding=[[16, 3]])
    yield of_src((3, 5), _BITS, padding=[[0, 0], [0, 0]])
    yield of_src((2, 5, 7, 16), _BITS, padding=[[0, 0], [2, 1], [0, 6], [0, 0]])
    yield of_src((2, 3, 2, 3, 2, 4), _BITS, padding=[[1, 0], [0, 2], [1, 1], [1, 0], [0, 1], [3, 2]])
    yield of_src((3, 19, 48), _BITS, padding=[[0, 0], [1, 1], [16, 32]])
    if setting.choices["mode"] != "reflect":
        yield of_src((1, 3), _BITS, padding=[[1, 1], [3, 3]])
    if setting.choices["mode"] == "constant":
        yield of_src((2, 1), _BITS, padding=[[5, 0], [17, 20]])


def _gather(setting: Setting) -> Iterator[Outline]:
    cases: list[tuple[Shape, Shape, int]] = [
        ((1,), (), 0),
        ((7, 17), (), 0),
        ((11, 32), (3, 5), 0),
        ((5, 37), (67,), -1),
        ((3, 7, 5), (2, 4), 1),
        ((2, 3, 5, 2), (2, 1, 3), -2),
        ((300, 48), (41,), 0),
    ]
    for shape, indices, axis in cases:
        lowest = -shape[axis] if setting.types["indices"].lowest else 0
        values = {"src": _BITS, "indices": Values(among(*range(lowest, shape[axis])))}
        yield Outline({"src": shape, "indices": indices}, {"axis": axis}, values)


def _select(setting: Setting) -> Iterator[Outline]:
    values = {"condition": Values(among(0, 0, 0, 1, 128, 255)), "src0": _BITS, "src1": _BITS}
    cases: list[tuple[Shape, Shape, Shape]] = [
        ((), (), ()),
        ((17,), (17,), (17,)),
        ((5, 1), (5, 32), (32,)),
        ((3, 7), (1,), (2, 1, 7)),
        ((2, 1, 3, 1, 1, 5), (3, 1, 2, 1, 1), (3, 5)),
        ((3, 1031), (3, 1031), (3, 1031)),
    ]
    for shapes in cases:
        yield Outline(dict(zip(values, shapes, strict=True)), values=values)


RECIPES: dict[str, Recipe] = {
    "weights_reshape": _weights_reshape,
    "batch_to_space": _batch_to_space,
    "space_to_batch": _space_to_batch,
    "concatenate": _concatenate,
    "split": _split,
    "stack": _stack,
    "pad": _pad,
    "gather": _gather,
    "select": _select,
    "depth_to_space": _table(
        "block", ((1, 1, 1, 1), 1), ((2, 3, 5, 4), 2), ((1, 3, 3, 45), 3), ((2, 5, 7, 64), 2), ((1, 3, 32, 8), 2)
    ),
    "space_to_depth": _table(
        "block", ((1, 1, 1, 1), 1), ((2, 6, 10, 1), 2), ((1, 9, 3, 5), 3), ((2, 10, 14, 16), 2), ((1, 6, 64, 2), 2)
    ),
    "channel_shuffle": _table(
        "groups", ((1, 1, 1, 1), 1), ((2, 3, 5, 15), 3), ((1, 3, 3, 7), 7), ((2, 4, 8, 32), 2), ((1, 3, 7, 136), 8)
    ),
    "reshape": _table(
        "shape", ((), [1, 1]), ((1,), []), ((17,), [1, -1]), ((6, 35), [2, 3, 1, 5, -1, 1]), ((4, 7, 64), [28, 64])
    ),
    "permute": _table(
        "perm",
        ((), []),
        ((17,), [0]),
        ((3, 5), [-1, 0]),
        ((5, 3, 32), [1, 0, 2]),
        ((2, 3, 2, 5, 3, 4), [4, 0, 5, 2, 1, 3]),
        ((2, 9, 11, 3), [0, 3, 1, 2]),
        ((2, 33, 5, 7), [0, 2, 3, 1]),
        ((35, 3, 37), [2, 1, 0]),
        ((67, 131), [1, 0]),
        ((2, 128, 80), [0, 2, 1]),
    ),
    "strided_slice": _table(
        "starts ends strides",
        ((), [], [], []),
        ((17,), [-1], [-100], [-1]),
        ((7, 32), [1], [6], [2]),
        ((5, 67), [0, 3], [5, 2**31 - 1], [1, 1]),
        ((3, 9, 64), [-100, 7, 16], [100, -9, 48], [1, -3, 1]),
        ((3, 4, 2, 5, 3, 7), [1, -1, 0, 4, 0, 6], [3, 0, 2, -6, 1, 0], [1, -2, 1, -1, 5, -2]),
        ((37, 131), [0, 1], [37, 131], [1, 2]),
    ),
    "tile": _table(
        "multiples",
        ((), []),
        ((1,), [17]),
        ((3, 5), [1, 1]),
        ((3, 32), [5, 2]),
        ((7, 1, 17), [1, 3, 3]),
        ((2, 1, 3, 2, 1, 3), [2, 3, 1, 2, 2, 3]),
    ),
}
