"""From a model file to one that a target takes more of. Needs no device."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from opmatrix.check.report import EVERY_TARGET, WHOLE_FILE, ModelReport, ModelReports, NodeVerdict
from opmatrix.compiler.pipeline import check_model, named_targets, node_verdicts
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel
from opmatrix.formats.model_file import ModelFile
from opmatrix.formats.reading import Shapes, read_model
from opmatrix.rewriting import whole_file
from opmatrix.rewriting.judge import Grade, NodeJudge
from opmatrix.rewriting.result import Change, Comparison, EffectName, FixedModel, sentences
from opmatrix.rewriting.rewrite import Effect
from opmatrix.rewriting.search import Place, Plan, Search, last_values
from opmatrix.rewriting.whole_file import Rewritten
from opmatrix.rewriting.working_graph import WorkingGraph, builder_of
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

_WITHIN_TOLERANCE = Effect.ROUNDING | Effect.STEP
_ANY = _WITHIN_TOLERANCE | Effect.VALUES | Effect.INTERFACE
_NOT_COMPARED = Comparison(False, "it was not asked for")
# A node may be left because of one that the last sweep replaced.
_SWEEPS = 2
# Each does without the plans that the whole model showed to be no gain.
_TRIES_IN_A_SWEEP = 4
_SAMPLED_CAUSES, _MOST_HINTED = 5, 4


class _State(NamedTuple):
    model: FileModel
    verdicts: Sequence[NodeVerdict]
    changes: tuple[Change, ...] = ()

    def verdicts_in(self, place: int) -> Sequence[NodeVerdict]:
        start = sum(len(each.nodes) for each in self.model.graphs[:place])
        return self.verdicts[start : start + len(self.model.graphs[place].nodes)]

    @property
    def faults(self) -> tuple[bool, int, int, int]:
        """The gravest first. A node that merely follows another counts last."""
        left = [each for each in self.verdicts if not each.supported]
        is_whole = any(finding.rule == WHOLE_FILE for each in left[:1] for finding in each.failures)
        roots = [each for each in left if each.follows is None]
        return is_whole, sum(each.outcome == "refused" for each in roots), len(roots), len(left)


def one_target(validator: Validator, target: str | None) -> str:
    names, is_all = named_targets(validator, target)
    if is_all or len(names) > 1:
        raise ConfigError("target", f"a file is fixed for one target at a time, not for {EVERY_TARGET} or several")
    return names[0]


def fix_model(
    file: ModelFile,
    validator: Validator,
    target: str | None,
    shapes: Shapes,
    allow: bool = False,
    is_exact: bool = False,
) -> FixedModel:
    """Unless it may `allow` them, changes past the tolerance are only offered, and if it `is_exact`, those within it.

    Given `shapes` are built into the file. Raises ModelError, or ConfigError for the target.
    """
    target = one_target(validator, target)
    before = check_model(file, validator, target, shapes)
    if not before.reads_file:
        raise ModelError(before.causes[0].message.removesuffix("."))
    original = read_model(file, needs_weights=False)
    fixer = _Fixer(validator, target)
    safe = fixer.improved(fixer.start(original, shapes), Effect.EXACT if is_exact else _WITHIN_TOLERANCE)
    bold = fixer.improved(safe, _ANY)
    chosen, offered = (bold, []) if allow else (safe, _grouped(bold.changes[len(safe.changes) :]))
    changes, after, content = _grouped(chosen.changes), before, bytes(file.content)
    if changes:
        content = _written(original, chosen.model)
        after = check_model(file._replace(content=content), validator, target)
    fixed = FixedModel(
        after.supported, target, original.format, changes, offered, before, after, _NOT_COMPARED, [], content
    )
    return _with_comparison(fixed, _NOT_COMPARED if changes else Comparison(False, "nothing was changed"))


async def fix_and_compare(
    fix: Callable[[bool], Awaitable[FixedModel]], compare: Callable[[bytes], Awaitable[Comparison]] | None, allow: bool
) -> FixedModel:
    """`fix` is `fix_model` but for `is_exact`. A server has both steps done in other processes, and waits for them.

    Where differences that are each within the tolerance grow past it, only exact rewrites will do.
    """
    for is_exact in (False, True):
        fixed = await fix(is_exact)
        if compare and fixed.changes:
            fixed = _with_comparison(fixed, await compare(fixed.content))
        is_rounded = any(each.effect == "rounding" for each in fixed.changes)
        if allow or not is_rounded or fixed.comparison.within_tolerance is not False:
            break
    return fixed


def _with_comparison(fixed: FixedModel, comparison: Comparison) -> FixedModel:
    said = sentences(fixed.before, fixed.after, fixed.changes, fixed.offered, comparison)
    return replace(fixed, comparison=comparison, summary=list(said))


def with_hints(answer: ModelReport | ModelReports, file: ModelFile, validator: Validator) -> ModelReport | ModelReports:
    """Says in each report whether `fix` has a rewrite for its first causes, unless it is on too many targets."""

    def hinted(report: ModelReport) -> ModelReport:
        if report.supported is not False:
            return report
        sampled = {cause.nodes[0] for cause in report.causes[:_SAMPLED_CAUSES] if cause.nodes}
        state = _State(whole_file.with_true_sizes(read_model(file, needs_weights=False)), report.nodes)
        try:
            return replace(report, fixable=_Fixer(validator, report.target).may_improve(state, sampled))
        except ModelError:
            return report

    if isinstance(answer, ModelReport):
        return hinted(answer)
    return replace(answer, results=[*map(hinted, answer.results)]) if len(answer) <= _MOST_HINTED else answer


class _Fixer:
    def __init__(self, validator: Validator, target: str) -> None:
        self._validator, self._target = validator, target
        self._judges: dict[tuple[int, int], NodeJudge] = {}

    def may_improve(self, state: _State, sampled: Collection[int]) -> bool:
        """Far quicker than trying, since it searches only for the `sampled` nodes of the main graph."""
        model = state.model
        if state.faults[0]:
            return bool(whole_file.scales_on_their_axis(model) or next(self._other_sets(state), None))
        if not any(each.supported for each in state.verdicts) and len(state.verdicts) > len(sampled):
            return False
        graph = WorkingGraph(model, 0, self._validator, _made_once(state.verdicts))
        search = Search(self._judge(model), graph.builder, graph.version, _ANY)
        for at in (at for at in sampled if at < len(graph.nodes) and graph.nodes[at] in graph.plain):
            node, grade = graph.nodes[at], Grade.of(state.verdicts[at])
            place = Place(graph.edges_of(node), {*node.outputs} - graph.outputs, {*node.outputs} - graph.outputs)
            if grade and (node.y.known is not None or any(search.plan(node, grade, place, x) for x in (True, False))):
                return True
        return next(self._other_sets(state), None) is not None

    def start(self, model: FileModel, shapes: Shapes) -> _State:
        if shapes and (sized := whole_file.fixed_sizes(model, shapes)):
            folded = whole_file.folded_shape_arithmetic(sized.model, self._validator) or Rewritten(sized.model, [])
            return self._state(folded.model, (*sized.changes, *folded.changes))
        state = self._state(model, ())
        if not any(state.faults) or (sized_model := whole_file.with_true_sizes(model)) is model:
            return state
        return self._state(sized_model, ())

    def improved(self, state: _State, allowed: Effect) -> _State:
        """Each step is kept only if the whole model fares better after it.

        Fewer nodes on the CPU are no gain while all of them are.
        """
        start = state
        folded = partial(whole_file.folded_shape_arithmetic, validator=self._validator)
        unread = partial(whole_file.without_unread_nodes, validator=self._validator)
        for mend in (whole_file.scales_on_their_axis, unread, folded):
            state = self._better(state, partial(self._after, mend))
        is_whole = state.faults[0]
        swept = partial(self._swept, allowed=allowed)
        restated = partial(self._in_other_set, allowed=allowed)
        for step in (restated, swept) if is_whole else (swept, restated):
            state = self._better(state, step)

        def sized(state: _State) -> _State:
            found = whole_file.fixed_sizes(state.model, {})
            if not found or (found.changes[0].effect == "interface" and not allowed & Effect.INTERFACE):
                return state
            state = self._state(found.model, (*state.changes, *found.changes))
            return self._better(self._better(state, partial(self._after, folded)), swept)

        state = self._better(state, sized)
        is_used = any(each.supported and each.ops for each in state.verdicts) or not any(state.faults)
        return state if is_used or state.faults[:2] < start.faults[:2] else start

    def _better(self, state: _State, step: Callable[[_State], _State]) -> _State:
        if not any(state.faults):
            return state
        try:
            other = step(state)
        except ModelError:  # The result is past a limit.
            return state
        return other if other.faults < state.faults else state

    def _state(self, model: FileModel, changes: tuple[Change, ...]) -> _State:
        return _State(model, node_verdicts(model, self._validator, self._target), changes)

    def _after(self, mend: Callable[[FileModel], Rewritten | None], state: _State) -> _State:
        return self._state(found.model, (*state.changes, *found.changes)) if (found := mend(state.model)) else state

    def _judge(self, model: FileModel) -> NodeJudge:
        if (key := (model.version, model.opsets.get("", 0))) not in self._judges:
            self._judges[key] = NodeJudge(model, self._validator, self._target)
        return self._judges[key]

    def _other_sets(self, state: _State) -> Iterator[Rewritten]:
        if state.model.format == "onnx":
            from opmatrix.rewriting.opsets import in_other_sets

            failing = [at for at, each in enumerate(state.verdicts) if not each.supported and each.follows is None]
            yield from in_other_sets(state.model, self._validator, self._target, failing, state.faults[0])

    def _in_other_set(self, state: _State, allowed: Effect) -> _State:
        best = state
        for found in self._other_sets(state):
            other = self._state(found.model, (*state.changes, *found.changes))
            other = self._better(other, partial(self._swept, allowed=allowed))
            if not any((best := min(best, other, key=lambda each: each.faults)).faults):
                break
        return best

    def _swept(self, state: _State, allowed: Effect) -> _State:
        model = state.model
        search = Search(self._judge(model), builder_of(model), model.opsets.get("", 1), allowed)
        for joins in (True, *[False] * _SWEEPS):
            if (swept := self._better(state, partial(self._sweep, search, joins))) is state and not joins:
                break
            state = swept
        return state

    def _sweep(self, search: Search, joins: bool, state: _State) -> _State:
        for place in range(0 if state.faults[0] else len(state.model.graphs)):
            pairs = zip(state.model.graphs[place].nodes, state.verdicts_in(place), strict=True)
            if any(search.has_rewrites(node.full_op, joins) for node, verdict in pairs if not verdict.supported):
                state = self._swept_graph(search, joins, state, place)
        return state

    def _swept_graph(self, search: Search, joins: bool, state: _State, place: int) -> _State:
        """Only the whole model shows whether readers skip a conversion that a plan leaves pending, and whether the
        target merges a plan's nodes into one that it does not take. If so, the sweep is done again without that."""
        verdicts, doubts = state.verdicts_in(place), _Doubts(set(), defaultdict(set))
        for tries_left in reversed(range(_TRIES_IN_A_SWEEP)):
            graph = WorkingGraph(state.model, place, self._validator, _made_once(verdicts))
            doubts.unawaited.update(() if tries_left else range(len(verdicts)))
            if not (plans := dict(_applied(search, joins, graph, verdicts, doubts))):
                return state
            model, kept = graph.result()
            used = {at: plan for at, plan in plans.items() if graph.is_used(plan.nodes, kept)}
            swept = self._state(model, (*state.changes, *(_change(verdicts[at], plan) for at, plan in used.items())))
            pairs = zip(kept, swept.verdicts_in(place), strict=True)
            left = {node for node, verdict in pairs if not verdict.supported and verdict.follows is None}
            unmet = {at for at, plan in used.items() if any(each in kept for each in plan.pending)}
            failed = {at for at, plan in used.items() if plan.grade == Grade.TAKEN and not left.isdisjoint(plan.nodes)}
            if not unmet and not failed:
                break
            doubts.unawaited.update(unmet)
            for at in failed:
                doubts.barred[at].add(plans[at].rewrites[0].name)
        return swept


