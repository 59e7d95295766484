"""A cause of disagreement: where it holds, and a smallest config that shows it."""

from itertools import groupby
from typing import Any

from msgspec import Struct

from opmatrix.matrix.model import Types
from opmatrix.probe.judging import Judgement, Kind
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, key_of, term
from opmatrix.probe.space import Space

HEADINGS: dict[Kind, str] = {
    "refused": "claimed but refused",
    "unclaimed": "accepted but unclaimed",
    "outcome": "another outcome",
    "values": "wrong values",
    "crash": "crash",
    "hang": "hang",
    "junk": "junk from the adapter",
}
UNSHRUNK = "not shrunk"
_MOST_SHOWN = 6


class Condition(Struct, frozen=True, omit_defaults=True):
    """A bound on a number, or the values of a choice. Rows are spelled `src=F16 dst=F32`, or `F16` if that is all."""

    knob: Knob
    least: int | float | None = None
    most: int | float | None = None
    among: tuple[Any, ...] | None = None
    no_multiple_of: int | None = None

    def holds(self, space: Space, config: Config) -> bool:
        value = space.value_of(config, self.knob)
        if self.among is not None:
            return (spelled_types(space, value) if self.knob == TYPES else value) in self.among
        if not isinstance(value, int | float):
            return False
        if self.no_multiple_of:
            return value % self.no_multiple_of != 0
        return (self.least is None or value >= self.least) and (self.most is None or value <= self.most)

    def __str__(self) -> str:
        name = term(self.knob)
        if self.no_multiple_of:
            return f"{name} % {self.no_multiple_of} != 0"
        if self.among is None:
            return f"{name} <= {self.most}" if self.least is None else f"{name} >= {self.least}"
        if len(self.among) == 1 and isinstance(self.among[0], bool):
            return name if self.among[0] else f"not {name}"
        if self.knob == OPSET:
            runs = ([each for _, each in run] for _, run in groupby(enumerate(self.among), lambda at: at[1] - at[0]))
            return "opset " + ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
        shown = [each if isinstance(each, str) else key_of(each).decode() for each in self.among[:_MOST_SHOWN]]
        shown += [f"{len(self.among) - _MOST_SHOWN} more"] * (len(self.among) > _MOST_SHOWN)
        return f"{name} {'are' if self.knob == TYPES else 'is'} {' or '.join(shown)}"


class Finding(Struct):
    """`conditions` are what sets `config` apart from configs that agree, and `cause` says them in words."""

    op: str
    kind: Kind
    config: Config
    about: str = ""
    conditions: tuple[Condition, ...] = ()
    reason: str = ""
    cases: int = 1
    known: bool = False
    cause: str = ""

    def __post_init__(self) -> None:
        is_rule = self.kind == "unclaimed" and self.about != UNSHRUNK
        broken = f"against the rule {self.about}" if is_rule else self.about
        self.cause = "; ".join([broken] * (self.about not in ("", "types")) + [*map(str, self.conditions)])

    def explains(self, space: Space, config: Config, judgement: Judgement | None = None) -> bool:
        is_alike = judgement is None or judgement[:2] == (self.kind, self.about)
        return is_alike and all(each.holds(space, config) for each in self.conditions)

    @property
    def title(self) -> str:
        return f"{self.op}: {HEADINGS[self.kind]}" + f": {self.cause}" * bool(self.cause)

    @property
    def details(self) -> list[str]:
        return [self.reason] * bool(self.reason) + [key_of(self.config).decode()]


def spelled_types(space: Space, types: Types) -> str:
    if len(present := set(types) - {None}) == 1:
        return str(present.pop())
    return " ".join(f"{name}={dtype}" for name, dtype in zip(space.operator.columns, types, strict=True) if dtype)


def merged(findings: list[Finding]) -> list[Finding]:
    """Joins those that differ only in their rows, or only in their operator sets."""
    for knob in (TYPES, OPSET):
        groups: dict[bytes, Finding] = {}
        for finding in findings:
            others = tuple(each for each in finding.conditions if each.knob != knob)
            key = key_of((finding.op, finding.kind, finding.about, others))
            if first := groups.get(key):
                own = [each.among or () for one in (first, finding) for each in one.conditions if each.knob == knob]
                joined = (Condition(knob, among=tuple(sorted({*own[0], *own[1]}))),) if len(own) == 2 else ()
                conditions = tuple(sorted(joined + others, key=lambda each: (each.knob != TYPES, each.knob != OPSET)))
                cases = first.cases + finding.cases
                finding = Finding(first.op, first.kind, first.config, first.about, conditions, first.reason, cases)
            groups[key] = finding
        findings = list(groups.values())
    return findings
