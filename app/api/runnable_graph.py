"""A model's graph, for a run that names a target."""

from app.models.check import check_model
from app.models.errors import UnsupportedModelError
from app.models.graph import build_graph
from app.models.model import Model
from app.runtime.graph import Graph
from app.validation.validator import Validator


def runnable_graph(model: Model, validator: Validator, target: str) -> Graph:
    """As with one operator, the model must be supported on the target, and our kernels compute it."""
    if target != validator.matrix.default_target and not (report := check_model(model, validator, target)).supported:
        raise UnsupportedModelError(report)
    return build_graph(model, validator)
