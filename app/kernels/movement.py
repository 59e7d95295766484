"""Plans the operators that only move values: each says where an element of its result comes from."""

from dataclasses import replace
from math import prod

from opmatrix.kernels.copies import Axis, copy_programs, copy_strided, join, launch_move, plain_axes, remap, transpose
from opmatrix.kernels.plan import Job, Plan
from opmatrix.kernels.values import same_meaning
from opmatrix.kernels.views import by_name, in_layout
from opmatrix.validation.views import dense


def plan_reshape(plan: Plan, job: Job) -> None:
    if same_meaning(job.src, job.dst):
        plan.aliases[job.dst.buffer] = job.src.buffer
        plan.programs.update(copy_programs(plan, job.src) if job.src.type.is_quantized else ())
    else:
        copy_strided(plan, job.dst, job.src, dense(job.src.shape))


def plan_permute(plan: Plan, job: Job) -> None:
    axes = dense(job.src.shape)
    copy_strided(plan, job.dst, job.src, [axes[axis] for axis in job.attrs["perm"]])


def plan_strided_slice(plan: Plan, job: Job) -> None:
    axes, base = dense(job.src.shape), 0
    for axis, bounds in enumerate(zip(job.attrs["starts"], job.attrs["ends"], job.attrs["strides"], strict=True)):
        size, stride = axes[axis]
        taken = range(size)[slice(*bounds)]
        axes[axis], base = (len(taken), stride * taken.step), base + taken.start * stride
    copy_strided(plan, job.dst, job.src, axes, base)


def plan_split(plan: Plan, job: Job) -> None:
    axes, axis, base = dense(job.src.shape), job.attrs["axis"], 0
    for piece in job.outputs.values():
        axes[axis] = (piece.shape[axis], axes[axis][1])
        copy_strided(plan, piece, job.src, axes, base)
        base += prod(axes[axis])


def plan_concatenate(plan: Plan, job: Job) -> None:
    axis = job.attrs["axis"] % len(job.dst.shape)
    join(plan, job.dst, list(job.inputs.values()), prod(job.dst.shape[:axis]))


plan_stack = plan_concatenate


def plan_tile(plan: Plan, job: Job) -> None:
    axes = zip(dense(job.src.shape), job.attrs["multiples"], strict=True)
    remap(plan, job.dst, job.src, [Axis(size * repeats, stride, block=size) for (size, stride), repeats in axes])


def plan_pad(plan: Plan, job: Job) -> None:
    pairs = zip(plain_axes(job.src.shape), job.attrs["padding"], strict=True)
    axes = [replace(axis, size=axis.size + before + after, start=-before) for axis, (before, after) in pairs]
    remap(plan, job.dst, job.src, axes, job.attrs["mode"])


def plan_gather(plan: Plan, job: Job) -> None:
    shape, indices = job.src.shape, job.inputs["indices"]
    axis = job.attrs["axis"] % len(shape)
    fault = plan.fault("indices", f"is out of range for an axis of {shape[axis]}")
    params = {
        "inner": prod(shape[axis + 1 :]),
        "picks": indices.tensor.size,
        "extent": shape[axis],
        "indices_are_long": indices.type.bits == 64,
        "indices_are_signed": indices.type.encoding == "int",
    }
    launch_move(plan, "gather", job.dst, job.src, params, [fault], [indices.buffer])


def plan_weights_reshape(plan: Plan, job: Job) -> None:
    weights, groups = job.inputs["weights"], job.attrs["groups"]
    filters, length = weights.shape[0] // groups, prod(weights.shape[1:])
    matrix = job.dst.tensor.size // groups
    transpose(plan, job.dst, weights, (filters, length), (length, filters), [(groups, filters * length, matrix)])
    if bias := job.inputs.get("bias"):
        transpose(plan, job.dst, bias, (filters, 1), (1, 0), [(groups, filters, matrix)], dst_base=length * filters)


def plan_channel_shuffle(plan: Plan, job: Job) -> None:
    layout, groups = job.attrs["layout"], job.attrs["groups"]
    batch, height, width, (channels, stride) = by_name(dense(job.src.shape), layout)
    shuffled = [(channels // groups, stride), (groups, channels // groups * stride)]
    copy_strided(plan, job.dst, job.src, in_layout(layout, [batch], [height], [width], shuffled))


def plan_depth_to_space(plan: Plan, job: Job) -> None:
    layout, block = job.attrs["layout"], job.attrs["block"]
    batch, height, width, (channels, stride) = by_name(dense(job.src.shape), layout)
    depth = channels // block**2
    down, across = (block, block * depth * stride), (block, depth * stride)
    copy_strided(plan, job.dst, job.src, in_layout(layout, [batch], [height, down], [width, across], [(depth, stride)]))


def plan_space_to_depth(plan: Plan, job: Job) -> None:
    layout, block = job.attrs["layout"], job.attrs["block"]
    batch, (height, down), (width, across), channels = by_name(dense(job.src.shape), layout)
    rows, columns = (height // block, down * block), (width // block, across * block)
    depth = [(block, down), (block, across), channels]
    copy_strided(plan, job.dst, job.src, in_layout(layout, [batch], [rows], [columns], depth))


def plan_batch_to_space(plan: Plan, job: Job) -> None:
    layout, (top, _, left, _) = job.attrs["layout"], job.attrs["crops"]
    block_height, block_width = job.attrs["block"] or job.inputs["block_shape"].tensor.data
    (_, image), (height, down), (width, across), (channels, stride) = by_name(dense(job.src.shape), layout)
    batch, rows, columns, _ = by_name(job.dst.shape, layout)
    phase = batch * image
    if any(job.attrs["crops"]):
        vertical = [Axis(rows, block_width * phase, start=top, block=block_height, block_stride=down)]
        horizontal = [Axis(columns, phase, start=left, block=block_width, block_stride=across)]
    else:
        vertical = [Axis(height, down), Axis(block_height, block_width * phase)]
        horizontal = [Axis(width, across), Axis(block_width, phase)]
    remap(
        plan, job.dst, job.src, in_layout(layout, [Axis(batch, image)], vertical, horizontal, [Axis(channels, stride)])
    )


def plan_space_to_batch(plan: Plan, job: Job) -> None:
    layout, block, (top, _, left, _) = job.attrs["layout"], job.attrs["block"], job.attrs["padding"]
    batch, height, width, channels = by_name(plain_axes(job.src.shape), layout)
    _, rows, columns, _ = by_name(job.dst.shape, layout)
    vertical = replace(height, size=rows, start=-top, step=block[0], down=1)
    horizontal = replace(width, size=columns, start=-left, step=block[1], across=1)
    remap(plan, job.dst, job.src, in_layout(layout, [batch], [vertical], [horizontal], [channels]), phases=block)
