"""The matrix file as written. These classes check its structure, and the JSON Schema is generated from them."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from opmatrix.matrix.document import Document
from opmatrix.matrix.dtypes import Encoding, Quantization
from opmatrix.matrix.graph_handling import GraphHandling
from opmatrix.matrix.model import Counterparts, Evidence, Kind, Role, RuleOutcome, SizeKind, Trait
from opmatrix.matrix.structure import StructureError, convert

FORMAT = 1

Names = str | list[str]
Opsets = Annotated[int | str, Meta(description="Operator sets of a dialect: 7, 7-12 or 13+.")]
# A row: the types of tensors, and the keys that rows.ROW_KEYS lists.
Cells = dict[str, Names | int | bool]
_Unlisted = Literal["unknown", "refused", "fallback"]
Expression = Annotated[str, Meta(description="An expression in the rule language.")]


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, frozen=True):
    """A mapping with a closed set of keys."""


class Scoped(Section, kw_only=True, frozen=True):
    only: Annotated[Names, Meta(description="The targets, or target sets, for which this holds.")] | None = None
    except_: Annotated[Names, Meta(description="The targets for which it does not.")] | None = msgspec.field(
        default=None, name="except"
    )


class DataTypeSpec(Section, frozen=True):
    """A data type of the library's own."""

    encoding: Encoding
    bits: Annotated[int, Meta(ge=1, le=64)]
    quantization: Quantization = "none"


class TargetSpec(Section, frozen=True):
    """A release or back end. List releases oldest first."""

    summary: str = ""
    requires: Annotated[dict[str, str], Meta(description="The capability that rows with a type need.")] = {}
    like: Annotated[str, Meta(description="What holds for that target holds for this one.")] | None = None
    without: Annotated[Names, Meta(description="Operators, and OPERATOR/RULE, that it does not inherit.")] = []
    opsets: Annotated[dict[str, Opsets], Meta(description="By domain, where there is data.")] | None = None
    refused_opsets: Annotated[dict[str, Opsets], Meta(description="By domain or operator, what it refuses.")] | None = (
        None
    )
    otherwise: Annotated[Literal["refused", "fallback"], Meta(description="The outcome of a refusal.")] | None = None
    falls_back_to: Annotated[str, Meta(description="The target that runs what this one does not take.")] | None = None
    unlisted: Annotated[_Unlisted, Meta(description="The outcome of an operator that is not listed.")] | None = None
    evidence: Evidence | None = None
    graph: GraphHandling | None = None


class InputSpec(Section, frozen=True):
    """An input tensor."""

    optional: bool = False
    variadic: bool = False
    dims: Annotated[Names, Meta(description="An entry of `dimensions`, or the names of the axes.")] | None = None
    decides_shape: Annotated[bool, Meta(description="Its values are read by validation, as `.values`.")] = False


class KeepsSpec(Section, frozen=True):
    """The input whose quantization an output keeps when it states none."""

    of: Expression
    when: Expression | None = None
    channel_axis: Annotated[str, Meta(description="Where per-channel scales end up, or -1 if nowhere.")] = "-1"


class OutputSpec(Section, frozen=True):
    """An output tensor. With `dims`, its shape may give one expression per named axis."""

    shape: Expression | dict[str, Expression] | None = None
    dims: Names | None = None
    optional: Annotated[bool, Meta(description="It is absent unless the config names it.")] = False
    variadic: bool = False
    keeps_quantization: KeepsSpec | None = None


class AttributeSpec(Section, frozen=True):
    """An attribute. It is required unless it has a default, is optional, or is a choice."""

    type: Literal["int", "float", "bool", "string", "dtype", "ints", "floats", "strings", "pairs", "opaque"] | None = (
        None
    )
    one_of: Annotated[list[str], Meta(min_length=1)] | None = None
    fields: Annotated[list[str], Meta(min_length=1, description="Names the items of a fixed-length list.")] | None = (
        None
    )
    default: Any = None
    default_when: Annotated[dict[str, dict[str, float]], Meta(description="Other defaults, by a choice's value.")] = {}
    optional: bool = False
    min: int | float | None = None
    max: int | float | None = None
    bits: Annotated[Literal[32, 64], Meta(description="With 64, any int64, or any float, infinities too.")] = 32
    role: Annotated[Role, Meta(description="Whether it names axes, or has an item for each.")] | None = None


OPAQUE = AttributeSpec(type="opaque", optional=True)


class RuleSpec(Scoped, kw_only=True, frozen=True):
    """A condition that a supported config meets."""

    id: str
    require: Expression
    when: Expression | None = None
    opsets: Opsets | None = None
    each: Annotated[Literal["inputs", "outputs", "tensors"], Meta(description="Binds `tensor` to each.")] | None = None
    guards: Annotated[Names, Meta(description="What later rules may not read once this one is broken.")] = []
    outcome: Annotated[RuleOutcome, Meta(description="What becomes of a config that breaks it.")] | None = None
    once_accepted: Annotated[bool, Meta(description="It counts only if the types and all other rules hold.")] = False
    because: Annotated[str, Meta(description="Why the rule holds.")] = ""
    instead: Annotated[str, Meta(description="What to do about a config that breaks it.")] = ""


class WarningSpec(Scoped, kw_only=True, frozen=True):
    """A known fault in a config that the target accepts."""

    id: str
    when: Expression
    effect: str
    opsets: Opsets | None = None


