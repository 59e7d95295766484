"""The answer to "is this model supported?"."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from opmatrix.errors import OpmatrixError
from opmatrix.validation.verdict import Finding, Suggestion

NO_MAPPING = "no-mapping"
NOT_CHECKED = "not-checked"
NEWER_OPSET = "newer-opset"
WHOLE_FILE = "whole-file"
UNCHECKED = ("no-data", NOT_CHECKED, NEWER_OPSET, WHOLE_FILE)
_MOST_NAMED = 5
_EMULATED = "The target has no kernel for it, and itself casts or expands it."
_LISTED_LAST = {"warning": 1, "composed": 2, "emulated": 3}

NodeOutcome = Literal["native", "emulated", "composed", "fallback", "refused", "unknown"]


class NodeVerdict(Struct, frozen=True):
    """`ops` are the operators that the node lowers to: none if it is folded into constants or into a neighbour.

    `supported` is null where the target has no data on one of them. A node that cannot be lowered has the failure
    `no-mapping`: it is false on the target that this service executes, and null on any other, which was not asked.
    `graph` is empty in the main graph; in any other it is the name of its signature, or else its own.
    """

    name: str
    source_op: str
    supported: bool | None
    outcome: NodeOutcome
    failures: list[Finding]
    warnings: list[Finding]
    suggestions: list[Suggestion]
    ops: list[str]
    graph: str

    @property
    def composition(self) -> str:
        return ", ".join(op if count == 1 else f"{count} {op}" for op, count in Counter(self.ops).items())


class Cause(Struct, frozen=True):
    """The nodes that one rule stops or warns of, as positions in the report. The message is the first one's.

    `kind` is unsupported, no-mapping, no-data, warning, composed or emulated. `suggestion` is empty where there is
    none, and `source_op` where the cause lies in the whole file.
    """

    kind: str
    source_op: str
    rule: str
    message: str
    docs: str
    suggestion: str
    nodes: list[int]


class Stretch(Struct, frozen=True):
    """A run of supported nodes in the file's order, from position `first` to `last` inclusive."""

    first: int
    last: int


class ModelReport(Struct, frozen=True):
    """`supported` is false if any node's is, else null if any node's is. `format` is tflite or onnx."""

    supported: bool | None
    target: str
    format: str
    nodes: list[NodeVerdict]
    causes: list[Cause]
    stretches: list[Stretch]

    def __bool__(self) -> bool:
        return self.supported is True

    def __str__(self) -> str:
        from opmatrix.check.tables import reports_text

        return reports_text(f"{self.format} model", [self])

    def __repr__(self) -> str:
        outcomes = dict(Counter(node.outcome for node in self.nodes))
        return f"<ModelReport target={self.target!r} supported={self.supported} nodes={outcomes}>"


class UnsupportedModelError(OpmatrixError):
    """A model that was to be run has nodes that are not supported."""

    def __init__(self, report: ModelReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        refused = [node for node in self.report.nodes if not node.supported]
        named = [f"node {node.name!r}: {(node.failures or node.warnings)[0].message}" for node in refused[:_MOST_NAMED]]
        return f"{len(refused)} of the model's {len(self.report.nodes)} nodes cannot run; {' '.join(named)}"


def all_supported(answers: Sequence[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True


def report_on(nodes: list[NodeVerdict], target: str, file_format: str) -> ModelReport:
    supported = all_supported([node.supported for node in nodes])
    return ModelReport(supported, target, file_format, nodes, _causes(nodes), _stretches(nodes))


def _causes(nodes: list[NodeVerdict]) -> list[Cause]:
    causes: dict[tuple[str, str, str], Cause] = {}
    for position, node in enumerate(nodes):
        change = node.suggestions[0].change if node.suggestions else ""
        found = [(NO_MAPPING if each.rule == NO_MAPPING else "unsupported", each, change) for each in node.failures]
        found += [("no-data" if each.rule in UNCHECKED else "warning", each, "") for each in node.warnings]
        if node.outcome == "composed":
            found.append((node.outcome, Finding(node.outcome, f"Composed of {node.composition}.", "/operators"), ""))
        if node.outcome == "emulated" and node.ops:
            found.append((node.outcome, Finding(node.outcome, _EMULATED, f"/operators/{node.source_op}"), ""))
        for kind, finding, suggestion in found:
            source_op = "" if finding.rule == WHOLE_FILE else node.source_op
            # These rules stand for many causes, which only their messages tell apart.
            detail = finding.message if finding.rule in ("types", NO_MAPPING, "composed") else finding.docs
            first = Cause(kind, source_op, finding.rule, finding.message, finding.docs, suggestion, [])
            cause = causes.setdefault((source_op, finding.rule, detail), first)
            if cause.nodes[-1:] != [position]:
                cause.nodes.append(position)
    return sorted(causes.values(), key=lambda cause: (_LISTED_LAST.get(cause.kind, 0), -len(cause.nodes)))


def _stretches(nodes: list[NodeVerdict]) -> list[Stretch]:
    """A supported node that computes nothing neither starts a stretch nor ends one."""
    working = [position for position, node in enumerate(nodes) if node.ops or not node.supported]
    groups = groupby(working, key=lambda at: (nodes[at].supported, nodes[at].graph))
    runs = (list(run) for (supported, _), run in groups if supported)
    return [Stretch(run[0], run[-1]) for run in runs]
