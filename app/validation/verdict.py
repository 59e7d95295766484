"""The answer to "is this config supported?"."""

from typing import Any

from msgspec import Struct

from opmatrix.validation.tensor import Tensor


class Finding(Struct, frozen=True, omit_defaults=True):
    """A broken rule or a warning. `docs` is the rule's place on its page, `field` its place in the config."""

    rule: str
    message: str
    docs: str
    field: str = ""


class Suggestion(Struct, frozen=True):
    """A whole config, near the refused one, that has itself passed validation."""

    change: str
    config: dict[str, Any]


class Verdict(Struct, frozen=True):
    """`supported` is null where the matrix has no data on this operator for the target."""

    supported: bool | None
    op: str
    target: str
    outputs: dict[str, Tensor | list[Tensor]]
    failures: list[Finding]
    warnings: list[Finding]
    suggestions: list[Suggestion]
