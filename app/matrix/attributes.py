"""Builds attributes from their declarations, and says which values each takes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from types import GenericAlias
from typing import Annotated, Any, Literal

from msgspec import Meta

from opmatrix.matrix import tree
from opmatrix.matrix.document import Path
from opmatrix.matrix.model import Attribute
from opmatrix.matrix.namespace import Namespace
from opmatrix.matrix.spec import AttributeSpec
from opmatrix.matrix.vocabulary import IDENTIFIER, LABEL, Vocabulary
from opmatrix.spelling import unknown

MAX_LIST_LENGTH = 4096
MAX_CHOICES = 128
MAX_STRING_LENGTH = 4096
FLOAT32_MAX = 3.4028234e38

Int32 = Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)]
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Float32 = Annotated[float, Meta(ge=-FLOAT32_MAX, le=FLOAT32_MAX)]
_String = Annotated[str, Meta(max_length=MAX_STRING_LENGTH)]
_TYPES = {
    "int": tree.INT, "float": tree.FLOAT, "bool": tree.BOOL, "string": tree.STRING, "dtype": tree.DTYPE,
    "ints": tree.INTS, "floats": tree.FLOATS, "strings": tree.STRINGS, "pairs": tree.INT_LISTS, "opaque": tree.OPAQUE,
}  # fmt: skip
_NUMERIC = (tree.INT, tree.FLOAT, tree.INTS, tree.FLOATS, tree.INT_LISTS)


def value_type(attribute: Attribute) -> Any:
    """The annotation that msgspec checks a value of this attribute against. A format may number its data types."""
    if attribute.choices:
        return Literal[attribute.choices]
    integer, real = (Int64, float) if attribute.bits == 64 else (Int32, _Float32)
    values: dict[tree.Type, Any] = {
        tree.INT: integer, tree.FLOAT: real, tree.BOOL: bool, tree.STRING: _String, tree.DTYPE: str | int,
        tree.INTS: GenericAlias(tuple, (integer, integer)), tree.OPAQUE: Any,
    }  # fmt: skip
    if attribute.type.item is None:
        return values[attribute.type]
    length = Meta(min_length=len(attribute.fields) or None, max_length=len(attribute.fields) or MAX_LIST_LENGTH)
    return Annotated[GenericAlias(tuple, (values[attribute.type.item], ...)), length]


def declare_attributes(stated: Mapping[str, tuple[Path, AttributeSpec]], namespace: Namespace) -> dict[str, Attribute]:
    attrs = {name: _attribute(name, spec, path, namespace.vocabulary) for name, (path, spec) in stated.items()}
    namespace.choices.update({name: attribute.choices for name, attribute in attrs.items() if attribute.choices})
    for name, attribute in attrs.items():
        path, reference = stated[name][0], tree.Reference(attribute.type, name, attribute.optional)
        namespace.declare(name, reference, path)
        namespace.parts[name] = {
            field: tree.Part(tree.INT, reference, field, tree.Item(tree.INT, reference, tree.Literal(tree.INT, index)))
            for index, field in enumerate(attribute.fields)
        }
        for by, choice, _ in attribute.default_when:
            if choice not in namespace.choices.get(by, ()):
                raise namespace.error(path, f"`default_when` of {name}: {by!r} has no choice {choice!r}")
        listed = len(spec.default) if isinstance((spec := stated[name][1]).default, list) else 0
        size = 1 + listed + len(attribute.choices) + len(attribute.fields) + len(attribute.default_when)
        namespace.vocabulary.reading.spend(size, path)
        namespace.terms += size
    return attrs


def _attribute(name: str, spec: AttributeSpec, path: Path, vocabulary: Vocabulary) -> Attribute:
    error = vocabulary.error
    if [spec.type, spec.one_of, spec.fields].count(None) != 2:
        raise error(path, f"the attribute {name} needs exactly one of `type`, `one_of` and `fields`")
    choices = tuple(vocabulary.checked_name(choice, LABEL, path) for choice in spec.one_of or ())
    fields = tuple(vocabulary.checked_name(field, IDENTIFIER, path) for field in spec.fields or ())
    type_ = tree.CHOICE if choices else _TYPES[spec.type or "ints"]
    if (spec.min, spec.max, spec.bits) != (None, None, 32) and type_ not in _NUMERIC:
        raise error(path, f"the attribute {name} is no number, so it takes no `min`, `max` or `bits`")
    if spec.min is not None and spec.max is not None and spec.min > spec.max:
        raise error(path, f"the attribute {name} has a `min` above its `max`")
    if type_ == tree.OPAQUE and spec.default is not None:
        raise error(path, f"the attribute {name} is opaque, so it takes no `default`")
    if spec.default_when and (type_ != tree.FLOAT or spec.default is None):
        raise error(path, f"`default_when` needs {name} to be a float with a `default`")
    if spec.optional and (choices or spec.default is not None):
        raise error(path, f"the attribute {name} has a default, so it is never absent; remove `optional`")
    cases = tuple((by, choice, value) for by, values in spec.default_when.items() for choice, value in values.items())
    if max(len(choices), len(fields), len(cases)) > MAX_CHOICES:
        raise error(path, f"the attribute {name} is over the limit of {MAX_CHOICES} choices, fields or defaults")
    if len({*choices, *fields}) != len(choices) + len(fields):
        raise error(path, f"the attribute {name} lists a name twice")
    attribute = Attribute(name, type_, choices, fields, None, cases, spec.optional, spec.role, spec.bits)
    default = choices[0] if choices and spec.default is None else spec.default
    if default is None:
        return attribute
    values, what = [default, *(value for *_, value in cases)], f"the default of {name}"
    checked = [vocabulary.checked_value(value, value_type(attribute), what, path) for value in values]
    if type_ == tree.DTYPE:
        if not (dtype := vocabulary.data_type(str(default))):
            raise error(path, f"{what}: {unknown('data type', str(default), vocabulary.data_types)}")
        return replace(attribute, default=dtype)
    reals = checked if type_ == tree.FLOAT else checked[0] if type_ == tree.FLOATS else ()
    if not all(map(math.isfinite, reals)):
        raise error(path, f"{what} must be finite")
    return replace(attribute, default=checked[0])
