"""Builds the bindings, which tie the classes and kernels in a library's sources to operators and tensors."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from opmatrix.matrix import spec
from opmatrix.matrix.attributes import value_type
from opmatrix.matrix.document import Path
from opmatrix.matrix.model import Binding, Operator
from opmatrix.matrix.rows import plain_rows
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.spelling import unknown


def build_bindings(operators: Mapping[str, Operator], vocabulary: Vocabulary) -> tuple[Binding, ...]:
    every_tensor = _tensors(operators.values())
    bindings: list[Binding] = []
    for path, group in vocabulary.files.definitions("bindings").values():
        targets = vocabulary.scoped(vocabulary.targets, group.only, group.except_, path)
        shared = _parameters(group.parameters, every_tensor, vocabulary, path)
        for index, entry in enumerate(group.entries):
            binding = _binding(entry, shared, targets, operators, vocabulary, (*path, "entries", index))
            bindings.append(replace(binding, folders=tuple(spec.as_list(group.folders))))
    return tuple(bindings)


def _binding(
    entry: spec.BindingSpec,
    shared: Mapping[str, tuple[str, ...]],
    targets: tuple[str, ...],
    operators: Mapping[str, Operator],
    vocabulary: Vocabulary,
    path: Path,
) -> Binding:
    error = vocabulary.error
    names = spec.as_list(entry.operators)
    for name in names or [""]:
        if name not in operators:
            raise error(path, unknown("operator", name, operators))
    if not (entry.names or entry.files):
        raise error(path, "a binding needs `names`, `files` or both")
    if not (entry.rows or entry.attrs):
        raise error(path, "a binding must say what it takes: `rows: all`, a filter under `rows`, or `attrs`")
    vocabulary.reading.spend(len(names) * (1 + len(entry.attrs)), path)
    bound = [operators[name] for name in names]
    tensors = _tensors(bound)
    kept = entry.rows if isinstance(entry.rows, dict) else {}
    for tensor in kept:
        if tensor not in tensors:
            raise error(path, unknown("tensor", tensor, tensors))
    return Binding(
        names=tuple(spec.as_list(entry.names)),
        files=tuple(spec.as_list(entry.files)),
        operators=tuple(names),
        kept={tensor: vocabulary.types(types, path) for tensor, types in kept.items()},
        attrs={name: _fixed_value(name, value, bound, vocabulary, path) for name, value in entry.attrs.items()},
        parameters=(_parameters(entry.parameters, tensors, vocabulary, path), shared),
        targets=vocabulary.scoped(targets, entry.only, entry.except_, path),
        also=tuple(types for cells in entry.also for types in plain_rows(cells, path, bound[0].operands, vocabulary)),
    )


def _tensors(operators: Iterable[Operator]) -> dict[str, None]:
    return {column: None for operator in operators for column in operator.columns}


def _parameters(
    stated: Mapping[str, spec.Names], tensors: Mapping[str, None], vocabulary: Vocabulary, path: Path
) -> dict[str, tuple[str, ...]]:
    """Turned round: each parameter's name, with the tensors and data types under which it is listed."""
    parameters: dict[str, list[str]] = {}
    for key, names in stated.items():
        if key not in tensors and key not in vocabulary.data_types:
            problem = unknown("tensor or data type", key, [*tensors, *vocabulary.data_types])
            raise vocabulary.error((*path, "parameters", key), problem)
        for name in spec.as_list(names):
            parameters.setdefault(name, []).append(key)
    return {name: tuple(dict.fromkeys(keys)) for name, keys in parameters.items()}


def _fixed_value(name: str, value: Any, operators: list[Operator], vocabulary: Vocabulary, path: Path) -> Any:
    attributes = [operator.attrs[name] for operator in operators if name in operator.attrs]
    if not attributes:
        raise vocabulary.error(path, unknown("attribute", name, [known for each in operators for known in each.attrs]))
    what = f"the value of {name}"
    checked = [vocabulary.checked_value(value, value_type(each), what, path) for each in attributes]
    return checked[0]
