"""From a model file to one that a target takes more of. Needs no device."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from opmatrix.check.report import EVERY_TARGET, WHOLE_FILE, NodeVerdict
from opmatrix.compiler.pipeline import check_model, named_targets, node_verdicts
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel
from opmatrix.formats.reading import Shapes, read_model, require_inputs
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
# Each time, fewer nodes may count on their readers.
_TRIES_IN_A_SWEEP = 3


class _State(NamedTuple):
    model: FileModel
    verdicts: Sequence[NodeVerdict]
    changes: tuple[Change, ...] = ()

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
    content: bytes,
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
    before = check_model(content, validator, target, shapes)
    if not before.reads_file:
        raise ModelError(before.causes[0].message.removesuffix("."))
    original = read_model(content, needs_weights=False)
    require_inputs(original.graphs, shapes)
    fixer = _Fixer(validator, target)
    safe = fixer.improved(fixer.start(original, shapes), Effect.EXACT if is_exact else _WITHIN_TOLERANCE)
    bold = fixer.improved(safe, _ANY)
    chosen, offered = (bold, []) if allow else (safe, _grouped(bold.changes[len(safe.changes) :]))
    changes, after = _grouped(chosen.changes), before
    if changes:
        content = _written(original, chosen.model)
        after = check_model(content, validator, target)
    fixed = FixedModel(
        after.supported, target, original.format, changes, offered, before, after, _NOT_COMPARED, [], content
    )
    return with_comparison(fixed, _NOT_COMPARED if changes else Comparison(False, "nothing was changed"))


def with_comparison(fixed: FixedModel, comparison: Comparison) -> FixedModel:
    said = sentences(fixed.before, fixed.after, fixed.changes, fixed.offered, comparison)
    return replace(fixed, comparison=comparison, summary=list(said))


def went_too_far(fixed: FixedModel, allow: bool) -> bool:
    """Whether differences that are each within the tolerance grew past it, so that only exact rewrites will do."""
    is_rounded = any(each.effect == "rounding" for each in fixed.changes)
    return is_rounded and not allow and fixed.comparison.within_tolerance is False


class _Fixer:
    def __init__(self, validator: Validator, target: str) -> None:
        self._validator, self._target = validator, target
        self._judges: dict[tuple[int, int], NodeJudge] = {}

    def start(self, model: FileModel, shapes: Shapes) -> _State:
        if shapes and (sized := whole_file.fixed_sizes(model, shapes)):
            folded = whole_file.folded_shape_arithmetic(sized.model, self._validator) or Rewritten(sized.model, [])
            return self._state(folded.model, (*sized.changes, *folded.changes))
        state = self._state(model, ())
        if not any(state.faults) or (sized_model := whole_file.with_true_sizes(model)) is model:
            return state
        return self._state(sized_model, ())

    def improved(self, state: _State, allowed: Effect) -> _State:
        """Each step is kept only if the whole model fares better after it."""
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

        return self._better(state, sized)

    def _better(self, state: _State, step: Callable[[_State], _State]) -> _State:
        if not any(state.faults):
            return state
        try:
            return min(state, step(state), key=lambda each: each.faults)
        except ModelError:  # The result is past a limit.
            return state

    def _state(self, model: FileModel, changes: tuple[Change, ...]) -> _State:
        return _State(model, node_verdicts(model, self._validator, self._target), changes)

    def _after(self, mend: Callable[[FileModel], Rewritten | None], state: _State) -> _State:
        return self._state(found.model, (*state.changes, *found.changes)) if (found := mend(state.model)) else state

    def _judge(self, model: FileModel) -> NodeJudge:
        if (key := (model.version, model.opsets.get("", 0))) not in self._judges:
            self._judges[key] = NodeJudge(model, self._validator, self._target)
        return self._judges[key]

    def _in_other_set(self, state: _State, allowed: Effect) -> _State:
        if state.model.format != "onnx":
            return state
        from opmatrix.rewriting.opsets import in_other_sets

        failing = [at for at, each in enumerate(state.verdicts) if not each.supported and each.follows is None]
        best, is_whole = state, state.faults[0]
        for found in in_other_sets(state.model, self._validator, self._target, failing, is_whole):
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
        model, changes, start = state.model, list[Change](), 0
        if state.faults[0]:
            return state
        for place, graph in enumerate(state.model.graphs):
            verdicts = state.verdicts[start : (start := start + len(graph.nodes))]
            ops = (node.full_op for node, each in zip(graph.nodes, verdicts, strict=False) if not each.supported)
            if any(search.has_rewrites(op, joins) for op in ops):
                model, found = self._swept_graph(search, joins, model, place, verdicts)
                changes += found
        return self._state(model, (*state.changes, *changes)) if changes else state

    def _swept_graph(
        self, search: Search, joins: bool, model: FileModel, place: int, verdicts: Sequence[NodeVerdict]
    ) -> Rewritten:
        """A node may leave a conversion for its readers to skip. If they do not, it is done again without that."""
        made_once = {at for at, each in enumerate(verdicts) if each.outcome == "emulated" and not each.ops}
        unwaited: set[int] = set()
        for tries_left in reversed(range(_TRIES_IN_A_SWEEP + 1)):
            graph = WorkingGraph(model, place, self._validator, made_once)
            waiting = {*range(len(verdicts))} - unwaited if tries_left else set()
            plans = dict(_applied(search, joins, graph, verdicts, waiting))
            result, kept = graph.result()
            if not (unmet := {at for at, plan in plans.items() if not kept.isdisjoint(plan.pending)}):
                break
            unwaited |= unmet
        used = ((verdicts[at], plan) for at, plan in plans.items() if not kept.isdisjoint(plan.nodes))
        return Rewritten(result, [_change(*each) for each in used])


def _applied(
    search: Search, joins: bool, graph: WorkingGraph, verdicts: Sequence[NodeVerdict], waiting: set[int]
) -> Iterator[tuple[int, Plan]]:
    last = last_values(graph.nodes, graph.outputs)
    for at, (node, verdict) in enumerate(zip(graph.nodes, verdicts, strict=True)):
        if not verdict.supported and node in graph.plain:
            negotiable = [each for each in node.outputs if at in waiting and each not in graph.outputs]
            place = Place(graph.edges_of(node), negotiable, all(each in last for each in node.outputs))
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
