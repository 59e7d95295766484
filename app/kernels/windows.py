"""Plans pooling and resizing."""

from typing import Any

import numpy as np

from opmatrix.kernels.images import grid, image, sweeps, window_program
from opmatrix.kernels.plan import Job, Plan, Program
from opmatrix.kernels.reductions import over_pixels, reduce_axis, reduce_programs
from opmatrix.kernels.values import has_wide_range, same_meaning, scale_of, writing, zero_point_of
from opmatrix.kernels.views import by_name

_MOST_LANES = 8
_SAMPLE = np.dtype([("first", np.uint32), ("second", np.uint32), ("weight", np.float32)])


def plan_pool2d(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    whole = None if src.type.is_float else "int" if src.type.encoding == "int" else "uint"
    defines = {"KIND": attrs["kind"].upper(), "WHOLE": whole, "WIDE_RANGE": has_wide_range(src.type)}
    program, lanes = window_program(plan, job, "pool.cl", min(src.lanes, _MOST_LANES), **defines)
    if reduction := {"max": "max", "average": "mean"}.get(attrs["kind"]):
        # A window over the whole image has too few results to keep a device busy, one work-item each.
        plan.programs.update(reduce_programs(plan, reduction, dst, src))
        if attrs["window"] == by_name(src.shape, layout)[1:3] and not any(attrs["padding"]):
            reduce_axis(plan, reduction, dst, src, over_pixels(src, layout))
            return
    _launch(plan, job, program, lanes, {**sweeps(attrs, attrs["window"]), "excludes_padding": attrs["exclude_padding"]})


def plan_resize(plan: Plan, job: Job) -> None:
    src, dst, attrs, layout = job.src, job.dst, job.attrs, job.attrs["layout"]
    program, lanes = window_program(plan, job, "resize.cl", min(src.lanes, _MOST_LANES))
    is_bilinear = attrs["method"] == "bilinear"
    sizes = zip(by_name(src.shape, layout)[1:3], attrs["size"], strict=True)
    samples = b"".join(_samples(before, after, attrs["sampling"], is_bilinear) for before, after in sizes)
    params = {"copies_nearest": not is_bilinear and same_meaning(src, dst), "is_bilinear": is_bilinear}
    _launch(plan, job, program, lanes, params, plan.table(samples))


def _launch(plan: Plan, job: Job, program: Program, lanes: int, params: dict[str, Any], *tables: str) -> None:
    src, dst, items = job.src, job.dst, grid(job, lanes)
    values = {"zero_point": zero_point_of(src), "writing": writing(dst, unit=scale_of(src))}
    params = {"grid": items, "src": image(src.shape, job.attrs["layout"]), **values, **params}
    plan.launch(program, items["count"], [dst.buffer], [src.buffer, *tables], params)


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
