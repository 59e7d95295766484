"""The answer of `fix`."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from opmatrix.check import summary
from opmatrix.check.report import ModelReport
from opmatrix.spelling import printable

EffectName = Literal["exact", "rounding", "values", "interface"]

_EFFECTS = {
    "exact": "",
    "rounding": " Results may differ within the tolerance.",
    "values": " Results may differ past the tolerance.",
    "interface": " This changes the model's inputs or outputs.",
}
_MOST_LISTED = 8


class Change(Struct, frozen=True):
    """A series of rewrites, by their names, and the nodes that it replaced. `source_op` is empty for the whole file.

    `effect` is exact, rounding (within the tolerance), values (past it), or interface (other inputs or outputs).
    """

    rewrite: str
    description: str
    source_op: str
    nodes: list[str]
    effect: EffectName

    def __str__(self) -> str:
        subject = f"{len(self.nodes):,} {self.source_op}: " if self.source_op else ""
        count = f" ({summary.counted(len(self.nodes), 'node')})" if self.nodes and not subject else ""
        return f"{subject}{self.description.removesuffix('.')}{count}.{_EFFECTS[self.effect]}"


class Comparison(Struct, frozen=True):
    """Of both files, run on the same inputs. Unless it `ran`, `reason` says why not.

    The figures are those of the `output` that is furthest off for its tolerance, as real values. The difference is
    null too where only one of the files gives a NaN or an infinity.
    """

    ran: bool
    reason: str = ""
    largest_difference: float | None = None
    tolerance: float | None = None
    output: str = ""
    within_tolerance: bool | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Comparison":
        return cls(False, str(error).partition("\n")[0])

    def __str__(self) -> str:
        if not self.ran:
            return f"The two files were not run and compared: {self.reason.removesuffix('.')}."
        said = "Both files were run on the same inputs. The largest difference is"
        if self.largest_difference == 0:
            return f"{said} 0."
        size = "infinite" if self.largest_difference is None else f"{self.largest_difference:.3g}"
        side = "within" if self.within_tolerance else "past"
        return f"{said} {size}, in {self.output!r}, which is {side} the tolerance of {self.tolerance:.3g}."


class FixedModel(Struct, frozen=True):
    """`content` is the new file, which is the old one if there are no `changes`. `after` is the report on it.

    `offered` are further changes that need `allow`. `summary` says all this in sentences.
    """

    supported: bool | None
    target: str
    format: str
    changes: list[Change]
    offered: list[Change]
    before: ModelReport
    after: ModelReport
    comparison: Comparison
    summary: list[str]
    content: bytes

    def __bool__(self) -> bool:
        return self.supported is True

    def __str__(self) -> str:
        left = ["", f"What is left: {self.after}"] * (not self.supported)
        return "\n".join([*map(printable, self.summary), *left])

    def __repr__(self) -> str:
        counts = f"changes={len(self.changes)} offered={len(self.offered)}"
        return f"<FixedModel target={self.target!r} supported={self.supported} {counts}>"


def sentences(
    before: ModelReport, after: ModelReport, changes: list[Change], offered: list[Change], comparison: Comparison
) -> Iterator[str]:
    if changes:
        yield f"On {after.target}, before: {summary.headline(before)}. Now: {summary.headline(after)}."
        yield from _listed("Changed", changes)
        yield str(comparison)
    elif after.supported:
        yield f"{after.target} takes the whole model already, so nothing was changed."
    else:
        yield f"No rewrite{' that keeps its results' * bool(offered)} gets {after.target} to take more of the model."
    yield from _listed("With --allow", offered)


def _listed(heading: str, changes: list[Change]) -> Iterator[str]:
    """Those with the gravest effects are never the ones left out."""
    ranked = sorted(changes, key=lambda each: each.effect not in ("values", "interface"))
    shown = ranked[: max(_MOST_LISTED, sum(each.effect in ("values", "interface") for each in changes))]
    yield from (f"{heading}: {each}" for each in changes if each in shown)
    if rest := [each.source_op or each.rewrite for each in changes if each not in shown]:
        yield f"{heading}: {len(rest)} more, which the JSON lists: {summary.listed([*dict.fromkeys(rest)])}."
