"""An operator's entry laid over the families that it inherits from."""

from collections.abc import Iterator
from typing import Any

from opmatrix.matrix.document import Path
from opmatrix.matrix.spec import MatrixSpec
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.spelling import unknown

MAX_FAMILIES = 16
MAX_ENTRIES = 256


class Lineage:
    """`layers` holds the families, most general first, and then the operator's own entry."""

    def __init__(self, name: str, matrix: MatrixSpec, vocabulary: Vocabulary) -> None:
        self.path: Path = ("operators", name)
        self.layers = [(self.path, matrix.operators[name])]
        self._error = vocabulary.document.error
        while (family := self.layers[0][1].family) is not None:
            at = (*self.layers[0][0], "family")
            if family not in matrix.families:
                raise self._error(at, unknown("family", family, matrix.families))
            if any(path == ("families", family) for path, _ in self.layers):
                raise self._error(at, f"the family {family} inherits from itself")
            if len(self.layers) > MAX_FAMILIES:
                raise self._error(at, f"families are nested deeper than the limit of {MAX_FAMILIES}")
            self.layers.insert(0, (("families", family), matrix.families[family]))
            vocabulary.used.add(("families", family))
        self.targets = tuple(vocabulary.targets)
        for path, layer in self.layers:
            self.targets = vocabulary.scoped(self.targets, layer.only, layer.except_, path)

    def merged(self, section: str) -> dict[str, tuple[Path, Any]]:
        """The entries of a section by name; a later layer's replaces an earlier one's."""
        merged: dict[str, tuple[Path, Any]] = {}
        for path, layer in self.layers:
            entries = getattr(layer, section)
            by_name = dict.fromkeys(entries) if isinstance(entries, list) else entries
            if len(by_name) != len(entries):
                raise self._error((*path, section), f"`{section}` names a tensor twice")
            merged.update({name: ((*path, section, name), stated) for name, stated in by_name.items()})
            if len(merged) > MAX_ENTRIES:
                raise self._error((*path, section), f"`{section}` is over the limit of {MAX_ENTRIES} entries")
        return merged

    def appended(self, section: str) -> Iterator[tuple[Path, Any]]:
        for path, layer in self.layers:
            for index, stated in enumerate(getattr(layer, section)):
                yield (*path, section, index), stated

    def latest(self, key: str) -> tuple[Path, Any]:
        """The most specific value of a key, or None."""
        stated = (((*path, key), value) for path, layer in reversed(self.layers) if (value := getattr(layer, key)))
        return next(stated, (self.path, None))
