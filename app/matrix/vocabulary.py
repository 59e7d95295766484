"""The names that a matrix defines for all its operators: data types, targets and sets of each."""

import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.document import LimitError, MatrixError, Path
from opmatrix.matrix.dtypes import KNOWN_TYPES, SPELLINGS, STANDARD_TYPES, DataType
from opmatrix.matrix.files import MatrixFiles
from opmatrix.matrix.model import Row, Target
from opmatrix.matrix.spec import Names, OperatorSpec, TargetSpec, as_list
from opmatrix.matrix.structure import StructureError, convert
from opmatrix.spelling import unknown

# Names end up in generated code, URLs and anchors, so each kind keeps to what is safe in all of them.
IDENTIFIER = (re.compile(r"[a-z][a-z0-9_]{0,63}"), "lower-case letters, digits and _, starting with a letter")
TYPE_NAME = (re.compile(r"[A-Z][A-Za-z0-9_]{0,63}"), "letters, digits and _, starting with a capital")
LABEL = (re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"), "letters, digits, _, . and -")

MAX_DEFINITIONS = {"data_types": 256, "targets": 64, "type_sets": 256, "target_sets": 256, "operators": 2000}
MAX_MISTAKES = 200
MAX_ROWS = 500_000
MAX_READING = 500_000
MAX_GENERATING = 5_000_000


class Budget:
    """Families, sets and aliases multiply each other, so what they expand to is limited over the whole matrix."""

    def __init__(self, files: MatrixFiles, limit: int, what: str) -> None:
        self._files, self._left, self._problem = files, limit, f"the matrix is over the limit of {limit} {what}"

    def spend(self, amount: int, path: Path) -> None:
        self._left -= amount
        if self._left < 0:
            raise LimitError(*self._files.place(path), self._problem)


class Vocabulary:
    """Also what loading keeps across operators.

    `used` holds the section and name of each definition referred to so far, and `repeats` a target, a row and the
    earlier row that it repeats. `shared_expressions` mean the same in every operator, and come with their term counts.
    Given `mistakes`, a faulty row or rule is noted there and left out, and loading goes on.
    """

    def __init__(self, files: MatrixFiles, mistakes: list[MatrixError] | None = None) -> None:
        self.files, self.error, self.mistakes = files, files.error, mistakes
        self.used: set[tuple[str, str]] = set()
        self.repeats: dict[Path, tuple[str, Row, Row]] = {}
        self.shared_expressions: dict[tuple[str, tree.Type | None, bool], tuple[tree.Expr, int]] = {}
        self.rows = Budget(files, MAX_ROWS, "rows, counted once per target")
        self.reading = Budget(files, MAX_READING, "terms and names, with families and sets expanded")
        self.generating = Budget(files, MAX_GENERATING, "terms to generate, counted once per target")
        for section, limit in MAX_DEFINITIONS.items():
            if len(paths := {name: path for name, path, _ in files.entries(section)}) > limit:
                raise self.error([*paths.values()][-1][:2], f"`{section}` is over the limit of {limit} entries")
        self.operators: dict[str, list[tuple[Path, OperatorSpec]]] = {}
        for name, path, entry in files.entries("operators"):
            self.operators.setdefault(name, []).append((path, entry))
        self.families, self.rule_sets, self.dimensions = map(files.definitions, ("families", "rule_sets", "dimensions"))
        self.data_types = self._data_types()
        self._type_set_names = files.definitions("type_sets").keys()
        self.type_sets = self._sets("type_sets", self.data_types, {"All": tuple(self.data_types)})
        self._read_targets()
        literals = {name: tree.Literal(tree.DTYPE, name) for name in self.data_types}
        self.expression_names: dict[str, tree.Expr] = dict(literals)
        for name, members in self.type_sets.items():
            listed = tree.ListOf(tree.DTYPES, tuple(literals[member] for member in members))
            self.expression_names[name] = tree.Named(tree.DTYPES, name, listed)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        try:
            yield
        except MatrixError as mistake:
            if self.mistakes is None or isinstance(mistake, LimitError) or len(self.mistakes) >= MAX_MISTAKES:
                raise
            self.mistakes.append(mistake)

    def checked_name(self, name: str, form: tuple[re.Pattern[str], str], path: Path) -> str:
        if not form[0].fullmatch(name):
            raise self.error(path, f"the name {name[:80]!r} must be up to 64 {form[1]}")
        if form is not LABEL and keyword.iskeyword(name):
            raise self.error(path, f"the name {name!r} is a keyword of the rule language")
        return name

    def checked_value(self, value: object, annotation: Any, what: str, path: Path) -> Any:
        try:
            return convert(value, annotation)
        except StructureError as fault:
            raise self.error(path, f"{what} does not fit its type: {fault.problem}") from None

    def types(self, names: Names, path: Path) -> tuple[str, ...]:
        return self._expand("type_sets", as_list(names), self.data_types, self.type_sets, path)

    def data_type(self, spelling: str) -> str | None:
        """The matrix's name for a type, in any format's spelling. Without `data_types`, it gains those it names."""
        if spelling in self.data_types:
            return spelling
        if not (known := KNOWN_TYPES.get(spelling) or SPELLINGS.get(spelling)):
            return None
        for name, dtype in self.data_types.items():
            if name in (known.name, known.storage) and replace(dtype, name=known.name) == known:
                return name
        if self.files.entries("data_types") or known.name in self._type_set_names:
            return None
        self.data_types[known.name] = known
        return known.name

    def targets_of(self, path: Path) -> tuple[str, ...]:
        """Those that the path's file applies to."""
        return self._scopes[int(path[0])]

    def scoped(self, within: Iterable[str], only: Names | None, except_: Names | None, path: Path) -> tuple[str, ...]:
        """The targets of `within` that an `only` and an `except` leave."""
        if only is None and except_ is None:
            return tuple(within)
        kept, dropped = (
            self._expand("target_sets", as_list(names or []), self.targets, self._target_sets, path)
            for names in (only, except_)
        )
        return tuple(name for name in within if (only is None or name in kept) and name not in dropped)

    def _read_targets(self) -> None:
        files = self.files
        # For each file: the targets that it names, or else its includer does, and the path that says so.
        named: list[tuple[Names | None, Path]] = []
        for number, file in enumerate(files):
            own = file.spec.applies_to if file.spec.applies_to is not None else [*file.spec.targets] or None
            named.append((own, (number, "applies_to")) if own or file.includer is None else named[file.includer])
        declared = files.definitions("targets")
        if not declared or any(
            own is None and file.spec.operators for (own, _), file in zip(named, files, strict=True)
        ):
            declared = {"default": ((0,), None)} | declared
        self.targets: dict[str, Target] = {}
        self.capabilities: dict[str, dict[str, str]] = {}
        for name, (path, stated) in declared.items():
            target = stated or TargetSpec()
            self.targets[self.checked_name(name, LABEL, path)] = Target(name, target.summary)
            self.capabilities[name] = {
                dtype: self.checked_name(capability, LABEL, path)
                for types, capability in target.requires.items()
                for dtype in self.types(types, path)
            }
        self._target_sets = self._sets("target_sets", self.targets, {})
        self._scopes = [("default",) if own is None else self.scoped(declared, own, None, at) for own, at in named]

    def _data_types(self) -> dict[str, DataType]:
        declared: dict[str, DataType] = {}
        for name, path, stated in (entries := self.files.entries("data_types")):
            if path[0] != entries[0][1][0]:
                # A second file's types would join `All`, and so the first file's rows.
                raise self.error(path, f"`data_types` is already stated at {self.files.place(entries[0][1][:2])}")
            if self.checked_name(name, TYPE_NAME, path).lower() in ("all", *map(str.lower, declared)):
                raise self.error(path, f"{name!r} is already defined; configs name types in any letter case")
            if stated:
                declared[name] = DataType(name, stated.encoding, stated.bits, stated.quantization)
                if declared[name] != STANDARD_TYPES.get(name, declared[name]):
                    raise self.error(path, f"{name} is a standard type, stored otherwise; use another name")
            elif name in KNOWN_TYPES:
                declared[name] = KNOWN_TYPES[name]
            else:
                raise self.error(path, f"{name} is no standard type, so it needs `encoding` and `bits`")
        return declared or dict(STANDARD_TYPES)

    def _sets(
        self, section: str, known: Mapping[str, object], sets: dict[str, tuple[str, ...]]
    ) -> dict[str, tuple[str, ...]]:
        """Each is expanded after those that it holds, since they may stand in a later file."""
        pending = self.files.definitions(section)

        def define(name: str) -> None:
            path, members = pending.pop(name)
            self.checked_name(name, TYPE_NAME if section == "type_sets" else LABEL, path)
            if name in known or name in sets:
                raise self.error(path, f"{name!r} is already defined")
            for member in (each.removeprefix("-") for each in members):
                if member in pending:
                    define(member)
            sets[name] = self._expand(section, members, known, sets, path)

        while pending:
            define(next(iter(pending)))
        return sets

    def _expand(
        self, kind: str, names: list[str], known: Mapping[str, object], sets: Mapping[str, tuple[str, ...]], path: Path
    ) -> tuple[str, ...]:
        """Names and sets in order; one with a leading `-` takes its members out again."""
        members: dict[str, None] = {}
        for entry in names:
            name = entry.removeprefix("-")
            if kind == "type_sets" and name not in sets:
                name = self.data_type(name) or name
            if name not in known and name not in sets:
                what = "data type or type set" if kind == "type_sets" else "target or target set"
                raise self.error(path, unknown(what, name, [*known, *sets]))
            self.used.add((kind, name))
            self.reading.spend(len(named := sets.get(name, (name,))) or 1, path)
            for member in named:
                if not entry.startswith("-"):
                    members[member] = None
                else:
                    members.pop(member, None)
        return tuple(members)
