"""The sentences of a matrix. Pages, verdicts and generated code all take theirs from here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from opmatrix.matrix import tree
from opmatrix.matrix.english_expressions import REQUIRED, EnglishRenderer, is_written_by_name
from opmatrix.matrix.english_expressions import listed as listed
from opmatrix.matrix.formula import formula
from opmatrix.matrix.model import Attribute, InputOperand, KnownFault, Operator, OutputOperand, Rule
from opmatrix.matrix.tree import FIELDS, Expr

_KINDS = {
    tree.INT: "an integer",
    tree.FLOAT: "a number",
    tree.BOOL: "true or false",
    tree.STRING: "a string",
    tree.DTYPE: "a data type",
    tree.OPAQUE: "any value",
    tree.INTS: "a list of integers",
    tree.FLOATS: "a list of numbers",
    tree.STRINGS: "a list of strings",
    tree.INT_LISTS: "a list of pairs of integers",
}
_ACROSS = {"height": "width", "top": "left", "bottom": "right"}
_SHORT_CLAUSE = 40
_MOST_MENTIONS = 2
_MOST_LISTED = 5
_DEMANDS_KEPT = 512
_CONSEQUENCES = {
    "fallback": ", or else the operator falls back",
    "unknown": ", or else its support is unknown",
    "emulated": ", or else the operator is emulated",
    "composed": ", or else the operator must be composed of others",
}


class Marked(str):
    """Text whose names and formulas stand in backticks, for a page to set as code."""

    @property
    def plain(self) -> str:
        return self.replace("`", "")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A check as the docs state it. `id` is the rule of its failures, and the anchor that they link to."""

    id: str
    marked: Marked
    targets: tuple[str, ...]
    trees: tuple[Expr | None, ...]
    outcome: str | None = None
    advice: str = ""

    @property
    def text(self) -> str:
        return f"{self.marked.plain} {self.advice}".rstrip()


def sentences(operator: Operator) -> list[Sentence]:
    """Every check of an operator but its type rows."""
    stated = (rule for rule in operator.rules if rule.targets)
    rules = (Sentence(r.id, _rule(r), r.targets, (r.when, r.require), r.outcome, advice(r)) for r in stated)
    shapes = (
        Sentence(f"{o.name}-shape", shape_sentence(o), tuple(operator.rows), (o.shape,)) for o in operator.outputs
    )
    return [*rules, *shapes]


def rule_sentence(rule: Rule) -> str:
    return f"{_rule(rule).plain} {advice(rule)}".rstrip()


def advice(rule: Rule) -> str:
    """What the matrix adds to a rule's sentence, in its own words."""
    parts = (("Why", rule.because), ("Instead", rule.instead))
    return " ".join(f"{lead}: {text}{'.' * (text[-1] not in '.!?')}" for lead, text in parts if text)


def without_advice(message: str) -> tuple[str, str, str]:
    """A failure's own sentence, and the two parts of its rule's `advice`."""
    rest, _, instead = message.partition(" Instead: ")
    sentence, _, because = rest.partition(" Why: ")
    return sentence, because, instead


def dependence(operands: Mapping[str, list[str]]) -> str:
    """Why a rule is not decided, from the operands whose "shape" or "values" it reads."""
    parts = [f"the {part} of {listed(names, 'and')}" for part, names in operands.items()]
    return f"this depends on {listed(parts, 'and')}, which the config does not give in full"


def requirement(rule: Rule, subject: str = "tensor") -> str:
    """The rule as a clause. `subject` is what `tensor` is called in a rule with `each`."""
    if called(rule, subject) == subject:
        return _requirement(rule, subject).plain
    clause = _requirement(rule, "it").plain
    opening = re.match(r"(when )?it ", clause)
    return f"{opening[1] or ''}{subject} {clause[opening.end() :]}" if opening else f"for {subject}, {clause}"


def called(rule: Rule, subject: str) -> str:
    """What a message calls the `tensor` of a rule with `each`, once it has named it: "it", if it comes up often."""
    clause = _requirement(rule, "it") if rule.each else ""
    # A formula has no pronoun, and would say `tensor`.
    return "it" if len(re.findall(r"\bits?\b", clause)) > _MOST_MENTIONS and "tensor." not in clause else subject


def shape_requirement(output: OutputOperand) -> str:
    return f"the shape of {output.name} must " + ("follow from the inputs" if output.shape else "be given")


def quantization_sentence(output: OutputOperand) -> Marked:
    if output.keeps is None:
        return Marked(f"A quantized `{output.name}` states its own scale and zero point.")
    words, keeps = EnglishRenderer(), output.keeps
    kept = f"`{output.name}` keeps the quantization of {words.noun(keeps.source)} unless it states its own."
    return Marked(f"When {words.clause(keeps.when)}, {kept} Otherwise it must state one." if keeps.when else kept)


def warning_condition(fault: KnownFault) -> Marked:
    if fault.when == tree.Literal(tree.BOOL, True):
        return Marked("For every config,")
    return Marked(f"When {EnglishRenderer().clause(fault.when)},")


def warning_sentence(fault: KnownFault) -> str:
    return f"{warning_condition(fault).plain} {fault.effect.rstrip('.')}."


def definitions(*roots: Expr | None) -> dict[str, Marked]:
    """What each `let` and type set that the trees' sentences name stands for."""
    named = {node.name: node for node in tree.walk(*roots) if isinstance(node, tree.Named) and is_written_by_name(node)}
    words = EnglishRenderer()
    return {
        name: Marked(
            listed([words.noun(item) for item in tree.children(node.body)], "or")
            if tree.is_type_set(node)
            else words.noun(node.body)
        )
        for name, node in named.items()
    }


