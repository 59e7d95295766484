"""The things in a config that a case may vary, each named by a path.

("inputs", "src", "shape", -1) is a size. Axes count from the end, as broadcasting aligns them, so a size keeps its
name when the rank changes. A variadic operand's tensors are ("inputs", "src", 0, ...).
"""

from collections.abc import Iterator
from itertools import cycle, islice
from math import prod
from typing import Any

import msgspec

# As in JSON. Configs share their parts, so none is ever changed in place.
Config = dict[str, Any]
Knob = tuple[Any, ...]

TYPES: Knob = ("types",)
OPSET: Knob = ("opset",)

key_of = msgspec.json.Encoder().encode


def tensors_of(config: Config, *sections: str) -> Iterator[tuple[Knob, dict[str, Any]]]:
    for section in sections or ("inputs", "outputs"):
        for name, operand in config.get(section, {}).items():
            if isinstance(operand, list):
                yield from (((section, name, index), each) for index, each in enumerate(operand) if each)
            elif operand:
                yield (section, name), operand


def elements(tensor: dict[str, Any]) -> int:
    return prod(size for size in tensor.get("shape") or () if isinstance(size, int))


def most_elements(config: Config) -> int:
    return max((elements(tensor) for _, tensor in tensors_of(config)), default=0)


def is_size(knob: Knob) -> bool:
    return len(knob) > 3 and knob[0] != "attrs" and knob[-2] == "shape"


def aspect(knob: Knob) -> Any:
    """Which field of a tensor it is; None for an attribute, which may be named like one."""
    return knob[-1] if knob[0] in ("inputs", "outputs") else None


def value_of(config: Config, knob: Knob) -> Any:
    """None where the config has no such thing. For TYPES, ask the Space."""
    field = aspect(knob)
    found: Any = config
    try:
        for step in knob[:-1] if field in ("rank", "count", "present", "constant", "static", "size") else knob:
            found = found[step]
        if field == "size":
            return elements(found)
        if field == "static":
            return all(isinstance(size, int) for size in found["shape"])
        if field in ("rank", "count"):
            return len(found["shape"] if field == "rank" else found)
    except (LookupError, TypeError):
        return False if field == "present" else None
    if field == "scale" and isinstance(found, list):
        return found[0]
    return True if field == "present" else bool(found.get("constant")) if field == "constant" else found


def with_item(whole: Any, path: Knob, value: Any) -> Any:
    """A copy with one item replaced. None takes a key out."""
    if not path:
        return value
    changed = whole.copy()
    if value is None and len(path) == 1:
        changed.pop(path[0], None)
    else:
        changed[path[0]] = with_item(whole[path[0]], path[1:], value) if path[1:] else value
    return changed


def with_rank(shape: list[Any], rank: int, size: int) -> list[Any]:
    """Adds outer axes of `size`, or drops the smallest, so that what makes a case special stays in it."""
    kept = list(shape)
    while len(kept) > rank:
        kept.remove(min(kept, key=lambda each: each or 2 if isinstance(each, int) else 2))
    return [size] * (rank - len(kept)) + kept


def with_length(items: list[Any], length: int) -> list[Any]:
    return list(islice(cycle(items), length))


def term(knob: Knob) -> str:
    """As a rule would write it."""
    if len(knob) == 1:
        return str(knob[0])
    if (field := aspect(knob)) in ("present", "count"):
        return f"{'len' if field == 'count' else field}({knob[1]})"
    return str(knob[1]) + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in knob[2:])
