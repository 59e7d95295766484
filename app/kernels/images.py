"""The host's side of image.h: how the window kernels see an image, and share it among work-items."""

from collections.abc import Mapping
from functools import partial
from math import gcd
from typing import Any

from opmatrix.kernels.plan import Job, Plan, Program
from opmatrix.kernels.values import stored_token
from opmatrix.kernels.views import by_name
from opmatrix.validation.views import dense


def window_program(plan: Plan, job: Job, file: str, lanes: int, **defines: object) -> tuple[Program, int]:
    """The program that takes `lanes` channels at a time if this image allows it, else the one that takes one.

    A graph builds only what it launches, so there any number in between will do too.
    """
    program = partial(Program.of, file, STORED=stored_token(job.src.type), **defines)
    plan.programs.update(program(LANES=each) for each in (1, lanes))
    is_interleaved = job.attrs["layout"] == "NHWC" and job.src.shape[3] == job.dst.shape[3]
    fitting = gcd(job.src.shape[3], lanes) if is_interleaved else 1
    chosen = fitting if fitting == lanes or plan.traits.chains else 1
    return program(LANES=chosen), chosen


def image(shape: tuple[int, ...], layout: str) -> dict[str, int]:
    (_, batch), (height, row), (width, column), (_, channel) = by_name(dense(shape), layout)
    strides = {"batch_stride": batch, "row_stride": row, "column_stride": column, "channel_stride": channel}
    return {"height": height, "width": width, **strides}


def grid(job: Job, lanes: int, patches: tuple[int, int] | None = None) -> dict[str, int]:
    """A work-item for each `lanes` channels of each pixel of the result, or of so many patches down and across."""
    layout = job.attrs["layout"]
    batch, height, width, channels = by_name(job.dst.shape, layout)
    (rows, columns), bundles = patches or (height, width), channels // lanes
    side = "channels_inside" if layout == "NHWC" else "channels_outside"
    return {"count": batch * rows * columns * bundles, "columns": columns, "rows": rows, side: bundles}


def sweeps(attrs: Mapping[str, Any], window: tuple[int, ...]) -> dict[str, dict[str, int]]:
    axes = zip(window, attrs["stride"], attrs.get("dilation", (1, 1)), attrs["padding"][::2], strict=True)
    down, across = (
        {"size": size, "stride": stride, "dilation": dilation, "start": -padding}
        for size, stride, dilation, padding in axes
    )
    return {"down": down, "across": across}
