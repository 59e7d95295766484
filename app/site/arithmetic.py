"""How this service's kernels round, stated for the kinds of values that an operator takes."""

from opmatrix.matrix.english import Marked
from opmatrix.matrix.model import Matrix, Operator

_MEANING = "A stored value means `scale * (stored - zero_point)`: the zero point is subtracted."
_BIAS = " An integer `bias` has the scale `src.scale * weights.scale`."
_QUANTIZED = (
    "Unless the formula says otherwise, a quantized result is computed from the real values, divided by the output's "
    "scale and rounded to nearest, ties to even. Then the zero point is added, and the result saturates. "
    "It is within one step of the exact one."
)
_COPIED = " A value that is only moved or picked is copied bit for bit if its quantization stays the same."
_FLOATS = Marked(
    "Within 2e-5 (F32), 2e-3 (F16) or 1.6e-2 (BFLOAT16) of the exact result, relative to the largest output or to 1. "
    "Sums accumulate in F32. NaN and infinities propagate as in NumPy."
)


def arithmetic_notes(matrix: Matrix, operator: Operator, has_kernel: bool) -> list[tuple[str, Marked]]:
    """Without a kernel, only what the format itself fixes can be said."""
    names = {row.types for rows in operator.rows.values() for row in rows}
    rows = [[matrix.data_types[name] for name in types if name] for types in names]
    quantized = any(each.is_quantized for row in rows for each in row)
    keeps = [each.keeps for each in operator.outputs if each.keeps]
    computes = has_kernel and not any(each.when is None for each in keeps)
    notes = []
    if quantized:
        bias = _BIAS * (computes and "bias" in operator.columns)
        padding = " Padding is real zero." * (has_kernel and "padding" in operator.attrs)
        notes.append(("Quantized values", Marked(_MEANING + bias + padding)))
    if quantized and has_kernel:
        notes.append(("Rounding", Marked(_QUANTIZED + _COPIED * bool(keeps))))
    if computes and any(row[-1].is_float for row in rows):
        notes.append(("Floats", _FLOATS))
    if computes and any(all(each.is_plain_integer for each in row) for row in rows):
        notes.append(("Plain integers", _integers(operator)))
    return notes


def _integers(operator: Operator) -> Marked:
    wraps = " unless `overflow` is `wrap`" if "overflow" in operator.attrs else ""
    rounds = " is rounded as `rounding` says, and" if "rounding" in operator.attrs else ""
    return Marked(f"Exact, and saturating{wraps}. A result that is no whole number{rounds} may be one step off.")
