"""Reviews whole trees of sources."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from opmatrix.generate.doxygen.review import Review, Reviewer
from opmatrix.generate.doxygen.sources import find_sources, read_source
from opmatrix.generate.doxygen.statement import Statement


@dataclass(frozen=True, slots=True)
class Counts:
    """Of phrases and tables. Those `checked` include the `drifted` and `offered`; any but the right may be `known`."""

    found: int
    checked: int
    drifted: int
    unbound: int
    unreadable: int
    no_data: int
    offered: int
    exempt: int
    known: int


@dataclass(frozen=True, slots=True)
class Survey:
    """Its lists leave out what a baseline knows. `foreign_files` belong to another target's back end."""

    files: list[str] = field(default_factory=list)
    foreign_files: list[Path] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    drifted_files: dict[Path, Review] = field(default_factory=dict)

    @property
    def findings(self) -> list[Statement]:
        return [each for each in self.statements if each.status == "drifted" and not each.known]

    @property
    def offers(self) -> list[Statement]:
        return [each for each in self.statements if each.status == "offered" and not each.known]

    @property
    def unchecked(self) -> list[Statement]:
        return [each for each in self.statements if each.is_unchecked and not each.known]

    def counts(self) -> Counts:
        every = Counter(each.status for each in self.statements)
        new = Counter(each.status for each in self.statements if not each.known)
        checked = every["right"] + every["drifted"] + every["offered"]
        return Counts(
            every.total(), checked, new["drifted"], new["unbound"], new["unreadable"], new["no_data"],
            new["offered"], new["exempt"], every.total() - new.total(),
        )  # fmt: skip


def survey(
    paths: Iterable[Path], reviewer: Reviewer, is_known: Callable[[Statement], bool] = lambda _: False
) -> Survey:
    """Writes nothing, so a file that cannot be read (OSError) leaves the tree as it was."""
    found = Survey()
    for path in find_sources(paths):
        if reviewer.binder.is_foreign_file(path) and path.exists():
            found.foreign_files.append(path)
            continue
        review = reviewer.review(read_source(path), os.fsencode(path).decode(errors="replace"), is_known)
        found.files.append(review.file)
        found.statements.extend(review.statements)
        if review.edits:
            found.drifted_files[path] = review
    return found
