"""Why a model gets no report, or is not run."""

from opmatrix.models.report import ModelReport

_MOST_NAMED = 5


class ModelError(Exception):
    """The file is no well-formed model, is past a limit, or needs the shape of an input."""


class UnsupportedModelError(Exception):
    """A model that was to be run has nodes that are not supported."""

    def __init__(self, report: ModelReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        refused = [node for node in self.report.nodes if not node.supported]
        named = [f"node {node.name!r}: {(node.failures or node.warnings)[0].message}" for node in refused[:_MOST_NAMED]]
        return f"{len(refused)} of the model's {len(self.report.nodes)} nodes cannot run; {' '.join(named)}"
