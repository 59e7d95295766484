"""The order of validate()'s steps, what silences each, and its message. Every code generator follows this."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from opmatrix.matrix import english, tree, unknowns
from opmatrix.matrix.bounds import with_one_meaning
from opmatrix.matrix.facts import can_be_undefined, facts_read, optionals_assumed, values_seen
from opmatrix.matrix.model import InputOperand, KeptQuantization, Matrix, Operator, OutputOperand, Rule, Types
from opmatrix.matrix.tree import BOOL, FLOAT, INT, Expr

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "in": "not in", "not in": "in"}
# The outcome of the warning that a rule could not be decided.
UNDECIDED = "undecided"
_RULES_KEPT = 512


@dataclass(frozen=True, slots=True)
class Check:
    """One application of a rule.

    It is skipped unless the optional names in `given` are present. It is silent unless the facts in `needs` are
    known; broken or silent, it makes the facts in `guards` unknown. It fails where `broken` is true or, if `partial`,
    undefined. A failure reads "<sentence>; <label> is <value>, <label> is <value>.", or "<sentence>." if anything
    was undefined, and belongs to the config's `field`. `advice` follows it.

    One that `warns` is made only once all others have passed, and gives a warning that shows no values. It names the
    symbols in the shapes of the operands in `symbolic`.
    """

    rule: Rule
    subject: InputOperand | OutputOperand | None
    given: tuple[str, ...]
    needs: tuple[str, ...]
    guards: tuple[str, ...]
    broken: Expr
    partial: bool
    sentence: str
    seen: tuple[tuple[str, Expr], ...]
    field: str
    outcome: str
    advice: str
    warns: bool
    symbolic: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Inference:
    """Completes an output. Its shape is unknown without `shape_needs`, and so is a quantization that it must
    inherit, without `quantization_needs`. It fails where `shape` is undefined or is not the one stated.

    Where sizes may be symbolic and there is no `shape`, or `inferable` is false, the output keeps what it states.
    """

    output: OutputOperand
    shape_needs: tuple[str, ...]
    quantization_needs: tuple[str, ...]
    shape: Expr | None
    inferable: Expr | None
    keeps: KeptQuantization | None
    id: str
    sentence: str
    field: str


@dataclass(frozen=True, slots=True)
class Alert:
    """A warning on a supported config, where the names in `given` are present and `when` is defined and true."""

    id: str
    given: tuple[str, ...]
    when: Expr
    sentence: str


def schedule(operator: Operator, target: str, made: dict[str, list[Check]] | None = None) -> list[Check | Inference]:
    """The steps that follow the lookup of the type row: checks of inputs, inference, of outputs, then warnings.

    `made` keeps the checks of each rule for the operator's other targets.
    """
    made = {} if made is None else made
    outputs = {output.name for output in operator.outputs}
    early: list[Check] = []
    late: list[Check] = []
    warning: list[Check] = []
    for rule in (*operator.rules_for(target), *_size_rules(operator)):
        for check in made.get(rule.id) or made.setdefault(rule.id, [*_checks(rule, operator)]):
            reads_output = any(fact.partition(".")[0] in outputs for fact in check.needs)
            is_late = reads_output or isinstance(check.subject, OutputOperand)
            (warning if check.warns else late if is_late else early).append(check)

    # Only a fact that an earlier step can lose needs testing.
    losable: set[str] = set()
    steps: list[Check | Inference] = []

    def add(checks: list[Check]) -> None:
        for check in checks:
            steps.append(replace(check, needs=tuple(fact for fact in check.needs if fact in losable)))
            losable.update(check.guards)

    add(early)
    for output in operator.outputs:
        steps.append(_inference(output, operator, losable))
        losable.update(f"{output.name}.{aspect}" for aspect in ("dtype", "shape", "quantization"))
    add(late)
    return steps + [replace(check, needs=(), guards=(), seen=()) for check in warning]


def facts_tested(steps: list[Check | Inference]) -> list[str]:
    """The facts that some step needs, each of which takes a flag."""
    needs = (step.needs if isinstance(step, Check) else step.shape_needs + step.quantization_needs for step in steps)
    return list(dict.fromkeys(fact for facts in needs for fact in facts))


def alerts(operator: Operator, target: str) -> list[Alert]:
    return [
        Alert(
            fault.id,
            tuple(optionals_assumed(fault.when)),
            unknowns.surely(
                with_one_meaning(fault.when, _unbounded(operator), operator.with_values), operator.may_lack
            ),
            english.warning_sentence(fault),
        )
        for fault in operator.warnings
        if target in fault.targets
    ]


def negated(node: Expr) -> Expr:
    match node:
        case tree.Unary(operator="not"):
            return node.operand
        # With NaN, no ordering of floats is the opposite of another.
        case tree.Binary() if node.operator in _OPPOSITES and FLOAT not in (node.left.type, node.right.type):
            return replace(node, operator=_OPPOSITES[node.operator])
    return tree.Unary(BOOL, "not", node)


def _unbounded(operator: Operator) -> list[str]:
    wide = (name for name, attribute in operator.attrs.items() if attribute.bits == 64)
    return [*wide, *(output.name for output in operator.outputs)]


def _size_rules(operator: Operator) -> Iterator[Rule]:
    """No inferred size is negative. These come last, so that a matrix's own rule on sizes can silence them."""
    size, shape = tree.Variable(INT, "size"), tree.Field(tree.INTS, tree.EACH_TENSOR, "shape")
    each = tree.Comprehension(tree.BOOLS, tree.Binary(BOOL, ">=", size, tree.Literal(INT, 0)), size, shape, None)
    for output in operator.outputs:
        if output.shape and not (isinstance(output.shape, tree.Field) and output.shape.name == "shape"):
            require = tree.Apply(BOOL, "all", (each,))
            yield Rule(f"{output.name}-shape", None, require, (output.name,), (), (), operator.place)


