"""Attention and rotary embeddings. Heads are [batch, heads, length, depth], and a mask is added to the scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import activate, apply, cast, chained, compare, scaled, select, widened
from opmatrix.compiler.lowering.indexing import iota
from opmatrix.compiler.lowering.movement import concatenate, expand, permute, reverse, split, take_slices
from opmatrix.compiler.lowering.reductions import matmul, reduce
from opmatrix.compiler.operation import Value


def as_heads(b: Builder, rows: Value, heads: int) -> Value:
    """From [batch, length, heads * depth], unless it is heads already."""
    if rows.rank == 4:
        return rows
    batch, length, width = rows.shape
    return permute(b, rows.viewed((batch, length, heads, width // heads)), (0, 2, 1, 3))


def as_rows(b: Builder, heads: Value) -> Value:
    batch, count, length, depth = heads.shape
    return permute(b, heads, (0, 2, 1, 3)).viewed((batch, length, count * depth))


def hiding(b: Builder, is_seen: Value, dtype: str, hidden: float = -math.inf) -> Value:
    return select(b, is_seen, b.constant(0, dtype), hidden)


@dataclass(frozen=True, slots=True)
class Attention:
    """Query i stands at `past` + i, which may differ by batch. It sees the keys that lie at most `before` and `after`
    that, where these are given. `sinks` are a further score for each head, with no value."""

    query: Value
    key: Value
    value: Value
    masks: Sequence[Value] = ()
    scale: float | None = None
    past: Value | int = 0
    before: int | None = None
    after: int | None = None
    softcap: float = 0.0
    sinks: Value | None = None

    def result(self, b: Builder) -> Value:
        if self.softcap or self.sinks:
            return cast(b, matmul(b, self.stages(b)[-1], self._for_each_query(b, self.value)), self.query.dtype)
        is_causal = self.after is not None and isinstance(self.past, int)
        attrs = {"causal": True, "past": self.past + self.after} if is_causal else {}  # type: ignore[operator]
        mask = self._mask(b, None if is_causal else self.after)
        return b.emit("attention", self.query, self.key, self.value, mask, scale=self._scale, **attrs)

    def stages(self, b: Builder) -> list[Value]:
        """In F32: the scores, the same when capped, then masked, and the weights. The operator writes none of them."""
        query = scaled(b, widened(b, self.query), self._scale)
        capped = scores = matmul(b, query, self._for_each_query(b, self.key), transpose1=True)
        if self.softcap:
            capped = scaled(b, activate(b, scaled(b, scores, 1 / self.softcap), "tanh"), self.softcap)
        mask = self._mask(b, self.after)
        every = masked = apply(b, "add", capped, widened(b, mask)) if mask else capped
        if self.sinks:
            sinks = widened(b, self.sinks).viewed((self.sinks.tensor.size, 1, 1))
            every = concatenate(b, [masked, expand(b, sinks, (*masked.shape[:3], 1))], 3)
        weights = b.emit("softmax", every, axis=3)
        weights = take_slices(b, weights, {3: slice(-1)}) if self.sinks else weights
        if mask:
            sees_none = compare(b, "equal", reduce(b, "max", mask, [-1], True), -math.inf)
            weights = select(b, sees_none, 0, weights)
        return [scores, capped, masked, weights]

    @property
    def _scale(self) -> float:
        return self.scale or self.query.shape[3] ** -0.5

    def _for_each_query(self, b: Builder, shared: Value) -> Value:
        (batch, heads, *matrix), wanted = shared.shape, self.query.shape[1]
        repeated = expand(b, widened(b, shared).viewed((batch, heads, 1, *matrix)), (wanted // heads, 1, 1))
        return repeated.viewed((batch, wanted, *matrix))

    def _mask(self, b: Builder, after: int | None) -> Value | None:
        masks, dtype = list(self.masks), self.query.dtype
        for predicate, reach, sign in (("greater_equal", self.before, -1), ("less_equal", after, 1)):
            if reach is not None:
                places = apply(b, "add", iota(b, self.query.shape[2], 0, 2), self.past)
                edges = apply(b, "add", places, sign * min(reach, 1 << 32))
                masks.append(hiding(b, compare(b, predicate, iota(b, self.key.shape[2]), edges), dtype))
        return chained(b, "add", masks) if masks else None


def rotated(b: Builder, heads: Value, cos: Value, sin: Value, is_interleaved: bool) -> Value:
    """Turns pairs of a head's first values by angles that are [batch or 1, length, pairs]."""
    (batch, length, pairs), depth = cos.shape, heads.shape[3]
    turning, *rest = split(b, heads, 3, [2 * pairs, depth - 2 * pairs]) if 2 * pairs != depth else [heads]
    axis, pair, one = (4, (pairs, 2), (pairs, 1)) if is_interleaved else (3, (2, pairs), (1, pairs))
    src = turning.viewed((*heads.shape[:3], *pair))
    cos, sin = (cast(b, each, heads.dtype).viewed((batch, 1, length, *one)) for each in (cos, sin))
    signed = apply(b, "mul", sin, b.constant([-1, 1], heads.dtype).viewed((1, 2) if is_interleaved else (2, 1)))
    dst = apply(b, "add", apply(b, "mul", src, cos), apply(b, "mul", reverse(b, src, [axis]), signed))
    return concatenate(b, [dst.viewed(turning.shape), *rest], 3)
