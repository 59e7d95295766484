"""Plans element-wise operators. A new one needs only its expression in cl/real_operations.h."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any

from msgspec.structs import replace

from opmatrix.kernels.copies import copy_programs, copy_strided
from opmatrix.kernels.plan import Job, Operand, Plan, Program, ceil_div
from opmatrix.kernels.source import FOLDER, source_constant, source_text
from opmatrix.kernels.tails import spelled_terms
from opmatrix.kernels.values import has_wide_range, reading, stored_token, with_tanh, writing
from opmatrix.kernels.views import broadcast, view
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.matrix.model import Operator, Trait
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import EXECUTED_TARGET
from opmatrix.validation.views import View, coalesced

_FILE = "elementwise.cl"
_OUTCOMES = {
    "equal": ("EQUAL",),
    "not_equal": ("LESS", "GREATER", "UNORDERED"),
    "greater": ("GREATER",),
    "greater_equal": ("GREATER", "EQUAL"),
    "less": ("LESS",),
    "less_equal": ("LESS", "EQUAL"),
}
# Scales are floats on the device, so real values this close, relatively, cannot be told apart.
_QUANTIZED_TOLERANCE = 2.0**-22
# From this many results on, reading rows of odd length costs more than a launch that repeats one.
_LEAST_REPEATED_PER_UNIT = 1 << 17
_ONLY_FINITE: tuple[Trait] = ("finite",)


def plan_elementwise(plan: Plan, job: Job) -> None:
    attrs, inputs, dst = job.attrs, list(job.inputs.values()), job.dst
    constants = {
        "wraps": attrs.get("overflow") == "wrap",
        "rounds_down": attrs.get("rounding") == "down",
        "alpha": attrs.get("alpha", attrs.get("scale", 1.0)),
    }
    if "scale" in attrs and dst.type.is_plain_integer:
        inputs = list(map(as_stored, inputs))
        constants |= _exact_factor(attrs["scale"], constants["wraps"], attrs["rounding"] == "to_nearest_even")
    operation, activation = attrs.get("function", job.call.op), attrs.get("activation", "none")
    whole = _whole_type(inputs)
    if whole and whole.bits < 64:
        # Room for a sum or a difference.
        whole = STANDARD_TYPES["S64" if whole.bits == 32 else "S32"]
    apply(plan, operation, dst, inputs, constants, activation, job.operator.traits, whole)


def plan_terms(plan: Plan, job: Job) -> None:
    """An element-wise call with a tail. Each term may broadcast its tensors to a shape of its own."""
    inputs: dict[Operand, int] = {}

    def place(name: str, shape: tuple[int, ...]) -> int:
        spread = job.inputs[name]._replace(view=_broadcast(job.inputs[name], shape))
        return inputs.setdefault(spread._replace(tensor=replace(spread.tensor, shape=job.dst.shape)), len(inputs))

    places = [
        {name: place(name, term.call.outputs["dst"].shape) for name in job.inputs if name in term.sources}
        for term in job.call.terms
    ]
    apply(plan, "terms", job.dst, list(inputs), terms=spelled_terms(job.call.terms, places, first_result=0))


def missing_operations(operator: Operator) -> list[str]:
    """The macros that the operator's rows need, and that the kernel lacks."""
    files = {"integers": "whole_operations.h", "real values": "real_operations.h"}
    shared = (FOLDER / "operations.h").read_text(encoding="utf-8")
    results = (STANDARD_TYPES.get(row.types[-1] or "") for row in operator.rows[EXECUTED_TARGET])
    domains = {"integers" if result and result.is_plain_integer else "real values" for result in results}
    names = operator.attrs["function"].choices if "function" in operator.attrs else [operator.name]
    wanted = product(names, sorted(domains))
    return [
        f"op_{name} in kernels/cl/{files[domain]}"
        for name, domain in wanted
        if f"#define op_{name} " not in shared + source_text(files[domain])
    ]


def plan_cast(plan: Plan, job: Job) -> None:
    apply(plan, "copy", as_stored(job.dst), [as_stored(job.src)], {"wraps": job.attrs["overflow"] == "wrap"})


def plan_compare(plan: Plan, job: Job) -> None:
    is_quantized = STANDARD_TYPES[job.call.inputs["src0"].dtype].is_quantized
    outcomes = sum(source_constant(_FILE, name) for name in _OUTCOMES[job.attrs["predicate"]])
    constants = {"outcomes": outcomes, "tolerance": _QUANTIZED_TOLERANCE * is_quantized}
    apply(plan, "compare", job.dst, list(job.inputs.values()), constants)


def plan_select(plan: Plan, job: Job) -> None:
    operands = [job.dst, *job.inputs.values()]
    if job.dst.type.is_float:
        unsigned = f"U{job.dst.type.bits}"
        operands = [
            each._replace(tensor=replace(each.tensor, dtype=unsigned)) if each.type.is_float else each
            for each in operands
        ]
    apply(plan, "select", operands[0], operands[1:])


def plan_batch_norm(plan: Plan, job: Job) -> None:
    channels = job.inputs["mean"].shape[0]
    shape = (channels,) if job.attrs["layout"] == "NHWC" else (channels, 1, 1)

    def per_channel(name: str, absent: float = 0.0) -> Operand:
        given = job.inputs.get(name)
        return Operand(given.buffer, replace(given.tensor, shape=shape)) if given else floats(plan, [absent], ())

    inputs = [job.src, per_channel("mean"), per_channel("variance"), per_channel("beta"), per_channel("gamma", 1.0)]
    apply(plan, "batch_norm", job.dst, inputs, {"alpha": job.attrs["epsilon"]}, job.attrs["activation"])


