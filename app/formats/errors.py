"""Why a model gets no report."""


class ModelError(Exception):
    """The file is no well-formed model, is past a limit, or needs the shape of an input."""
