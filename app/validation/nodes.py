"""What a dialect adds to a config: domains, operator sets, and the format's own word on a node."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from opmatrix.matrix.dialects.signature import Dialect, Signature, Typing
from opmatrix.matrix.model import Matrix, Operator, Outcome
from opmatrix.matrix.opsets import ENDLESS, spelled, spelled_together
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import UNSTATED, Tensor

FORMAT_RULE, OPSET_RULE, UNLISTED_RULE = "format", "opset", "operator"
# Attributes of early operator sets that change no result, and that later sets dropped.
_DROPPED = ("is_test", "consumed_inputs")
_VERSIONS_KEPT = 4096
_SECTIONS = {"inputs": "an input", "outputs": "an output", "attrs": "an attribute"}

Config = dict[str, Any]


class Head(Struct):
    op: str
    domain: str | None = None
    opset: Annotated[int, Meta(ge=1, lt=ENDLESS)] | None = None


class SettledError(Exception):
    """A node's outcome is known before any row or rule is looked at."""

    def __init__(self, outcome: Outcome, rule: str, message: str, field: str) -> None:
        super().__init__(outcome, rule, message, field)
        self.outcome, self.rule, self.message, self.field = outcome, rule, message, field


class Nodes:
    """Of one matrix in a dialect."""

    def __init__(self, matrix: Matrix, dialect: Dialect) -> None:
        self._matrix, self._dialect = matrix, dialect
        self.version = lru_cache(_VERSIONS_KEPT)(self._version)

    def head(self, config: Mapping[str, Any]) -> tuple[str, int | None]:
        """The operator's full name, and the operator set."""
        head = converted(config, Head)
        return self._dialect.full_name(head.domain or "", head.op), head.opset

    def _version(self, op: str, opset: int | None, target: str) -> Operator:
        """Without an operator set, in the newest that the target has data on. Raises SettledError."""
        dialect, word, domain = self._dialect, self._dialect.opset_word, self._dialect.domain_of(op)
        refused = self._matrix.targets[target].refused_of(op, domain)
        if opset and opset in refused:
            # TFLite counts the versions of each operator, and none of a domain.
            of = domain if dialect.newest_opset(dialect.main_domain) else op
            outcome = self._matrix.targets[target].otherwise if of == op else "refused"
            said = f"{target} {'loads' if outcome == 'refused' else 'takes'} no {word} {spelled(refused)} of {of}."
            raise SettledError(outcome, OPSET_RULE, said, "opset")
        versions = self._matrix.versioned.get(op, {})
        for opsets in reversed([*versions]):
            if (opset is None or opset in opsets) and target in versions[opsets].rows:
                return versions[opsets]
        signatures = dialect.signatures(op)
        if (
            opset
            and signatures
            and opset < (since := signatures[0].since)
            and not any(opset in each for each in versions)
        ):
            problem = f"{dialect.title} has no {op} before {word} {since}, so no runtime takes it in {opset}."
            raise SettledError("refused", FORMAT_RULE, problem, "opset")
        is_listed = any(target in each.rows for each in versions.values())
        # A name that the format lacks is a misspelling, unless it has a domain of its own.
        is_real = signatures or domain != dialect.main_domain
        if (outcome := self._matrix.targets[target].unlisted) != "unknown" and is_real and not is_listed:
            named = op if signatures else f"the custom operator {op.rpartition(':')[2]}"
            raise SettledError(outcome, UNLISTED_RULE, f"{target} does not have {named}.", "op")
        if not versions and not signatures:
            problem = unknown("operator", op, {**self._matrix.operators, **dict.fromkeys(dialect.names)})
            raise SettledError("unknown", "no-data", no_data_on(problem), "op")
        known = spelled_together(opsets for opsets in versions if target in versions[opsets].rows)
        where = f" in {word} {opset}; it has in {known}" if known else ""
        raise SettledError("unknown", "no-data", f"The matrix has no data on {op} for {target}{where}.", "")

    def plain(self, config: Mapping[str, Any], operator: Operator) -> Config:
        """The config as the operator's reader takes it. Raises SettledError for a name of another operator set."""
        plain = {"inputs": {}, **config, "op": operator.name}
        plain.pop("domain", None), plain.pop("opset", None)
        for section in _SECTIONS:
            if isinstance(stated := plain.get(section), dict) and stated.keys() - _names(operator.signature, section):
                plain[section] = {self._own_name(operator, section, name): value for name, value in stated.items()}
        return plain

    def _own_name(self, operator: Operator, section: str, name: str) -> str:
        """A tensor that was only renamed goes by either name."""
        own = _names(operator.signature, section)
        for other in self._dialect.signatures(operator.name) if name not in own else ():
            if name in (names := _names(other, section)):
                at = names.index(name)
                if section != "attrs" and at < len(own) and own[at] not in names:
                    return own[at]
                if operator.signature and not operator.signature.is_stated:
                    problem = f"{name} is {_SECTIONS[section]} of {operator.name} in {self._dialect.opset_word}"
                    problem += f" {other.since}, but {self._dialect.title} has none in {spelled(operator.opsets)}."
                    raise SettledError("refused", FORMAT_RULE, problem, f"{section}.{name}")
        return name

    def type_outputs(self, operator: Operator, arguments: Config) -> None:
        """States the types that attributes give outputs."""
        for name, typing in operator.signature.typed_by.items() if operator.signature else ():
            output = arguments.get(name) or UNSTATED
            dtype = self._named_type(typing, arguments)
            # A config may state the output's type in place of the attribute.
            if dtype is None and (output.dtype is None or typing.attribute not in operator.attrs):
                dtypes = (getattr(arguments.get(each), "dtype", each) for each in typing.fallbacks)
                if not (dtype := next((each for each in dtypes if each in self._dialect.data_types), None)):
                    problem = f"missing, and {operator.name} needs it or the type of {name}"
                    raise ConfigError(f"attrs.{typing.attribute}", problem)
            if dtype and output.dtype not in (None, dtype):
                problem = (
                    f"In {self._dialect.title}, the {name} of this {operator.name} is {dtype}, not {output.dtype}."
                )
                raise SettledError("refused", FORMAT_RULE, problem, f"outputs.{name}.dtype")
            arguments[name] = replace(output, dtype=dtype or output.dtype)

    def quantize_output(self, operator: Operator, arguments: Config) -> None:
        """An output with no stated type is quantized as the format fixes, or else as the input of its type is."""
        if not self._dialect.quantizations or "output" not in operator.columns:
            return
        if (output := arguments.get("output") or UNSTATED).dtype or output.scale is not None:
            return
        name = "input" if "input" in operator.columns else operator.columns[operator.columns[0] == "condition"]
        given = arguments.get(name)
        source = given[0] if isinstance(given, list | tuple) and given else given
        if not isinstance(source, Tensor) or source.dtype not in self._dialect.quantizations or not source.scale:
            return
        places = operator.columns.index(name), operator.columns.index("output")
        rows = (row.types for rows in operator.rows.values() for row in rows)
        if source.axis is None and any(types[places[0]] == types[places[1]] == source.dtype for types in rows):
            fixed = self._dialect.fixed_quantization.get(operator.name, {})
            scale, zero_point = fixed.get(source.dtype, (source.scale, source.zero_point))
            arguments["output"] = replace(output, dtype=source.dtype, scale=scale, zero_point=zero_point)

    def _named_type(self, typing: Typing, arguments: Config) -> str | None:
        value = arguments.get(typing.attribute)
        named = value.get("dtype") if isinstance(value, dict) else value
        if named is None or (named == 0 and 0 not in self._dialect.type_codes):
            return next((dtype for name, dtype in typing.implied.items() if arguments.get(name) is not None), None)
        if not (dtype := self._dialect.type_name(named)):
            problem = unknown("data type", str(named), self._dialect.data_types)
            raise ConfigError(f"attrs.{typing.attribute}", problem, "type")
        return dtype

    def type_fault(self, operator: Operator, types: Mapping[str, tuple[str, ...]]) -> tuple[str, str] | None:
        """Why the format itself forbids the types that these tensors have, and the field at fault."""
        signature, dialect = operator.signature, self._dialect
        first: dict[str, tuple[str, str]] = {}
        for formal in signature.operands if signature and not signature.is_stated else ():
            assert signature
            field = f"{'inputs' if formal in signature.inputs else 'outputs'}.{formal.name}.dtype"
            for dtype in types.get(formal.name, ()):
                if dtype not in (allowed := signature.allowed[formal.variable]):
                    later = (each for each in dialect.signatures(operator.name) if each.since > signature.since)
                    since = next((each.since for each in later if dtype in _allowed(each, formal.name)), None)
                    problem = f"{dialect.title} does not allow {dtype} for the {formal.name} of {operator.name}"
                    allows = f"; it allows {', '.join(allowed) or 'no tensor'}."
                    return problem + (f" before {dialect.opset_word} {since}." if since else allows), field
                leader, wanted = first.setdefault(formal.variable, (formal.name, dtype))
                if dtype != wanted and not formal.mixed:
                    tensors = f"all of {leader}" if leader == formal.name else f"{leader} and {formal.name}"
                    return f"In {dialect.title}, {tensors} have one type, but here {wanted} and {dtype}.", field
        return None

    def restated(self, suggested: Config, config: Mapping[str, Any], operator: Operator) -> Config:
        """A suggestion with the head of the config that it is for, and attributes that name its outputs' types."""
        restated = {key: config[key] for key in Head.__struct_fields__ if key in config}
        restated |= {key: value for key, value in suggested.items() if key != "op"}
        for name, typing in operator.signature.typed_by.items() if operator.signature else ():
            if isinstance(value := restated["attrs"].get(typing.attribute), dict):
                restated["attrs"][typing.attribute] = value | {"dtype": restated["outputs"][name]["dtype"]}
            elif value is not None:
                restated["attrs"][typing.attribute] = restated["outputs"][name]["dtype"]
        return restated

    def in_other_opsets(self, config: Config, op: str, opset: int, target: str) -> Iterator[tuple[str, Config]]:
        """The later ones, or else the last that the target loads."""
        measured, versions = self._matrix.targets[target], self._matrix.versioned.get(op, {})
        others = [opsets.start for opsets in versions if opsets.start > opset]
        if opset in (refused := measured.refused_of(op, self._dialect.domain_of(op))):
            others += [refused.start - 1] * (refused.start > 1)
        attrs = config.get("attrs")
        kept = {"attrs": {k: v for k, v in attrs.items() if k not in _DROPPED}} if isinstance(attrs, dict) else {}
        for other in others:
            yield f"Use {self._dialect.opset_word} {other}.", config | kept | {"opset": other, "target": target}


def no_data_on(problem: str) -> str:
    """From what `spelling.unknown` says of a name."""
    return f"The matrix has no data on the {problem.removeprefix('unknown ')}{'.' * (problem[-1] != '?')}"


def _names(signature: Signature | None, section: str) -> list[str]:
    members = getattr(signature, section, ())
    return [*members] if section == "attrs" else [each.name for each in members]


def _allowed(signature: Signature, name: str) -> tuple[str, ...]:
    return next((signature.allowed[each.variable] for each in signature.operands if each.name == name), ())
