"""The answer to "is this model supported?"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from opmatrix.errors import OpmatrixError
from opmatrix.matrix.model import newest_release
from opmatrix.validation.verdict import Finding, Suggestion

EVERY_TARGET = "all"
NO_MAPPING = "no-mapping"
NOT_CHECKED = "not-checked"
NEWER_OPSET = "newer-opset"
WHOLE_FILE = "whole-file"
UNCHECKED = ("no-data", NOT_CHECKED, NEWER_OPSET, WHOLE_FILE)
_MOST_NAMED = 5

NodeOutcome = Literal["native", "emulated", "composed", "fallback", "refused", "unknown"]


class NodeVerdict(Struct, frozen=True):
    """`ops` are the operators that the node lowers to: none if it is folded into constants or into a neighbour.

    `supported` is null where the target has no data on one of them. A node that cannot be lowered has the failure
    `no-mapping`: it is false on the target that this service executes, and null on any other, which was not asked.
    `graph` is empty in the main graph; in any other it is the name of its signature, or else its own.
    `follows` is the position of the node that its own fate merely follows from. `depends_on` names the sizes that the
    file leaves open, if other numbers for them may change the verdict.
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
    multiply_adds: int = 0
    follows: int | None = None
    depends_on: list[str] = []

    @property
    def composition(self) -> str:
        return ", ".join(op if count == 1 else f"{count} {op}" for op, count in Counter(self.ops).items())


class Cause(Struct, frozen=True):
    """The nodes that one rule stops or warns of, as positions in the report. The message is the first one's.

    `kind` is unsupported, no-mapping, no-data, warning, composed or emulated. `suggestion` is empty where there is
    none, and `source_op` where the cause lies in the whole file. `outcome` is refused, fallback, unknown, warning,
    composed, undecided or emulated. `followers` share the nodes' fate because of them, and count in `multiply_adds`.
    """

    kind: str
    source_op: str
    rule: str
    message: str
    docs: str
    suggestion: str
    nodes: list[int]
    outcome: str = ""
    followers: list[int] = []
    multiply_adds: int = 0


class Stretch(Struct, frozen=True):
    """A run of supported nodes in the file's order, from position `first` to `last` inclusive."""

    first: int
    last: int


class ModelReport(Struct, frozen=True):
    """`supported` is false if any node's is, else null if any node's is. `format` is tflite or onnx.

    `loads` is false if a node is refused, else null if one is unknown. The shares, from 0 to 1, are those of the
    supported nodes. `handovers` counts the tensors that pass from those to the CPU, and `handbacks` those that pass the
    other way. All figures take open sizes to be `assumed_sizes`. Unless the target `reads_file`, there are no nodes.
    `fixable` says whether `fix` has a rewrite for one of the first causes; only a report that is written out asks that.
    """

    supported: bool | None
    target: str
    format: str
    nodes: list[NodeVerdict]
    causes: list[Cause]
    stretches: list[Stretch]
    loads: bool | None = None
    node_share: float | None = None
    multiply_adds: int = 0
    multiply_add_share: float | None = None
    handovers: int = 0
    handover_bytes: int = 0
    handbacks: int = 0
    handback_bytes: int = 0
    assumed_sizes: dict[str, int] = {}
    reads_file: bool = True
    fixable: bool | None = None

    def __bool__(self) -> bool:
        return self.supported is True

    def __str__(self) -> str:
        from opmatrix.check.text import reports_text

        return reports_text(f"{self.format} model", [self])

    def __repr__(self) -> str:
        outcomes = dict(Counter(node.outcome for node in self.nodes))
        return f"<ModelReport target={self.target!r} supported={self.supported} nodes={outcomes}>"


class ModelReports(Struct, frozen=True):
    """Reports on one model. `supported` is false if any one's is, else null if any one's is.

    Where all targets were asked for, those that do not read the file have no part in it.
    """

    supported: bool | None
    results: list[ModelReport]

    def __bool__(self) -> bool:
        return self.supported is True

    def __iter__(self) -> Iterator[ModelReport]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, target: str | int) -> ModelReport:
        """By position, or by the name of a target, which without its version is the newest."""
        if isinstance(target, int):
            return self.results[target]
        by_name = {report.target: report for report in self.results}
        return by_name[newest_release(target, by_name) or target]

    def __str__(self) -> str:
        from opmatrix.check.text import reports_text

        return reports_text(f"{self.results[0].format} model", self.results)

    def __repr__(self) -> str:
        return f"<ModelReports supported={ {report.target: report.supported for report in self.results} }>"


class UnsupportedModelError(OpmatrixError):
    """A model that was to be run has nodes that are not supported."""

    def __init__(self, report: ModelReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        nodes, causes = self.report.nodes, self.report.causes
        if not self.report.reads_file:
            return causes[0].message
        named = [
            f"node {nodes[cause.nodes[0]].name!r}: {cause.message} {cause.suggestion}".rstrip()
            for cause in causes[:_MOST_NAMED]
            if not nodes[cause.nodes[0]].supported
        ]
        refused = sum(not node.supported for node in nodes)
        return f"{refused} of the model's {len(nodes)} nodes cannot run; {' '.join(named)}"


def all_supported(answers: Sequence[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True
