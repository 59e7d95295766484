"""Why a model gets no report."""

from opmatrix.errors import OpmatrixError


class ModelError(OpmatrixError):
    """The file is no well-formed model, is past a limit, or needs the shape of an input."""


class MissingDataError(ModelError):
    """The values of a tensor are needed, and lie in external data that did not come with the model."""
