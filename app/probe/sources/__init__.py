"""Where well-formed configs come from: a module for each dialect, and `own` for a matrix that defines its operators."""

from collections.abc import Iterable
from typing import Protocol

from opmatrix.matrix.model import Operator
from opmatrix.probe.knobs import Config


class Source(Protocol):
    MOST_ELEMENTS: int

    def starts(self, operator: Operator) -> Iterable[Config]:
        """Small configs, whatever a target claims. Those that `completed` refuses are mended or dropped."""

    def completed(self, config: Config) -> Config | None:
        """With its outputs stated anew and its defaults filled in. None if it is malformed."""
