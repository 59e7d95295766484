"""ONNX's operators that read or write at places which tensors give, and those that follow an axis in order."""

from opmatrix.compiler.builder import Builder, Operands
from opmatrix.compiler.operation import Value


def scatter(op: str, b: Builder, n: Operands) -> Value:
    along = {"axis": n.attrs.get("axis", 0)} if op == "scatter_elements" else {}
    return b.emit(op, n[0], n[1], n[2], reduction=n.attrs.get("reduction", "none"), **along)


def cumulative(kind: str, b: Builder, n: Operands) -> Value:
    (axis,), flags = b.ints(n[1], "an axis"), {name: bool(n.attrs.get(name)) for name in ("exclusive", "reverse")}
    return b.emit("cumulative", n[0], kind=kind, axis=axis, **flags)


def top_k(b: Builder, n: Operands) -> list[Value]:
    (k,) = b.ints(n[1], "a count") if n.optional(1) else [n.attrs["k"]]
    axis, order = n.attrs.get("axis", -1), "descending" if n.attrs.get("largest", 1) else "ascending"
    indices = b.emit("arg_top_k", n[0], dtype="S64", axis=axis, k=k, order=order)
    return [b.emit("gather_elements", n[0], indices, axis=axis), indices]
