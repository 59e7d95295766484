"""Recognises layer and RMS normalization where an exporter has spelled them out."""

from collections.abc import Sequence

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.program import Program


def use_norms(program: Program, roots: Sequence[Value]) -> None:
    """The scale and the offset that follow become the operator's tail."""
    for operation in program.needed(roots):
        if (
            operation.op in ("cast", "div", "mul")
            and operation.dst.dtype in FLOATS
            and (found := _Matcher(program, operation).norm())
        ):
            program.define(found)


class _Matcher:
    def __init__(self, program: Program, last: Operation) -> None:
        self._program, self._last, self._scalar = program, last, Builder(program, last.node).scalar

    def norm(self) -> Operation | None:
        last = self._last
        if last.op == "cast":
            return self._in_narrow_type()
        for src, squares in self._over_roots():
            total = self._operands(squares, "add")
            for mean, epsilon in (total, total[::-1]) if total else ():
                number, square = self._scalar(epsilon), self._averaged(mean)
                if square and (number or 0) >= 0 and number is not None and self._squared(square) == src:
                    centred = self._operands(src, "sub")
                    op, src = (
                        ("layer_norm", centred[0])
                        if centred and self._averaged(centred[1]) == centred[0]
                        else ("rms_norm", src)
                    )
                    found = Operation(op, (src,), last.outputs, {"epsilon": number}, last.node)
                    return found if found.call() else None
        return None

    def _in_narrow_type(self) -> Operation | None:
        """A norm between a cast to F32 and one back, which its kernel does itself."""
        norm = self._program.writer(self._last.src)
        if not norm or norm.op not in ("layer_norm", "rms_norm") or norm.operands != [norm.src]:
            return None
        narrow = self._operands(norm.src, "cast")
        if not narrow or narrow[0].dtype != self._last.dst.dtype or norm.src.dtype != "F32":
            return None
        return Operation(norm.op, (narrow[0],), self._last.outputs, norm.attrs, norm.node)

    def _over_roots(self) -> list[tuple[Value, Value]]:
        """Each way to read the last operation as one tensor over the root of another."""
        if pair := self._operands(self._last.dst, "div"):
            return [(pair[0], each) for each in self._operands(pair[1], "sqrt")]
        pair, found = self._operands(self._last.dst, "mul"), []
        for src, factor in (pair, pair[::-1]) if pair else ():
            found += [(src, each) for each in self._operands(factor, "rsqrt")]
            if (inverse := self._operands(factor, "div")) and self._scalar(inverse[0]) == 1:
                found += [(src, each) for each in self._operands(inverse[1], "sqrt")]
        return found

    def _squared(self, value: Value) -> Value | None:
        factors = {*self._operands(value, "square"), *self._operands(value, "mul")}
        return factors.pop() if len(factors) == 1 else None

    def _averaged(self, value: Value) -> Value | None:
        """The tensor of whose last axis this is the mean."""
        mean = self._program.producer(value)
        if not mean or mean.op != "reduce_mean" or value.shape != (*mean.src.shape[:-1], 1):
            return None
        return mean.src if [axis % mean.src.rank for axis in mean.attrs["axes"]] == [mean.src.rank - 1] else None

    def _operands(self, value: Value, function: str) -> list[Value]:
        """Those of the operation that gives the value, if it is that function and no more."""
        writer = self._program.writer(value)
        is_plain = writer and writer.attrs.keys() <= {"function", "overflow"}
        return writer.operands if writer and is_plain and writer.attrs.get("function", writer.op) == function else []
