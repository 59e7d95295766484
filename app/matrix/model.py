"""A loaded matrix: families, sets and rows expanded, and every expression a typed tree."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from opmatrix.matrix.document import Place
from opmatrix.matrix.dtypes import DataType
from opmatrix.matrix.graph_handling import GraphHandling
from opmatrix.matrix.opsets import EVERY_OPSET
from opmatrix.matrix.tree import Expr, Named, Type
from opmatrix.spelling import unknown

if TYPE_CHECKING:
    from opmatrix.matrix.dialects.signature import Dialect, Signature

# One type per operand, inputs then outputs. None: the optional tensor must be absent.
Types = tuple[str | None, ...]
# Axis names by layout; the key is "" where the operator's layout does not matter.
Dims = Mapping[str, tuple[str, ...]]
# What passes and planners ask of an operator, in place of its name. docs/matrix.md defines each.
Kind = Literal["elementwise", "channelwise", "movement", "product", "window", "reduction", "normalization"]
Trait = Literal["converts", "ranks", "keeps_order", "finite", "divides", "jumps", "strided", "takes_tail"]
Role = Literal["axis", "per_axis"]
# The sizes that a config may have besides the numbers from 1 on.
SizeKind = Literal["empty", "symbolic"]
# What becomes of a config that breaks a rule.
RuleOutcome = Literal["refused", "fallback", "unknown", "emulated", "composed"]
Outcome = Literal["native", "emulated", "composed", "fallback", "refused", "unknown"]
SUPPORTED: Mapping[Outcome, bool | None] = {
    "native": True, "emulated": True, "composed": True, "fallback": False, "refused": False, "unknown": None,
}  # fmt: skip

_RELEASE = re.compile(r"(.+)-v?([0-9]+(?:\.[0-9]+)*)")


class Evidence(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a target was measured. `agreement` is the share of a fresh draw on which it and the library agree."""

    version: str = ""
    seed: int | None = None
    cases: Annotated[int, Meta(ge=0)] | None = None
    agreement: Annotated[float, Meta(ge=0, le=1)] | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Target:
    """`opsets` are those with data, by domain, and all if it is empty. `otherwise` is the outcome of a refusal.

    `unlisted` is the outcome of an operator that the file does not list for it.
    """

    name: str
    summary: str
    like: str | None = None
    opsets: Mapping[str, range] = field(default_factory=dict)
    refused_opsets: Mapping[str, range] = field(default_factory=dict)
    otherwise: Outcome = "refused"
    evidence: Evidence | None = None
    graph: GraphHandling = field(default_factory=GraphHandling)
    falls_back_to: str | None = None
    unlisted: Outcome = "unknown"

    def refused_of(self, op: str, domain: str) -> range:
        """The operator's own entry in `refused_opsets`, or else its domain's."""
        return self.refused_opsets.get(op) or self.refused_opsets.get(domain, range(0))


class Counterparts(Struct, frozen=True, forbid_unknown_fields=True):
    """Operators that do one job, by dialect. `attrs` are the choices that make our own do it. `words` also find it."""

    own: str | list[str] = []
    onnx: str | list[str] = []
    tflite: str | list[str] = []
    attrs: dict[str, str] = {}
    words: str | list[str] = []


class Outline(Struct, frozen=True):
    """What is known of a target before its file is read to the end. `dialect` is None for our own."""

    name: str
    dialect: str | None
    summary: str
    falls_back_to: str | None
    evidence: Evidence | None


@dataclass(frozen=True, slots=True)
class InputOperand:
    name: str
    optional: bool
    variadic: bool
    dims: Dims
    decides_shape: bool
    # These two are for lists in a dialect. The tensors of a `mixed` one may differ in type.
    may_be_empty: bool = False
    mixed: bool = False


@dataclass(frozen=True, slots=True)
class KeptQuantization:
    source: Expr
    when: Expr | None
    channel_axis: Expr


