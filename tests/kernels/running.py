"""Writes small configs with their data, and runs them."""

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.validator import builtin_validator


def tensor(dtype, data, scale=None, zero_point=None, **fields):
    data = np.asarray(data, NUMPY_TYPES[dtype])
    return {"dtype": dtype, "shape": list(data.shape), "scale": scale, "zero_point": zero_point, "data": data, **fields}


def config(op, inputs, dst=None, target=None, **attrs):
    return {"op": op, "target": target, "inputs": inputs, "outputs": {"dst": dst} if dst else None, "attrs": attrs}


def accepted(described):
    """The call that a config asks for, and its data in the stored types."""
    call, _ = builtin_validator().accept(described)
    given = dict(flat_items(described["inputs"]))
    return call, {name: stored_array(each, given[name]["data"]) for name, each in call.inputs.items()}


def stored_array(described, data):
    return np.array(data, NUMPY_TYPES[described.dtype]).reshape(described.shape)


def run(engine, described):
    return engine.run(*accepted(described)).outputs["dst"]
