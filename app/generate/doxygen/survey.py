"""Reviews whole trees of sources."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from opmatrix.generate.doxygen.review import Review, Reviewer, Statement
from opmatrix.generate.doxygen.sources import find_sources, read_source


@dataclass(frozen=True, slots=True)
class Counts:
    """Of phrases and tables. Those `checked` include the `drifted`."""

    found: int
    checked: int
    drifted: int
    unbound: int
    unreadable: int
    no_data: int


@dataclass(frozen=True, slots=True)
class Survey:
    statements: list[Statement] = field(default_factory=list)
    drifted_files: dict[Path, Review] = field(default_factory=dict)

    @property
    def findings(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.status == "drifted"]

    @property
    def unchecked(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.status not in ("right", "drifted")]

    def counts(self) -> Counts:
        tally = Counter(statement.status for statement in self.statements)
        checked = tally["right"] + tally["drifted"]
        return Counts(tally.total(), checked, tally["drifted"], tally["unbound"], tally["unreadable"], tally["no_data"])


def survey(paths: Iterable[Path], reviewer: Reviewer) -> Survey:
    """Writes nothing, so a file that cannot be read (OSError) leaves the tree as it was."""
    found = Survey()
    for path in find_sources(paths):
        review = reviewer.review(read_source(path), os.fsencode(path).decode(errors="replace"))
        found.statements.extend(review.statements)
        if review.edits:
            found.drifted_files[path] = review
    return found
