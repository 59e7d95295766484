"""A verdict on each node of a model, from the matrix alone."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from opmatrix.models.model import Model, Node
from opmatrix.models.operation import ALIAS, Operation
from opmatrix.models.passes.quantized import with_quantized_operators
from opmatrix.models.report import (
    NEWER_OPSET,
    NO_MAPPING,
    NOT_CHECKED,
    ModelReport,
    NodeVerdict,
    all_supported,
    report_on,
)
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import EXECUTED_TARGET, Validator
from opmatrix.validation.verdict import Finding, Verdict


def check_model(model: Model, validator: Validator, target: str | None) -> ModelReport:
    """Raises ConfigError for an unknown target; None is the matrix's first."""
    target = validator.target(target)
    nodes = [
        replace(node, graph=each.name) for each in (model, *model.others) for node in _nodes(each, validator, target)
    ]
    return report_on(nodes, target, model.format)


def _nodes(model: Model, validator: Validator, target: str) -> list[NodeVerdict]:
    program = with_quantized_operators(model.program, as_stated=target != EXECUTED_TARGET)
    verdicts: dict[int, list[Verdict]] = defaultdict(list)
    for operation in program.needed(model.ends):
        if operation.op != ALIAS:
            verdicts[operation.node].append(_verdict(operation, validator, target))
    return [
        _refused(node, target) if node.refusals else _judged(node, verdicts[position])
        for position, node in enumerate(model.nodes)
    ]


def _verdict(operation: Operation, validator: Validator, target: str) -> Verdict:
    op = operation.op
    if op not in validator.matrix.operators:
        note = Finding("no-data", f"The matrix has no operator {op}.", "/operators")
        return Verdict(None, op, target, {}, [], [note], [])
    try:
        return validator.validate(operation.config(target))
    except ConfigError as error:
        failure = Finding("config", f"The matrix cannot read this {op}: {error}.", f"/operators/{op}", error.field)
        return Verdict(False, op, target, {}, [failure], [], [])


def _judged(node: Node, verdicts: Sequence[Verdict]) -> NodeVerdict:
    return NodeVerdict(
        node.name,
        node.source_op,
        all_supported([verdict.supported for verdict in verdicts]),
        list(dict.fromkeys(failure for verdict in verdicts for failure in verdict.failures)),
        list(dict.fromkeys(warning for verdict in verdicts for warning in verdict.warnings)),
        list({each.change: each for verdict in verdicts for each in verdict.suggestions}.values()),
        [verdict.op for verdict in verdicts],
    )


def _refused(node: Node, target: str) -> NodeVerdict:
    rule = node.refusals[0].rule
    if rule in (NOT_CHECKED, NEWER_OPSET):
        return NodeVerdict(node.name, node.source_op, None, [], list(node.refusals), [], [])
    supported = None if rule == NO_MAPPING and target != EXECUTED_TARGET else False
    return NodeVerdict(node.name, node.source_op, supported, list(node.refusals), [], [], [])
