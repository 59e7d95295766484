"""Verdicts from a matrix."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from opmatrix.matrix.loader import builtin_matrix, load_matrix
from opmatrix.matrix.model import Matrix, Operator, Outcome, Row, newest_release
from opmatrix.spelling import unknown
from opmatrix.validation.compiling import Compiler
from opmatrix.validation.config import ConfigReader, DataTypeNames
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.fallback import (
    asks_fallback,
    constant_inputs,
    dynamic_cause,
    dynamic_refusal,
    edge_refusal,
    fallen_back,
    is_folded,
    variable_refusal,
    with_batch_of_one,
)
from opmatrix.validation.nodes import FORMAT_RULE, Head, Nodes, SettledError, no_data_on
from opmatrix.validation.python_prelude import Failure, Result
from opmatrix.validation.repairs import stated_types
from opmatrix.validation.suggestions import MOST_SUGGESTIONS, Offers, any_target, suggest
from opmatrix.validation.tensor import UNSTATED, Call, Tensor, flat_items
from opmatrix.validation.verdict import Finding, Suggestion, Verdict

EXECUTED_TARGET = "default"
_OPERANDS = {"inputs", "outputs"}

_encode, _decode_suggestions = msgspec.json.Encoder().encode, msgspec.json.Decoder(list[Suggestion]).decode
# Of several causes, the first of these decides. One that is known to refuse settles what another leaves unknown.
_PRECEDENCE: tuple[Outcome, ...] = ("refused", "fallback", "unknown", "composed", "emulated", "native")


# What the verdicts on one config share, for as long as the caller keeps it.
Memo = dict[object, Any]


class Validator:
    """Safe to share between threads. An operator is compiled when first asked for, or by `compile_all`."""

    def __init__(self, matrix: Matrix, includer: "Validator | None" = None) -> None:
        self.matrix, self._includer, dialect = matrix, includer, matrix.dialect
        self._fallbacks: dict[str, tuple[Validator, str]] = {}
        self._names = DataTypeNames(matrix.data_types, dialect.type_codes if dialect else None)
        self._nodes = Nodes(matrix, dialect) if dialect else None
        self._compile = Compiler(matrix).compiled
        self._libraries: dict[str | None, tuple[Validator, str]] = {}
        self._resolved: dict[tuple[str, str | None], tuple[Validator, str, Operator, ConfigReader]] = {}
        self._readers: dict[tuple[str, range], ConfigReader] = {}

    def compile_all(self, only_target: str | None = None) -> None:
        """The operators of the default target. A dialect has too many versions of too many operators for that."""
        for operator in () if self._nodes else self.matrix.operators.values():
            if self.matrix.default_target in operator.rows:
                self._reader(operator)
                for target in operator.rows if only_target is None else [only_target]:
                    self._compile(operator, target)

    def library(self, target: object) -> "tuple[Validator, str]":
        """The validator for the matrix that has a target, and the target's full name. None is the first target."""
        name = target if target is None or isinstance(target, str) else repr(target)
        if name not in self._libraries:
            matrix, full_name = self.matrix.library(self.target(name))
            made = (each for each, _ in [(self, ""), *self._libraries.values()] if each.matrix is matrix)
            self._libraries[name] = next(made, None) or Validator(matrix, self), full_name
        return self._libraries[name]

    def target(self, target: object) -> str:
        """The full name of a target, or of the matrix's first for None."""
        try:
            return self.matrix.full_name(target if target is None or isinstance(target, str) else repr(target))
        except LookupError as error:
            raise ConfigError("target", error.args[0]) from None

    def fallback(self, target: str) -> "tuple[Validator, str] | None":
        """The library and full name of the target that one of this matrix's own falls back to. Raises ConfigError."""
        if (name := self.matrix.targets[target].falls_back_to) and target not in self._fallbacks:
            library, found = self._named(name, f"{target} falls back to")
            if library.matrix.dialect is not self.matrix.dialect or library.matrix.targets[found].falls_back_to:
                problem = f"{target} cannot fall back to {found}, which is in another dialect or itself falls back"
                raise ConfigError("target", problem)
            self._fallbacks[target] = library, found
        return self._fallbacks.get(target)

    def offered(self, target: str) -> "tuple[Validator, str] | None":
        """Likewise of the delegate that is offered what it leaves, which itself offers nothing. Raises ConfigError."""
        if not (name := self.matrix.targets[target].graph.offers_to):
            return None
        library, found = self._named(name, f"{target} offers nodes to")
        if library.matrix.dialect is not self.matrix.dialect or library.matrix.targets[found].graph.offers_to:
            problem = f"{target} cannot offer nodes to {found}, which is in another dialect or itself offers them"
            raise ConfigError("target", problem)
        return library, found

    def _named(self, name: str, relation: str) -> "tuple[Validator, str]":
        roots = self._includer or self, builtin_validator()
        if not (root := next((each for each in roots if newest_release(name, each.matrix.outlines)), None)):
            problem = unknown("target", name, [known for each in roots for known in each.matrix.outlines])
            raise ConfigError("target", f"{relation} an {problem}")
        return root.library(name)

    def operator(self, op: object) -> Operator:
        if op is None:
            raise ConfigError("op", "missing; a config names its operator")
        if not isinstance(op, str) or op not in self.matrix.operators:
            raise ConfigError("op", unknown("operator", str(op), self.matrix.operators), "operator")
        return self.matrix.operators[op]

    def validate(
        self, config: object, *, suggestions: bool = True, falls_back: bool = True, other_targets: Offers = any_target
    ) -> Verdict:
        """The verdict on a config, as decoded from JSON. Raises ConfigError if it is none.

        Unless it `falls_back`, the target that would run the config in this one's place is not asked. `other_targets`
        says which may be suggested.
        """
        verdict = self._judged(config, other_targets if suggestions else None, falls_back)
        return _with_plain_suggestions(verdict) if verdict.suggestions else verdict

    def own_verdict(self, config: dict[str, Any], target: str, memo: Memo) -> Verdict:
        """By the rows and rules of one of this matrix's own targets in a dialect. Raises ConfigError."""
        assert self._nodes
        if target not in memo:
            memo[target] = self._node_verdict(self._nodes, config, target, None, memo)
        verdict: Verdict = memo[target]
        return verdict

    def validate_to_json(self, config: object, *, suggestions: bool = True) -> bytes:
        """The verdict of `validate` as JSON, which is quicker than to encode that."""
        return _encode(self._judged(config, any_target if suggestions else None))

    def require_kernels(self, target: object) -> None:
        """Raises ConfigError for a target in a dialect: its operators are the format's, and ours have the kernels."""
        library, name = self.library(target)
        if dialect := library.matrix.dialect:
            problem = f"{name} answers for {dialect.title} nodes and runs nothing; run on the target {EXECUTED_TARGET}"
            raise ConfigError("target", problem)

    def accept(self, config: object, *, suggestions: bool = True) -> tuple[Call, Verdict]:
        """The call that a config asks for, if it may reach a kernel. Raises ConfigError or UnsupportedError."""
        config = _mapping(config)
        self.require_kernels(config.get("target"))
        library, target = self.library(config.get("target"))
        operator = library.operator(config.get("op"))
        arguments = library._reader(operator).read(config)
        verdict = library._verdict(operator, target, arguments, any_target if suggestions else None)
        if not verdict.supported:
            raise UnsupportedError(_with_plain_suggestions(verdict))
        op, builtin = operator.name, builtin_validator()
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
            raise UnsupportedError(Verdict.of("refused", op, target, [failure])) from None

    def check_types(
        self,
        op: str,
        target: str | None,
        types: Mapping[str, str],
        capabilities: Collection[str] | None = None,
        opset: int | None = None,
    ) -> Verdict:
        """A verdict on types alone. A tensor that is left out may have any type."""
        library, target = self.library(target)
        try:
            operator = library._nodes.version(op, opset, target) if library._nodes else library.operator(op)
            verdict = library._types_verdict(operator, target, types, capabilities)
        except SettledError as settled:
            verdict = library._settled(op, target, settled)
        except ConfigError as error:
            return library._unknown_name(op, target, error)
        handling = library.matrix.targets[target].graph
        if asks_fallback(handling, verdict.outcome, op) and (fallback := library.fallback(target)):
            theirs = fallback[0].check_types(op, fallback[1], types, None, opset)
            return fallen_back(verdict, theirs, fallback[1], handling.excused(op))
        return verdict

    def _types_verdict(
        self, operator: Operator, target: str, types: Mapping[str, str], capabilities: Collection[str] | None
    ) -> Verdict:
        op, columns = operator.name, operator.columns
        for name in types:
            if name not in columns:
                raise ConfigError(name, unknown(f"tensor of {op}", name, columns))
        named = {name: (self._names.canonical(dtype, name),) for name, dtype in types.items()}
        if target not in operator.rows:
            return self._no_data(operator, target)
        rows = self._compile(operator, target).rows
        if not (matching := _matching(operator.rows[target], columns, named)):
            stated = tuple(named[name][0] if name in named else None for name in columns)
            return self._refusal(operator, target, named, [rows.refusal(stated)])
        if capabilities is not None:
            if failures := min((rows.lacking(row.types, capabilities) for row in matching), key=len):
                return self._refusal(operator, target, named, failures)
            matching = [row for row in matching if not rows.lacking(row.types, capabilities)]
        return Verdict.of(max((row.outcome for row in matching), key=_PRECEDENCE.index), op, target, [])

    def _judged(self, config: object, suggestions: Offers | None, falls_back: bool = True) -> Verdict:
        config = _mapping(config)
        try:
            library, target, operator, reader = self._resolved[config["op"], config.get("target")]
        except (KeyError, TypeError):
            library, target = self.library(config.get("target"))
            if library._nodes:
                if library.matrix.targets[target].graph.fixes_varying == "first":
                    config = config | {key: with_batch_of_one(config[key]) for key in config.keys() & _OPERANDS}
                verdict = library._node_verdict(library._nodes, config, target, suggestions, {})
                return library._after_fallback(verdict, config) if falls_back else verdict
            reader = library._reader(operator := library.operator(config.get("op")))
            self._resolved[config["op"], config.get("target")] = library, target, operator, reader
        try:
            arguments = reader.read(config)
        except ConfigError as error:
            return library._unknown_name(operator.name, target, error)
        return library._verdict(operator, target, arguments, suggestions)

    def _after_fallback(self, verdict: Verdict, config: dict[str, Any]) -> Verdict:
        handling = self.matrix.targets[verdict.target].graph
        failure = edge_refusal(handling, verdict.target, self._edges(config))
        # The operands that the format keeps in variable tensors are named so.
        if handling.refuses_variables and any(name.endswith("state") for name in constant_inputs(config)):
            failure = variable_refusal(verdict.target, verdict.op, page_of(self.matrix, verdict.op, verdict.target))
        if failure:
            return replace(verdict, supported=False, outcome="refused", failures=[failure, *verdict.failures])
        if not (fallback := self.fallback(verdict.target)):
            return verdict
        library, target = fallback
        if asks_fallback(handling, verdict.outcome, verdict.op):
            try:
                theirs = library._judged(config | {"target": target}, None)
            except ConfigError as error:
                theirs = library._settled(verdict.op, target, SettledError("unknown", "no-data", f"{error}.", ""))
            # Folding comes before the fall-back's casts, so it needs a kernel for these very types.
            can_fold = theirs.outcome == "native" or (theirs.supported and not config.get("inputs"))
            if verdict.outcome == "fallback" and can_fold and is_folded(handling, verdict.op, config):
                return replace(theirs, target=verdict.target, outcome="emulated")
            offered = None
            if verdict.outcome == "fallback" and (other := self.offered(verdict.target)):
                with suppress(ConfigError):
                    offered = other[0]._judged(config | {"target": other[1]}, None, False), other[1]
            verdict = fallen_back(verdict, theirs, target, handling.excused(verdict.op), offered)
        if handling.refuses_dynamic_tensors and verdict.supported is not None and verdict.outcome != "refused":
            inputs = constant_inputs(config)
            if cause := dynamic_cause(library.matrix.targets[target].graph, verdict.op, inputs):
                failure = dynamic_refusal(verdict.target, cause, page_of(self.matrix, verdict.op, verdict.target))
                return replace(verdict, supported=False, outcome="refused", failures=[failure, *verdict.failures])
        return verdict

    def _edges(self, config: dict[str, Any]) -> Iterator[tuple[str | None, int]]:
        """A lone config is a model of one node."""
        assert self.matrix.dialect
        sections = (each for name in ("inputs", "outputs") if isinstance(each := config.get(name), dict))
        for _, tensor in chain.from_iterable(map(flat_items, sections)):
            if isinstance(tensor, dict) and not tensor.get("constant"):
                shape = tensor.get("shape")
                yield self.matrix.dialect.type_name(tensor.get("dtype")), len(shape) if isinstance(shape, list) else 1

    def _node_verdict(
        self, nodes: Nodes, config: dict[str, Any], target: str, suggestions: Offers | None, memo: Memo
    ) -> Verdict:
        (op, opset), operator = memo.get(Head) or memo.setdefault(Head, nodes.head(config)), None
        try:
            operator = nodes.version(op, opset, target)
            if id(operator) not in memo:
                arguments = self._reader(operator).read(nodes.plain(config, operator))
                nodes.quantize_output(operator, arguments)
                nodes.type_outputs(operator, arguments)
                memo[id(operator)] = arguments, self._is_sized(operator, arguments)
            verdict = self._verdict(operator, target, memo[id(operator)][0], suggestions, memo)
        except SettledError as settled:
            verdict = self._settled(op, target, settled)
        except ConfigError as error:
            return self._unknown_name(op, target, error, operator)
        if verdict.supported is not False or not suggestions:
            return verdict
        found = []
        for change, other in nodes.in_other_opsets(config, op, opset, target) if opset else ():
            with suppress(ConfigError):
                if self._judged(other, None).supported:
                    found.append(Suggestion(change, other))
                    break
        for each in _with_plain_suggestions(verdict).suggestions if operator else ():
            assert operator
            # Retyping an input may change the type that the format gives an output.
            if self._judged(restated := nodes.restated(each.config, config, operator), None).supported:
                found.append(Suggestion(each.change, restated))
        return replace(verdict, suggestions=found[:MOST_SUGGESTIONS])

    def _reader(self, operator: Operator) -> ConfigReader:
        key = operator.name, operator.opsets
        return self._readers.get(key) or self._readers.setdefault(key, ConfigReader(self.matrix, operator, self._names))

    def _evaluate(self, operator: Operator, target: str, arguments: Mapping[str, Any]) -> Result:
        return self._compile(operator, target, self._is_sized(operator, arguments)).validate(**arguments)

    def _is_sized(self, operator: Operator, arguments: Mapping[str, Any]) -> bool:
        if not self._nodes:
            return False
        for operand in operator.operands:
            stated = arguments.get(operand.name, None if operand.optional or operand.variadic else UNSTATED)
            for tensor in stated if isinstance(stated, list | tuple) else [stated] if stated else ():
                if tensor.shape is None or not {int}.issuperset(map(type, tensor.shape)):
                    return False
        return all(arguments.get(each.name) for each in operator.outputs if each.variadic)

    def _verdict(
        self,
        operator: Operator,
        target: str,
        arguments: dict[str, Any],
        suggestions: Offers | None,
        memo: Memo | None = None,
    ) -> Verdict:
        if target not in operator.rows:
            return self._no_data(operator, target)
        if memo is None:
            compiled = self._compile(operator, target)
            failures, warnings, outputs = compiled.validate(**arguments)
        else:
            compiled = self._compile(operator, target, memo[id(operator)][1])
            failures, warnings, outputs = result = memo.get(compiled.likeness) or compiled.validate(**arguments)
            # Only a refusal by the rows names its target.
            if not failures or failures[0].rule not in ("types", "capabilities"):
                memo[compiled.likeness] = result
        if not (failures or warnings or compiled.outcomes):
            return Verdict(True, operator.name, target, outputs, [], [], [], "native")
        types = {name: stated_types(outputs.get(name) or arguments.get(name)) for name in operator.columns}
        if not failures:
            row = compiled.rows.find(tuple(each[0] if each else None for each in types.values()))
            outcome = _deciding([compiled.outcomes.get(row, "native"), *(each.outcome for each in warnings)])
            findings = self._findings(operator.name, target, warnings)
            return Verdict(True, operator.name, target, outputs, [], findings, [], outcome)
        verdict = self._refusal(operator, target, types, failures)
        if not suggestions or verdict.supported is None:
            return verdict
        evaluate = partial(self._evaluate, operator)
        found = suggest(compiled.repairs, operator, target, arguments, failures, evaluate, suggestions)
        return replace(verdict, suggestions=found)

    def _refusal(
        self, operator: Operator, target: str, types: Mapping[str, tuple[str, ...]], failures: list[Failure]
    ) -> Verdict:
        op, stated = operator.name, self.matrix.targets[target]
        late = {rule.id for rule in operator.rules if rule.once_accepted} if self._nodes else ()
        failures = [each for each in failures if each.rule not in late] or failures
        # A delegate takes a node without asking the device, which then fails to run it.
        lacking = "refused" if stated.falls_back_to else stated.otherwise
        outcomes = [each.outcome or (lacking if each.rule == "capabilities" else stated.otherwise) for each in failures]
        findings = self._findings(op, target, failures)
        if failures[0].rule == "types":
            if fault := self._nodes and self._nodes.type_fault(operator, types):
                finding = Finding(FORMAT_RULE, fault[0], f"{page_of(self.matrix, op, target)}#types", fault[1])
                return Verdict.of("refused", op, target, [finding])
            if declined := _matching(operator.declined.get(target, ()), operator.columns, types):
                is_moot = declined[0].once_accepted and len(failures) > 1
                outcomes[0] = stated.otherwise if is_moot else declined[0].outcome
            if outcomes[0] == "unknown":
                row = ", ".join(f"{name}={'/'.join(each)}" for name, each in types.items() if each)
                findings[0] = replace(findings[0], message=f"The matrix has no data on {op} of {row} for {target}.")
            elif self._nodes and not any(each.rows.get(target) for each in self.matrix.versioned[op].values()):
                findings[0] = replace(findings[0], message=f"{op} is not taken with any types in {target}.")
        outcome = _deciding(outcomes)
        pairs = zip(findings, outcomes, strict=True)
        causes = [each for each, own in pairs if (own == "unknown") == (outcome == "unknown")]
        return Verdict.of(outcome, op, target, causes)

    def _no_data(self, operator: Operator, target: str) -> Verdict:
        problem = f"The matrix has no data on {operator.name} for {target}; it has for {', '.join(operator.rows)}."
        return self._settled(operator.name, target, SettledError("unknown", "no-data", problem, ""))

    def _unknown_name(self, op: str, target: str, error: ConfigError, operator: Operator | None = None) -> Verdict:
        """No data, or else the error: a name that neither the format nor opmatrix has is a mistake in the config."""
        is_stated = operator and operator.signature and operator.signature.is_stated
        in_dialect = error.unknown and (error.unknown != "member" or is_stated)
        if not (in_dialect if self._nodes else error.unknown == "real type"):
            raise error
        return self._settled(op, target, SettledError("unknown", "no-data", no_data_on(error.problem), error.field))

    def _settled(self, op: str, target: str, settled: SettledError) -> Verdict:
        docs = page_of(self.matrix, op, target)
        return Verdict.of(settled.outcome, op, target, [Finding(settled.rule, settled.message, docs, settled.field)])

    def _findings(self, op: str, target: str, failures: list[Failure]) -> list[Finding]:
        page = page_of(self.matrix, op, target)
        return [Finding(rule, text, f"{page}#{rule}", field, outcome) for rule, text, field, outcome in failures]


