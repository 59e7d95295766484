"""How this service's kernels round, stated for the kinds of values that an operator takes."""

from app.matrix.english import Marked
from app.matrix.model import Matrix, Operator

_MEANING = Marked("A stored value means `scale * (stored - zero_point)`: the zero point is subtracted.")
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
    names = {name for rows in operator.rows.values() for row in rows for name in row.types if name}
    dtypes = [matrix.data_types[name] for name in names]
    quantized = any(each.is_quantized for each in dtypes)
    notes = [("Quantized values", _MEANING)] if quantized else []
    if has_kernel and quantized:
        notes.append(("Rounding", Marked(_QUANTIZED + _COPIED * any(each.keeps for each in operator.outputs))))
    if has_kernel and any(each.is_float for each in dtypes):
        notes.append(("Floats", _FLOATS))
    if has_kernel and any(each.is_plain_integer for each in dtypes):
        notes.append(("Plain integers", _integers(operator)))
    return notes


def _integers(operator: Operator) -> Marked:
    wraps = " unless `overflow` is `wrap`" if "overflow" in operator.attrs else ""
    rounds = " is rounded as `rounding` says, and" if "rounding" in operator.attrs else ""
    return Marked(f"Exact, and saturating{wraps}. A result that is no whole number{rounds} may be one step off.")
