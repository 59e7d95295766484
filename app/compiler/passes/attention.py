"""Recognises attention as exporters write it: a product, scaling and masking, a softmax, and another product."""

from collections.abc import Sequence
from math import isfinite, prod
from typing import Any

import ml_dtypes
import numpy as np

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import chained, select
from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.program import Program
from opmatrix.formats.arrays import NUMPY_TYPES

# Adding a score to this leaves it as it is, so putting it in a score's place is the same as adding it.
_HIDDEN = -1e30
# What each constant mask comes to, by its identity and its tensor. Every layer may make the same one again.
_Masks = dict[object, dict[str, Any] | None]


def use_attention(program: Program, roots: Sequence[Value]) -> None:
    masks: _Masks = {}
    for operation in program.needed(roots):
        if operation.op == "matmul" and operation.dst.dtype in FLOATS and not operation.attrs["transpose0"]:
            found = _Matcher(program, operation, masks).attention()
            if found and found.call():
                program.define(found)


class _Matcher:
    """Walks back from the second product."""

    def __init__(self, program: Program, last: Operation, masks: _Masks) -> None:
        self._program, self._last, self._builder = program, last, Builder(program, last.node)
        self._matrix, self._seen = last.src.shape[-2:], masks
        self._scale, self._masks, self._batches = 1.0, list[Value](), last.dst.shape[:-2]

    def attention(self) -> Operation | None:
        softmax, if_masked = self._softmax(self._last.src)
        if not softmax or softmax.attrs["axis"] % softmax.src.rank != softmax.src.rank - 1:
            return None
        first = self._source(self._unscaled(self._unmasked(softmax.src)))
        if not first or first.op != "matmul" or first.attrs["transpose0"] or softmax.attrs.get("beta", 1) != 1:
            return None
        query, key = map(self._unscaled, first.operands)
        value = self._last.operands[1]
        key = key if first.attrs["transpose1"] else self._turned(key)
        value = self._turned(value) if self._last.attrs["transpose1"] else value
        operands, count = (query, key, value, self._last.dst), prod(self._batches)
        if any(prod(each.shape[:-2]) != count for each in (*operands, first.dst, self._last.src)):
            return None
        heads = (prod(self._batches[:-1]), prod(self._batches[-1:]))
        query, key, value, dst = (each.viewed((*heads, *each.shape[-2:])) for each in operands)
        if any(mask.dtype != dst.dtype for mask in self._masks):
            return None
        mask = chained(self._builder, "add", self._masks) if self._masks else None
        attrs = {"scale": self._scale, "if_masked": if_masked}
        found = Operation("attention", (query, key, value, mask), (dst,), attrs, self._last.node)
        causal = self._causal(mask) if mask and mask.constant else None
        return found.replaced(inputs=(query, key, value), attrs=attrs | causal) if causal else found

    def _source(self, value: Value) -> Operation | None:
        """What computes these scores or weights, in whichever float type."""
        producer = self._program.producer(value)
        while producer and producer.op == "cast" and producer.src.dtype in FLOATS:
            producer = self._program.producer(producer.src)
        is_plain = producer and producer.attrs.get("activation", "none") == "none"
        return producer if producer and is_plain and producer.dst.shape[-2:] == self._matrix else None

    def _softmax(self, weights: Value) -> tuple[Operation | None, str]:
        """PyTorch puts zeros where a softmax gives NaN, for the queries that see no key."""
        source, if_masked = self._source(weights), "nan"
        if source and source.op == "select":
            condition, chosen, other = source.operands
            test = self._program.producer(condition)
            is_nan = test and test.attrs.get("predicate") == "not_equal" and {x.id for x in test.operands} == {other.id}
            source, if_masked = self._source(other) if is_nan and self._builder.scalar(chosen) == 0 else None, "zero"
        return source if source and source.op == "softmax" else None, if_masked

    def _unmasked(self, scores: Value) -> Value:
        while (source := self._source(scores)) and (parts := self._scores_and_mask(source)):
            is_alike = not self._masks or source.dst.shape[:-2] == self._batches
            if not is_alike or parts[0].tensor.size != source.dst.tensor.size:
                break
            scores, self._batches = parts[0], source.dst.shape[:-2]
            self._masks.append(parts[1])
        return scores

    def _scores_and_mask(self, source: Operation) -> tuple[Value, Value] | None:
        if source.op == "add":
            left, right = source.operands
            return (right, left) if self._are_scores(right) and not self._are_scores(left) else (left, right)
        if source.op == "select":
            condition, *sides = source.operands
            for at, side in enumerate(sides):
                if (self._builder.scalar(side) or 0) <= _HIDDEN:
                    return sides[1 - at], select(self._builder, condition, *((side, 0), (0, side))[at])
        return None

    def _are_scores(self, value: Value) -> bool:
        source = self._source(value)
        while source and source.op in ("mul", "div"):
            source = self._source(max(source.operands, key=lambda each: each.tensor.size))
        return bool(source and source.op == "matmul")

    def _unscaled(self, value: Value, may_be_split: bool = True) -> Value:
        """Moves constant factors into the scale, also from before the permute that splits the heads."""
        while (source := self._program.producer(value)) and source.op in ("mul", "div") and not source.attrs:
            operand, number = source.operands[:: -1 if source.op == "mul" and source.src.constant else 1]
            factor = self._builder.scalar(number)
            if not factor or not isfinite(factor) or operand.tensor.size != value.tensor.size:
                break
            self._scale *= factor if source.op == "mul" else 1 / factor
            value = operand.described(value.tensor)
        if not may_be_split or not source or source.op != "permute":
            return value
        inner = self._unscaled(source.src, may_be_split=False)
        return (
            value
            if inner == source.src
            else self._builder.emit("permute", inner, **source.attrs).described(value.tensor)
        )

    def _turned(self, matrices: Value) -> Value:
        rank = matrices.rank
        return self._builder.emit("permute", matrices, perm=[*range(rank - 2), rank - 1, rank - 2])

    def _causal(self, mask: Value) -> dict[str, Any] | None:
        """The attributes that hide the same keys as a constant mask."""
        if mask.shape[-2:] != self._matrix:
            return None
        if (key := (self._program.identity(mask), mask.tensor)) not in self._seen:
            self._seen[key] = self._read_as_causal(mask)
        return self._seen[key]

    def _read_as_causal(self, mask: Value) -> dict[str, Any] | None:
        values = self._program.data(mask)
        past = int(np.count_nonzero(values.reshape(-1, self._matrix[1])[0] == 0)) - 1
        lowest = ml_dtypes.finfo(NUMPY_TYPES[mask.dtype]).min  # type: ignore[no-untyped-call]
        is_causal = np.where(np.tri(self._matrix[0], self._matrix[1], past), values == 0, values <= lowest).all()
        return {"causal": True, "past": past} if is_causal and past >= 0 else None
