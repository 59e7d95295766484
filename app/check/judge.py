"""A verdict on each node of a model, from the matrix alone."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from opmatrix.check.report import NO_MAPPING, UNCHECKED, ModelReport, NodeOutcome, NodeVerdict, all_supported, report_on
from opmatrix.formats.graph import FileNode
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import EXECUTED_TARGET, Validator
from opmatrix.validation.verdict import Finding, Verdict


class Part(NamedTuple):
    """One `is_visible` unless its result is only a condition for the node's other steps."""

    config: dict[str, Any]
    is_visible: bool


class StatedNode(NamedTuple):
    """A node as configs in the target's words; `refusals` say why not, if it cannot be put in them."""

    node: FileNode
    graph: str
    parts: Sequence[Part]
    refusals: Sequence[Finding]


def judge(nodes: Iterable[StatedNode], file_format: str, validator: Validator, target: str) -> ModelReport:
    verdicts = [_refused(each, target) if each.refusals else _judged(each, validator) for each in nodes]
    return report_on(verdicts, target, file_format)


def verdict_on(config: dict[str, Any], validator: Validator) -> Verdict:
    op, target = config["op"], config["target"]
    if op not in validator.matrix.operators:
        note = Finding("no-data", f"The matrix has no operator {op}.", "/operators")
        return Verdict.of("unknown", op, target, [note])
    try:
        return validator.validate(config)
    except ConfigError as error:
        failure = Finding("config", f"The matrix cannot read this {op}: {error}.", f"/operators/{op}", error.field)
        return Verdict.of("unknown" if error.unknown else "refused", op, target, [failure])


def _judged(stated: StatedNode, validator: Validator) -> NodeVerdict:
    verdicts = [verdict_on(part.config, validator) for part in stated.parts]
    supported = all_supported([verdict.supported for verdict in verdicts])
    # A known fault in a mere condition changes nothing that the user sees. That a step has no data must still be said.
    shown = [
        verdict
        for part, verdict in zip(stated.parts, verdicts, strict=True)
        if part.is_visible or len(verdicts) == 1 or verdict.supported is None
    ]
    return NodeVerdict(
        stated.node.name,
        stated.node.full_op,
        supported,
        _outcome(supported, len(verdicts)),
        list(dict.fromkeys(failure for verdict in verdicts for failure in verdict.failures)),
        list(dict.fromkeys(warning for verdict in shown for warning in verdict.warnings)),
        list({each.change: each for verdict in verdicts for each in verdict.suggestions}.values()),
        [verdict.op for verdict in verdicts],
        stated.graph,
    )


def _refused(stated: StatedNode, target: str) -> NodeVerdict:
    node, rule, findings = stated.node, stated.refusals[0].rule, list(stated.refusals)
    failures, notes = ([], findings) if rule in UNCHECKED else (findings, [])
    supported = None if notes or (rule == NO_MAPPING and target != EXECUTED_TARGET) else False
    return NodeVerdict(
        node.name, node.full_op, supported, _outcome(supported, 0), failures, notes, [], [], stated.graph
    )


def _outcome(supported: bool | None, steps: int) -> NodeOutcome:
    if not supported:
        return "unknown" if supported is None else "refused"
    return "native" if steps == 1 else "composed" if steps else "emulated"