class ExampleSpec(Section, frozen=True):
    """Shapes and attributes of a small config that is supported."""

    shapes: dict[str, list[Any]]
    attrs: dict[str, Any] = {}
    quantization: Annotated[dict[str, tuple[float, int]], Meta(description="By type, a scale and a zero point.")] = {}


class AcceptedOnlySpec(Section, frozen=True):
    """Rows that the library's own validate() lets through although no doc promises them."""

    count: int
    example: list[str]


class DocFaultsSpec(Section, frozen=True):
    """Where a target's own documentation is wrong."""

    documented_only: list[Cells] = []
    missing_from_table: list[Cells] = []
    undocumented: Annotated[list[Cells], Meta(description="Sensible rows that it takes and no table names.")] = []
    accepted_only: AcceptedOnlySpec | None = None


class OperatorSpec(Scoped, kw_only=True, frozen=True):
    """An operator, or a family whose parts its operators inherit."""

    family: str | None = None
    opsets: Opsets | None = None
    summary: str | None = None
    formula: str | None = None
    kind: Annotated[Kind, Meta(description="How its outputs depend on its inputs.")] | None = None
    traits: Annotated[list[Trait], Meta(description="What else a compiler may rely on.")] = []
    inputs: list[str] | dict[str, InputSpec | str | None] = []
    outputs: list[str] | dict[str, OutputSpec | str | None] = []
    allowed: Annotated[dict[str, Names], Meta(description="In a dialect, the types of each stated variable.")] = {}
    attrs: dict[str, AttributeSpec] = {}
    let: Annotated[dict[str, Expression], Meta(description="Named expressions.")] = {}
    types: Annotated[list[Cells], Meta(description="Rows: a type, set or list per tensor.")] = []
    rules: Annotated[list[RuleSpec | str], Meta(description="Rules, and names of rule sets.")] = []
    warnings: list[WarningSpec] = []
    doc_faults: dict[str, DocFaultsSpec] = {}
    example: ExampleSpec | None = None


Parameters = Annotated[dict[str, Names], Meta(description="For a tensor, or a fixed data type, its names in comments.")]


class BindingSpec(Scoped, kw_only=True, frozen=True):
    """Ties the comments of some classes or kernels to operators. It needs `rows`, `attrs` or both."""

    operators: Names
    names: Annotated[Names, Meta(description="Classes, kernels or Class::method; * stands for any text.")] = []
    files: Annotated[Names, Meta(description="File names, or the ends of paths; * stands for any text.")] = []
    rows: Annotated[Literal["all"] | dict[str, Names], Meta(description="The types kept, by tensor.")] | None = None
    attrs: Annotated[dict[str, Any], Meta(description="Fixed values, whose rules drop rows.")] = {}
    also: Annotated[list[Cells], Meta(description="Rows that it takes beyond those of its first operator.")] = []
    parameters: Parameters = {}


class BindingGroupSpec(Scoped, kw_only=True, frozen=True):
    """Bindings that share their names for parameters. The first entry that matches a comment is used."""

    entries: list[BindingSpec]
    folders: Annotated[Names, Meta(description="Where this back end's sources are. Other targets skip them.")] = []
    parameters: Parameters = {}


class MatrixSpec(Section, frozen=True):
    """An opmatrix support matrix."""

    format: Literal[1]
    dialect: Annotated[Literal["onnx", "tflite"], Meta(description="Whose operators it is about.")] | None = None
    include: Annotated[Names, Meta(description="Other matrix files, by their paths from this one.")] = []
    applies_to: Annotated[Names, Meta(description="The targets of this file's rows; by default its own.")] | None = None
    operators: dict[str, OperatorSpec] = {}
    data_types: Annotated[dict[str, DataTypeSpec | None], Meta(description="The standard 17 if left out.")] = {}
    sizes: Annotated[list[SizeKind], Meta(description="What the operators that this file defines take too.")] = []
    type_sets: dict[str, list[str]] = {}
    targets: Annotated[dict[str, TargetSpec | None], Meta(description="The first is the default.")] = {}
    target_sets: dict[str, list[str]] = {}
    dimensions: Annotated[dict[str, dict[str, list[str]]], Meta(description="Axis names, by `layout`.")] = {}
    rule_sets: dict[str, list[RuleSpec]] = {}
    common_rules: Annotated[list[RuleSpec], Meta(description="Rules of every operator.")] = []
    families: dict[str, OperatorSpec] = {}
    bindings: Annotated[dict[str, BindingGroupSpec], Meta(description="For `opmatrix doxygen`, by library.")] = {}
    counterparts: Annotated[dict[str, Counterparts], Meta(description="For the pages, by title.")] = {}


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(MatrixSpec)}


def read_spec(document: Document, is_included: bool) -> MatrixSpec:
    stated = document.data.get("format") if isinstance(document.data, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise document.error(("format",), f"format {stated} is newer than this release reads ({FORMAT}); upgrade")
    try:
        spec: MatrixSpec = convert(document.data, MatrixSpec, lambda _: "key")
    except StructureError as error:
        raise document.error(error.path, f"{'.'.join(map(str, error.path)) or 'the file'}: {error.problem}") from None
    if not spec.include and not is_included and "operators" not in document.data:
        raise document.error((), "expected `operators`, or `include`")
    return spec


def as_list(names: Names | int) -> list[str]:
    return names if isinstance(names, list) else [str(names)]
