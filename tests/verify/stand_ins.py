"""Devices that compute with the references, so that a known fault can be planted in one."""

from app.runtime.graph import Outcome, Timings
from app.verify.references import reference


def device(compute=reference):
    return lambda call, inputs: [Outcome(compute(call, inputs), Timings(0, 0, 0))]
