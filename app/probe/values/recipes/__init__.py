"""The shapes, attributes and kinds of value that each operator is proven on, smallest first.

Sizes are chosen against the ways that kernels cut work up: vectors of 16 bytes, tiles of 32 to 128 rows and columns,
work-groups, and axes so long that several work-groups share one.
"""

from opmatrix.matrix.model import Operator
from opmatrix.probe.values.recipes import elementwise, indexing, movement, products, reductions, sequences, windows
from opmatrix.probe.values.recipes.outline import Recipe

_RECIPES: dict[str, Recipe] = {
    **elementwise.RECIPES,
    **indexing.RECIPES,
    **movement.RECIPES,
    **products.RECIPES,
    **reductions.RECIPES,
    **sequences.RECIPES,
    **windows.RECIPES,
}


def recipe_of(operator: Operator) -> Recipe | None:
    """An element-wise operator needs one of its own only where ordinary values are not enough."""
    if operator.name in _RECIPES or operator.kind != "elementwise":
        return _RECIPES.get(operator.name)
    return elementwise.ORDINARY.get(tuple(each.name for each in operator.inputs))
