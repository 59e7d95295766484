"""Puts a product's operands in the form that cl/gemm.cl reads: channels last, in whole chunks."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opmatrix.kernels.copies import copy_padded, copy_programs
from opmatrix.kernels.elementwise import apply, as_stored
from opmatrix.kernels.plan import SECTOR_CHUNKS, Operand, Plan, round_up
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.views import Strided, coalesced, dense


class Slide(NamedTuple):
    """How the window moves along one axis of an input of `extent` positions, to give `pixels` results."""

    extent: int
    pixels: int
    taps: int = 1
    stride: int = 1
    start: int = 0
    dilation: int = 1

    @property
    def is_pointwise(self) -> bool:
        return self.pixels == self.extent and (self.taps, self.stride, self.start) == (1, 1, 0)

    @property
    def leaves_input(self) -> bool:
        reach = (self.taps - 1) * self.dilation
        last = self.start + (self.pixels - 1) * self.stride
        return self.start + min(reach, 0) < 0 or last + max(reach, 0) >= self.extent


def by_rows(matrices: Operand, turn: bool) -> tuple[list[Strided], Strided]:
    """The axes that lead to each row, or to each column if `turn`, and the axis along it."""
    *outer, first, second = dense(matrices.shape)
    return [*outer, second if turn else first], first if turn else second


def channels_last(plan: Plan, src: Operand, pixels: Sequence[Strided], channels: Strided) -> Operand:
    """An input as it is if its channels come last. One that must be copied anyway is padded to whole chunks too."""
    is_dense = coalesced([*pixels, channels]) == [(src.tensor.size, 1)]
    return packed(plan, src, pixels, channels, 1 if is_dense else src.lanes)


def in_whole_chunks(plan: Plan, src: Operand) -> Operand:
    *pixels, channels = dense(src.shape)
    return packed(plan, src, pixels, channels, src.lanes)


def packed(
    plan: Plan, operand: Operand, outer: Sequence[Strided], channels: Strided, lanes: int, base: int = 0
) -> Operand:
    """A view of the operand made dense, its channels padded with real zeros to a multiple of `lanes`."""
    count = channels[0]
    shape = (*(size for size, _ in outer), round_up(count, lanes))
    described = replace(operand.tensor, shape=shape)
    plan.programs.update(copy_programs(plan, operand))
    if base == 0 and shape[-1] == count and coalesced([*outer, channels]) == [(described.size, 1)]:
        return Operand(operand.buffer, described)
    # Values keep their scales, so the copy need not know them.
    src = Operand(operand.buffer, replace(operand.tensor, scale=None))
    dst = plan.temporary(replace(described, scale=None))
    copy_padded(plan, dst, src, outer, channels, base)
    return Operand(dst.buffer, described)


def in_whole_sectors(plan: Plan, weights: Operand, filters: int) -> tuple[Operand, int]:
    """The weights with each filter starting on a sector, and the chunks from one to the next."""
    length, lanes = weights.tensor.size // filters, weights.lanes
    if length > lanes:
        weights = packed(plan, weights, [(filters, length)], (length, 1), SECTOR_CHUNKS * lanes)
    return weights, weights.tensor.size // filters // lanes


def as_wide_as(plan: Plan, weights: Operand, src: Operand) -> Operand:
    """Both sides need as many elements in a chunk, so 8-bit weights are widened for 16-bit inputs."""
    if weights.type.size == src.type.size:
        return weights
    wide = plan.temporary(Tensor("S16", weights.shape))
    apply(plan, "copy", wide, [as_stored(weights)])
    return Operand(wide.buffer, replace(weights.tensor, dtype="QSYMM16"))