def operand_kind(operand: InputOperand | OutputOperand) -> str:
    role = "output" if isinstance(operand, OutputOperand) else "input"
    return f"a list of {role}s" if operand.variadic else f"an {role}"


def attribute_values(attribute: Attribute) -> Marked:
    if attribute.choices:
        return Marked(listed([f"`{choice}`" for choice in attribute.choices], "or"))
    return Marked(f"`[{', '.join(attribute.fields)}]`" if attribute.fields else _KINDS[attribute.type])


def attribute_default(attribute: Attribute) -> Marked:
    if attribute.default is None:
        return Marked("optional" if attribute.optional else "required")
    cases = "".join(f", or `{value}` when `{by}` is `{choice}`" for by, choice, value in attribute.default_when)
    return Marked(f"`{_value(attribute.default)}`{cases}")


def phrase(node: Expr, subject: str = "tensor") -> str:
    """A value as a noun phrase, or a condition as a statement."""
    words = EnglishRenderer(subject)
    return Marked(words.clause(node) if node.type == tree.BOOL else words.noun(node)).plain


def label(node: Expr, subject: str = "tensor") -> str:
    """What a term of facts.values_seen is called beside its value."""
    match node:
        case tree.Field(type=tree.BOOL) | tree.Comprehension(element=tree.Field(type=tree.BOOL)):
            return formula(node, subject if subject.isidentifier() and subject != "it" else "tensor")
        case tree.Comprehension(element=tree.Field(name=name)):
            return f"the {FIELDS[name].english} of each tensor in {phrase(node.source)}"
        case tree.Field(name="dtype"):
            return phrase(node.tensor, subject)
        case tree.Apply(function="present", arguments=(tree.Reference(name=name),)):
            return f"present({name})"
    return Marked(EnglishRenderer(subject).noun(node)).plain


def _value(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sentence(clause: str) -> Marked:
    return Marked(re.sub(r"^\(*[a-z]", lambda start: start[0].upper(), clause) + ".")


def _requirement(rule: Rule, subject: str) -> Marked:
    return Marked(_demand(rule.when, rule.require, subject) + _CONSEQUENCES.get(rule.outcome or "", ""))


@lru_cache(_DEMANDS_KEPT)
def _demand(when: Expr | None, require: Expr, subject: str) -> str:
    """Kept, since the common rules come up for every operator and target."""
    words = EnglishRenderer(subject)
    is_never = isinstance(require, tree.Literal) and require.value is False
    demand = "the operator must not be used" if is_never else words.clause(require, REQUIRED)
    return f"when {words.clause(when)}, {demand}" if when else demand


def _rule(rule: Rule) -> Marked:
    if len(rule.each) <= 1:
        return _sentence(_requirement(rule, rule.each[0] if rule.each else "tensor"))
    tensors, clause = listed([f"`{name}`" for name in rule.each], "and"), _requirement(rule, "it")
    if len(rule.each) > _MOST_LISTED:
        tensors = f"the tensors from `{rule.each[0]}` to `{rule.each[-1]}`"
    if opening := re.match(r"(when )?it ", clause):
        return _sentence(f"{'when any' if opening[1] else 'each'} of {tensors} {clause[opening.end() :]}")
    return _sentence(f"for each of {tensors}, {clause}")


def shape_sentence(output: OutputOperand) -> Marked:
    if output.shape is None:
        return Marked(f"The shape of `{output.name}` must be given.")
    words = EnglishRenderer()
    if sizes := _sizes_by_axis(output):
        axes = equations({axis: words.noun(size) for axis, size in sizes.items()}, "=")
        return _sentence(f"`{output.name}` has {listed(axes, 'and')}")
    shapes = "shapes of `{}` are" if output.variadic else "shape of `{}` is"
    return _sentence(f"the {shapes.format(output.name)} {words.noun(output.shape)}")


def equations(meanings: Mapping[str, str], verb: str) -> list[str]:
    """A clause for each name. A long one on a width that only mirrors that on the height is folded into that."""

    def mirrored(text: str) -> str:
        return re.sub(r"(?<![a-z])(height|top|bottom)(?![a-z])", lambda word: _ACROSS[word[0]], text)

    clauses = {name: f"{name} {verb} {meaning}" for name, meaning in meanings.items()}
    for name, clause in list(clauses.items()):
        twin = mirrored(name)
        if twin != name and len(clause) > _SHORT_CLAUSE and clauses.get(twin) == mirrored(clause):
            clauses[name] += f" ({twin} likewise)"
            del clauses[twin]
    return list(clauses.values())


def _sizes_by_axis(output: OutputOperand) -> dict[str, Expr]:
    """The size of each named axis, if the shape lists the same ones in every layout."""
    found = []
    for layout, axes in output.dims.items():
        shape = output.shape
        while isinstance(shape, tree.Conditional):
            match shape.condition:
                case tree.Binary(operator="==", left=tree.Reference(name="layout"), right=tree.Literal(value=value)):
                    shape = shape.then if value == layout else shape.otherwise
                case _:
                    return {}
        if not isinstance(shape, tree.ListOf) or len(shape.items) != len(axes):
            return {}
        found.append(dict(zip(axes, shape.items, strict=True)))
    return found[0] if found and all(sizes == found[0] for sizes in found) else {}
