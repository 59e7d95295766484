"""Where well-formed configs come from: a module for each dialect, and `own` for a matrix that defines its operators."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from opmatrix.matrix.model import Operator
from opmatrix.probe.knobs import Config
from opmatrix.validation.errors import ConfigError


class Source(Protocol):
    MOST_ELEMENTS: int

    def starts(self, operator: Operator) -> Iterable[Config]:
        """Small configs, whatever a target claims. Those that `completed` refuses are mended or dropped."""

    def completed(self, config: Config) -> Config | None:
        """With its outputs stated anew and its defaults filled in. None if it is malformed."""


def dialect_source(dialect: str) -> Source:
    try:
        return cast(Source, import_module(module := f"{__name__}.{dialect}"))
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise ConfigError("target", f"there are no cases yet for the dialect {dialect}") from None