class _Doubts(NamedTuple):
    """By the places of nodes: those that may leave nothing pending, and the rewrites that each may not use."""

    unawaited: set[int]
    barred: defaultdict[int, set[str]]


def _made_once(verdicts: Sequence[NodeVerdict]) -> set[int]:
    return {at for at, each in enumerate(verdicts) if each.outcome == "emulated" and not each.ops}


def _applied(
    search: Search, joins: bool, graph: WorkingGraph, verdicts: Sequence[NodeVerdict], doubts: _Doubts
) -> Iterator[tuple[int, Plan]]:
    last = last_values(graph.nodes, graph.outputs)
    for at, (node, verdict) in enumerate(zip(graph.nodes, verdicts, strict=True)):
        if not verdict.supported and node in graph.plain:
            inner, is_last = {*node.outputs} - graph.outputs, all(each in last for each in node.outputs)
            negotiable = () if at in doubts.unawaited else inner
            place = Place(graph.edges_of(node), inner, negotiable, is_last, frozenset(doubts.barred.get(at, ())))
            if plan := search.plan(node, Grade.of(verdict), place, joins):
                graph.replace(node, plan.nodes)
                yield at, plan


def _change(verdict: NodeVerdict, plan: Plan) -> Change:
    steps = {each.name: each.description for each in plan.rewrites}
    first, *rest = steps.values()
    said = "; then ".join([first, *(each[0].lower() + each[1:] for each in rest)])
    effect: EffectName = "rounding" if plan.effect else "exact"
    effect = "interface" if plan.effect & Effect.INTERFACE else "values" if plan.effect & Effect.VALUES else effect
    also = " Results may differ past the tolerance." * (effect == "interface" and bool(plan.effect & Effect.VALUES))
    return Change("+".join(steps), f"{said}.{also}", verdict.source_op, [verdict.name], effect)


def _grouped(changes: Sequence[Change]) -> list[Change]:
    groups: dict[tuple[str, ...], Change] = {}
    for each in changes:
        key = each.rewrite, each.description, each.source_op, each.effect
        groups.setdefault(key, replace(each, nodes=[])).nodes.extend(each.nodes)
    return list(groups.values())


def _written(original: FileModel, model: FileModel) -> bytes:
    if model.format == "onnx":
        from opmatrix.formats.onnx_writer import edited_onnx

        return edited_onnx(original, model)
    from opmatrix.formats.tflite_editor import edited_tflite

    return edited_tflite(original, model)
