"""Converts plain data to typed values. Where that fails, finds the place by following the type through the data."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from opmatrix.matrix.document import Path
from opmatrix.spelling import invalid_choice, unknown

MISSING = "missing"


class StructureError(Exception):
    """`unlisted` is set where a key or a choice is none of those that the type has."""

    def __init__(self, path: Path, problem: str, unlisted: Literal["key", "choice"] | None = None) -> None:
        super().__init__(path, problem, unlisted)
        self.path, self.problem, self.unlisted = path, problem, unlisted


def convert(data: object, annotation: Any, keys_of: Callable[[Path], str] = lambda _: "field") -> Any:
    """`keys_of` says what the keys of the mapping at a path are called. Raises StructureError."""
    try:
        return msgspec.convert(data, annotation)
    except msgspec.ValidationError:
        raise _fault(data, annotation, (), keys_of) from None


def _fault(data: Any, annotation: Any, path: Path, keys_of: Callable[[Path], str]) -> StructureError:
    for form in _alternatives(annotation):
        origin, arguments = get_origin(form), get_args(form)
        # Where only its type is wrong, as with "1" for 1, msgspec says so below.
        if origin is Literal and str(data) not in map(str, arguments):
            name = next((step for step in reversed(path) if isinstance(step, str)), "value")
            return StructureError(path, invalid_choice(name, str(data), map(str, arguments)), "choice")
        if isinstance(data, dict) and hasattr(form, "__struct_fields__"):
            fields = {field.encode_name: field for field in msgspec.structs.fields(form)}
            for key, value in data.items():
                if key not in fields and form.__struct_config__.forbid_unknown_fields:
                    return StructureError((*path, str(key)[:80]), unknown(keys_of(path), str(key), fields), "key")
                if key in fields and _problem(value, fields[key].type):
                    return _fault(value, fields[key].type, (*path, key), keys_of)
            if absent := [key for key, field in fields.items() if field.required and key not in data]:
                return StructureError((*path, absent[0]), MISSING)
        elif origin is dict and isinstance(data, dict):
            if (at := _first_misfit([*data.values()], arguments[1])) < len(data):
                return _fault(data[key := [*data][at]], arguments[1], (*path, key), keys_of)
        elif origin in (list, tuple) and isinstance(data, list | tuple):
            is_uniform = len({*arguments} - {...}) == 1
            if is_uniform and (at := _first_misfit([*data], arguments[0])) < len(data):
                return _fault(data[at], arguments[0], (*path, at), keys_of)
    problem = _problem(data, annotation)
    return StructureError(path, problem[:1].lower() + problem[1:])


def _alternatives(annotation: Any) -> Iterator[Any]:
    if (origin := get_origin(annotation)) in (Annotated, Union, UnionType):
        for part in get_args(annotation)[: 1 if origin is Annotated else None]:
            yield from _alternatives(part)
    else:
        yield annotation


def _first_misfit(values: list[Any], item: Any) -> int:
    """By halving, since a list may have millions of items and one conversion of many is far quicker than many."""
    return bisect_left(range(len(values)), True, key=lambda last: bool(_problem(values[: last + 1], list[item])))


def _problem(data: object, annotation: Any) -> str:
    try:
        msgspec.convert(data, annotation)
    except msgspec.ValidationError as error:
        return str(error)
    return ""
