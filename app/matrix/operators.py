"""Builds one operator from its entry, its families and the matrix's common rules."""

from collections.abc import Iterator
from typing import Any

from app.matrix import spec, tree
from app.matrix.attributes import build_attribute
from app.matrix.document import MatrixError, Path
from app.matrix.facts import facts_read
from app.matrix.model import (
    Attribute,
    Dims,
    DocFaults,
    Example,
    Input,
    KeptQuantization,
    KnownFault,
    Operator,
    Output,
    Rule,
)
from app.matrix.parser import ExpressionError, Scope, parse
from app.matrix.rows import ROW_KEYS, expand_row, rows_by_target
from app.matrix.vocabulary import IDENTIFIER, LABEL, Vocabulary
from app.spelling import unknown

MAX_OPERANDS = 16
MAX_OPTIONAL_OPERANDS = 8
LAYOUT = "layout"
EACH_TENSOR = tree.Variable(tree.TENSOR, "tensor")
_RESERVED = ("tensor", "capabilities", "target", *ROW_KEYS)
_AT_LEAST = {
    tree.INTS: "all(value >= {least} for value in {name})",
    tree.INT_LISTS: "all(pair[0] >= {least} and pair[1] >= {least} for pair in {name})",
}


class OperatorBuilder:
    def __init__(self, name: str, matrix: spec.MatrixSpec, vocabulary: Vocabulary) -> None:
        self._name, self._matrix, self._vocabulary = name, matrix, vocabulary
        self._path: Path = ("operators", name)
        self._layers = self._lineage()
        self._targets = tuple(vocabulary.targets)
        for path, layer in self._layers:
            self._targets = vocabulary.scoped(self._targets, layer.only, layer.except_, path)
        self._names: dict[str, tree.Expr] = dict(vocabulary.expression_names)
        self._parts: dict[str, dict[str, tree.Expr]] = {}
        self._choices: dict[str, tuple[str, ...]] = {}
        self._scope = Scope(self._names, self._parts, self._choices)
        self._declared_rules: list[tuple[Path, spec.RuleSpec]] = []

    def build(self) -> Operator:
        self._vocabulary.checked_name(self._name, IDENTIFIER, self._path)
        attrs = {name: self._attribute(name, stated, path) for name, (path, stated) in self._merged("attrs").items()}
        for attribute in attrs.values():
            for by, choice, _ in attribute.default_when:
                if choice not in self._choices.get(by, ()):
                    raise self._error(self._path, f"`default_when` of {attribute.name}: {by} has no choice {choice!r}")
        inputs = tuple(self._input(name, stated, path) for name, (path, stated) in self._merged("inputs").items())
        lets = tuple(self._let(name, text, path) for name, (path, text) in self._merged("let").items())
        # Outputs are named only once all are built, so that no inference can depend on another.
        stated_outputs = self._merged("outputs")
        outputs = tuple(self._output(name, stated, path) for name, (path, stated) in stated_outputs.items())
        for output in outputs:
            self._declare_tensor(output, False, stated_outputs[output.name][0])
        operands: tuple[Input | Output, ...] = (*inputs, *outputs)
        if not inputs or not outputs or len(operands) > MAX_OPERANDS:
            raise self._error(self._path, f"expected `inputs` and `outputs`, {MAX_OPERANDS} tensors at most")
        if sum(operand.optional for operand in inputs) > MAX_OPTIONAL_OPERANDS:
            raise self._error(self._path, f"expected at most {MAX_OPTIONAL_OPERANDS} optional tensors")
        if not (written_rows := list(self._appended("types"))):
            raise self._error(self._path, "expected at least one row under `types`")
        example = self._latest("example")
        return Operator(
            name=self._name,
            summary=self._latest("summary") or "",
            formula=self._latest("formula") or "",
            family=self._layers[-1][1].family,
            inputs=inputs,
            outputs=outputs,
            attrs=attrs,
            lets=lets,
            rows=rows_by_target(written_rows, operands, self._targets, self._vocabulary),
            rules=self._rules(inputs, outputs),
            warnings=tuple(self._warning(stated, path) for path, stated in self._appended("warnings")),
            doc_faults={
                target: self._doc_faults(target, stated, path, operands)
                for target, (path, stated) in self._merged("doc_faults").items()
            },
            example=Example(example.shapes, example.attrs) if example else None,
            line=self._vocabulary.document.line(self._path),
        )

    def _error(self, path: Path, problem: str) -> MatrixError:
        return self._vocabulary.document.error(path, problem, self._name)

    def _lineage(self) -> list[tuple[Path, spec.OperatorSpec]]:
        """The operator's families, most general first, and then its own entry."""
        layers = [(self._path, self._matrix.operators[self._name])]
        while (family := layers[0][1].family) is not None:
            at = (*layers[0][0], "family")
            if family not in self._matrix.families:
                raise self._error(at, unknown("family", family, self._matrix.families))
            if any(path == ("families", family) for path, _ in layers):
                raise self._error(at, f"the family {family} inherits from itself")
            layers.insert(0, (("families", family), self._matrix.families[family]))
        return layers

    def _merged(self, section: str) -> dict[str, tuple[Path, Any]]:
        merged: dict[str, tuple[Path, Any]] = {}
        for path, layer in self._layers:
            entries = getattr(layer, section)
            for name, stated in (dict.fromkeys(entries) if isinstance(entries, list) else entries).items():
                merged[name] = ((*path, section, name), stated)
        return merged

    def _appended(self, section: str) -> Iterator[tuple[Path, Any]]:
        for path, layer in self._layers:
            for index, stated in enumerate(getattr(layer, section)):
                yield (*path, section, index), stated

    def _latest(self, key: str) -> Any:
        return next((value for _, layer in reversed(self._layers) if (value := getattr(layer, key))), None)

    def _parse(self, text: str, path: Path, expected: tree.Type | None, scope: Scope | None = None) -> tree.Expr:
        try:
            return parse(text, scope or self._scope, expected)
        except ExpressionError as error:
            raise self._error(path, f"in `{text[:120]}`: {error}") from None

    def _declare(self, name: str, meaning: tree.Expr, path: Path) -> None:
        self._vocabulary.checked_name(name, IDENTIFIER, path)
        if name in self._names or name in _RESERVED:
            raise self._error(path, f"the name {name!r} is {'reserved' if name in _RESERVED else 'already in use'}")
        self._names[name] = meaning

    def _attribute(self, name: str, stated: spec.AttributeSpec, path: Path) -> Attribute:
        attribute = build_attribute(name, stated, path, self._vocabulary)
        reference = tree.Reference(attribute.type, name, attribute.optional)
        self._declare(name, reference, path)
        if attribute.choices:
            self._choices[name] = attribute.choices
        self._parts[name] = {
            field: tree.Part(tree.INT, reference, field, tree.Item(tree.INT, reference, tree.Literal(tree.INT, index)))
            for index, field in enumerate(attribute.fields)
        }
        if stated.min is not None:
            require = _AT_LEAST.get(attribute.type, "{name} >= {least}").format(name=name, least=stated.min)
            self._declared_rules.append((path, spec.RuleSpec(id=f"{name}-range", require=require, guards=name)))
        return attribute

    def _input(self, name: str, given: spec.InputSpec | None, path: Path) -> Input:
        stated = given or spec.InputSpec()
        if stated.variadic and (stated.optional or stated.dims or stated.decides_shape):
            raise self._error(path, f"{name} is variadic, so it takes no `optional`, `dims` or `decides_shape`")
        operand = Input(name, stated.optional, stated.variadic, self._dims(stated.dims, path), stated.decides_shape)
        self._declare_tensor(operand, stated.optional, path)
        if operand.dims:
            require = f"{name}.rank == {len(next(iter(operand.dims.values())))}"
            self._declared_rules.append(
                (path, spec.RuleSpec(id=f"{name}-rank", require=require, guards=f"{name}.shape"))
            )
        return operand

    def _dims(self, stated: spec.Names | None, path: Path) -> Dims:
        if stated is None:
            return {}
        if isinstance(stated, list):
            dims = {"": tuple(stated)}
        elif stated not in self._matrix.dimensions:
            raise self._error(path, unknown("entry of `dimensions`", stated, self._matrix.dimensions))
        else:
            by_layout, layouts = self._matrix.dimensions[stated], self._choices.get(LAYOUT, ())
            if not layouts or not set(layouts) <= set(by_layout):
                raise self._error(path, f"`dims: {stated}` needs a `layout` attribute of {', '.join(by_layout)}")
            dims = {layout: tuple(by_layout[layout]) for layout in layouts}
        first = next(iter(dims.values()))
        if len(set(first)) != len(first) or any(sorted(names) != sorted(first) for names in dims.values()):
            raise self._error(path, "each layout must name the same axes, each once")
        for axis in first:
            if self._vocabulary.checked_name(axis, IDENTIFIER, path) in tree.FIELDS:
                raise self._error(path, f"{axis!r} is a field of every tensor, so it cannot name an axis")
        return dims

    def _by_layout(self, options: dict[str, tree.Expr]) -> tree.Expr:
        """An expression that gives the option of the config's layout."""
        *others, (_, chosen) = options.items()
        for layout, option in reversed(others):
            if option != chosen:
                condition = tree.Binary(tree.BOOL, "==", self._names[LAYOUT], tree.Literal(tree.CHOICE, layout))
                chosen = tree.Conditional(option.type, condition, option, chosen)
        return chosen

    def _declare_tensor(self, operand: Input | Output, optional: bool, path: Path) -> None:
        reference = tree.Reference(tree.TENSORS if operand.variadic else tree.TENSOR, operand.name, optional)
        self._declare(operand.name, reference, path)
        shape, parts = tree.Field(tree.INTS, reference, "shape"), self._parts.setdefault(operand.name, {})
        for axis in next(iter(operand.dims.values()), ()):
            index = self._by_layout(
                {key: tree.Literal(tree.INT, axes.index(axis)) for key, axes in operand.dims.items()}
            )
            parts[axis] = tree.Part(tree.INT, reference, axis, tree.Item(tree.INT, shape, index))
            parts[f"{axis}_axis"] = tree.Part(tree.INT, reference, f"{axis}_axis", index)

    def _let(self, name: str, text: str, path: Path) -> tree.Named:
        body = self._parse(text, path, None)
        if body.type in (tree.TENSOR, tree.TENSORS):
            raise self._error(path, f"{name} cannot stand for a tensor")
        self._declare(name, named := tree.Named(body.type, name, body), path)
        return named

    def _output(self, name: str, given: spec.OutputSpec | None, path: Path) -> Output:
        stated = given or spec.OutputSpec()
        dims, at = self._dims(stated.dims, path), (*path, "shape")
        if stated.variadic and (dims or not isinstance(stated.shape, str)):
            raise self._error(path, f"{name} is variadic, so it needs one `shape` that gives a list of shapes")
        shape: tree.Expr | None = None
        if isinstance(stated.shape, dict):
            if not dims or set(stated.shape) != set(next(iter(dims.values()))):
                raise self._error(at, "a shape by axis needs `dims`, and one expression for each of its axes")
            sizes = {axis: self._parse(text, (*at, axis), tree.INT) for axis, text in stated.shape.items()}
            shape = self._by_layout(
                {key: tree.ListOf(tree.INTS, tuple(sizes[axis] for axis in axes)) for key, axes in dims.items()}
            )
        elif stated.shape is not None:
            shape = self._parse(stated.shape, at, tree.INT_LISTS if stated.variadic else tree.INTS)
        keeps, at = None, (*path, "keeps_quantization")
        if kept := stated.keeps_quantization:
            when = self._parse(kept.when, at, tree.BOOL) if kept.when else None
            source, axis = self._parse(kept.of, at, tree.TENSOR), self._parse(kept.channel_axis, at, tree.INT)
            keeps = KeptQuantization(source, when, axis)
        return Output(name, stated.variadic, dims, shape, keeps)

    def _stated_rules(self) -> Iterator[tuple[Path, spec.RuleSpec]]:
        yield from self._declared_rules
        yield from ((("common_rules", index), rule) for index, rule in enumerate(self._matrix.common_rules))
        for path, entry in self._appended("rules"):
            if not isinstance(entry, str):
                yield path, entry
            elif entry not in self._matrix.rule_sets:
                raise self._error(path, unknown("rule set", entry, self._matrix.rule_sets))
            else:
                rule_set = self._matrix.rule_sets[entry]
                yield from ((("rule_sets", entry, index), rule) for index, rule in enumerate(rule_set))

    def _rules(self, inputs: tuple[Input, ...], outputs: tuple[Output, ...]) -> tuple[Rule, ...]:
        groups = {"inputs": [each.name for each in inputs], "outputs": [each.name for each in outputs]}
        groups["tensors"] = groups["inputs"] + groups["outputs"]
        taken = {"types", "capabilities", *(f"{name}-shape" for name in groups["outputs"])}
        attributes = [name for name in self._parts if name not in groups["tensors"]]
        each_scope = self._scope.with_name(EACH_TENSOR.name, EACH_TENSOR)
        rules = []
        for path, stated in self._stated_rules():
            if self._vocabulary.checked_name(stated.id, LABEL, path) in taken:
                raise self._error(path, f"the rule id {stated.id!r} is already in use")
            taken.add(stated.id)
            scope = each_scope if stated.each else self._scope
            when = self._parse(stated.when, (*path, "when"), tree.BOOL, scope) if stated.when else None
            require = self._parse(stated.require, (*path, "require"), tree.BOOL, scope)
            guards = tuple(spec.as_list(stated.guards))
            tensors = groups["tensors"] + [EACH_TENSOR.name] * bool(stated.each)
            guardable = attributes + [f"{name}.{aspect}" for name in tensors for aspect in ("shape", "quantization")]
            for guard in guards:
                if guard not in guardable:
                    raise self._error((*path, "guards"), unknown("thing to guard", guard, guardable))
            if (
                guards
                and not stated.each
                and any(fact.partition(".")[0] in groups["outputs"] for fact in facts_read(when, require))
            ):
                raise self._error(path, "a rule that reads an output is checked last, so it takes no `guards`")
            targets = self._vocabulary.scoped(self._targets, stated.only, stated.except_, path)
            each = tuple(groups[stated.each]) if stated.each else ()
            rules.append(Rule(stated.id, when, require, each, guards, targets, self._vocabulary.document.line(path)))
        return tuple(rules)

    def _warning(self, stated: spec.WarningSpec, path: Path) -> KnownFault:
        return KnownFault(
            self._vocabulary.checked_name(stated.id, LABEL, path),
            self._parse(stated.when, (*path, "when"), tree.BOOL),
            stated.effect,
            self._vocabulary.scoped(self._targets, stated.only, stated.except_, path),
            self._vocabulary.document.line(path),
        )

    def _doc_faults(
        self, target: str, stated: spec.DocFaultsSpec, path: Path, operands: tuple[Input | Output, ...]
    ) -> DocFaults:
        if target not in self._targets:
            raise self._error(path, unknown("target", target, self._targets))
        promised, missing = (
            tuple(types for cells in rows for types in expand_row(cells, path, operands, self._vocabulary))
            for rows in (stated.documented_only, stated.missing_from_table)
        )
        if not stated.accepted_only:
            return DocFaults(promised, missing, 0, ())
        example = stated.accepted_only.example
        if len(example) != len(operands):
            raise self._error(path, f"the example needs one type for each of the {len(operands)} tensors")
        cells: dict[str, spec.Names] = {operand.name: cell for operand, cell in zip(operands, example, strict=True)}
        examples = expand_row(cells, path, operands, self._vocabulary)
        return DocFaults(promised, missing, stated.accepted_only.count, examples[0] if examples else ())
