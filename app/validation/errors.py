"""Why a config gets no verdict, or is not run."""

from typing import Literal, TypeVar

from opmatrix.errors import OpmatrixError
from opmatrix.matrix.document import Path
from opmatrix.matrix.structure import StructureError, convert
from opmatrix.validation.verdict import Verdict

_T = TypeVar("_T")
# A member is a tensor or an attribute of an operator. A real type is one that some format has.
Unknown = Literal["operator", "member", "choice", "type", "real type"]


class ConfigError(OpmatrixError):
    """The input is not a config at all. `field` is the place at fault, such as `inputs.src0.dtype`.

    If all that is wrong there is a name that the matrix lacks, `unknown` says of what.
    """

    def __init__(self, field: str, problem: str, unknown: Unknown | None = None) -> None:
        super().__init__(field, problem)
        self.field, self.problem, self.unknown = field, problem, unknown

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}" if self.field else self.problem


class UnsupportedError(OpmatrixError):
    """A config that was to be run is not supported, or has no data on its target."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return " ".join(failure.message for failure in self.verdict.failures or self.verdict.warnings)


def field_at(path: Path) -> str:
    """As in `inputs.src[0].shape`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def converted(data: object, annotation: type[_T], field: str = "") -> _T:
    """Decoded JSON as a typed value. `field` is where the data itself stands. Raises ConfigError."""
    try:
        value: _T = convert(data, annotation)
    except StructureError as error:
        raise ConfigError(field_at((field, *error.path) if field else error.path), error.problem) from None
    return value
