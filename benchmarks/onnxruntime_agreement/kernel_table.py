"""Prints the catalogue's `doc_faults` for the installed onnxruntime: where its kernel table and the rows differ."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import Any

import onnxruntime
import yaml
from onnxruntime.capi import onnxruntime_pybind11_state as library

from opmatrix.matrix.loader import builtin_matrix
from opmatrix.matrix.model import Matrix, Operator
from opmatrix.matrix.opsets import spelled
from opmatrix.probe.learn.folding import folded

TARGET = "onnxruntime-" + ".".join(onnxruntime.__version__.split(".")[:2])
# Most combinations of their types are no valid node, or depend on a subgraph, whatever the table says.
_NOT_COMPARED = ("BitCast", "If", "Loop", "OptionalGetElement", "OptionalHasElement", "Scan")
# A type for each type variable that allows several.
Row = frozenset[tuple[str, str]]


def doc_faults(matrix: Matrix, op: str) -> dict[str, list[dict[str, Any]]]:
    faults: dict[str, list[dict[str, Any]]] = {"documented_only": [], "missing_from_table": []}
    found = list(_by_opset(matrix, op))
    for kind, cells in faults.items():
        wrong = [(opset, listed - run if kind == "documented_only" else run - listed) for opset, listed, run in found]
        for rows, group in groupby(wrong, key=lambda each: each[1]):
            opsets = [opset for opset, _ in group]
            within = {} if len(opsets) == len(found) else {"opsets": spelled(range(opsets[0], opsets[-1] + 1))}
            columns = sorted({variable for row in rows for variable, _ in row})
            keys = [tuple(map(dict(row).get, columns)) for row in rows]
            cells += [each | within for each in folded(keys, columns, list(matrix.data_types), matrix.type_sets)]
    return {kind: cells for kind, cells in faults.items() if cells}


def _by_opset(matrix: Matrix, op: str) -> Iterator[tuple[int, set[Row], set[Row]]]:
    """The rows that the table lists, and those that run."""
    assert matrix.dialect
    kernels = [each for each in _KERNELS if matrix.dialect.full_name(each.domain, each.op_name) == op]
    last = matrix.targets[TARGET].opsets[matrix.dialect.domain_of(op)][-1]
    for version in matrix.versions(op, TARGET):
        assert version.signature
        allowed = {name: types for name, types in version.signature.allowed.items() if len(types) > 1}
        run = set(_rows_that_run(version, allowed))
        for opset in range(version.opsets.start, min(version.opsets.stop, last + 1)):
            listed = set[Row]()
            for kernel in (each for each in kernels if each.version_range[0] <= opset <= each.version_range[1]):
                taken = {name: [*map(matrix.dialect.type_name, each)] for name, each in kernel.type_constraints.items()}
                cells = [[(name, x) for x in types if x in taken.get(name, types)] for name, types in allowed.items()]
                listed.update(map(frozenset, product(*cells)))
            yield opset, listed if any(version.signature.allowed.values()) else set(), run


def _rows_that_run(version: Operator, allowed: dict[str, tuple[str, ...]]) -> Iterator[Row]:
    """A row with an absent tensor stands for any type of it."""
    assert version.signature
    for row in version.rows[TARGET]:
        stated = {x.variable: (dtype,) for x, dtype in zip(version.signature.operands, row.types, strict=True) if dtype}
        yield from map(frozenset, product(*([(name, x) for x in stated.get(name, allowed[name])] for name in allowed)))


_KERNELS = [each for each in library.get_all_opkernel_def() if each.provider == "CPUExecutionProvider"]

if __name__ == "__main__":
    catalogue = builtin_matrix().library(TARGET)[0]
    for name in catalogue.operators:
        if name not in _NOT_COMPARED and (stated := doc_faults(catalogue, name)):
            print(
                f"{name}: {yaml.dump({TARGET: stated}, default_flow_style=True, sort_keys=False, width=1000)}", end=""
            )
