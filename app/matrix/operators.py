"""Builds one operator from its entry, its families and the matrix's common rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod
from typing import Annotated, get_args

import msgspec

from opmatrix.matrix import tree
from opmatrix.matrix.attributes import declare_attributes, value_type
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.document import Path
from opmatrix.matrix.lineage import Lineage, Version
from opmatrix.matrix.model import Attribute, Example, InputOperand, Operator, OutputOperand, SizeKind
from opmatrix.matrix.namespace import Namespace
from opmatrix.matrix.operands import build_input, build_output, declare_operand
from opmatrix.matrix.opsets import EVERY_OPSET
from opmatrix.matrix.rows import build_doc_faults, rows_by_target
from opmatrix.matrix.rules import RuleBuilder
from opmatrix.matrix.spec import InputSpec, OutputSpec
from opmatrix.matrix.vocabulary import IDENTIFIER, OPERATOR_NAME, Vocabulary
from opmatrix.spelling import unknown

MAX_OPERANDS = 32
MAX_EXAMPLE_ELEMENTS = 100_000

_WORD = re.compile(r"\w+")
_Shape = Annotated[list[Annotated[int, msgspec.Meta(ge=1)]], msgspec.Meta(max_length=MAX_RANK)]


class OperatorBuilder:
    def __init__(self, name: str, vocabulary: Vocabulary, version: Version | None = None) -> None:
        self._name, self._vocabulary = name, vocabulary
        self._lineage, self._namespace = Lineage(name, vocabulary, version), Namespace(vocabulary)
        self._error = vocabulary.error

    def build(self) -> Operator:
        lineage, vocabulary, version = self._lineage, self._vocabulary, self._lineage.version
        vocabulary.checked_name(self._name, OPERATOR_NAME if version else IDENTIFIER, lineage.path)
        attrs = declare_attributes(lineage.declared("attrs"), self._namespace)
        inputs = self._inputs()
        if not version:
            lets, outputs = tuple(self._lets()), self._outputs()
        else:
            # A dialect infers no output from a let, so there a let may read one.
            outputs, lets = self._outputs(), tuple(self._lets())
            formals = {each.name: each for each in version.signature.operands}
            inputs = tuple(
                replace(
                    each, may_be_empty=each.variadic and formals[each.name].optional, mixed=formals[each.name].mixed
                )
                for each in inputs
            )
            outputs = tuple(replace(each, mixed=formals[each.name].mixed) for each in outputs)
        operands: tuple[InputOperand | OutputOperand, ...] = (*inputs, *outputs)
        is_in_schema = version and not version.signature.is_stated
        if not (version or (inputs and outputs)) or (len(operands) > MAX_OPERANDS and not is_in_schema):
            raise self._error(lineage.path, f"expected `inputs` and `outputs`, {MAX_OPERANDS} tensors at most")
        if not version and not any(entry.states("types") for entry in lineage.entries):
            raise self._error(lineage.path, "expected at least one row under `types`")
        rows, declined = rows_by_target(lineage, operands, vocabulary)
        checks = RuleBuilder(lineage, tuple(rows), self._namespace, inputs, outputs, list(attrs.values()))
        operator = Operator(
            name=self._name,
            summary=lineage.latest("summary")[1] or "",
            formula=lineage.latest("formula")[1] or "",
            family=lineage.entries[0].layers[-1][1].family,
            kind=lineage.latest("kind")[1],
            traits=frozenset(trait for *_, trait in lineage.appended("traits")),
            inputs=inputs,
            outputs=outputs,
            attrs=attrs,
            lets=lets,
            rows=rows,
            rules=checks.rules(),
            warnings=checks.warnings(),
            doc_faults=build_doc_faults(lineage, operands, rows, vocabulary),
            example=self._example(inputs, attrs),
            place=vocabulary.files.place(lineage.path),
            sizes=frozenset(get_args(SizeKind) if version else vocabulary.files[int(lineage.path[0])].spec.sizes),
            declined=declined,
            opsets=version.opsets if version else EVERY_OPSET,
            signature=version.signature if version else None,
        )
        size = self._namespace.terms + len(operator.summary) + len(operator.formula)
        vocabulary.generating.spend(size * len(rows), lineage.path)
        return operator

    def _inputs(self) -> tuple[InputOperand, ...]:
        inputs = []
        for name, (path, stated) in self._lineage.declared("inputs").items():
            inputs.append(build_input(name, stated or InputSpec(), path, self._namespace))
            declare_operand(inputs[-1], path, self._namespace)
        return tuple(inputs)

    def _lets(self) -> Iterator[tree.Named]:
        """In a dialect only those that this version's rules name, since another's may read what this one lacks."""
        lineage, stated = self._lineage, self._lineage.merged("let")
        needed = set(stated)
        if lineage.version and stated:
            checks = (each for path, each in lineage.stated_checks() if lineage.holds(each.opsets, path))
            needed = set(_WORD.findall(" ".join(f"{each.when} {getattr(each, 'require', '')}" for each in checks)))
            for name, (_, text) in reversed(stated.items()):
                needed.update(_WORD.findall(text) if name in needed else ())
        return (self._let(name, text, path) for name, (path, text) in stated.items() if name in needed)

    def _let(self, name: str, text: str, path: Path) -> tree.Named:
        body = self._namespace.parse(text, path, None)
        if body.type in (tree.TENSOR, tree.TENSORS):
            raise self._error(path, f"{name} cannot stand for a tensor")
        self._namespace.declare(name, named := tree.Named(body.type, name, body), path)
        return named

    def _outputs(self) -> tuple[OutputOperand, ...]:
        entries = self._lineage.declared("outputs")
        outputs = tuple(
            build_output(name, stated or OutputSpec(), path, self._namespace)
            for name, (path, stated) in entries.items()
        )
        # Outputs are named only once all are built, so that no inference can depend on another.
        for output in outputs:
            declare_operand(output, entries[output.name][0], self._namespace)
        return outputs

    def _example(self, inputs: tuple[InputOperand, ...], attrs: Mapping[str, Attribute]) -> Example | None:
        path, stated = self._lineage.latest("example")
        if stated is None:
            return None
        shapes = {operand.name: list[_Shape] if operand.variadic else _Shape for operand in inputs}
        values = {name: value_type(attribute) for name, attribute in attrs.items()}
        for what, given, kinds in (("input", stated.shapes, shapes), ("attribute", stated.attrs, values)):
            for name, value in given.items():
                if name not in kinds:
                    raise self._error(path, unknown(what, name, kinds))
                self._vocabulary.checked_value(value, kinds[name], f"the example's {name}", path)
        for operand in inputs:
            if (given := stated.shapes.get(operand.name)) is not None:
                tensors = given if operand.variadic else [given]
                self._vocabulary.reading.spend(len(tensors), path)
                if sum(map(prod, tensors)) > MAX_EXAMPLE_ELEMENTS:
                    raise self._error(path, f"the example is over the limit of {MAX_EXAMPLE_ELEMENTS} elements")
        for name in stated.quantization:
            if name not in self._vocabulary.data_types:
                raise self._error(path, unknown("data type", name, self._vocabulary.data_types))
        return Example(stated.shapes, stated.attrs, stated.quantization)
