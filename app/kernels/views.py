"""The host's side of view.h: strided views as kernels take them."""

from collections.abc import Iterable, Sequence
from typing import Any

from opmatrix.validation.views import Strided, coalesced, dense


def broadcast(shape: Sequence[int], onto: Sequence[int], unit: int = 1) -> list[Strided]:
    """A dense tensor whose elements lie `unit` apart, seen in the larger shape `onto`."""
    padded = dense((1,) * (len(onto) - len(shape)) + tuple(shape))
    return [(size, stride * unit if own > 1 else 0) for size, (own, stride) in zip(onto, padded, strict=True)]


def view(axes: Iterable[Strided], base: int = 0) -> dict[str, Any]:
    """An index wraps around at the outermost axis, so one that only repeats the rest is left out."""
    outermost, *rest = coalesced(axes)
    kept = rest if rest and outermost[1] == 0 else [outermost, *rest]
    inner_first = [{"size": size, "stride": stride} for size, stride in reversed(kept)]
    return {"rank": len(inner_first), "base": base, "axes": inner_first}


def by_name(axes: Sequence[Any], layout: str) -> tuple[Any, Any, Any, Any]:
    """What belongs to the batch (or filter), height, width and channel axes, from a sequence in the layout's order."""
    first, second, third, fourth = axes
    return (first, second, third, fourth) if layout == "NHWC" else (first, third, fourth, second)


def in_layout(layout: str, batch: list[Any], height: list[Any], width: list[Any], channels: list[Any]) -> list[Any]:
    return batch + (height + width + channels if layout == "NHWC" else channels + height + width)
