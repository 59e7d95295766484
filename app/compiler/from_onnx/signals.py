"""Fourier transforms, as products with a matrix of waves. A complex number is a last axis of 2."""

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, in_f32
from opmatrix.compiler.operation import Value

# Work grows with the square of the length, which frames of speech and music stay within.
_LONGEST = 2048


@in_f32
def dft(b: Builder, n: Operands) -> Value:
    (axis,) = b.ints(n[2], "an axis") if n.optional(2) else [n.attrs.get("axis", 1 if n.opset < 20 else -2)]
    axis, inverse, one_sided = movement.position(axis, n[0].rank), n.attrs.get("inverse"), n.attrs.get("onesided")
    own = n[0].shape[axis]
    (length,) = b.ints(n[1], "a length") if n.optional(1) else [2 * (own - 1) if inverse and one_sided else own]
    perm = [each for each in range(n[0].rank - 1) if each != axis] + [axis, n[0].rank - 1]
    dst = _transformed(b, movement.permute(b, n[0], perm), length, bool(inverse), bool(one_sided))
    return movement.permute(b, dst, np.argsort(perm).tolist())


@in_f32
def stft(b: Builder, n: Operands) -> Value:
    signal, window, (step,) = n[0].viewed((*n[0].shape, 1)[:3]), n.optional(2), b.ints(n[1], "a step")
    (length,) = b.ints(n[3], "a length") if n.optional(3) else n[2].shape
    if not 0 < length <= signal.shape[1] or step < 1:
        raise ValueError(f"its frames are {length} long, and {step} apart")
    starts = movement.counted(b, (signal.shape[1] - length) // step + 1) * step
    places = apply(b, "add", b.constant(starts[:, None], "S32"), b.constant(movement.counted(b, length), "S32"))
    frames = b.emit("gather", signal, places, axis=1)
    frames = apply(b, "mul", frames, window.viewed((length, 1))) if window else frames
    return _transformed(b, frames, length, False, bool(n.attrs.get("onesided", 1)))


def _transformed(b: Builder, src: Value, length: int, inverse: bool, one_sided: bool) -> Value:
    """Along the last axis but one. What is one-sided is the result, or the input of an inverse, which is then real."""
    *outer, given, parts = src.shape
    if not 0 < length <= _LONGEST or given > 2 * _LONGEST:
        raise no_mapping(f"a Fourier transform of more than {_LONGEST} values")
    half, is_real = length // 2 + 1, inverse and one_sided
    rows, columns = np.arange(half if one_sided and not inverse else length), np.arange(given)
    shares = (columns < (half if is_real else length)) / (length if inverse else 1)
    shares *= 1 + (is_real & (columns > 0) & (2 * columns < length))
    waves = np.exp((2j if inverse else -2j) * np.pi * (np.outer(rows, columns) % length) / length) * shares
    weights = np.array([[waves.real, -waves.imag], [waves.imag, waves.real]])[: 2 - is_real, :parts]
    matrix = b.constant(weights.transpose(2, 0, 3, 1).reshape(-1, given * parts), "F32")
    dst = reductions.fully_connected(b, src.viewed((*outer, given * parts)), matrix, None)
    return dst.viewed((*outer, len(rows), 2 - is_real))
