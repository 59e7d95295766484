"""The answer to "is this config supported?"."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from opmatrix.matrix.model import SUPPORTED, Outcome
from opmatrix.spelling import printable
from opmatrix.validation.tensor import OpenTensor, Tensor, flat_items

_ANSWERS = {True: "is supported on", False: "is not supported on", None: "has no data for"}
_OPEN_OUTPUTS: Any = dict[str, OpenTensor | list[OpenTensor]]  # type: ignore[valid-type]


class Finding(Struct, frozen=True, omit_defaults=True):
    """A broken rule or a warning. `docs` is the rule's place on its page, `field` its place in the config.

    `outcome` is the one that the rule states, if any, or "undecided" where the config leaves open whether it holds.
    """

    rule: str
    message: str
    docs: str
    field: str = ""
    outcome: str = ""


class Suggestion(Struct, frozen=True):
    """A whole config, near the refused one, that has itself passed validation."""

    change: str
    config: dict[str, Any]


class Verdict(Struct, frozen=True):
    """`supported` is null where the matrix has no data on this config for the target. `outcome` says how."""

    supported: bool | None
    op: str
    target: str
    outputs: dict[str, Tensor | list[Tensor]]
    failures: list[Finding]
    warnings: list[Finding]
    suggestions: list[Suggestion]
    outcome: Outcome

    @classmethod
    def of(cls, outcome: Outcome, op: str, target: str, findings: list[Finding]) -> "Verdict":
        """One with no outputs. The findings are failures if it is a refusal, and else warnings."""
        failures, warnings = (findings, []) if SUPPORTED[outcome] is False else ([], findings)
        return cls(SUPPORTED[outcome], op, target, {}, failures, warnings, [], outcome)

    @classmethod
    def from_json(cls, text: bytes) -> "Verdict":
        """Its outputs may have what only some targets allow, such as symbolic sizes."""
        fields = msgspec.json.decode(text, type=dict[str, Any])
        outputs = msgspec.convert(fields.get("outputs"), _OPEN_OUTPUTS)
        for name, each in outputs.items():
            outputs[name] = (
                [Tensor(*astuple(one)) for one in each] if isinstance(each, list) else Tensor(*astuple(each))
            )
        return replace(msgspec.convert(fields | {"outputs": {}}, cls), outputs=outputs)

    def __bool__(self) -> bool:
        return self.supported is True

    def __str__(self) -> str:
        how = f" ({self.outcome})" if self.outcome in ("emulated", "composed", "fallback") else ""
        lines = [f"{self.op} {_ANSWERS[self.supported]} {self.target}{how}."]
        lines += [f"  {name}: {tensor}" for name, tensor in flat_items(self.outputs)]
        lines += [f"  {failure.rule}: {failure.message}" for failure in self.failures]
        lines += [f"  warning: {warning.message}" for warning in self.warnings]
        lines += [f"  suggestion: {suggestion.change}" for suggestion in self.suggestions]
        return "\n".join(map(printable, lines))
