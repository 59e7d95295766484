"""Puts a typed tree into words. Names and formulas stand in backticks, which none of them can contain."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from opmatrix.matrix import tree
from opmatrix.matrix.formula import formula
from opmatrix.matrix.tree import FIELDS, FUNCTIONS, Expr

_COMPARISONS = {"==": "", "<": "less than ", "<=": "at most ", ">": "greater than ", ">=": "at least "}
_MIRRORED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"!=": "==", "not in": "in"}
_THIRD_PERSON = {"be": "is", "have": "has", "equal": "equals", "contain": "contains"}
_SHARED_VERBS = ("is", "has", "must be", "must have")
# What a tensor "has", when one of these fields is compared with a number.
_HAD = {
    "rank": "rank {}",
    "trimmed_rank": "rank {} (not counting leading 1s)",
    "scale": "scale {}",
    "zero_point": "zero point {}",
}
_COUNTED = {"size": "element", "scale_count": "scale", "bytes": "byte"}
_ITEMS = {"scales": "scale", "zero_points": "zero point", "shape": "size"}
_BEST_AS_FORMULAS = ("abs", "min", "max")
_MOST_TYPES_LISTED = 4
_LONG_CLAUSE = 40


def listed(words: list[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words) or "nothing"


def is_written_by_name(node: tree.Named) -> bool:
    """Whether a reader needs its definition: a short type set is spelled out instead."""
    return not (tree.is_type_set(node) and len(tree.children(node.body)) <= _MOST_TYPES_LISTED)


class Mood(NamedTuple):
    must: bool = False
    negated: bool = False

    def flipped(self) -> "Mood":
        return Mood(self.must, not self.negated)

    def verb(self, verb: str) -> str:
        if self.must:
            return f"must not {verb}" if self.negated else f"must {verb}"
        if self.negated:
            return "is not" if verb == "be" else f"does not {verb}"
        return _THIRD_PERSON[verb]


STATED, REQUIRED = Mood(), Mood(must=True)


class _Statement(NamedTuple):
    """Kept in parts, so that neighbours can share a subject. One with no verb is a whole clause."""

    subject: str
    verb: str = ""
    rest: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass(frozen=True, slots=True)
class EnglishRenderer:
    """`subject` is what `tensor` is called: an operand's name, or words such as "it"."""

    subject: str = "tensor"

    def clause(self, node: Expr, mood: Mood = STATED) -> str:
        return str(self._statement(node, mood))

    def noun(self, node: Expr) -> str:
        match node:
            case tree.Literal() if node.type in (tree.INT, tree.FLOAT, tree.BOOL):
                return formula(node)
            case tree.Variable(name="tensor") if not self._subject_is_name:
                return self.subject
            case tree.Unary() | tree.Binary() | tree.Apply() | tree.Conditional() if node.type == tree.BOOL:
                return f"whether {self.clause(node)}"
            case tree.Field(type=tree.BOOL):
                return f"whether {self.clause(node)}"
            case tree.Field():
                return self._owned(node.tensor, FIELDS[node.name].english)
            case tree.Apply(function="min" | "max", arguments=(tree.Field() as field,)) if field.name in _ITEMS:
                return self._owned(field.tensor, f"{FUNCTIONS[node.function].english} {_ITEMS[field.name]}")
            case tree.Item(items=tree.Field(name="shape") as shape):
                return f"{self._owned(shape.tensor, 'size')} along {self._axis(shape.tensor, node.index)}"
            case tree.Conditional():
                then = f"({self.noun(node.then)})" if isinstance(node.then, tree.Conditional) else self.noun(node.then)
                return f"{then} if {self.clause(node.condition)}, else {self.noun(node.otherwise)}"
            case tree.Apply(function="len", arguments=(tensors,)) if tensors.type == tree.TENSORS:
                return f"the number of tensors in {self.noun(tensors)}"
            case tree.Apply(function="count", arguments=(items, value)):
                return f"the number of times that {self._term(value)} occurs in {self._term(items)}"
            case tree.Apply(function="remove", arguments=(items, position)):
                return f"{self._term(items)} without its entry at {self._term(position)}"
            case tree.Apply(function="replace", arguments=(items, position, value)):
                return f"{self._term(items)} with its entry at {self._term(position)} set to {self._term(value)}"
            case tree.Apply() if node.function not in _BEST_AS_FORMULAS:
                return FUNCTIONS[node.function].english.format(*map(self._term, node.arguments))
            case tree.Binary() if node.type == tree.INTS:
                return f"{self._term(node.left)}, followed by {self._term(node.right)}"
        return self._formula(node)

    @property
    def _subject_is_name(self) -> bool:
        return self.subject.isidentifier() and self.subject != "it"

    def _formula(self, node: Expr) -> str:
        return f"`{formula(node, self.subject if self._subject_is_name else 'tensor')}`"

    def _term(self, node: Expr) -> str:
        """A noun inside a longer phrase, where the words of a choice would run into their neighbours."""
        return f"({self.noun(node)})" if isinstance(node, tree.Conditional) else self.noun(node)

    def _owned(self, owner: Expr, what: str) -> str:
        name = self.noun(owner)
        return f"its {what}" if name == "it" else f"the {what} of {name}"

    def _axis(self, tensor: Expr, index: Expr) -> str:
        if index == tree.Field(tree.INT, tensor, "axis"):
            return f"its {FIELDS['axis'].english}"
        words = self._term(index)
        return words if words == "`axis`" else f"axis {words}"

    def _loop(self, node: tree.Comprehension) -> str:
        match node.source:
            case tree.Apply(function="range", arguments=(limit,)):
                source = f"below {self._term(limit)}"
            case _:
                source = f"in {self._term(node.source)}"
        return f"`{node.variable.name}` {source}" + (f" where {self.clause(node.condition)}" if node.condition else "")

    def _statement(self, node: Expr, mood: Mood) -> _Statement:
        match node:
            case tree.Unary(operator="not"):
                return self._statement(node.operand, mood.flipped())
            case tree.Binary(operator="and" | "or"):
                return _Statement(self._logic(node, mood))
            case tree.Binary(operator="!=" | "not in"):
                positive = tree.Binary(node.type, _NEGATED[node.operator], node.left, node.right)
                return self._statement(positive, mood.flipped())
            case tree.Binary(operator="in"):
                return self._membership(node.left, node.right, mood)
            case tree.Binary() if node.left.type == tree.BOOL:
                return _Statement(self._equivalence(node.left, node.right, mood))
            case tree.Binary():
                return self._comparison(node.left, node.operator, node.right, mood)
            case tree.Apply(function="all" | "any", arguments=(tree.Comprehension() as loop,)):
                return _Statement(self._quantified((node.function == "all") != mood.negated, loop, mood))
            case tree.Apply(function="capable", arguments=(tree.Literal(value=name),)):
                return _Statement("the device", mood.verb("have"), f"`{name}`")
            case tree.Field():
                return _Statement(self.noun(node.tensor), mood.verb("be"), FIELDS[node.name].english)
            case tree.Apply():
                words = FUNCTIONS[node.function].english
                return _Statement(words.format(*map(self._term, node.arguments), be=mood.verb("be")))
            case tree.Conditional():
                then, otherwise = (self.clause(branch, mood) for branch in (node.then, node.otherwise))
                return _Statement(f"(if {self.clause(node.condition)}, {then}; otherwise {otherwise})")
        return _Statement(self.noun(node), Mood(mood.must).verb("be"), "false" if mood.negated else "true")

    def _comparison(self, left: Expr, operator: str, right: Expr, mood: Mood) -> _Statement:
        if isinstance(left, tree.Literal) and not isinstance(right, tree.Literal):
            left, operator, right = right, _MIRRORED[operator], left
        # The other bound of a range is often arithmetic on the same rank, and the two should read alike.
        bound = operator != "==" and isinstance(right, tree.Field) and right.name == "rank"
        amount = _COMPARISONS[operator] + (self._formula(right) if bound else self._term(right))
        match left, right:
            case tree.Binary(operator="%") as rest, tree.Literal(value=0) if operator == "==":
                return _Statement(self._term(rest.left), mood.verb("be"), f"a multiple of {self._term(rest.right)}")
            case tree.Field(name="dtype") as field, tree.Literal():
                return _Statement(self.noun(field.tensor), mood.verb("be"), amount)
            case tree.Field() as field, tree.Literal() if field.name in _HAD:
                return _Statement(self.noun(field.tensor), mood.verb("have"), _HAD[field.name].format(amount))
            case tree.Field() as field, tree.Literal(value=number) if field.name in _COUNTED:
                count = "no" if amount == "0" else amount.replace("greater than", "more than")
                things = _COUNTED[field.name] + "s" * (number != 1)
                return _Statement(self.noun(field.tensor), mood.verb("have"), f"{count} {things}")
        equal = operator == "==" and not isinstance(right, tree.Literal | tree.ListOf)
        return _Statement(self._term(left), mood.verb("equal" if equal else "be"), amount)

    def _membership(self, item: Expr, items: Expr, mood: Mood) -> _Statement:
        subject = self._term(item.tensor if isinstance(item, tree.Field) and item.name == "dtype" else item)
        if isinstance(items, tree.Named) and not is_written_by_name(items):
            items = items.body
        if isinstance(items, tree.ListOf):
            words = [self._term(each) for each in items.items]
            if mood.negated and len(words) == 2:
                return _Statement(subject, mood.flipped().verb("be"), f"neither {words[0]} nor {words[1]}")
            return _Statement(subject, mood.verb("be"), listed(words, "or"))
        if tree.is_type_set(items):
            article = "an" if items.name[0] in "AEIO" else "a"
            return _Statement(subject, mood.verb("be"), f"of {article} `{items.name}` type")
        if isinstance(item, tree.Literal):
            return _Statement(self._term(items), mood.verb("contain"), subject)
        return _Statement(subject, mood.verb("be"), f"in {self._term(items)}")

    def _equivalence(self, left: Expr, right: Expr, mood: Mood) -> str:
        match left, right:
            case tree.Apply(function="present", arguments=(a,)), tree.Apply(function="present", arguments=(b,)) if (
                mood.negated
            ):
                return f"exactly one of {self.noun(a)} and {self.noun(b)} {mood.flipped().verb('be')} given"
        return f"{self._part(left, mood)} exactly when {self._part(right, STATED)}"

    def _quantified(self, every: bool, loop: tree.Comprehension, mood: Mood) -> str:
        name, quantifier = loop.variable.name, "every" if every else "some"
        claim = self.clause(loop.element, mood)
        mentions = re.findall(rf"(?<![\w.]){name}\b", " ".join(claim.split("`")[1::2]))
        if len(mentions) == 1 and not loop.condition and re.match(rf"(the [a-z ]+ of )?`{name}` ", claim):
            if every and claim.count(" must ") == claim.count(" must not ") == 1:
                quantifier, claim = "no", claim.replace(" must not ", " may ")
            # Named only once, the variable is an ordinary noun: "every size in shape".
            return claim.replace(f"`{name}`", f"{quantifier} {self._loop(loop).replace(f'`{name}`', name, 1)}", 1)
        return f"for {quantifier} {self._loop(loop)}, {claim}"

    def _part(self, node: Expr, mood: Mood) -> _Statement:
        """A statement beside others, in brackets if it has an `and` or `or` of its own."""
        core = node
        while isinstance(core, tree.Unary):
            core = core.operand
        statement = self._statement(node, mood)
        return _Statement(f"({statement})") if _connective(core) else statement

    def _logic(self, node: tree.Binary, mood: Mood) -> str:
        word = "and" if (node.operator == "and") != mood.negated else "or"
        terms = _joined_by(node.operator, node)
        clauses: list[str] = []
        previous = _Statement("")
        for term, following in zip(terms, [*terms[1:], None], strict=True):
            statement = self._part(_facing(term, following), mood)
            if word == "or" and _connective(term) and following is None:
                # After "either ..., or", the last alternative needs no brackets.
                statement = self._statement(term, mood)
            elif following and statement.subject.startswith("for "):
                statement = _Statement(f"({statement})")
            if statement.verb and previous.verb and statement.subject == previous.subject:
                shared = word == "and" and statement.verb == previous.verb and statement.verb in _SHARED_VERBS
                clauses[-1] += f" {word} {statement.rest if shared else f'{statement.verb} {statement.rest}'}"
            else:
                clauses.append(str(statement))
            previous = statement
        if len(clauses) == 1:
            return clauses[0]
        if word == "or":
            return f"either {', or '.join(clauses)}"
        crowded = len(clauses) > 2 or len(clauses[0]) > _LONG_CLAUSE or " and " in clauses[0] or " or " in clauses[0]
        return listed(clauses, "and") if not crowded else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"


def _connective(node: Expr) -> str | None:
    return node.operator if isinstance(node, tree.Binary) and node.operator in ("and", "or") else None


def _joined_by(operator: str, node: Expr) -> list[Expr]:
    if isinstance(node, tree.Binary) and node.operator == operator:
        return [*_joined_by(operator, node.left), *_joined_by(operator, node.right)]
    return [node]


def _facing(term: Expr, following: Expr | None) -> Expr:
    """Turns the first half of `low <= x < high` round, so that both halves speak of x."""
    match term, following:
        case tree.Binary(operator="<" | "<=") as low, tree.Binary(operator="<" | "<=") as high if (
            low.right == high.left
        ):
            return tree.Binary(low.type, _MIRRORED[low.operator], low.right, low.left)
    return term