def page_of(matrix: Matrix, op: str, target: str) -> str:
    """The address of an operator's page. In a dialect, it is the target that tells which matrix is meant."""
    if op not in matrix.operators:
        return f"/?target={target}"
    return f"/operators/{op}?target={target}" if matrix.dialect else f"/operators/{op}"


@cache
def builtin_validator() -> Validator:
    return Validator(builtin_matrix())


def load_validator(path: Path | None) -> Validator:
    """For the matrix in a file, or else the shipped one. Raises MatrixError or OSError."""
    return Validator(load_matrix(path)) if path else builtin_validator()


def _mapping(config: object) -> dict[str, Any]:
    if not isinstance(config, dict):
        raise ConfigError("", "a config is a JSON object with `op` and `inputs`")
    return config


def _deciding(outcomes: Collection[str]) -> Outcome:
    return next(each for each in _PRECEDENCE if each in outcomes)


def _matching(rows: Collection[Row], columns: tuple[str, ...], types: Mapping[str, tuple[str, ...]]) -> list[Row]:
    stated = [(columns.index(name), each) for name, each in types.items() if each]
    return [row for row in rows if all(row.types[column] in each for column, each in stated)]


def _with_plain_suggestions(verdict: Verdict) -> Verdict:
    """By way of JSON, so that a suggested config is the same in process as over HTTP."""
    return replace(verdict, suggestions=_decode_suggestions(_encode(verdict.suggestions)))


def _call(operator: Operator, arguments: Mapping[str, Any], outputs: Mapping[str, Tensor | list[Tensor]]) -> Call:
    attrs = {name: arguments.get(name, each.default) for name, each in operator.attrs.items()}
    for name, each in operator.attrs.items():
        if each.default_when and arguments.get(name) is None:
            attrs[name] = next((value for by, choice, value in each.default_when if attrs[by] == choice), each.default)
    inputs = {each.name: arguments[each.name] for each in operator.inputs}
    return Call(operator.name, dict(flat_items(inputs)), dict(flat_items(outputs)), attrs)
