"""Renders typed trees as English. Pages, verdicts and generated code all take their sentences from here."""

from dataclasses import dataclass

from app.matrix import tree
from app.matrix.model import KnownFault, Operator, Output, Rule
from app.matrix.tree import FIELDS, FUNCTIONS, Expr

_COMPARISONS = {"==": "", "<": "less than ", "<=": "at most ", ">": "greater than ", ">=": "at least "}
_NEGATED = {"!=": "==", "not in": "in"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}
_MOST_TYPES_LISTED = 4


@dataclass(frozen=True, slots=True)
class Sentence:
    """A check as the docs state it. `id` is the rule of its failures, and the anchor that they link to."""

    id: str
    text: str
    targets: tuple[str, ...]


def sentences(operator: Operator) -> list[Sentence]:
    """Every check of an operator but its type rows."""
    return [
        *(Sentence(rule.id, rule_sentence(rule), rule.targets) for rule in operator.rules if rule.targets),
        *(
            Sentence(f"{output.name}-shape", shape_sentence(output), tuple(operator.rows))
            for output in operator.outputs
        ),
    ]


def rule_sentence(rule: Rule) -> str:
    if len(rule.each) <= 1:
        return f"{requirement(rule, *rule.each)}."
    return f"For each of {listed(list(rule.each), 'and')}: {requirement(rule, 'the tensor')}."


def requirement(rule: Rule, subject: str = "tensor") -> str:
    """The rule as a clause. `subject` is what `tensor` is called in a rule with `each`."""
    speaker = _Speaker(subject)
    demand = speaker.clause(rule.require, must=True)
    return f"when {speaker.clause(rule.when)}, {demand}" if rule.when else demand


def shape_requirement(output: Output) -> str:
    return f"{output.name}'s shape must " + ("follow from the inputs" if output.shape else "be given")


def shape_sentence(output: Output) -> str:
    if output.shape is None:
        return f"{shape_requirement(output)}."
    return f"{output.name}'s shape is {phrase(output.shape)}; one that is given must be the same."


def quantization_sentence(output: Output) -> str:
    if output.keeps is None:
        return f"A quantized {output.name} states its own scale and zero point."
    condition = f" and {phrase(output.keeps.when)}" if output.keeps.when else ""
    return f"{output.name} keeps the quantization of {phrase(output.keeps.source)} when it states none{condition}."


def warning_sentence(fault: KnownFault) -> str:
    return f"When {phrase(fault.when)}, {fault.effect.rstrip('.')}."


def phrase(node: Expr, subject: str = "tensor") -> str:
    """A value as a noun phrase, or a condition as a statement."""
    speaker = _Speaker(subject)
    return speaker.clause(node) if node.type == tree.BOOL else speaker.noun(node)


def label(node: Expr, subject: str = "tensor") -> str:
    """What a term of facts.values_seen is called beside its value."""
    match node:
        case tree.Comprehension(element=tree.Field(name=name)):
            return f"the {FIELDS[name].english} of each in {phrase(node.source)}"
        case tree.Call(function="present", arguments=(tree.Reference(name=name),)):
            return f"present({name})"
    return _Speaker(subject).noun(node)


