"""A verdict on each node of a model that is stated in our own operators, from the matrix alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from opmatrix.check.report import NO_MAPPING, NOT_CHECKED, UNCHECKED, NodeOutcome, NodeVerdict, all_supported
from opmatrix.check.suggestions import followable, in_later_release, one_for_each_group
from opmatrix.check.trace import Site
from opmatrix.formats.graph import FileNode
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import EXECUTED_TARGET, Validator
from opmatrix.validation.verdict import Finding, Suggestion, Verdict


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


class Judge:
    """Of one target. `validator` is that of its own library."""

    def __init__(self, validator: Validator, target: str) -> None:
        self._validator, self._target = validator, target
        self._verdicts: dict[tuple[bytes, bool], Verdict] = {}

    def verdict(self, config: dict[str, Any], suggestions: bool = False) -> Verdict:
        """Layers repeat."""
        if (key := (msgspec.json.encode(config), suggestions)) not in self._verdicts:
            self._verdicts[key] = self._verdict(self._for_target(config), suggestions)
        return self._verdicts[key]

    def node(self, stated: StatedNode) -> NodeVerdict:
        return self._refused(stated) if stated.refusals else self._judged(stated)

    def suggestions(self, stated: StatedNode, site: Site, file_format: str) -> list[Suggestion]:
        found, matrix = list[Suggestion](), self._validator.matrix
        for config in (part.config for part in stated.parts if self.verdict(part.config).supported is False):
            own = self._for_target(config)
            if len(stated.parts) == 1:
                found += one_for_each_group(own, matrix, lambda split: bool(self.verdict(split).supported))
            found += followable(self.verdict(config, True).suggestions, own, site, file_format, matrix)
        return list({each.change: each for each in found}.values())

    def _for_target(self, config: dict[str, Any]) -> dict[str, Any]:
        """A matrix that offers no choice of overflow is not asked for one."""
        config = config | {"target": self._target}
        if "overflow" in config["attrs"]:
            theirs = self._validator.matrix.operators.get(config["op"])
            if theirs and "overflow" not in theirs.attrs:
                config["attrs"] = {name: value for name, value in config["attrs"].items() if name != "overflow"}
        return config

    def _verdict(self, config: dict[str, Any], suggestions: bool) -> Verdict:
        op, target = config["op"], self._target
        if op not in self._validator.matrix.operators:
            return Verdict.of(
                "unknown", op, target, [Finding("no-data", f"The matrix has no operator {op}.", "/operators")]
            )
        try:
            verdict = self._validator.validate(config, suggestions=suggestions, other_targets=in_later_release)
        except ConfigError as error:
            said = f"The matrix cannot read this {op}: {error}."
            failure = Finding("config", said, f"/operators/{op}", error.field)
            return Verdict.of("unknown" if error.unknown else "refused", op, target, [failure])
        # That our own kernels take it is of no use to a model on another target.
        aside = f"; it does in {EXECUTED_TARGET}"
        failures = [replace(each, message=each.message.replace(f"{aside}.", ".")) for each in verdict.failures]
        return replace(verdict, failures=failures) if failures else verdict

    def _judged(self, stated: StatedNode) -> NodeVerdict:
        verdicts = [self.verdict(part.config) for part in stated.parts]
        supported = all_supported([verdict.supported for verdict in verdicts])
        # A known fault in a mere condition changes nothing that the user sees. That a step has no data must be said.
        shown = [
            verdict
            for part, verdict in zip(stated.parts, verdicts, strict=True)
            if part.is_visible or len(verdicts) == 1 or verdict.supported is None
        ]
        outcome = _outcome(supported, len(verdicts))
        if outcome == "refused" and all(verdict.outcome != "refused" for verdict in verdicts):
            outcome = "fallback"
        return NodeVerdict(
            stated.node.name,
            stated.node.full_op,
            supported,
            outcome,
            list(dict.fromkeys(failure for verdict in verdicts for failure in verdict.failures)),
            list(dict.fromkeys(warning for verdict in shown for warning in verdict.warnings)),
            [],
            [verdict.op for verdict in verdicts],
            stated.graph,
        )

    def _refused(self, stated: StatedNode) -> NodeVerdict:
        node, rule, findings = stated.node, stated.refusals[0].rule, list(stated.refusals)
        failures, notes = ([], findings) if rule in UNCHECKED else (findings, [])
        supported = None if notes or (rule == NO_MAPPING and self._target != EXECUTED_TARGET) else False
        head = node.name, node.full_op, supported, _outcome(supported, 0)
        return NodeVerdict(*head, failures, notes, [], [], stated.graph)


def with_open_sizes(node: NodeVerdict, site: Site, was_lowered: bool) -> NodeVerdict:
    """A verdict that was reached with assumed sizes. A refusal that they may have brought about is none."""
    if node.supported is None and node.warnings and node.warnings[0].rule == NOT_CHECKED:
        untyped = next((each for each in site.read if not each.tensor.dtype), None)
        return replace(node, follows=untyped.writer.position if untyped and untyped.writer else None)
    if not (symbols := site.symbols) or any(each.rule == NO_MAPPING for each in node.failures):
        return node
    unranked = next((each for each in site.read if each.tensor.shape is None), None)
    rule = node.failures[0].rule if node.failures else ""
    is_certain = rule == "types" or (not unranked and "rank" in rule.split("-"))
    if node.supported is False and not (site.fault or is_certain) and (not was_lowered or unranked):
        lacking = unranked or next((each for each in site.read if each.symbols), site.written[0])
        said = f"Not checked: it takes the real sizes of {lacking.name[:200]!r}, which the file leaves open."
        note, cause = Finding(NOT_CHECKED, said, "/operators"), lacking.writer
        node = replace(node, supported=None, outcome="unknown", failures=[], warnings=[note])
        node = replace(node, follows=cause.position if cause and cause is not site else None)
    return node if is_certain else replace(node, depends_on=symbols)


def _outcome(supported: bool | None, steps: int) -> NodeOutcome:
    if not supported:
        return "unknown" if supported is None else "refused"
    return "native" if steps == 1 else "composed" if steps else "emulated"
