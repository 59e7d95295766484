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
    "The exact result to within 2e-5 (F32), 2e-3 (F16) or 1.6e-2 (BFLOAT16) of the largest output magnitude, or of "
    "the largest term where terms cancel. What lies between inputs and outputs is computed in F32 or wider, and does "
    "not overflow where the result fits. NaN and infinities propagate as in NumPy."
)


def arithmetic_notes(matrix: Matrix, operator: Operator, is_ours: bool) -> list[tuple[str, Marked]]:
    """Of another library's operator, only what the format itself fixes can be said."""
    names = {row.types for rows in operator.rows.values() for row in rows}
    rows = [[matrix.data_types[name] for name in types if name] for types in names]
    quantized = any(each.is_quantized for row in rows for each in row)
    keeps = [each.keeps for each in operator.outputs if each.keeps]
    computes = is_ours and not any(each.when is None for each in keeps)
    notes = []
    if quantized:
        bias = _BIAS * (computes and "bias" in operator.columns)
        padding = " Padding is real zero." * (is_ours and "padding" in operator.attrs)
        notes.append(("Quantized values", Marked(_MEANING + bias + padding)))
    if quantized and is_ours:
        notes.append(("Rounding", Marked(_QUANTIZED + _COPIED * bool(keeps))))
    if computes and any(each.is_float for row in rows for each in row[-len(operator.outputs) :]):
        notes.append(("Floats", _FLOATS))
    if computes and any(all(each.is_plain_integer for each in row) for row in rows):
        notes.append(("Plain integers", _integers(operator)))
    return notes


def _integers(operator: Operator) -> Marked:
    wraps = " unless `overflow` is `wrap`" if "overflow" in operator.attrs else ""
    note = f"Exact, and saturating{wraps}."
    if "rounding" in operator.attrs:
        note += " A result is rounded as `rounding` says, and may be one step off if `scale` is no power of two."
    return Marked(note + " An interpolated value may be one step off." * ("sampling" in operator.attrs))
