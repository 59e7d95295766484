"""The order of validate()'s steps, what silences each, and its message. Every code generator follows this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.matrix import english, tree
from app.matrix.facts import facts_read, optionals_assumed, values_seen
from app.matrix.model import Input, Matrix, Operator, Output, Rule, Types
from app.matrix.tree import Expr


@dataclass(frozen=True, slots=True)
class Check:
    """One application of a rule.

    It is skipped unless the optional names in `given` are present. It is silent unless the facts in `needs` are
    known; broken or silent, it makes the facts in `guards` unknown. A rule whose value is undefined is broken.
    A failure reads "<sentence>; <label> is <value>, <label> is <value>." and belongs to the config's `field`.
    """

    rule: Rule
    subject: Input | Output | None
    given: tuple[str, ...]
    needs: tuple[str, ...]
    guards: tuple[str, ...]
    sentence: str
    seen: tuple[tuple[str, Expr], ...]
    field: str


@dataclass(frozen=True, slots=True)
class Inference:
    """Completes an output. Its shape is unknown without `shape_needs`, and so is a quantization that it must
    inherit, without `quantization_needs`."""

    output: Output
    shape_needs: tuple[str, ...]
    quantization_needs: tuple[str, ...]


def schedule(operator: Operator, target: str) -> list[Check | Inference]:
    """The steps that follow the lookup of the type row: checks of inputs, inference, then checks of outputs."""
    outputs = {output.name for output in operator.outputs}
    early: list[Check] = []
    late: list[Check] = []
    for rule in operator.rules_for(target):
        for check in _checks(rule, operator):
            reads_output = any(fact.partition(".")[0] in outputs for fact in check.needs)
            (late if reads_output or isinstance(check.subject, Output) else early).append(check)

    # Only a fact that an earlier step can lose needs testing.
    losable: set[str] = set()
    steps: list[Check | Inference] = []

    def add(checks: list[Check]) -> None:
        for check in checks:
            steps.append(replace(check, needs=tuple(fact for fact in check.needs if fact in losable)))
            losable.update(check.guards)

    add(early)
    for output in operator.outputs:
        keeps = output.keeps
        kept = [*facts_read(keeps.when, keeps.channel_axis), *_source_facts(keeps.source)] if keeps else []
        shape_needs = [*facts_read(output.shape), f"{output.name}.shape"]
        needs = (tuple(dict.fromkeys(fact for fact in facts if fact in losable)) for facts in (shape_needs, kept))
        steps.append(Inference(output, *needs))
        losable.update(f"{output.name}.{aspect}" for aspect in ("dtype", "shape", "quantization"))
    add(late)
    return steps


def _source_facts(source: Expr) -> list[str]:
    return facts_read(tree.Field(tree.FLOAT, source, "scale"))


def _checks(rule: Rule, operator: Operator) -> Iterator[Check]:
    facts, given = facts_read(rule.require, rule.when), optionals_assumed(rule.when, rule.require)
    terms = values_seen(rule.when, rule.require)
    subjects: list[Input | Output | None] = [operand for operand in operator.operands if operand.name in rule.each]
    for subject in subjects or [None]:
        name = subject.name if subject else "tensor"
        spoken = f"a tensor of {name}" if subject and subject.variadic else name
        needs, guards = (
            tuple(name + fact.removeprefix("tensor") if fact.startswith("tensor.") else fact for fact in group)
            for group in (facts, rule.guards)
        )
        optional_subject = [name] if isinstance(subject, Input) and subject.optional else []
        yield Check(
            rule=rule,
            subject=subject,
            given=tuple(dict.fromkeys(optional_subject + given)),
            needs=needs,
            guards=guards,
            sentence=f"{operator.name}: {english.requirement(rule, spoken)}",
            seen=tuple((english.label(term, spoken), term) for term in terms),
            field=config_field(operator, needs[0]) if needs else "",
        )


def config_field(operator: Operator, fact: str) -> str:
    """Where a fact stands in a config: `attrs.stride`, `inputs.src.shape`."""
    name, _, aspect = fact.partition(".")
    if not aspect:
        return f"attrs.{name}"
    section = "inputs" if any(operand.name == name for operand in operator.inputs) else "outputs"
    return f"{section}.{name}.{'scale' if aspect == 'quantization' else aspect}"


def rows_elsewhere(matrix: Matrix, operator: Operator, target: str) -> dict[Types, str]:
    """For rows that `target` lacks, who has them: "from <a later release>", or else "in <another target>"."""
    order = list(matrix.targets)
    later = order[order.index(target) + 1 :] if target != matrix.default_target else []
    own = {row.types for row in operator.rows[target]}
    hints: dict[Types, str] = {}
    for other in dict.fromkeys([*later, *reversed(order)]):
        for row in operator.rows.get(other, ()):
            if row.types not in own:
                hints.setdefault(row.types, f"{'from' if other in later else 'in'} {other}")
    return hints