@dataclass(frozen=True, slots=True)
class OutputOperand:
    """Without a shape expression, the config must state the shape, unless sizes may be symbolic."""

    name: str
    variadic: bool
    dims: Dims
    shape: Expr | None
    keeps: KeptQuantization | None
    optional: bool = False
    mixed: bool = False


@dataclass(frozen=True, slots=True)
class Attribute:
    """`default_when` holds (choice attribute, its value, the default that then replaces `default`)."""

    name: str
    type: Type
    choices: tuple[str, ...]
    fields: tuple[str, ...]
    default: Any
    default_when: tuple[tuple[str, str, float], ...]
    optional: bool
    role: Role | None
    bits: int = 32

    @property
    def required(self) -> bool:
        return self.default is None and not self.optional


@dataclass(frozen=True, slots=True)
class Row:
    """One combination of types. It also holds with its optional tensors absent."""

    types: Types
    requires: tuple[str, ...]
    place: Place
    outcome: Outcome = "native"
    once_accepted: bool = False


@dataclass(frozen=True, slots=True)
class Rule:
    """With `each`, the rule is checked once per operand named there, which `tensor` then stands for."""

    id: str
    when: Expr | None
    require: Expr
    each: tuple[str, ...]
    guards: tuple[str, ...]
    targets: tuple[str, ...]
    place: Place
    outcome: RuleOutcome | None = None
    because: str = ""
    instead: str = ""
    once_accepted: bool = False

    @property
    def refuses(self) -> bool:
        """Whether a config that breaks it is no longer supported."""
        return self.outcome not in ("emulated", "composed")


@dataclass(frozen=True, slots=True)
class KnownFault:
    """A warning: the target accepts the config, but its kernels are known to go wrong."""

    id: str
    when: Expr
    effect: str
    targets: tuple[str, ...]
    place: Place


@dataclass(frozen=True, slots=True)
class DocFaults:
    documented_only: tuple[Types, ...]
    missing_from_table: tuple[Types, ...]
    accepted_only_count: int
    accepted_only_example: Types
    undocumented: tuple[Types, ...] = ()


@dataclass(frozen=True, slots=True)
class Example:
    shapes: Mapping[str, Any]
    attrs: Mapping[str, Any]
    quantization: Mapping[str, tuple[float, int]]