def listed(words: list[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words) or "nothing"


@dataclass(frozen=True, slots=True)
class _Speaker:
    subject: str

    def clause(self, node: Expr, must: bool = False, negated: bool = False) -> str:
        be = ("must not be" if negated else "must be") if must else ("is not" if negated else "is")
        match node:
            case tree.Unary(operator="not"):
                return self.clause(node.operand, must, not negated)
            case tree.Binary(operator="and" | "or"):
                return self._logic(node, must, negated)
            case tree.Binary(operator="!=" | "not in"):
                return self.clause(
                    tree.Binary(node.type, _NEGATED[node.operator], node.left, node.right), must, not negated
                )
            case tree.Binary(operator="==", left=tree.Binary(operator="%") as rest, right=tree.Literal(value=0)):
                return f"{self.noun(rest.left)} {be} a multiple of {self.noun(rest.right)}"
            case tree.Binary(operator="==", left=left, right=right) if left.type == tree.BOOL:
                return f"{self.clause(left, must, negated)} exactly when {self.clause(right)}"
            case tree.Binary(operator="in"):
                return f"{self.noun(node.left)} {be} {self._alternatives(node.right)}"
            case tree.Binary():
                return f"{self.noun(node.left)} {be} {_COMPARISONS[node.operator]}{self.noun(node.right)}"
            case tree.Call(function="all" | "any", arguments=(tree.Comprehension() as loop,)):
                quantifier = "every" if (node.function == "all") != negated else "some"
                return f"for {quantifier} {self._loop(loop)}, {self.clause(loop.element, must, negated)}"
            case tree.Call():
                return FUNCTIONS[node.function].english.format(*map(self.noun, node.arguments), be=be)
            case tree.Conditional():
                then, otherwise = (self.clause(branch, must, negated) for branch in (node.then, node.otherwise))
                return f"({then} if {self.clause(node.condition)}, else {otherwise})"
        return f"{self.noun(node)} {be} true"

    def _logic(self, node: tree.Binary, must: bool, negated: bool) -> str:
        match node:
            case tree.Binary(
                operator="and",
                left=tree.Binary(operator="<=", left=low, right=middle),
                right=tree.Binary(operator="<" | "<=" as upper, left=same, right=high),
            ) if middle == same and not negated:
                bound = "less than" if upper == "<" else "at most"
                limits = f"at least {self.noun(low)} and {bound} {self.noun(high)}"
                return f"{self.noun(middle)} {'must be' if must else 'is'} {limits}"
        sides = []
        for side in (node.left, node.right):
            mixed = isinstance(side, tree.Binary) and side.operator in ("and", "or") and side.operator != node.operator
            text = self.clause(side, must, negated)
            sides.append(f"({text})" if mixed else text)
        return (" and " if (node.operator == "and") != negated else " or ").join(sides)

    def _alternatives(self, node: Expr) -> str:
        if isinstance(node, tree.Named) and isinstance(node.body, tree.ListOf) and node.type == tree.DTYPES:
            return (
                self._alternatives(node.body) if len(node.body.items) <= _MOST_TYPES_LISTED else f"a {node.name} type"
            )
        if isinstance(node, tree.ListOf):
            return listed([self.noun(item) for item in node.items], "or")
        return f"one of {self.noun(node)}"

    def _loop(self, node: tree.Comprehension) -> str:
        match node.source:
            case tree.Call(function="range", arguments=(limit,)):
                source = f"below {self.noun(limit)}"
            case _:
                source = f"in {self.noun(node.source)}"
        return f"{node.variable.name} {source}" + (f" where {self.clause(node.condition)}" if node.condition else "")

    def _owned(self, owner: Expr, what: str) -> str:
        name = self.noun(owner)
        return f"{name}' {what}" if name.endswith("s") else f"{name}'s {what}"

    def _term(self, node: Expr, binding: int) -> str:
        """An operand of arithmetic, in brackets where it would otherwise be misread."""
        loose = isinstance(node, tree.Binary) and _BINDING.get(node.operator, 3) < binding
        wordy = isinstance(node, tree.Call | tree.Comprehension) and node.type != tree.INTS
        return f"({self.noun(node)})" if loose or wordy else self.noun(node)

    def noun(self, node: Expr) -> str:
        match node:
            case tree.Literal():
                return str(node.value).lower() if node.type == tree.BOOL else str(node.value)
            case tree.Variable(name="tensor"):
                return self.subject
            case tree.Reference() | tree.Variable() | tree.Named():
                return node.name
            case tree.Field():
                return self._owned(node.tensor, FIELDS[node.name].english)
            case tree.Part() if node.owner.type == tree.TENSOR:
                return self._owned(node.owner, node.name.replace("_", " "))
            case tree.Part():
                return f"{node.owner.name}.{node.name}"
            case tree.Item():
                return f"{self._term(node.items, 3)}[{self.noun(node.index)}]"
            case tree.Slice():
                start, stop = (self.noun(bound) if bound else "" for bound in (node.start, node.stop))
                return f"{self._term(node.items, 3)}[{start}:{stop}]"
            case tree.ListOf():
                return f"[{', '.join(map(self.noun, node.items))}]"
            case tree.Conditional():
                return f"({self.noun(node.then)} if {self.clause(node.condition)}, else {self.noun(node.otherwise)})"
            case tree.Comprehension():
                return f"[{self.noun(node.element)} for each {self._loop(node)}]"
            case _ if node.type == tree.BOOL:
                return f"whether {self.clause(node)}"
            case tree.Call():
                return FUNCTIONS[node.function].english.format(*map(self.noun, node.arguments))
            case tree.Unary():
                return f"-{self._term(node.operand, 3)}"
            case tree.Binary(operator="//"):
                return f"floor({self._term(node.left, 2)} / {self._term(node.right, 3)})"
            case tree.Binary() if node.type == tree.INTS:
                return f"{self.noun(node.left)} followed by {self.noun(node.right)}"
        binding = _BINDING[node.operator]
        sign = "mod" if node.operator == "%" else node.operator
        return f"{self._term(node.left, binding)} {sign} {self._term(node.right, binding + (sign != '+'))}"
