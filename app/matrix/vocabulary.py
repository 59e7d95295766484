"""The names that a matrix defines for all its operators: data types, targets and sets of each."""

import keyword
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.dialects import dialect
from opmatrix.matrix.document import LimitError, MatrixError, Path
from opmatrix.matrix.dtypes import KNOWN_TYPES, SPELLINGS, STANDARD_TYPES, DataType
from opmatrix.matrix.files import MatrixFiles
from opmatrix.matrix.graph_handling import GraphHandling
from opmatrix.matrix.model import Outcome, Row, Target
from opmatrix.matrix.opsets import EVERY_OPSET, read_opsets
from opmatrix.matrix.spec import Names, OperatorSpec, TargetSpec, as_list
from opmatrix.matrix.structure import StructureError, convert
from opmatrix.spelling import unknown

# Names end up in generated code, URLs and anchors, so each kind keeps to what is safe in all of them.
IDENTIFIER = (re.compile(r"[a-z][a-z0-9_]{0,63}"), "lower-case letters, digits and _, starting with a letter")
TYPE_NAME = (re.compile(r"[A-Z][A-Za-z0-9_]{0,63}"), "letters, digits and _, starting with a capital")
LABEL = (re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"), "letters, digits, _, . and -")
# A dialect keeps its format's names.
FORMAL_NAME = (re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}"), "letters, digits and _, starting with a letter")
OPERATOR_NAME = (
    re.compile(r"([A-Za-z][\w.]{0,63}:)?[A-Za-z]\w{0,63}", re.A),
    "letters, digits and _, after any DOMAIN:",
)

MAX_DEFINITIONS = {"data_types": 256, "targets": 64, "type_sets": 256, "target_sets": 256, "operators": 2000}
MAX_MISTAKES = 200
MAX_ROWS = 500_000
MAX_READING = 500_000
MAX_GENERATING = 5_000_000
# A dialect reads an operator's rows and rules once for each of its versions.
DIALECT_ALLOWANCE = 4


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
    earlier row that it repeats. `row_holds` says whether a row of a dialect gave any types in any operator set.
    `shared_expressions` mean the same in every operator, and come with their term counts.
    Given `mistakes`, a faulty row or rule is noted there and left out, and loading goes on.
    """

    def __init__(self, files: MatrixFiles, mistakes: list[MatrixError] | None = None) -> None:
        self.files, self.error, self.mistakes = files, files.error, mistakes
        self.dialect = dialect(files[0].spec.dialect) if files[0].spec.dialect else None
        self.used: set[tuple[str, str]] = set()
        self.repeats: dict[Path, tuple[str, Row, Row]] = {}
        self.row_holds: dict[Path, bool] = {}
        self.shared_expressions: dict[tuple[str, tree.Type | None, bool], tuple[tree.Expr, int]] = {}
        allowance = DIALECT_ALLOWANCE if self.dialect else 1
        self.rows = Budget(files, MAX_ROWS * allowance, "rows, counted once per target")
        self.reading = Budget(files, MAX_READING * allowance, "terms and names, with families and sets expanded")
        self.generating = Budget(files, MAX_GENERATING, "terms to generate, counted once per target")
        for section, limit in MAX_DEFINITIONS.items():
            if len(paths := {name: path for name, path, _ in files.entries(section)}) > limit:
                raise self.error([*paths.values()][-1][:2], f"`{section}` is over the limit of {limit} entries")
        self.operators: dict[str, list[tuple[Path, OperatorSpec]]] = {}
        for name, path, entry in files.entries("operators"):
            self.operators.setdefault(name, []).append((path, entry))
        self.families, self.rule_sets, self.dimensions = map(files.definitions, ("families", "rule_sets", "dimensions"))
        self.data_types = self._data_types()
        self._type_set_names = set(files.definitions("type_sets"))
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

    def types(self, names: Names | int, path: Path) -> tuple[str, ...]:
        return self._expand("type_sets", as_list(names), self.data_types, self.type_sets, path)

    def data_type(self, spelling: str) -> str | None:
        """The matrix's name for a type, in any format's spelling. Without `data_types`, it gains those it names."""
        if spelling in self.data_types:
            return spelling
        if self.dialect:
            return self.dialect.type_name(spelling)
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

    def opsets(self, written: object, path: Path) -> range:
        if written is None:
            return EVERY_OPSET
        if not self.dialect:
            raise self.error(path, "only a file with a `dialect` has operator sets")
        if not (opsets := read_opsets(written)):
            raise self.error(path, f"expected operator sets as in 7, 7-12 or 13+, not {str(written)[:80]!r}")
        return opsets

    def scoped(
        self, within: Iterable[str], only: Names | int | None, except_: Names | int | None, path: Path, name: str = ""
    ) -> tuple[str, ...]:
        """The targets of `within` that an `only` and an `except` leave, and whose `without` lacks `name`.

        A target that none of these names follows the one that it is like.
        """
        if only is None and except_ is None and name not in self.without:
            return tuple(within)
        kept, dropped = (
            self._expand("target_sets", as_list(names or []), self.targets, self._target_sets, path)
            for names in (only, except_)
        )
        holds = dict.fromkeys(kept, True) | dict.fromkeys([*dropped, *self.without.get(name, ())], False)
        return tuple(
            target
            for target in within
            if next((holds[each] for each in self.likeness[target] if each in holds), only is None)
        )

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
        # For each target: itself, the one that it is like, and so on.
        self.likeness: dict[str, list[str]] = {}
        # For an operator or OPERATOR/RULE: the targets that do not inherit it, with the places that say so.
        self.without: dict[str, dict[str, Path]] = {}
        specs = {name: (path, stated or TargetSpec()) for name, (path, stated) in declared.items()}
        for name in specs:
            self._read_target(name, specs)
        taken = set(specs)
        for library in files.libraries:
            if repeated := taken.intersection(library.targets):
                raise self.error(library.path, f"the target {min(repeated)!r} is already defined in another file")
            taken.update(library.targets)
        self._target_sets = self._sets("target_sets", self.targets, {})
        self._scopes = [("default",) if own is None else self.scoped(declared, own, None, at) for own, at in named]

    def _read_target(self, name: str, specs: Mapping[str, tuple[Path, TargetSpec]]) -> None:
        path, own = specs[self.checked_name(name, LABEL, specs[name][0])]
        chain = self.likeness[name] = [name]
        while (like := specs[chain[-1]][1].like) is not None:
            if like not in specs or like in chain:
                problem = f"{like} is like itself" if like in chain else unknown("target", like, specs)
                raise self.error((*specs[chain[-1]][0], "like"), problem)
            chain.append(like)

        def inherited(key: str) -> Any:
            return next((value for each in chain if (value := getattr(specs[each][1], key)) is not None), None)

        def by_domain(key: str) -> dict[str, range]:
            return {domain: self.opsets(each, (*path, key)) for domain, each in (inherited(key) or {}).items()}

        opsets = by_domain("opsets"), by_domain("refused_opsets")
        fallback = inherited("falls_back_to")
        unlisted: Outcome = inherited("unlisted") or "unknown"
        if not self.dialect and (own.falls_back_to or own.unlisted):
            raise self.error(path, "only a file with a `dialect` has `falls_back_to` and `unlisted`")
        otherwise: Outcome = inherited("otherwise") or ("fallback" if fallback else "refused")
        # From the text, where a key that restates its default still replaces an inherited one.
        written = (
            self.files[int(specs[each][0][0])].document.data["targets"][each] for each in chain if specs[each][1].graph
        )
        graph = convert(dict(ChainMap(*(each["graph"] for each in written))), GraphHandling)
        self.targets[name] = Target(
            name, own.summary, own.like, *opsets, otherwise, own.evidence, graph, fallback, unlisted
        )
        self.capabilities[name] = {
            dtype: self.checked_name(capability, LABEL, path)
            for each in reversed(chain)
            for types, capability in specs[each][1].requires.items()
            for dtype in self.types(types, path)
        }
        for dropped in as_list(own.without):
            if own.like is None:
                raise self.error((*path, "without"), "`without` needs `like`")
            if (op := dropped.partition("/")[0]) not in self.operators:
                raise self.error((*path, "without"), unknown("operator", op, self.operators))
            self.without.setdefault(dropped, {})[name] = (*path, "without")

    def _data_types(self) -> dict[str, DataType]:
        if self.dialect:
            if entries := self.files.entries("data_types"):
                raise self.error(entries[0][1][:2], f"the data types are those of {self.dialect.title}")
            return dict(self.dialect.data_types)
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
