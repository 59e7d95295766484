"""Why a model gets no report."""

from opmatrix.errors import OpmatrixError


class ModelError(OpmatrixError):
    """The file is no well-formed model, is past a limit, or needs the shape of an input."""
