"""Plans pooling and resizing."""

import numpy as np

from opmatrix.kernels.images import grid, image, sweeps, window_program
from opmatrix.kernels.plan import CHUNK_BYTES, Job, Operand, Plan
from opmatrix.kernels.reductions import over_pixels, reduce_axis, reduce_programs
from opmatrix.kernels.values import has_wide_range, same_meaning, scale_of, writing, zero_point_of
from opmatrix.kernels.views import by_name

_MOST_LANES = 8
_SAMPLE = np.dtype([("first", np.uint32), ("second", np.uint32), ("weight", np.float32)])


def plan_pool2d(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    whole = None if src.type.is_float else "int" if src.type.encoding == "int" else "uint"
    program, lanes = window_program(
        plan, job, "pool.cl", _lanes(src), KIND=attrs["kind"].upper(), WHOLE=whole, WIDE_RANGE=has_wide_range(src.type)
    )
    if reduction := {"max": "max", "average": "mean"}.get(attrs["kind"]):
        # A window over the whole image has too few results to keep a device busy, one work-item each.
        plan.expect(reduce_programs(plan, reduction, dst, src))
        if attrs["window"] == by_name(src.shape, layout)[1:3] and not any(attrs["padding"]):
            reduce_axis(plan, reduction, dst, src, over_pixels(src, layout))
            return
    items = grid(job, lanes)
    params = {
        "grid": items,
        "src": image(src.shape, layout),
        **sweeps(attrs, attrs["window"]),
        "excludes_padding": attrs["exclude_padding"],
        "zero_point": zero_point_of(src),
        "writing": writing(dst, unit=scale_of(src)),
    }
    plan.launch(program, items["count"], [dst.buffer], [src.buffer], params)


def plan_resize(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    program, lanes = window_program(plan, job, "resize.cl", _lanes(src))
    is_bilinear = attrs["method"] == "bilinear"
    sizes = zip(by_name(src.shape, layout)[1:3], attrs["size"], strict=True)
    samples = b"".join(_samples(before, after, attrs["sampling"], is_bilinear) for before, after in sizes)
    items = grid(job, lanes)
    params = {
        "grid": items,
        "src": image(src.shape, layout),
        "copies_nearest": not is_bilinear and same_meaning(src, dst),
        "is_bilinear": is_bilinear,
        "zero_point": zero_point_of(src),
        "writing": writing(dst, unit=scale_of(src)),
    }
    plan.launch(program, items["count"], [dst.buffer], [src.buffer, plan.table(samples)], params)


def _lanes(src: Operand) -> int:
    return min(CHUNK_BYTES // src.type.size, _MOST_LANES)


def _samples(before: int, after: int, sampling: str, is_bilinear: bool) -> bytes:
    """Where each position of the result samples an axis. Fractions of integers keep ties exact."""
    index = np.arange(after, dtype=np.int64)
    numerator, denominator = {
        "half_pixel": ((2 * index + 1) * before - after, 2 * after),
        "asymmetric": (index * before, after),
        "align_corners": (index * (before - 1), max(after - 1, 1)),
    }[sampling]
    first, rest = np.divmod(np.clip(numerator, 0, (before - 1) * denominator), denominator)
    samples = np.empty(after, _SAMPLE)
    samples["first"] = first if is_bilinear or sampling == "asymmetric" else first + (2 * rest >= denominator)
    samples["second"], samples["weight"] = np.minimum(first + 1, before - 1), rest / denominator
    return samples.tobytes()
