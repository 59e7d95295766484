"""Verdicts from a matrix."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from opmatrix.matrix.loader import builtin_matrix, load_matrix
from opmatrix.matrix.model import Matrix, Operator
from opmatrix.spelling import unknown
from opmatrix.validation.config import ConfigReader, DataTypeNames
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.python import load_prelude, operator_source, rows_name
from opmatrix.validation.python_prelude import Failure, Result
from opmatrix.validation.repairs import Repairs
from opmatrix.validation.suggestions import suggest
from opmatrix.validation.tensor import Call, Tensor, flat_items
from opmatrix.validation.verdict import Finding, Suggestion, Verdict

EXECUTED_TARGET = "default"

_encode, _decode_suggestions = msgspec.json.Encoder().encode, msgspec.json.Decoder(list[Suggestion]).decode


class _Compiled(NamedTuple):
    validate: Callable[..., Result]
    rows: Any
    repairs: Repairs


class Validator:
    """Safe to share between threads. An operator is compiled when first asked for, or by `compile_all`."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self._default_target = matrix.default_target
        self._names = DataTypeNames(matrix.data_types)
        self._prelude = load_prelude(matrix)
        self._readers: dict[str, ConfigReader] = {}
        self._compiled: dict[tuple[str, str], _Compiled] = {}

    def compile_all(self) -> None:
        for operator in self.matrix.operators.values():
            self._reader(operator.name)
            for target in operator.rows:
                self._compile(operator.name, target)

    def validate(self, config: object, *, suggestions: bool = True) -> Verdict:
        """The verdict on a config, as decoded from JSON. Raises ConfigError if it is none."""
        op, target, arguments = self._read(config)
        verdict = self._verdict(op, target, arguments, suggestions)
        return _with_plain_suggestions(verdict) if verdict.suggestions else verdict

    def validate_to_json(self, config: object, *, suggestions: bool = True) -> bytes:
        """The verdict of `validate` as JSON, which is quicker than to encode that."""
        op, target, arguments = self._read(config)
        return _encode(self._verdict(op, target, arguments, suggestions))

    def accept(self, config: object) -> tuple[Call, Verdict]:
        """The call that a config asks for, if it may reach a kernel. Raises ConfigError or UnsupportedError."""
        op, target, arguments = self._read(config)
        verdict = self._verdict(op, target, arguments, True)
        if not verdict.supported:
            raise UnsupportedError(_with_plain_suggestions(verdict))
        operator, builtin = self.matrix.operators[op], builtin_validator()
        call = _call(operator, arguments, verdict.outputs)
        if target == EXECUTED_TARGET and self.matrix.digest == builtin.matrix.digest:
            return call, verdict
        # The kernels are proven for the shipped `default` alone, whatever another target or matrix accepts.
        attrs = {name: value for name, value in call.attrs.items() if value is not None}
        inputs = {each.name: arguments[each.name] for each in operator.inputs}
        described = {"op": op, "inputs": inputs, "outputs": verdict.outputs, "attrs": attrs}
        try:
            return builtin.accept(msgspec.to_builtins(described))[0], verdict
        except (ConfigError, UnsupportedError) as error:
            problem = f"{op} is supported on {target}, but this service has no kernel for it: {error}"
            failure = Finding("no-kernel", problem, f"/operators/{op}")
            raise UnsupportedError(Verdict(False, op, target, {}, [failure], [], [])) from None

    def check_types(
        self, op: str, target: str | None, types: Mapping[str, str], capabilities: Collection[str] | None = None
    ) -> Verdict:
        """A verdict on types alone. A tensor that is left out may have any type."""
        operator, target = self.operator(op), self.target(target)
        for name in types:
            if name not in operator.columns:
                raise ConfigError(name, unknown(f"tensor of {op}", name, operator.columns))
        stated = tuple(self._names.canonical(types[name], name) if name in types else None for name in operator.columns)
        if target not in operator.rows:
            return self._no_data(op, target)
        rows = self._compile(op, target).rows
        matching = [row for row in rows.rows if all(a in (None, b) for a, b in zip(stated, row, strict=True))]
        failures = [rows.refusal(stated)] if not matching else []
        if matching and capabilities is not None:
            failures = min((rows.lacking(row, capabilities) for row in matching), key=len)
        return Verdict(not failures, op, target, {}, _findings(op, failures), [], [])

    def operator(self, op: object) -> Operator:
        if not isinstance(op, str) or op not in self.matrix.operators:
            problem = "missing; a config names its operator" if op is None else ""
            raise ConfigError("op", problem or unknown("operator", str(op), self.matrix.operators))
        return self.matrix.operators[op]

    def target(self, target: object) -> str:
        """The named target, or the matrix's first for None."""
        if target is None:
            return self._default_target
        if not isinstance(target, str) or target not in self.matrix.targets:
            raise ConfigError("target", unknown("target", str(target), self.matrix.targets))
        return target

    def _read(self, config: object) -> tuple[str, str, dict[str, Any]]:
        if not isinstance(config, dict):
            raise ConfigError("", "a config is a JSON object with `op` and `inputs`")
        op = self.operator(config.get("op")).name
        return op, self.target(config.get("target")), (self._readers.get(op) or self._reader(op)).read(config)

    def _reader(self, op: str) -> ConfigReader:
        return self._readers.setdefault(op, ConfigReader(self.matrix, self.matrix.operators[op], self._names))

    def _compile(self, op: str, target: str) -> _Compiled:
        if compiled := self._compiled.get((op, target)):
            return compiled
        operator, namespace = self.matrix.operators[op], dict(self._prelude)
        # Rendered from type-checked trees, with every text as a literal: nothing runs as the file wrote it.
        exec(compile(operator_source(self.matrix, operator, target), f"<{op} on {target}>", "exec"), namespace)
        repairs = Repairs(self.matrix, operator, target)
        self._compiled[op, target] = _Compiled(namespace[f"validate_{op}"], namespace[rows_name(operator)], repairs)
        return self._compiled[op, target]

    def _evaluate(self, op: str, target: str, arguments: Mapping[str, Any]) -> Result:
        return self._compile(op, target).validate(**arguments)

    def _verdict(self, op: str, target: str, arguments: dict[str, Any], suggestions: bool) -> Verdict:
        operator = self.matrix.operators[op]
        if target not in operator.rows:
            return self._no_data(op, target)
        compiled = self._compile(op, target)
        failures, warnings, outputs = compiled.validate(**arguments)
        if not failures:
            return Verdict(True, op, target, outputs, [], _findings(op, warnings) if warnings else [], [])
        evaluate = partial(self._evaluate, op)
        suggested = suggest(compiled.repairs, operator, target, arguments, failures, evaluate) if suggestions else []
        return Verdict(False, op, target, {}, _findings(op, failures), [], suggested)

    def _no_data(self, op: str, target: str) -> Verdict:
        known = ", ".join(self.matrix.operators[op].rows)
        note = Finding(
            "no-data", f"The matrix has no data on {op} for {target}; it has for {known}.", f"/operators/{op}"
        )
        return Verdict(None, op, target, {}, [], [note], [])


