"""ONNX's Attention and RotaryEmbedding, and onnxruntime's forms of both."""

import math
from collections.abc import Sequence

import ml_dtypes

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.attention import Attention, as_heads, as_rows, hiding, rotated
from opmatrix.compiler.lowering.elementwise import apply, cast, compare, select
from opmatrix.compiler.lowering.indexing import element, iota, write_rows
from opmatrix.compiler.operation import Value
from opmatrix.formats.arrays import NUMPY_TYPES


def attention(b: Builder, n: Operands) -> list[Value]:
    counts = n.attrs.get("q_num_heads", 0), *[n.attrs.get("kv_num_heads", 0)] * 2
    query, key, value = (as_heads(b, n[at], count) for at, count in enumerate(counts))
    past: Value | int = n[4].shape[2] if n.optional(4) else 0
    key, value = _after(b, n.optional(4), key), _after(b, n.optional(5), value)
    masks, keys, dtype = [], key.shape[2], query.dtype
    if mask := n.optional(3):
        mask = hiding(b, mask, dtype) if mask.dtype == "U8" else cast(b, mask, dtype)
        if mask.shape[-1] < keys:
            padding = [*[(0, 0)] * (mask.rank - 1), (0, keys - mask.shape[-1])]
            mask = movement.pad(b, mask, padding, fill=b.constant(-math.inf, dtype))
        masks.append(mask)
    if n.optional(6):
        masks.append(hiding(b, compare(b, "less", iota(b, keys), _by_batch(b, n[6])), dtype))
        past = apply(b, "sub", _by_batch(b, n[6]), query.shape[2])
    before, after = (_reach(n.attrs.get(f"{side}_window_size", -1)) for side in ("left", "right"))
    after, softcap = 0 if n.attrs.get("is_causal") else after, max(n.attrs.get("softcap", 0.0), 0.0)
    whole = Attention(query, key, cast(b, value, dtype), masks, n.attrs.get("scale"), past, before, after, softcap)
    results = [whole.result(b) if n[0].rank == 4 else as_rows(b, whole.result(b)), key, value]
    if n.output_count > 3:
        results.append(cast(b, whole.stages(b)[n.attrs.get("qk_matmul_output_mode", 0)], dtype))
    return results


def projected_attention(b: Builder, n: Operands) -> list[Value]:
    """onnxruntime's Attention, which holds the layer that gives its queries, keys and values."""
    rows = reductions.fully_connected(b, n[0], movement.permute(b, n[1], (1, 0)), n.optional(2))
    return of_projections(b, n, rows, n.optional(3), n.optional(4), n.optional(5))