def _inference(output: OutputOperand, operator: Operator, losable: Collection[str]) -> Inference:
    def lost(facts: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fact for fact in facts if fact in losable))

    def settled(node: Expr) -> Expr:
        return with_one_meaning(node, _unbounded(operator), operator.with_values)

    kept: list[str] = []
    if keeps := output.keeps:
        kept = facts_read(keeps.when, keeps.channel_axis, tree.Field(FLOAT, keeps.source, "scale"))
        when = keeps.when and unknowns.surely(settled(keeps.when), operator.may_lack)
        keeps = KeptQuantization(settled(keeps.source), when, settled(keeps.channel_axis))
    shape = output.shape and settled(output.shape)
    return Inference(
        output=output,
        shape_needs=lost([*facts_read(output.shape), f"{output.name}.shape"]),
        quantization_needs=lost(kept),
        shape=shape,
        inferable=unknowns.all_known(shape, operator.may_lack) if shape and operator.is_symbolic else None,
        keeps=keeps,
        id=f"{output.name}-shape",
        sentence=f"{operator.name}: {english.shape_requirement(output)}",
        field=config_field(operator, f"{output.name}.shape"),
    )


def _checks(rule: Rule, operator: Operator) -> Iterator[Check]:
    facts, given = facts_read(rule.require, rule.when), optionals_assumed(rule.when, rule.require)
    named = {fact.partition(".")[0] for fact in facts}
    unbounded, with_values = (named.intersection(names) for names in (_unbounded(operator), operator.with_values))
    for subject in [operand for operand in operator.operands if operand.name in rule.each] or (None,):
        name = subject.name if subject else "tensor"
        called = f"a tensor of {name}" if subject and subject.variadic else name
        needs, guards = (
            tuple(name + fact.removeprefix("tensor") if fact.startswith("tensor.") else fact for fact in group)
            for group in (facts, rule.guards)
        )
        pronoun = english.called(rule, called) if subject else called
        optional_subject = [name] if subject and subject.optional else []
        left_open, condition, possibly, partial, terms = _rewritten(
            rule.when,
            rule.require,
            frozenset([*unbounded, *["tensor"] * isinstance(subject, OutputOperand)]),
            frozenset([*with_values, *["tensor"] * (name in operator.with_values)]),
            operator.may_lack,
        )
        check = Check(
            rule=rule,
            subject=subject,
            given=tuple(dict.fromkeys(optional_subject + given)),
            needs=needs,
            guards=guards,
            broken=condition,
            partial=partial,
            sentence=f"{operator.name}: {english.requirement(rule, called)}",
            seen=tuple((english.label(term, pronoun), value) for term, value in terms),
            field=config_field(operator, needs[0]) if needs else "",
            outcome=rule.outcome or "",
            advice=english.advice(rule),
            warns=not rule.refuses,
        )
        yield check
        # A rule without targets is built in, and says only that a size is not negative.
        if left_open and rule.targets:
            yield _undecided(check, possibly, left_open, operator)


@lru_cache(_RULES_KEPT)
def _rewritten(
    when: Expr | None, require: Expr, unbounded: frozenset[str], with_values: frozenset[str], may_lack: frozenset[str]
) -> tuple[Mapping[str, list[str]], Expr, Expr, bool, list[tuple[Expr, Expr]]]:
    """What a rule reads that may be left open, where it is surely broken, where it may be, whether the first can be
    undefined, and each term to show with the tree for its value.

    Kept, since the common rules come up for every operator and target.
    """
    broken = tree.Binary(BOOL, "and", when, negated(require)) if when else negated(require)
    settled = with_one_meaning(broken, unbounded, with_values)
    terms = [(term, with_one_meaning(term, unbounded, with_values)) for term in values_seen(when, require)]
    left_open = unknowns.open_operands(settled, may_lack)
    surely, possibly = (
        bound(settled, may_lack) if left_open else settled for bound in (unknowns.surely, unknowns.possibly)
    )
    return left_open, surely, possibly, can_be_undefined(surely), terms


def _undecided(check: Check, possibly: Expr, left_open: Mapping[str, list[str]], operator: Operator) -> Check:
    subject = check.subject.name if check.subject else ""
    named = {part: [subject if name == "tensor" else name for name in names] for part, names in left_open.items()}
    part, (first, *_) = next(iter(named.items()))
    return replace(
        check,
        broken=unknowns.unless(check.broken, possibly) if check.warns else possibly,
        sentence=f"{check.sentence}; {english.dependence(named)}",
        field=config_field(operator, f"{first}.{'shape' if part == 'shape' else 'data'}"),
        outcome=UNDECIDED,
        warns=True,
        symbolic=tuple(named.get("shape", ())),
    )


def config_field(operator: Operator, fact: str) -> str:
    """Where a fact stands in a config: `attrs.stride`, `inputs.src.shape`."""
    name, _, aspect = fact.partition(".")
    if not aspect:
        return name if name == "capabilities" else f"attrs.{name}"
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