@cache
def builtin_validator() -> Validator:
    return Validator(builtin_matrix())


def load_validator(path: Path | None) -> Validator:
    """For the matrix in a file, or else the shipped one. Raises MatrixError or OSError."""
    return Validator(load_matrix(path)) if path else builtin_validator()


def _with_plain_suggestions(verdict: Verdict) -> Verdict:
    """By way of JSON, so that a suggested config is the same in process as over HTTP."""
    return replace(verdict, suggestions=_decode_suggestions(_encode(verdict.suggestions)))


def _findings(op: str, failures: list[Failure]) -> list[Finding]:
    return [Finding(rule, message, f"/operators/{op}#{rule}", field) for rule, message, field in failures]


def _call(operator: Operator, arguments: Mapping[str, Any], outputs: Mapping[str, Tensor | list[Tensor]]) -> Call:
    attrs = {name: arguments.get(name, each.default) for name, each in operator.attrs.items()}
    for name, each in operator.attrs.items():
        if each.default_when and arguments.get(name) is None:
            attrs[name] = next((value for by, choice, value in each.default_when if attrs[by] == choice), each.default)
    inputs = {each.name: arguments[each.name] for each in operator.inputs}
    return Call(operator.name, dict(flat_items(inputs)), dict(flat_items(outputs)), attrs)
