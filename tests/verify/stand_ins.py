"""Devices that compute with the references, so that a known fault can be planted in one."""

from opmatrix.reference import reference
from opmatrix.runtime.results import Outcome


def device(compute=reference):
    return lambda call, inputs: [Outcome(compute(call, inputs))]
