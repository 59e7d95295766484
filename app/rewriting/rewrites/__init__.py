"""Every rewrite. Of two that do equally well, the one that was registered first is taken."""

from opmatrix.rewriting.rewrite import REWRITES
from opmatrix.rewriting.rewrites import formulas, movement, products, ranks, recurrences, resizing, types, windows

__all__ = ["REWRITES", "formulas", "movement", "products", "ranks", "recurrences", "resizing", "types", "windows"]
