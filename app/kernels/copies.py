"""The four ways to move values: a strided copy, a transposition, a remapping and a join. Each can requantize."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from math import prod
from typing import Any

from opmatrix.kernels.plan import CHUNK_BYTES, Operand, Plan, Program, ceil_div
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.values import as_float32, bits_token, same_meaning, scale_of, stored_zero, zero_point_of
from opmatrix.kernels.views import view
from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.views import Strided, coalesced, dense

# Below this, most of a tile would be idle.
_LEAST_TRANSPOSED = 16


@dataclass(frozen=True, slots=True)
class Axis:
    """An axis of a remapping, as cl/move.cl describes it. By default it reads `size` positions as they are."""

    size: int
    stride: int
    extent: int = MAX_DIMENSION
    start: int = 0
    step: int = 1
    down: int = 0
    across: int = 0
    block: int = MAX_DIMENSION
    block_stride: int = 0

    @property
    def is_plain(self) -> bool:
        return self.is_linear and self.start == 0 and self.size <= min(self.extent, self.block)

    @property
    def params(self) -> dict[str, int]:
        is_bounded = not self.is_linear or self.start != 0 or self.size > self.extent
        return {**asdict(self), "is_bounded": is_bounded, "has_blocks": self.block < MAX_DIMENSION}

    @property
    def is_linear(self) -> bool:
        return self.step == 1 and not self.down and not self.across


def copy_programs(plan: Plan, operand: Operand) -> list[Program]:
    return [_program(operand, "move.cl"), _transposing(plan, operand)]


def copy_strided(plan: Plan, dst: Operand, src: Operand, axes: Sequence[Strided], base: int = 0) -> None:
    """Fills `dst` in order from a view of `src`."""
    plan.programs.update(copy_programs(plan, src))
    axes = coalesced(axes)
    if not _transposes(plan, dst, src, axes, axes[-1][0], base):
        launch_move(plan, "strided", dst, src, {"view": view(axes, base)})


def copy_padded(plan: Plan, dst: Operand, src: Operand, outer: Sequence[Strided], inner: Strided, base: int) -> None:
    """As copy_strided, but the innermost axis is padded with real zeros to the length that it has in `dst`."""
    (count, stride), padded = inner, dst.shape[-1]
    chunks, rest = divmod(padded, src.lanes)
    is_dense = base == 0 and [step for _, step in coalesced([*outer, inner])] == [1]
    if count == padded:
        copy_strided(plan, dst, src, [*outer, inner], base)
    elif is_dense and not rest:
        launch_move(plan, "pad_rows", dst, src, {"length": count, "chunks": chunks})
    elif stride == 1 or not _transposes(plan, dst, src, [*coalesced(outer), inner], padded, base):
        remap(plan, dst, src, [*(Axis(*axis) for axis in outer), Axis(padded, stride, extent=count)], base=base)


def _transposes(plan: Plan, dst: Operand, src: Operand, axes: Sequence[Strided], padded: int, base: int) -> bool:
    """Plans the copy as a transposition if it is one, of matrices large enough for tiles."""
    contiguous = next((at for at, (_, stride) in enumerate(axes[:-1]) if stride == 1), None)
    if contiguous is None or min(axes[contiguous][0], padded) < _LEAST_TRANSPOSED:
        return False
    to = dense([*(size for size, _ in axes[:-1]), padded])
    batches = [(axes[at][0], axes[at][1], to[at][1]) for at in range(len(axes) - 1) if at != contiguous]
    transpose(plan, dst, src, axes[-1], to[contiguous], batches, src_base=base, padded_rows=padded)
    return True


def transpose(
    plan: Plan,
    dst: Operand,
    src: Operand,
    src_rows: Strided,
    dst_rows: Strided,
    batches: Sequence[tuple[int, int, int]],
    src_base: int = 0,
    dst_base: int = 0,
    padded_rows: int = 0,
) -> None:
    """Turns contiguous rows of `src` into columns of `dst`. A batch axis is (size, src stride, dst stride)."""
    tile, lanes, dst_strides = _tile(plan, src), src.lanes, [stride for _, _, stride in batches]
    rows = max(src_rows[0], padded_rows)
    down, across = ceil_div(rows, tile), ceil_div(dst_rows[0], tile)
    params = {
        "rows": rows,
        "src_rows": src_rows[0],
        "padding": stored_zero(src),
        "columns": dst_rows[0],
        "src_row_stride": src_rows[1],
        "dst_row_stride": dst_rows[1],
        "stores_chunks": not any(size % lanes for size in (rows, dst_rows[1], dst_base, *dst_strides)),
        "tiles_across": across,
        "tiles_down": down,
        "src_batches": view([(size, stride) for size, stride, _ in batches], src_base),
        "dst_batches": view([(size, stride) for size, _, stride in batches], dst_base),
        "requantization": _requantization(src, dst),
    }
    tiles = down * across * prod(size for size, _, _ in batches)
    group_size = plan.traits.largest_group
    plan.launch(_transposing(plan, src), tiles * group_size, [dst.buffer], [src.buffer], params, group_size=group_size)


def remap(
    plan: Plan,
    dst: Operand,
    src: Operand,
    axes: Sequence[Axis],
    mode: str = "constant",
    phases: tuple[int, int] = (1, 1),
    base: int = 0,
) -> None:
    """Fills `dst` in order, padding with real zero. `phases` repeats the axes for each row and column of a block."""
    if phases == (1, 1) and all(axis.is_plain for axis in axes):
        copy_strided(plan, dst, src, [(axis.size, axis.stride) for axis in axes], base)
        return
    plan.programs.update(copy_programs(plan, src))
    merged = _merged(axes, mode)
    remapping = {
        "rank": len(merged),
        "base": base,
        "mode": source_constant("move.cl", mode.upper()),
        "has_phases": phases != (1, 1),
        "per_phase": prod(axis.size for axis in merged),
        "phases_across": phases[1],
        "axes": [axis.params for axis in reversed(merged)],
    }
    launch_move(plan, "remap", dst, src, {"remapping": remapping})


def launch_move(
    plan: Plan,
    kernel: str,
    dst: Operand,
    src: Operand,
    params: dict[str, Any],
    writes: Sequence[str] = (),
    reads: Sequence[str] = (),
) -> None:
    move = {"count": dst.tensor.size, "padding": stored_zero(src), "requantization": _requantization(src, dst)}
    program = _program(src, "move.cl")
    plan.launch(
        program, _chunks(dst), [dst.buffer, *writes], [src.buffer, *reads], {"move": move, **params}, kernel=kernel
    )


def join(plan: Plan, dst: Operand, parts: Sequence[Operand], rows: int) -> None:
    """Each of the `rows` rows of `dst` is one row of each part in turn. Many parts are joined as a tree."""
    most = source_constant("join.cl", "MAX_PARTS")
    if len(parts) > most:
        share = ceil_div(len(parts), most)
        bundles = [parts[start : start + share] for start in range(0, len(parts), share)]
        parts = [_joined(plan, dst, bundle, rows) for bundle in bundles]
    lengths = [part.tensor.size // rows for part in parts]
    params = {
        "count": dst.tensor.size,
        "alternates": lengths == [1, 1],
        "row_length": sum(lengths),
        "is_aligned": not any(length * dst.type.size % CHUNK_BYTES for length in lengths),
        "parts": [
            {"start": start, "length": length, "requantization": _requantization(part, dst)}
            for part, start, length in zip(parts, accumulate(lengths, initial=0), lengths, strict=False)
        ]
        + [{"start": -1}] * (most - len(parts)),
    }
    sources = [*(part.buffer for part in parts), *[None] * (most - len(parts))]
    plan.launch(_program(dst, "join.cl"), _chunks(dst), [dst.buffer], sources, params)


def plain_axes(shape: Sequence[int]) -> list[Axis]:
    return [Axis(size, stride, extent=size) for size, stride in dense(shape)]


def _joined(plan: Plan, dst: Operand, parts: Sequence[Operand], rows: int) -> Operand:
    if len(parts) == 1:
        return parts[0]
    size = sum(part.tensor.size for part in parts)
    bundle = plan.temporary(Tensor(dst.tensor.dtype, (size,), dst.tensor.scale, dst.tensor.zero_point))
    join(plan, bundle, parts, rows)
    return bundle


def _merged(axes: Sequence[Axis], mode: str) -> list[Axis]:
    """Folds each whole, contiguous axis into the one outside it, which makes for longer runs and fewer divisions."""
    merged: list[Axis] = []
    for axis in axes:
        outer = merged[-1] if merged else None
        foldable = outer and (outer.is_plain or (outer.is_linear and mode == "constant"))
        if outer and foldable and axis.is_plain and outer.stride == axis.size * axis.stride:
            size, start = outer.size * axis.size, outer.start * axis.size
            extent, block = (min(limit * axis.size, MAX_DIMENSION) for limit in (outer.extent, outer.block))
            merged[-1] = replace(outer, size=size, stride=axis.stride, start=start, extent=extent, block=block)
        elif axis.size > 1 or not axis.is_plain:
            merged.append(axis)
    return merged or [Axis(1, 1)]


def _program(operand: Operand, file: str, **defines: object) -> Program:
    return Program.of(file, STORED=bits_token(operand.type), QUANTIZABLE=operand.type.size <= 2, **defines)


def _transposing(plan: Plan, operand: Operand) -> Program:
    return _program(operand, "transpose.cl", TILE=_tile(plan, operand), GROUP_SIZE=plan.traits.largest_group)


def _tile(plan: Plan, operand: Operand) -> int:
    # Every device has 32 KiB of local memory.
    return min(64 if operand.type.size < 8 else 32, plan.traits.largest_group)


def _chunks(operand: Operand) -> int:
    return ceil_div(operand.tensor.size, operand.lanes)


def _requantization(src: Operand, dst: Operand) -> dict[str, Any] | None:
    if same_meaning(src, dst):
        return None
    zero_points = {"src_zero_point": zero_point_of(src), "dst_zero_point": zero_point_of(dst)}
    return {"is_needed": True, "scale": as_float32(scale_of(src) / scale_of(dst)), **zero_points}
