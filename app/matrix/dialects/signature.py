"""What a format says of an operator, whichever runtime runs it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from opmatrix.matrix.dtypes import DataType, Quantization, type_named

if TYPE_CHECKING:
    from opmatrix.matrix.spec import AttributeSpec

_MARKS = ("optional", "variadic", "mixed")


class Formal(NamedTuple):
    """An operand. Those with one `variable` have one type. A `mixed` one is a list whose types may differ."""

    name: str
    variable: str
    optional: bool = False
    variadic: bool = False
    mixed: bool = False


class Typing(NamedTuple):
    """An output has the type that `attribute` names, or else that of the first of `fallbacks`: an input or a type.

    `implied` gives the type that each of some other attributes stands for.
    """

    attribute: str
    fallbacks: tuple[str, ...] = ()
    implied: Mapping[str, str] = {}


@dataclass(frozen=True)
class Signature:
    """From the operator set `since` until the next signature's.

    `allowed` gives each variable's types. An attribute that names the type of an output in `typed_by` is opaque, since
    rules read that output. One that `is_stated` comes from a matrix, not from the format. One that `has_body` is
    also defined by other operators, which a runtime may take where it has no kernel.
    """

    since: int
    inputs: tuple[Formal, ...]
    outputs: tuple[Formal, ...]
    attrs: Mapping[str, "AttributeSpec"]
    allowed: Mapping[str, tuple[str, ...]]
    typed_by: Mapping[str, Typing] = field(default_factory=dict)
    deprecated: bool = False
    is_stated: bool = False
    has_body: bool = False

    @property
    def operands(self) -> tuple[Formal, ...]:
        return (*self.inputs, *self.outputs)

    @cached_property
    def deciding(self) -> list[tuple[int, str]]:
        """The place and name of the first tensor of each variable that has a choice, or else of the very first."""
        first: dict[str, tuple[int, str]] = {}
        for at, each in enumerate(self.operands):
            first.setdefault(each.variable, (at, each.name))
        return [each for variable, each in first.items() if len(self.allowed[variable]) > 1] or [*first.values()][:1]


class Dialect(ABC):
    """An operator outside the `main_domain` is named DOMAIN:Name."""

    name: str
    title: str
    main_domain: str
    # What a config's `opset` counts.
    opset_word: str
    # The format's own numbers for its types.
    type_codes: Mapping[int, str]
    # The plain types that its tensors give a scale, and how.
    quantizations: Mapping[str, Quantization] = {}
    # By operator and type, the scale and zero point that the format fixes for an output.
    fixed_quantization: Mapping[str, Mapping[str, tuple[float, int]]] = {}

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The operators that the schema has."""

    @abstractmethod
    def signatures(self, op: str) -> tuple[Signature, ...]:
        """Oldest first, and none if the schema lacks the operator."""

    @abstractmethod
    def newest_opset(self, domain: str) -> int | None:
        """The last that the installed schema describes, if it counts them."""

    def domain_of(self, op: str) -> str:
        return op.rpartition(":")[0] or self.main_domain

    def full_name(self, domain: str, op: str) -> str:
        return op if domain in ("", self.main_domain) else f"{domain}:{op}"

    @cached_property
    def data_types(self) -> dict[str, DataType]:
        known = {name: dtype for name in self.type_codes.values() if (dtype := type_named(name))}
        return {name: replace(known[name], name=name) for name in sorted(known, key=lambda name: _rank(known[name]))}

    @cached_property
    def _by_storage(self) -> dict[str, str]:
        return {dtype.storage: name for name, dtype in self.data_types.items()}

    def type_name(self, written: object) -> str | None:
        """For a type's number, or its name in any spelling. A quantized type of ours is the type that it stores."""
        if isinstance(written, int) and not isinstance(written, bool):
            return self.type_codes.get(written)
        known = type_named(written.removeprefix("tensor(").removesuffix(")")) if isinstance(written, str) else None
        return self._by_storage.get(known.storage) if known else None

    def __reduce__(self) -> tuple[object, ...]:
        from opmatrix.matrix.dialects import dialect

        return dialect, (self.name,)


def read_formal(name: str, written: str) -> Formal | None:
    """From `T`, `optional T`, `variadic T` or `mixed T`. None if it is none of these."""
    *marks, variable = written.split() or [""]
    if not variable.isidentifier() or variable in _MARKS or not set(marks) <= set(_MARKS):
        return None
    mixed = "mixed" in marks
    return Formal(name, variable, "optional" in marks, mixed or "variadic" in marks, mixed)


def _rank(dtype: DataType) -> tuple[int, int]:
    """The usual floats, the integers and truth values, then the rest."""
    kinds = ("float", "bfloat", "int", "uint", "bool")
    is_usual = dtype.encoding in kinds and dtype.bits >= 8 and not dtype.form
    return (kinds.index(dtype.encoding), dtype.bits) if is_usual else (len(kinds), 0)
