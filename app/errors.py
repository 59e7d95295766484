"""The root of the public exceptions."""


class OpmatrixError(Exception):
    """Whatever opmatrix raises on purpose about a config, a model, a matrix, a device or a server."""
