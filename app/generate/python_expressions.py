"""Renders a typed tree as a Python expression over the names of python_prelude."""

from collections.abc import Collection
from dataclasses import dataclass

from app.matrix import tree
from app.matrix.tree import Expr

_FIELDS = {
    "dtype": "{0}.dtype",
    "lowest": "_LOWEST.get({0}.dtype, 0)",
    "highest": "_HIGHEST.get({0}.dtype, 0)",
    "shape": "{0}.shape",
    "rank": "_len({0}.shape)",
    "trimmed_rank": "_trimmed_rank({0})",
    "size": "_product({0}.shape)",
    "values": "({0}.data or ())",
    "scale": "_scale({0})",
    "scale_count": "(0 if {0}.scale is None else _len({0}.scale) if _isinstance({0}.scale, _Tuple) else 1)",
    "zero_point": "({0}.zero_point or 0)",
    "axis": "_axis({0})",
}


@dataclass(frozen=True, slots=True)
class PythonRenderer:
    """`subject` is the code for `tensor`. `given` holds the optional names that are known to be present."""

    outputs: Collection[str]
    subject: str = ""
    given: Collection[str] = ()

    def __call__(self, node: Expr) -> str:
        """The expression without its outermost brackets."""
        code = self.term(node)
        return code[1:-1] if isinstance(node, tree.Binary | tree.Unary | tree.Conditional) else code

    def term(self, node: Expr) -> str:
        match node:
            case tree.Literal():
                return repr(node.value)
            case tree.Variable():
                # The prefix keeps a variable from capturing a name inside a `let` that is expanded in its loop.
                return self.subject if node.name == "tensor" else f"_each_{node.name}"
            case tree.Reference():
                if node.name in self.outputs:
                    return completed_name(node.name)
                return f"_given({node.name})" if node.optional and node.name not in self.given else node.name
            case tree.Named() | tree.Part():
                return self.term(node.body)
            case tree.Field():
                return _FIELDS[node.name].format(self.term(node.tensor))
            case tree.Item():
                return f"{self.term(node.items)}[{self(node.index)}]"
            case tree.Slice():
                start, stop = (self(bound) if bound else "" for bound in (node.start, node.stop))
                return f"{self.term(node.items)}[{start}:{stop}]"
            case tree.ListOf():
                return f"({', '.join(map(self, node.items))}{',' * (len(node.items) == 1)})"
            case tree.Call(function="present", arguments=(tree.Reference(name=name),)):
                return f"({name} is not None)"
            case tree.Call(function="all" | "any" | "sum", arguments=(tree.Comprehension() as loop,)):
                return f"_{node.function}({self._loop(loop)})"
            case tree.Call():
                return f"_{node.function}({', '.join(map(self, node.arguments))})"
            case tree.Unary():
                return f"({node.operator} {self.term(node.operand)})"
            case tree.Binary(operator="in" | "not in", right=tree.Named(body=tree.ListOf(items=items))) if items:
                # CPython folds a set of constants into one frozenset.
                return f"({self.term(node.left)} {node.operator} {{{', '.join(map(self, items))}}})"
            case tree.Binary():
                return f"({self.term(node.left)} {node.operator} {self.term(node.right)})"
            case tree.Conditional():
                return f"({self.term(node.then)} if {self.term(node.condition)} else {self.term(node.otherwise)})"
            case tree.Comprehension():
                return f"_tuple([{self._loop(node)}])"

    def _loop(self, node: tree.Comprehension) -> str:
        condition = f" if {self.term(node.condition)}" if node.condition else ""
        return f"{self.term(node.element)} for {self.term(node.variable)} in {self.term(node.source)}{condition}"


def completed_name(output: str) -> str:
    return f"_{output}_tensor"
