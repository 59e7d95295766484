"""An operator's entries, one from each file that names it, each laid over the families that it inherits from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.document import Path
from opmatrix.matrix.spec import Cells, InputSpec, OperatorSpec, OutputSpec, RuleSpec, WarningSpec
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.spelling import unknown

MAX_FAMILIES = 16
MAX_ENTRIES = 256

_DEFINING_KEYS = ("inputs", "outputs", "attrs", "allowed", "summary", "formula", "kind", "traits", "example")


class Entry(NamedTuple):
    """`layers` holds the families, most general first, and then the entry itself.

    Their `only` and `except` leave the targets in `allowed`. The entry speaks for `targets`: those of them that its
    file applies to, or all of them if it has an `only`.
    """

    layers: list[tuple[Path, OperatorSpec]]
    allowed: tuple[str, ...]
    targets: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.layers[-1][0]

    def states(self, key: str) -> bool:
        return any(getattr(layer, key) for _, layer in self.layers)


class Version(NamedTuple):
    """An operator of a dialect in some operator sets, and the targets that have data on it there."""

    opsets: range
    signature: Signature
    targets: tuple[str, ...]


class Lineage:
    """The first of `entries` defines the operator. The others add what holds on their own targets."""

    def __init__(self, name: str, vocabulary: Vocabulary, version: Version | None = None) -> None:
        self.name, self.version, self._vocabulary, self._error = name, version, vocabulary, vocabulary.error
        entries = [self._entry(path, stated) for path, stated in vocabulary.operators[name]]
        self.entries = sorted(entries, key=lambda entry: not entry.states("inputs"))
        self.path = self.entries[0].path
        if len(vocabulary.files) > 1 and not vocabulary.dialect and not self.entries[0].states("inputs"):
            others = [other for other in vocabulary.operators if other != name]
            raise self._error(self.path, f"no file gives it `inputs`: {unknown('operator', name, others)}")
        for entry in self.entries[1:]:
            if key := next(filter(entry.states, _DEFINING_KEYS), None):
                defined = vocabulary.files.place(self.path)
                raise self._error(entry.path, f"it is defined at {defined}, so this file cannot give it `{key}`")

    def _entry(self, path: Path, stated: OperatorSpec) -> Entry:
        vocabulary, layers = self._vocabulary, [(path, stated)]
        while (family := layers[0][1].family) is not None:
            at = (*layers[0][0], "family")
            if family not in vocabulary.families:
                raise self._error(at, unknown("family", family, vocabulary.families))
            if any(each == vocabulary.families[family][0] for each, _ in layers):
                raise self._error(at, f"the family {family} inherits from itself")
            if len(layers) > MAX_FAMILIES:
                raise self._error(at, f"families are nested deeper than the limit of {MAX_FAMILIES}")
            layers.insert(0, vocabulary.families[family])
            vocabulary.used.add(("families", family))
        allowed = tuple(vocabulary.targets)
        for place, layer in layers:
            allowed = vocabulary.scoped(allowed, layer.only, layer.except_, place)
            vocabulary.opsets(layer.opsets, place)
        if any(layer.only is not None for _, layer in layers):
            return Entry(layers, allowed, allowed)
        return Entry(layers, allowed, tuple(name for name in allowed if name in vocabulary.targets_of(path)))

    def holds(self, opsets: object, path: Path) -> bool:
        """Whether a row, rule or warning with these `opsets` belongs to this version."""
        stated = self._vocabulary.opsets(opsets, path)
        self._vocabulary.reading.spend(bool(self.version), path)
        return self.version is None or self.version.opsets.start in stated

    def rows(self) -> Iterator[tuple[Path, Cells, tuple[str, ...]]]:
        """Each with the targets that its own `only` and `except` then choose from."""
        for entry, path, cells in self.appended("types"):
            yield path, cells, entry.allowed if "only" in cells else entry.targets

    def merged(self, section: str) -> dict[str, tuple[Path, Any]]:
        """The parts of a section by name. A later layer's replaces an earlier one's, but not another file's."""
        merged: dict[str, tuple[Path, Any]] = {}
        for entry in self.entries:
            taken = set(merged)
            for path, layer in entry.layers:
                parts = getattr(layer, section)
                by_name = dict.fromkeys(parts) if isinstance(parts, list) else parts
                if len(by_name) != len(parts):
                    raise self._error((*path, section), f"`{section}` names a tensor twice")
                if repeated := taken.intersection(by_name):
                    raise self._error((*path, section), f"another file's `{section}` already has {min(repeated)!r}")
                merged.update({name: ((*path, section, name), stated) for name, stated in by_name.items()})
                if len(merged) > MAX_ENTRIES:
                    raise self._error((*path, section), f"`{section}` is over the limit of {MAX_ENTRIES} entries")
        return merged

    def stated_checks(self) -> Iterator[tuple[Path, RuleSpec | WarningSpec]]:
        """The rules and warnings that are written for it, in any operator set."""
        for number, file in enumerate(self._vocabulary.files):
            yield from (((number, "common_rules", at), rule) for at, rule in enumerate(file.spec.common_rules))
        for _, path, stated in (*self.appended("rules"), *self.appended("warnings")):
            if not isinstance(stated, str):
                yield path, stated
            elif found := self._vocabulary.rule_sets.get(stated):
                yield from (((*found[0], at), rule) for at, rule in enumerate(found[1]))

    def declared(self, section: str) -> dict[str, tuple[Path, Any]]:
        """Its `inputs`, `outputs` or `attrs`, which in a dialect are the signature's."""
        if self.version is None:
            merged = self.merged(section)
            if self.entries[0].states("allowed"):
                raise self._error(self.path, "only a file with a `dialect` has type variables")
            for name, (path, stated) in merged.items():
                if isinstance(stated, str):
                    raise self._error(path, f"{name} takes a mapping of options; a type stands here only in a dialect")
            return merged
        signature = self.version.signature
        if section == "attrs":
            return {name: (self.path, stated) for name, stated in signature.attrs.items()}
        kind = InputSpec if section == "inputs" else OutputSpec
        return {
            each.name: (self.path, kind(optional=each.optional and not each.variadic, variadic=each.variadic))
            for each in getattr(signature, section)
        }

    def appended(self, section: str) -> Iterator[tuple[Entry, Path, Any]]:
        for entry in self.entries:
            for path, layer in entry.layers:
                for index, stated in enumerate(getattr(layer, section)):
                    yield entry, (*path, section, index), stated

    def latest(self, key: str) -> tuple[Path, Any]:
        """The most specific value of a key, or None."""
        layers = reversed(self.entries[0].layers)
        stated = (((*path, key), value) for path, layer in layers if (value := getattr(layer, key)))
        return next(stated, (self.path, None))