def apply(
    plan: Plan,
    operation: str,
    dst: Operand,
    inputs: Sequence[Operand],
    constants: Mapping[str, Any] | None = None,
    activation: str = "none",
    traits: Collection[Trait] = _ONLY_FINITE,
    whole: DataType | None = None,
    terms: tuple[str | None, Sequence[float]] = (None, ()),
) -> None:
    """Launches one operation of cl/operations.h. Plain integers are computed in `whole`, or in their own type."""
    operands = [dst, *inputs]
    lanes = min(each.lanes for each in operands)
    whole, constants = whole or _whole_type(inputs), dict(constants or {})
    failure = f"op_{operation}_has_no_value" if whole and "divides" in traits else None
    fault = plan.fault(inputs[1].buffer, "of the result is a division by zero") if failure else None
    if whole and dst.type.is_plain_integer:
        held = whole if constants.get("wraps") else dst.type
        constants |= {"lowest": max(held.lowest, whole.lowest), "highest": min(held.highest, whole.highest)}
    of_numbers = "finite" in traits and all(each.type.is_quantized for each in operands)
    program = Program.of(
        _FILE,
        ENCODE="encode_numbers" if of_numbers else "encode",
        OPERATION=f"op_{operation}",
        TERMS=terms[0],
        CAN_FAIL=failure,
        WIDE_RANGE=has_wide_range(inputs[0].type),
        WITH_TANH=with_tanh(plan, activation),
        INPUTS=len(inputs),
        LANES=lanes,
        WHOLE=stored_token(whole) if whole else None,
        REAL_RESULT=not dst.type.is_plain_integer,
        DST=stored_token(dst.type),
        **{f"SRC{index}": stored_token(each.type) for index, each in enumerate(inputs)},
    )
    count = dst.tensor.size
    buffers, views = zip(*(_spread(plan, each, dst, lanes) for each in inputs), strict=True)
    params = {
        "constants": constants,
        "count": count,
        "writing": None if dst.type.is_plain_integer else writing(dst, activation),
        "readings": [reading(each) for each in inputs],
        "broadcasts": [each is not None for each in views],
        "views": views,
        "tail": {"numbers": terms[1]},
    }
    absent = [None] * (source_constant(_FILE, "MAX_INPUTS") - len(inputs))
    plan.launch(program, ceil_div(count, lanes), [dst.buffer, fault], [*buffers, *absent], params)


def _spread(plan: Plan, src: Operand, dst: Operand, lanes: int) -> tuple[str, dict[str, Any] | None]:
    """The buffer to read, and its view if it is broadcast. A short row is first repeated until it is whole chunks."""
    if src.view:
        return src.buffer, None if src.view == View.whole(dst.tensor.size) else view(src.view.axes, src.view.base)
    axes, length = coalesced(broadcast(src.shape, dst.shape)), src.tensor.size
    if src.type.size == 1 and plan.traits.is_gpu:
        plan.programs.update(copy_programs(plan, src))
        is_large = dst.tensor.size >= max(_LEAST_REPEATED_PER_UNIT * plan.traits.compute_units, length * lanes**2)
        if axes[1:] == [(length, 1)] and length % lanes and is_large:
            repeated = plan.temporary(replace(src.tensor, shape=(lanes, length)))
            copy_strided(plan, repeated, src, [(lanes, 0), (length, 1)])
            return repeated.buffer, view([(lanes * length, 1)])
    return src.buffer, None if length == dst.tensor.size else view(axes)


def _broadcast(src: Operand, shape: tuple[int, ...]) -> View:
    """The compiler gives no view to a tensor that is broadcast."""
    return src.view or View.along(0, [broadcast(src.shape, shape)])


def as_stored(operand: Operand) -> Operand:
    """The operand as plain values, its quantization ignored."""
    dtype = operand.type
    name = f"{'S' if dtype.encoding == 'int' else 'U'}{dtype.bits}" if dtype.is_quantized else dtype.name
    return Operand(operand.buffer, Tensor(name, operand.shape))


def floats(plan: Plan, values: Sequence[float], shape: tuple[int, ...]) -> Operand:
    return Operand(plan.table(array("f", values).tobytes()), Tensor("F32", shape))


def _whole_type(inputs: Sequence[Operand]) -> DataType | None:
    return inputs[-1].type if all(each.type.is_plain_integer for each in inputs) else None


def _exact_factor(scale: float, wraps: bool, to_nearest: bool) -> dict[str, Any]:
    """The scale as mantissa / 2^shift, and the share of a step, in units of 2^-64, above which a result rounds up."""
    mantissa, denominator = scale.as_integer_ratio()
    shift = denominator.bit_length() - 1
    # The float nearest to 1/255 is a little under it, and 255 * 255 / 255 should not truncate to 254.
    stands_for_fraction = shift > 0 and mantissa.bit_length() > 32
    return {
        "mantissa": 0 if shift > 191 else mantissa % 2**64 if wraps else min(mantissa, 2**64 - 1),
        "shift": min(shift, 191),
        "rounds_to_nearest": to_nearest,
        "rounds_up_above": 2**63 if to_nearest else 2**64 - (2**44 if stands_for_fraction else 1),
    }
