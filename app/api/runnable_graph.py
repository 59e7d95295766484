"""A model's graph, for a run that names a target."""

from opmatrix.models.check import check_model
from opmatrix.models.errors import UnsupportedModelError
from opmatrix.models.graph import build_graph
from opmatrix.models.model import Model
from opmatrix.runtime.graph import Graph
from opmatrix.validation.validator import Validator


def runnable_graph(model: Model, validator: Validator, target: str) -> Graph:
    """As with one operator, the model must be supported on the target, and our kernels compute it."""
    if target != validator.matrix.default_target and not (report := check_model(model, validator, target)).supported:
        raise UnsupportedModelError(report)
    return build_graph(model, validator)
