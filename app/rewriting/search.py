"""Finds, for a node that the target does not take, the shortest series of rewrites after which it does."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from opmatrix.check.report import NodeVerdict
from opmatrix.rewriting.builder import CASTS, RESHAPES, Builder, is_constant_copy
from opmatrix.rewriting.judge import Grade, NodeJudge, has_warnings, signature
from opmatrix.rewriting.rewrite import Effect, Rewrite
from opmatrix.rewriting.rewrites import REWRITES
from opmatrix.rewriting.rewrites.types import MOVING, is_ambiguous
from opmatrix.rewriting.values import Node, Value

# How a rewrite fails on operands or attributes that it does not expect. UnfitError is a ValueError.
UNFIT: tuple[type[Exception], ...] = (ArithmeticError, LookupError, TypeError, ValueError)
_DEEPEST = 4
# For one node of the file, so that the whole takes time in proportion to the nodes.
_MOST_ATTEMPTS = 600
_MOST_MISSES = 3
_MOST_NODES = 2048


class Plan(NamedTuple):
    """The nodes that replace one. Its grade is that of the worst of them."""

    grade: Grade
    effect: Effect
    nodes: tuple[Node, ...]
    rewrites: tuple[Rewrite, ...] = ()
    pending: tuple[Node, ...] = ()

    @property
    def cost(self) -> tuple[int, int, int]:
        return self.grade, self.effect, len(self.nodes)


class Place(NamedTuple):
    """What the graph around a node allows.

    `edges` are as for a builder. An `inner` output is none of the model's, so it may become a constant. The readers
    of a `negotiable` one may be rewritten to do without it. One step of difference in a result that `is_last` stays
    one step at the model's outputs. `barred` names rewrites.
    """

    edges: Collection[Value] = ()
    inner: Collection[Value] = ()
    negotiable: Collection[Value] = ()
    is_last: bool = False
    barred: frozenset[str] = frozenset()


@cache
def _rewrites_for(op: str, joins: bool) -> list[Rewrite]:
    return [each for each in REWRITES if (op in each.ops or not each.ops) and each.joins == joins]


class Search:
    """`allowed` are the effects that a plan may have. A STEP counts as VALUES where it may grow."""

    def __init__(self, judge: NodeJudge, builder: type[Builder], version: int, allowed: Effect) -> None:
        self._judge, self._builder, self._version, self._allowed = judge, builder, version, allowed
        self._hopeless: set[Hashable] = set()
        self._misses: dict[Hashable, float] = {}

    @staticmethod
    def has_rewrites(op: str, joins: bool) -> bool:
        return bool(_rewrites_for(op, joins))

    def plan(self, node: Node, grade: Grade, place: Place, joins: bool = False) -> Plan | None:
        """None unless one is better than the node's own `grade`. With `joins`, it starts with such a rewrite."""
        if not _rewrites_for(node.op, joins) or not (verdict := self._judge.on_target(node)):
            return None
        grade = min(grade, Grade.of(verdict))
        writers = tuple(each.writer and (each.writer.op, each.writer.source is None) for each in node.read)
        key = signature(node), writers, grade, joins, *map(len, place[:3]), *place[3:]
        # Where the target lacks the types, or has no data, sizes seldom decide whether a rewrite helps.
        is_by_types = verdict.supported is None or any(each.rule in ("types", "operator") for each in verdict.failures)
        kind = node.op, *(each.dtype for each in node.read), bool(place.edges), place.is_last, joins
        if grade == Grade.TAKEN or key in self._hopeless or (is_by_types and self._misses.get(kind, 0) >= _MOST_MISSES):
            return None
        own = self._judge.on_own_runtime(node)
        self._has_baseline = bool(own and own.supported)
        # The runtime's results are then not those that the format describes, and rewrites go by the format.
        self._least = Effect.VALUES if own and own.supported and self._is_doubtful(node, own) else Effect.EXACT
        self._place, self._attempts, best = place, 0, None
        for depth in range(1, (_DEEPEST if verdict.supported is False else 2) + 1):
            self._is_cut = False
            bound = best.grade if best else grade
            best = self._rewritten(node, depth, bound, place.is_last or not self._has_baseline, (), joins) or best
            if not self._is_cut or (best and best.grade == Grade.TAKEN):
                break
        if best and not _has_namesakes(best.nodes):
            self._misses[kind] = -inf
            return best
        if not joins:
            self._hopeless.add(key)
            self._misses[kind] = self._misses.get(kind, 0) + is_by_types
        return None

    def _rewritten(
        self, node: Node, depth: int, bound: Grade, is_last: bool, above: tuple[Hashable, ...], joins: bool = False
    ) -> Plan | None:
        """The best plan whose grade is under the `bound`. `above` are the nodes that this one stands in for."""
        best, above = None, (*above, signature(node))
        for each, nodes, effect in self._candidates(node, is_last, joins):
            if best and best.grade == Grade.TAKEN and (effect, len(nodes)) >= best.cost[1:]:
                continue
            ends = last_values(nodes, node.outputs) if is_last and not effect & (Effect.STEP | Effect.VALUES) else ()
            plan = self._completed(Plan(Grade.TAKEN, effect, (), (each,)), node, nodes, depth, bound, ends, above)
            if plan and (not best or plan.cost < best.cost):
                best = plan
        return best

    def _candidates(self, node: Node, is_last: bool, joins: bool) -> Iterator[tuple[Rewrite, list[Node], Effect]]:
        for each in _rewrites_for(node.op, joins):
            if self._attempts >= _MOST_ATTEMPTS:
                return
            if each.name in self._place.barred:
                continue
            builder = self._builder(self._version, self._place.edges, self._has_baseline)
            try:
                nodes = builder.finished(node, each.build(builder, node))
            except UNFIT:
                continue
            effect = builder.effect | self._least
            effect = effect & ~Effect.STEP | Effect.VALUES if effect & Effect.STEP and not is_last else effect
            if not effect & ~self._allowed:
                self._attempts += 1
                yield each, nodes, effect

    def _completed(
        self,
        plan: Plan,
        node: Node,
        nodes: Sequence[Node],
        depth: int,
        bound: Grade,
        ends: Collection[Value],
        above: tuple[Hashable, ...],
    ) -> Plan | None:
        """The plan with each of the `nodes`, or with what replaces it. One that nothing reads any more is left out."""
        needed = {*node.outputs, *nodes[-1].outputs}
        for each in reversed(nodes):
            if needed.isdisjoint(each.outputs):
                continue
            grade = Grade.TAKEN if is_constant_copy(each) and each.y in self._place.inner else self._grade(each)
            own = Plan(grade, Effect.EXACT, (each,))
            if grade > Grade.TAKEN and node.op not in RESHAPES + CASTS and self._may_wait(each):
                own = own._replace(grade=Grade.PENDING, pending=(each,))
            if own.grade > Grade.PENDING and signature(each) not in above:
                self._is_cut |= depth == 1
                is_last = all(y in ends for y in each.outputs)
                own = (depth > 1 and self._rewritten(each, depth - 1, min(grade, bound), is_last, above)) or own
            if own.grade >= bound or len(plan.nodes) + len(own.nodes) > _MOST_NODES:
                return None
            needed.update(x for step in own.nodes for x in step.read)
            plan = Plan(
                max(plan.grade, own.grade),
                plan.effect | own.effect,
                own.nodes + plan.nodes,
                plan.rewrites + own.rewrites,
                plan.pending + own.pending,
            )
        return plan

    def _is_doubtful(self, node: Node, on_own_runtime: NodeVerdict) -> bool:
        return has_warnings(on_own_runtime) or is_ambiguous(self._builder(self._version), node)

    def _may_wait(self, node: Node) -> bool:
        return node.op in RESHAPES + CASTS and node.y in self._place.negotiable

    def _grade(self, node: Node) -> Grade:
        """No new node may be one whose results are known to be wrong, or keep the format's runtime from the file."""
        verdict = self._judge.on_target(node)
        if not verdict or verdict.supported is None or has_warnings(verdict) or verdict.outcome == "refused":
            return Grade.REFUSED
        own = self._judge.on_own_runtime(node)
        is_sound = own and not self._is_doubtful(node, own) and own.supported is not False
        return Grade.of(verdict) if is_sound and self._judge.can_fall_back(node) else Grade.REFUSED


def last_values(nodes: Sequence[Node], ends: Collection[Value]) -> set[Value]:
    """The `ends`, and the tensors that are only moved to them."""
    last, computed_on = {*ends}, set[Value]()
    for node in reversed(nodes):
        only_moves = node.op in (*MOVING, "DEQUANTIZE") and all(
            y in last and y not in computed_on for y in node.outputs
        )
        (last if only_moves else computed_on).update(node.read)
    return last - computed_on


def _has_namesakes(nodes: Sequence[Node]) -> bool:
    """As when one step gives a model's input another type, and another step reads it as it was."""
    named = {each for node in nodes for each in (*node.read, *node.outputs) if each.name}
    return len(named) > len({each.name for each in named})
