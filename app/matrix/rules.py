"""Builds an operator's rules and warnings: the implied ones, the matrix's common ones, and its own."""

from collections.abc import Iterator, Sequence

from opmatrix.matrix import tree
from opmatrix.matrix.document import Path
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.lineage import MAX_ENTRIES, Entry, Lineage
from opmatrix.matrix.model import Attribute, InputOperand, KnownFault, OutputOperand, Rule
from opmatrix.matrix.namespace import Namespace
from opmatrix.matrix.operands import axis_names
from opmatrix.matrix.spec import AttributeSpec, RuleSpec, WarningSpec, as_list
from opmatrix.matrix.vocabulary import LABEL
from opmatrix.spelling import unknown

# The ids of failures that come from no rule in the matrix.
_BUILT_IN_IDS = ("types", "capabilities", "config")

Targets = tuple[str, ...]


class RuleBuilder:
    def __init__(
        self,
        lineage: Lineage,
        targets: Targets,
        namespace: Namespace,
        inputs: Sequence[InputOperand],
        outputs: Sequence[OutputOperand],
        attrs: Sequence[Attribute],
    ) -> None:
        self._lineage, self._targets, self._namespace = lineage, targets, namespace
        self._vocabulary, self._inputs, self._attrs = namespace.vocabulary, inputs, attrs
        self._groups = {"inputs": tuple(each.name for each in inputs), "outputs": tuple(each.name for each in outputs)}
        self._groups["tensors"] = self._groups["inputs"] + self._groups["outputs"]
        self._taken = {*_BUILT_IN_IDS, *(f"{output.name}-shape" for output in outputs)}

    def rules(self) -> tuple[Rule, ...]:
        rules = []
        for dropped, places in self._vocabulary.without.items():
            op, _, rule_id = dropped.partition("/")
            ids = [stated.id for _, stated in self._lineage.stated_checks()] if op == self._lineage.name else [rule_id]
            if rule_id and rule_id not in ids:
                raise self._vocabulary.error(next(iter(places.values())), unknown("rule", rule_id, ids))
        for path, stated, within in self._stated_rules():
            with self._vocabulary.recovering():
                has_subject = not stated.each or self._groups[stated.each]
                if self._lineage.holds(stated.opsets, path) and has_subject:
                    rules.append(self._rule(stated, path, within))
        return tuple(rules)

    def warnings(self) -> tuple[KnownFault, ...]:
        warnings = []
        for entry, path, stated in self._lineage.appended("warnings"):
            with self._vocabulary.recovering():
                if self._lineage.holds(stated.opsets, path):
                    warnings.append(self._warning(stated, path, entry.targets))
        return tuple(warnings)

    def _stated_rules(self) -> Iterator[tuple[Path, RuleSpec, Targets]]:
        vocabulary = self._vocabulary
        yield from ((path, rule, self._targets) for path, rule in self._implied_rules())
        for number, file in enumerate(vocabulary.files):
            # Those of the operator's own file, or of one with the same targets, are part of its definition.
            own = vocabulary.targets_of((number,))
            within = self._targets if own == vocabulary.targets_of(self._lineage.path) else own
            for index, rule in enumerate(file.spec.common_rules):
                yield (number, "common_rules", index), rule, within
        for entry, path, stated in self._lineage.appended("rules"):
            vocabulary.reading.spend(1, path)
            if not isinstance(stated, str):
                yield path, stated, self._reach(entry)
            elif stated not in vocabulary.rule_sets:
                with vocabulary.recovering():
                    raise vocabulary.error(path, unknown("rule set", stated, vocabulary.rule_sets))
            else:
                vocabulary.used.add(("rule_sets", stated))
                at, rules = vocabulary.rule_sets[stated]
                yield from (((*at, index), rule, self._reach(entry)) for index, rule in enumerate(rules))

    def _reach(self, entry: Entry) -> Targets:
        defines = entry is self._lineage.entries[0] and not self._vocabulary.dialect
        return self._targets if defines else entry.targets

    def _scoped(self, stated: RuleSpec | WarningSpec, path: Path, within: Targets) -> Targets:
        reached = (name for name in self._targets if name in within or stated.only is not None)
        return self._vocabulary.scoped(reached, stated.only, stated.except_, path, f"{self._lineage.name}/{stated.id}")

    def _implied_rules(self) -> Iterator[tuple[Path, RuleSpec]]:
        """What an attribute's `min` and `max`, and an input's `dims` stand for."""
        for attribute, (path, stated) in zip(self._attrs, self._lineage.declared("attrs").values(), strict=True):
            if (stated.min, stated.max) != (None, None):
                name = attribute.name
                yield path, RuleSpec(id=f"{name}-range", require=_in_range(attribute, stated), guards=name)
        for operand, (path, _) in zip(self._inputs, self._lineage.declared("inputs").values(), strict=True):
            if operand.dims:
                require = f"{operand.name}.rank == {len(axis_names(operand.dims))}"
                yield path, RuleSpec(id=f"{operand.name}-rank", require=require, guards=f"{operand.name}.shape")

    def _rule(self, stated: RuleSpec, path: Path, within: Targets) -> Rule:
        self._claim(stated.id, path)
        namespace, each = self._namespace, self._groups[stated.each] if stated.each else ()
        before = namespace.terms
        when = namespace.parse(stated.when, (*path, "when"), tree.BOOL, bool(each)) if stated.when else None
        require = namespace.parse(stated.require, (*path, "require"), tree.BOOL, bool(each))
        namespace.terms += (namespace.terms - before) * len(each[1:])
        guards = self._guards(stated, path)
        facts = facts_read(when, require) if guards and not each else []
        if any(fact.partition(".")[0] in self._groups["outputs"] for fact in facts):
            raise namespace.error(path, "a rule that reads an output is checked last, so it takes no `guards`")
        targets, place = self._scoped(stated, path, within), self._vocabulary.files.place(path)
        because, instead = (" ".join(text.split()) for text in (stated.because, stated.instead))
        namespace.terms += len(because + instead) * (len(each) or 1)
        is_late = stated.once_accepted
        outcome = stated.outcome or ("refused" if is_late else None)
        rule = Rule(stated.id, when, require, each, guards, targets, place, outcome, because, instead, is_late)
        if is_late and (guards or not rule.refuses or not self._vocabulary.dialect):
            raise namespace.error(path, "`once_accepted` is for a dialect's rule that refuses and has no `guards`")
        if guards and not rule.refuses:
            raise namespace.error(path, f"a config that is {rule.outcome} must meet every other rule; remove `guards`")
        return rule

    def _guards(self, stated: RuleSpec, path: Path) -> tuple[str, ...]:
        tensors = (*self._groups["tensors"], *[tree.EACH_TENSOR.name] * bool(stated.each))
        guardable = [attribute.name for attribute in self._attrs]
        guardable += [f"{name}.{aspect}" for name in tensors for aspect in ("shape", "quantization")]
        self._vocabulary.reading.spend(len(guards := as_list(stated.guards)), path)
        for guard in guards:
            if guard not in guardable:
                raise self._namespace.error((*path, "guards"), unknown("thing to guard", guard, guardable))
        return tuple(dict.fromkeys(guards))

    def _warning(self, stated: WarningSpec, path: Path, within: Targets) -> KnownFault:
        self._claim(stated.id, path)
        self._namespace.terms += len(stated.effect)
        return KnownFault(
            stated.id,
            self._namespace.parse(stated.when, (*path, "when"), tree.BOOL),
            stated.effect,
            self._scoped(stated, path, within),
            self._vocabulary.files.place(path),
        )

    def _claim(self, rule_id: str, path: Path) -> None:
        if self._vocabulary.checked_name(rule_id, LABEL, path) in self._taken:
            raise self._namespace.error(path, f"the rule id {rule_id!r} is already in use")
        self._taken.add(rule_id)
        self._vocabulary.reading.spend(len(self._targets), path)
        if len(self._taken) > MAX_ENTRIES:
            raise self._namespace.error(path, f"the operator is over the limit of {MAX_ENTRIES} rules and warnings")


def _in_range(attribute: Attribute, stated: AttributeSpec) -> str:
    def bounded(value: str) -> str:
        limits = ((">=", stated.min), ("<=", stated.max))
        return " and ".join(f"{value} {sign} {limit}" for sign, limit in limits if limit is not None)

    if attribute.type == tree.INT_LISTS:
        return f"all({bounded('pair[0]')} and {bounded('pair[1]')} for pair in {attribute.name})"
    return f"all({bounded('value')} for value in {attribute.name})" if attribute.type.item else bounded(attribute.name)