def of_projections(
    b: Builder, n: Operands, rows: Value, mask: Value | None, past: Value | None, bias: Value | None
) -> list[Value]:
    _require_unset(n, "do_rotary", "past_present_share_buffer")
    parts = movement.split(b, rows, 2, n.attrs.get("qkv_hidden_sizes") or [rows.shape[2] // 3] * 3)
    query, key, value = (as_heads(b, each, n.attrs["num_heads"]) for each in parts)
    pasts = [each.viewed(past.shape[1:]) for each in movement.split(b, past, 0, [1, 1])] if past else [None, None]
    whole = _masked(b, n, query, key, value, pasts, mask, bias)
    present = [b.emit("stack", whole.key, whole.value, axis=0)] if n.output_count > 1 else []
    return [as_rows(b, whole.result(b)), *present]


def multi_head_attention(b: Builder, n: Operands) -> list[Value]:
    if any(n.inputs[8:]):
        raise no_mapping("MultiHeadAttention with a cache that is updated in place")
    given: list[Value] = []
    for packed in filter(None, n.inputs[:3]):
        parts = movement.split(b, packed, 3, [1] * packed.shape[3]) if packed.rank == 5 else []
        given += [each.viewed((*each.shape[:2], math.prod(each.shape[2:]))) for each in parts] or [packed]
    if bias := n.optional(3):
        # Keys and values that are heads already have had their bias.
        widths = [each.shape[2] if each.rank == 3 else each.shape[1] * each.shape[3] for each in given]
        pairs = zip(given, movement.split(b, bias, 0, widths), strict=True)
        given = [apply(b, "add", each, own) if each.rank == 3 else each for each, own in pairs]
    query, key, value = (as_heads(b, each, n.attrs["num_heads"]) for each in given)
    whole = _masked(b, n, query, key, value, [n.optional(6), n.optional(7)], n.optional(4), n.optional(5))
    scores = [cast(b, whole.stages(b)[2], query.dtype)] if n.output_count > 3 else []
    return [as_rows(b, whole.result(b)), whole.key, whole.value, *scores]


def group_query_attention(b: Builder, n: Operands) -> list[Value]:
    """Each batch's cache is filled as far as `seqlens_k` says, and the new keys and values go after that."""
    _require_unset(n, "sliding_window_cache", "kv_cache_bit_width")
    if n.optional(12) or n.optional(13) or any(n.inputs[16:]):
        raise no_mapping("GroupQueryAttention with a quantized cache, or with a length for each query")
    counts, given = (n.attrs["num_heads"], *[n.attrs["kv_num_heads"]] * 2), [each for each in n.inputs[:3] if each]
    if len(given) == 1:
        given = movement.split(b, n[0], 2, [count * n[0].shape[2] // sum(counts) for count in counts])
    query, key, value = (as_heads(b, each, count) for each, count in zip(given, counts, strict=True))
    if n.optional(14):
        epsilons = (n.attrs.get(f"{each}_norm_epsilon", n.attrs.get("qk_norm_epsilon", 1e-6)) for each in "qk")
        query, key = (b.emit("rms_norm", x, n[at], epsilon=next(epsilons)) for x, at in ((query, 14), (key, 15)))
    length, held = key.shape[2], n[3].shape[2] if n.optional(3) else 0
    total, ends = b.scalar(n[6]) or held + length, apply(b, "add", _by_batch(b, n[5]), 1)
    is_first = total == length == query.shape[2]
    past = 0 if is_first else apply(b, "max", apply(b, "sub", ends, length), 0)
    places = apply(b, "add", iota(b, length, 3, 4), past)
    places = places.viewed((places.shape[0], length))
    if n.attrs.get("do_rotary"):
        positions = n.optional(9) or places
        if is_first and n.optional(9):
            positions = apply(b, "add", places, element(b, n[9], 0))
        cos, sin = (movement.gather(b, n[at], positions, 0) for at in (7, 8))
        query, key = (rotated(b, x, cos, sin, bool(n.attrs.get("rotary_interleaved"))) for x in (query, key))
    keys = max(total, held)

    def cached(old: Value | None, new: Value) -> Value:
        if is_first or not (old and held):
            return _lengthened(b, new, keys)
        kept = select(b, compare(b, "less", iota(b, held, 2, 4), past), old, 0)
        return write_rows(b, _lengthened(b, kept, keys), new, places, 2)

    key, value = cached(n.optional(3), key), cached(n.optional(4), value)
    masks = [hiding(b, compare(b, "less", iota(b, keys), ends), query.dtype)]
    masks += [_lengthened(b, n[10], keys, 3)] if n.optional(10) else []
    window, after = n.attrs.get("local_window_size", -1), 0 if n.attrs.get("causal", 1) else None
    sinks = n.optional(11) or (b.constant(0, "F32") if n.attrs.get("smooth_softmax", -1) == 1 else None)
    options = n.attrs.get("scale"), past, _reach(window - 1), after, n.attrs.get("softcap", 0.0), sinks
    whole = Attention(query, key, value, masks, *options)
    if n.output_count > 3:
        raise no_mapping("the scores of GroupQueryAttention")
    return [as_rows(b, whole.result(b)), key, value]


def rotary_embedding(b: Builder, n: Operands) -> Value:
    angles = [movement.gather(b, n[at], n[3], 0) if n.optional(3) else n[at] for at in (1, 2)]
    return _rotary(b, n, angles, n.attrs.get("num_heads", 0))


def rotary_embedding_by_position(b: Builder, n: Operands) -> Value:
    """onnxruntime's, in which a single position is that of the first token."""
    _require_unset(n, "is_packed_batching")
    positions = n[1]
    if positions.rank < 2:
        positions = apply(b, "add", iota(b, n[0].shape[-2], 1, 2), positions.viewed(()))
    angles = [movement.gather(b, n[at], positions, 0) for at in (2, 3)]
    return _rotary(b, n, angles, n.attrs.get("num_heads") or n[0].shape[-1] // (2 * n[2].shape[1]))


def _rotary(b: Builder, n: Operands, angles: Sequence[Value], count: int) -> Value:
    heads, (cos, sin) = as_heads(b, n[0], count), angles
    if (turned := n.attrs.get("rotary_embedding_dim") or heads.shape[3]) != 2 * cos.shape[-1]:
        raise ValueError(f"it has {cos.shape[-1]} angles for {turned} values")
    dst = rotated(b, heads, cos, sin, bool(n.attrs.get("interleaved")))
    return dst if n[0].rank == 4 else as_rows(b, dst)


def _masked(
    b: Builder,
    n: Operands,
    query: Value,
    key: Value,
    value: Value,
    pasts: Sequence[Value | None],
    mask: Value | None,
    bias: Value | None,
) -> Attention:
    """What onnxruntime's Attention and MultiHeadAttention have in common."""
    past = pasts[0].shape[2] if pasts[0] else 0
    key, value, masks = _after(b, pasts[0], key), _after(b, pasts[1], value), [bias] if bias else []
    if mask:
        lowest = float(ml_dtypes.finfo(NUMPY_TYPES[query.dtype]).min)  # type: ignore[no-untyped-call]
        hidden = max(n.attrs.get("mask_filter_value", -10000.0), lowest)
        masks.append(hiding(b, _seen(b, mask, query.shape[0], key.shape[2]), query.dtype, hidden))
    after = 0 if n.attrs.get("unidirectional") and query.shape[2] > 1 else None
    return Attention(query, key, value, masks, n.attrs.get("scale"), past, None, after)


def _seen(b: Builder, mask: Value, batch: int, keys: int) -> Value:
    """A vector holds where each batch's keys end, and then perhaps where they start."""
    if mask.rank in (2, 3):
        return compare(b, "greater", mask.viewed((mask.shape[0], 1, math.prod(mask.shape[1:-1]), mask.shape[-1])), 0)
    if mask.shape not in ((batch,), (2 * batch,)):
        raise no_mapping(f"a mask of the shape {list(mask.shape)}")
    edges = zip(("less", "greater_equal"), movement.split(b, mask, 0, [batch] * (mask.shape[0] // batch)), strict=False)
    first, *second = (compare(b, predicate, iota(b, keys), _by_batch(b, each)) for predicate, each in edges)
    return b.emit("logical_and", first, *second) if second else first


def _after(b: Builder, past: Value | None, new: Value) -> Value:
    return movement.concatenate(b, [past, new], 2) if past else new


def _lengthened(b: Builder, src: Value, length: int, axis: int = 2) -> Value:
    padding = [(0, (length - size) * (at == axis)) for at, size in enumerate(src.shape)]
    return src if src.shape[axis] == length else movement.pad(b, src, padding)


def _by_batch(b: Builder, lengths: Value) -> Value:
    return cast(b, lengths, "S64").viewed((lengths.tensor.size, 1, 1, 1))


def _reach(size: int) -> int | None:
    return size if size >= 0 else None


def _require_unset(n: Operands, *names: str) -> None:
    if name := next(filter(n.attrs.get, names), None):
        raise no_mapping(f"this operator with {name}")
