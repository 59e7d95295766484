"""The names that one operator's expressions can use."""

from collections import ChainMap

from opmatrix.matrix import tree
from opmatrix.matrix.document import Path
from opmatrix.matrix.parser import ExpressionError, Scope, parse
from opmatrix.matrix.rows import ROW_KEYS
from opmatrix.matrix.tree import EACH_TENSOR, Expr
from opmatrix.matrix.vocabulary import FORMAL_NAME, IDENTIFIER, Vocabulary

RESERVED = (EACH_TENSOR.name, "capabilities", "target", "only", "requires")
# A dialect has no C++, but its names may start with a capital, as these of generated Python do.
_RESERVED_IN_DIALECTS = (EACH_TENSOR.name, "capabilities", *ROW_KEYS, "Failure", "Result", "Tensor")
_LONGEST_QUOTED = 120


class Namespace:
    """`terms` counts the terms of all that was parsed so far."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.error = vocabulary, vocabulary.error
        self.names: dict[str, Expr] = {}
        self.parts: dict[str, dict[str, Expr]] = {}
        self.choices: dict[str, tuple[str, ...]] = {}
        self.terms = 0
        names = ChainMap(self.names, vocabulary.expression_names)
        self._scope = Scope(names, self.parts, self.choices, vocabulary.data_type)

    def declare(self, name: str, meaning: Expr, path: Path) -> None:
        form, reserved = (FORMAL_NAME, _RESERVED_IN_DIALECTS) if self.vocabulary.dialect else (IDENTIFIER, RESERVED)
        if self.vocabulary.checked_name(name, form, path) in self.names or name in reserved:
            raise self.error(path, f"the name {name!r} is {'reserved' if name in reserved else 'already in use'}")
        self.names[name] = meaning

    def parse(self, text: str, path: Path, expected: tree.Type | None, each: bool = False) -> Expr:
        """With `each`, the expression may name `tensor`."""
        shared, key = self.vocabulary.shared_expressions, (text, expected, each)
        if key in shared:
            node, terms = shared[key]
        else:
            try:
                node = parse(text, self._scope.with_variable(EACH_TENSOR) if each else self._scope, expected)
            except ExpressionError as error:
                raise self.error(path, f"in `{' '.join(text[:_LONGEST_QUOTED].split())}`: {error}") from None
            nodes = list(tree.walk(node))
            terms = len(nodes)
            self.vocabulary.reading.spend(len(text) + terms, path)
            self.vocabulary.used.update(("type_sets", part.name) for part in nodes if tree.is_type_set(part))
            if not any(map(_belongs_to_an_operator, nodes)):
                shared[key] = node, terms
        self.terms += terms
        return node


def _belongs_to_an_operator(node: Expr) -> bool:
    named = isinstance(node, tree.Reference | tree.Part | tree.Named) and not tree.is_type_set(node)
    return named or node.type in (tree.CHOICE, tree.STRING)
