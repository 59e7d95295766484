"""Makes a report of the verdicts on a model's nodes: root causes, the costliest first, and figures."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from shlex import quote

from msgspec.structs import replace

from opmatrix.check.figures import Work, traffic
from opmatrix.check.report import (
    NO_MAPPING,
    NOT_CHECKED,
    UNCHECKED,
    WHOLE_FILE,
    Cause,
    ModelReport,
    NodeVerdict,
    Stretch,
    all_supported,
)
from opmatrix.check.traced_model import TracedModel
from opmatrix.matrix.english import without_advice
from opmatrix.matrix.schedule import UNDECIDED
from opmatrix.validation.verdict import Finding, Suggestion

_EMULATED = "The target has no kernel for it, and itself casts or expands it."
# What stops the model comes first, then what slows it, what is not known, and what only may matter.
_RANKS = {"refused": 0, "fallback": 1, "unknown": 2, "warning": 3, "composed": 4, "undecided": 5, "emulated": 6}
# These rules stand for many causes, which only their messages tell apart.
_BY_MESSAGE = ("types", NO_MAPPING, "composed")
_CAUSES_WITH_SUGGESTIONS = 5

Suggester = Callable[[int], list[Suggestion]]


def report_on(
    model: TracedModel,
    target: str,
    nodes: Sequence[NodeVerdict],
    suggest: Suggester,
    suggests_all: bool,
    made_once: Sequence[bool] | None = None,
) -> ModelReport:
    """Unless it `suggests_all`, only the nodes that the first few causes speak of get suggestions."""
    work, roots = model.work, _roots(nodes)
    nodes = [
        replace(node, multiply_adds=each.multiply_adds, follows=root)
        for node, each, root in zip(nodes, work, roots, strict=False)
    ]
    causes = _causes(nodes, work)
    for position in (
        range(len(nodes)) if suggests_all else [cause.nodes[0] for cause in causes[:_CAUSES_WITH_SUGGESTIONS]]
    ):
        if nodes[position].supported is False and (found := suggest(position)):
            nodes[position] = replace(nodes[position], suggestions=found)
    causes = [replace(cause, suggestion=_suggestion(cause, nodes[cause.nodes[0]], model)) for cause in causes]
    total = sum(node.multiply_adds for node in nodes)
    taken = [node for node in nodes if node.supported]
    to_cpu, back = traffic(model.sized, nodes, made_once or [False] * len(work))
    return ModelReport(
        supported=all_supported([node.supported for node in nodes]),
        target=target,
        format=model.format,
        nodes=nodes,
        causes=causes,
        stretches=_stretches(nodes),
        loads=all_supported([node.outcome == "fallback" or node.supported for node in nodes]),
        node_share=len(taken) / len(nodes) if nodes else 1.0,
        multiply_adds=total,
        multiply_add_share=sum(node.multiply_adds for node in taken) / total if total else None,
        handovers=to_cpu.tensors,
        handover_bytes=to_cpu.bytes,
        handbacks=back.tensors,
        handback_bytes=back.bytes,
        assumed_sizes=dict(model.sized.assumed),
    )


def unread_report(target: str, file_format: str, why: str) -> ModelReport:
    """Of a target that cannot be asked about this file at all."""
    cause = Cause("no-data", "", WHOLE_FILE, why, "/", "", [], "unknown")
    return ModelReport(None, target, file_format, [], [cause], [], reads_file=False)


def _roots(nodes: Sequence[NodeVerdict]) -> list[int | None]:
    """For each node, the one at the start of its chain of causes. One that has no fault is the cause of nothing."""
    roots: dict[int, int] = {}
    for start in (position for position, node in enumerate(nodes) if node.follows is not None):
        chain, at = dict[int, None](), start
        while at not in roots and at not in chain:
            chain[at] = None
            if (cause := nodes[at].follows) is not None and cause < len(nodes) and not nodes[cause].supported:
                at = cause
        roots |= dict.fromkeys(chain, roots.get(at, at))
    return [None if roots.get(position, position) == position else roots[position] for position in range(len(nodes))]


def _findings(node: NodeVerdict) -> Iterator[tuple[str, str, Finding]]:
    """Each with its kind, and what it leads to."""
    is_stopped = any(each.outcome == "refused" for each in node.failures)
    # What stops the model is told before what would only leave the node.
    for each in sorted(node.failures, key=lambda each: each.rule == "types" and is_stopped):
        yield NO_MAPPING if each.rule == NO_MAPPING else "unsupported", node.outcome, each
    for each in node.warnings:
        if each.rule in UNCHECKED or node.supported is None:
            yield "no-data", "unknown", each
        else:
            yield "warning", UNDECIDED if each.outcome == UNDECIDED else "warning", each
    if node.outcome == "composed":
        yield node.outcome, node.outcome, Finding(node.outcome, f"Composed of {node.composition}.", "/operators")
    if node.outcome == "emulated" and node.ops:
        yield node.outcome, node.outcome, Finding(node.outcome, _EMULATED, f"/operators/{node.source_op}")


def _causes(nodes: Sequence[NodeVerdict], work: Sequence[Work]) -> list[Cause]:
    causes: dict[tuple[str, ...], Cause] = {}
    first_of: dict[int, Cause] = {}
    for position, node in enumerate(nodes):
        if node.follows is not None or (node.outcome == "native" and not node.warnings):
            continue
        for kind, outcome, finding in _findings(node):
            source_op = "" if finding.rule == WHOLE_FILE else node.source_op
            key = source_op, outcome, finding.rule, finding.message if finding.rule in _BY_MESSAGE else finding.docs
            if (cause := causes.get(key)) is None:
                cause = causes[key] = Cause(
                    kind, source_op, finding.rule, finding.message, finding.docs, "", [], outcome
                )
            if cause.nodes[-1:] != [position]:
                cause.nodes.append(position)
            first_of.setdefault(position, cause)
    for position, node in enumerate(nodes):
        if node.follows in first_of:
            first_of[node.follows].followers.append(position)

    def costed(cause: Cause) -> tuple[tuple[int, bool, int], Cause]:
        costs = [work[position] for position in (*cause.nodes, *cause.followers)]
        multiply_adds, cost = map(sum, zip(*costs, strict=True))
        return (_RANKS[cause.outcome], cause.rule == NOT_CHECKED, -cost), replace(cause, multiply_adds=multiply_adds)

    return [cause for _, cause in sorted(map(costed, causes.values()), key=lambda pair: pair[0])]


def _suggestion(cause: Cause, node: NodeVerdict, model: TracedModel) -> str:
    if cause.kind == "unsupported":
        found = [without_advice(cause.message)[2], *(each.change for each in node.suggestions[:1])]
        return " Or: ".join(filter(None, found))
    site = model.sized.listed[cause.nodes[0]]
    if cause.rule == NO_MAPPING and site.node.domain and not site.graph:
        computed = dict.fromkeys(each.name for each in site.read if each.writer and not each.is_fixed)
        options = " ".join(f"--tensor {quote(name)}" for name in computed)
        return options and f"Run the nodes before it with `opmatrix run MODEL {options}`, and compute it yourself."
    return ""


def _stretches(nodes: Sequence[NodeVerdict]) -> list[Stretch]:
    """A supported node that computes nothing neither starts a stretch nor ends one."""
    working = [position for position, node in enumerate(nodes) if node.ops or not node.supported]
    groups = groupby(working, key=lambda at: (nodes[at].supported, nodes[at].graph))
    runs = (list(run) for (supported, _), run in groups if supported)
    return [Stretch(run[0], run[-1]) for run in runs]
