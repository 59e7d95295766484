"""How much a node computes, and how much passes between a target and the CPU."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from opmatrix.check.report import NodeVerdict
from opmatrix.check.trace import Site, Trace, Traced
from opmatrix.matrix.dtypes import type_named

_FACTOR = re.compile(r"(in|out)(\d+)(?:\[(-?\d*):(-?\d*)\])?")
# A number, or a side of the node, a place among its tensors, and some axes of that one.
_Factor = int | tuple[str, int, slice]


class Work(NamedTuple):
    """`cost` ranks nodes: their multiply-adds, or the elements of their largest tensor if those are more."""

    multiply_adds: int
    cost: int


class Traffic(NamedTuple):
    tensors: int
    bytes: int


def work_of(site: Site, file_format: str) -> Work:
    """Of a node whose sizes are all numbers."""
    terms = _formulas()[file_format].get(site.op, ())
    multiply_adds = sum(prod(_size(site, factor) for factor in term) for term in terms)
    elements = max((_elements(each) for each in (*site.read, *site.written) if not each.is_fixed), default=0)
    return Work(multiply_adds, max(multiply_adds, elements, 1))


def traffic(sized: Trace, nodes: Sequence[NodeVerdict], made_once: Sequence[bool]) -> tuple[Traffic, Traffic]:
    """What passes from the target to nodes that fall back, and from those to the target. A tensor counts once.

    The results of nodes that are `made_once` are constants, which do not pass while the model runs.
    """
    handed: tuple[dict[Traced, None], ...] = {}, {}
    for site, node in zip(sized.listed, nodes, strict=False):
        if node.outcome == "fallback" and not made_once[site.position]:
            for each in site.read:
                if each.writer and nodes[at := each.writer.position].supported and not (made_once[at] or each.is_fixed):
                    handed[0][each] = None
            for each in (one for one in site.written if not one.is_fixed):
                if any(nodes[reader.position].supported and not made_once[reader.position] for reader in each.readers):
                    handed[1][each] = None
    to_cpu, back = (Traffic(len(tensors), sum(map(_bytes, tensors))) for tensors in handed)
    return to_cpu, back


def _elements(traced: Traced, axes: slice = slice(None)) -> int:
    sizes: Any = traced.tensor.shape or ()
    return int(prod(sizes[axes]))


def _bytes(traced: Traced) -> int:
    dtype = type_named(traced.tensor.dtype)
    return (_elements(traced) * dtype.bits + 7) // 8 if dtype else 0


def _size(site: Site, factor: _Factor) -> int:
    """0 for a tensor that is absent."""
    if isinstance(factor, int):
        return factor
    side, place, axes = factor
    tensors = site.inputs if side == "in" else site.outputs
    return _elements(tensor, axes) if place < len(tensors) and (tensor := tensors[place]) else 0


@cache
def _formulas() -> dict[str, dict[str, list[list[_Factor]]]]:
    def factor(text: str) -> _Factor:
        if not (found := _FACTOR.fullmatch(text)):
            return int(text)
        return found[1], int(found[2]), slice(*(int(each) if each else None for each in found.groups()[2:]))

    tables = tomllib.loads(Path(__file__).with_name("multiply_adds.toml").read_text(encoding="utf-8"))
    return {
        name: {op: [[*map(factor, term.split(" * "))] for term in text.split(" + ")] for op, text in table.items()}
        for name, table in tables.items()
    }
