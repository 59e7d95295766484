"""The examples on the pages: requests that have themselves passed validation."""

from contextlib import suppress
from urllib.parse import urlencode

from opmatrix.matrix.model import Operator
from opmatrix.site.snippets import WorkedExample
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.examples import example_config
from opmatrix.validation.validator import Validator

_MOST_ROWS_TRIED = 8


def worked_example(
    validator: Validator, operator: Operator, target: str, is_brief: bool = False
) -> WorkedExample | None:
    """A run if there is a kernel for it, else a validation, else a question about types. None without a row.

    A brief one is always that question, which needs no validator compiled.
    """
    if not (rows := operator.rows.get(target)):
        return None
    for row in () if is_brief else rows[:_MOST_ROWS_TRIED]:
        config = example_config(validator.matrix, operator, target, row.types)
        with suppress(ConfigError):
            if config and validator.validate(config, suggestions=False).supported:
                with suppress(UnsupportedError):
                    validator.accept(config)
                    return WorkedExample("v1/run", config, "outputs")
                return WorkedExample("v1/validate", config, "supported")
    types = {name: dtype for name, dtype in zip(operator.columns, rows[0].types, strict=True) if dtype}
    query = urlencode(types | {"target": target})
    return WorkedExample(f"v1/operators/{operator.name}/supported?{query}", None, "supported")