@dataclass(frozen=True, slots=True)
class Operator:
    """`rows` has a key for each target that has data, and keeps the file's order, duplicates left out.

    They are all supported; `declined` has those with another outcome. In a dialect, this is one version of the
    operator: it holds in `opsets`, and has the format's `signature`. One that `is_sized` is a copy for the configs
    that state every size as a number, whose code is far shorter.
    """

    name: str
    summary: str
    formula: str
    family: str | None
    kind: Kind | None
    traits: frozenset[Trait]
    inputs: tuple[InputOperand, ...]
    outputs: tuple[OutputOperand, ...]
    attrs: Mapping[str, Attribute]
    lets: tuple[Named, ...]
    rows: Mapping[str, tuple[Row, ...]]
    rules: tuple[Rule, ...]
    warnings: tuple[KnownFault, ...]
    doc_faults: Mapping[str, DocFaults]
    example: Example | None
    place: Place
    sizes: frozenset[SizeKind] = frozenset()
    declined: Mapping[str, tuple[Row, ...]] = field(default_factory=dict)
    opsets: range = EVERY_OPSET
    signature: "Signature | None" = None
    is_sized: bool = False

    @property
    def identifier(self) -> str:
        """Its name in generated code."""
        return re.sub(r"\W", "_", self.name)

    @property
    def operands(self) -> tuple[InputOperand | OutputOperand, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(operand.name for operand in self.operands)

    @property
    def with_values(self) -> tuple[str, ...]:
        """The inputs whose data validation reads."""
        return tuple(
            each.name for each in self.inputs if each.decides_shape or (self.is_symbolic and not each.variadic)
        )

    @property
    def is_symbolic(self) -> bool:
        """Whether a config may leave sizes, shapes and `.values` open."""
        return "symbolic" in self.sizes

    @property
    def may_lack(self) -> frozenset[str]:
        """Which of a tensor's "shape" and "values" a config may leave open."""
        return frozenset(() if not self.is_symbolic else ("values",) if self.is_sized else ("shape", "values"))

    def rules_for(self, target: str) -> list[Rule]:
        return [rule for rule in self.rules if target in rule.targets]


@dataclass(frozen=True, slots=True)
class Binding:
    """Classes or kernels that take the rows of `operators` that `kept` and the fixed `attrs` leave.

    `parameters` gives a parameter's tensors or data types: the binding's own entries, then its group's.
    `also` has more rows, of the first operator's tensors. `folders` are those of its group's back end.
    """

    names: tuple[str, ...]
    files: tuple[str, ...]
    operators: tuple[str, ...]
    kept: Mapping[str, tuple[str, ...]]
    attrs: Mapping[str, Any]
    parameters: tuple[Mapping[str, tuple[str, ...]], ...]
    targets: tuple[str, ...]
    also: tuple[Types, ...] = ()
    folders: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Matrix:
    """`digest` is a SHA-256 of all its files, which ties a report to the matrix that it was made for.

    `operators` has the newest of each operator's versions. `libraries` has, by target, the matrices of included files
    in another dialect, and `outlines` has those targets and its own. A mapping may build a value only when asked.
    """

    source: str
    files: tuple[Path, ...]
    digest: str
    dialect: "Dialect | None"
    data_types: Mapping[str, DataType]
    type_sets: Mapping[str, tuple[str, ...]]
    targets: Mapping[str, Target]
    operators: Mapping[str, Operator]
    versioned: Mapping[str, Mapping[range, Operator]]
    libraries: Mapping[str, "Matrix"]
    outlines: Mapping[str, Outline]
    read_bindings: Callable[[], tuple[Binding, ...]]
    counterparts: Mapping[str, Counterparts] = field(default_factory=dict)

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self.read_bindings()

    @property
    def target_names(self) -> list[str]:
        """Its own, and those of its libraries."""
        return [*self.targets, *self.libraries]

    def library(self, target: str | None) -> tuple["Matrix", str]:
        """The matrix that has a target, and its full name: one without a version is the newest. Raises LookupError."""
        name = self.full_name(target)
        return self if name in self.targets else self.libraries[name], name

    def full_name(self, target: str | None) -> str:
        """Reads no library. Raises LookupError."""
        name = self.default_target if target is None else target
        if not (found := name if name in self.targets else newest_release(name, self.target_names)):
            raise LookupError(unknown("target", name, self.target_names))
        return found

    def versions(self, op: str, target: str | None = None) -> list[Operator]:
        """Oldest first: all, or those that a target has data on. Outside a dialect there is one."""
        return [each for each in self.versioned[op].values() if target is None or target in each.rows]

    def newest(self, op: str, target: str) -> Operator | None:
        """The last version that the target has data on."""
        versions = self.versioned[op]
        return next((versions[opsets] for opsets in reversed([*versions]) if target in versions[opsets].rows), None)

    def version(self, op: str, opset: int) -> Operator | None:
        versions = self.versioned[op]
        return next((versions[opsets] for opsets in versions if opsets.start <= opset < opsets.stop), None)

    @property
    def default_target(self) -> str:
        return next(iter(self.targets))


def release_of(target: str) -> tuple[str, list[int]] | None:
    """Its family and its version, if its name ends in one."""
    found = _RELEASE.fullmatch(target)
    return (found[1], [*map(int, found[2].split("."))]) if found else None


def newest_release(name: str, targets: Collection[str]) -> str | None:
    """The target of that name, or else the last of that family."""
    if name in targets:
        return name
    releases = [(release[1], each) for each in targets if (release := release_of(each)) and release[0] == name]
    return max(releases)[1] if releases else None
