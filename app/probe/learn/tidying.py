"""Takes out what a revision has left with nothing to do, such as a rule on a type that is no longer taken."""

import pathlib
from collections.abc import Collection, Iterator

from opmatrix.matrix.document import Path, read_document
from opmatrix.matrix.files import MatrixFiles
from opmatrix.matrix.lint import Problem, lint
from opmatrix.probe.learn.draft import Draft
from opmatrix.probe.learn.revision import drop_if_empty

_DEFINITIONS = ("type_sets", "rule_sets", "let")
_LISTS = ("rules", "warnings", "common_rules")


def files_at(location: pathlib.Path) -> MatrixFiles:
    return MatrixFiles(read_document(location.read_bytes(), str(location)), location)


def problems_at(location: pathlib.Path) -> list[Problem]:
    return lint(location.read_bytes(), str(location), location)


def tidy(draft: Draft, scratch: pathlib.Path, known: Collection[str]) -> tuple[list[str], list[Problem]]:
    """Gives why it removed each thing, and the problems that are left. `known` are those that the input had."""
    removed: list[str] = []
    while True:
        draft.write(scratch)
        problems = [each for each in problems_at(scratch) if each.message not in known]
        found = {path: problem for problem in problems for path in _subjects(problem, files_at(scratch), draft)}
        if not found:
            return removed, problems
        for path in sorted(found, key=lambda path: -path[-1] if isinstance(path[-1], int) else 0):
            del draft.at(path[:-1])[path[-1]]
        for path in found:
            drop_if_empty(draft, path[:-1])
        removed += [problem.message for problem in found.values()]


def _subjects(problem: Problem, files: MatrixFiles, draft: Draft) -> Iterator[Path]:
    words = problem.message.split()
    for number, file in enumerate(files):
        for path, line in file.document.lines.items():
            if len(path) > 1 and (file.document.source, line) == (problem.file, problem.line):
                if problem.kind == "unused" and path[-2] in _DEFINITIONS and path[-1] in words:
                    yield number, *path
                is_listed = path[-2] in _LISTS or (len(path) == 3 and path[0] == "rule_sets")
                if problem.kind == "dead-rule" and is_listed and isinstance(rule := draft.at((number, *path)), dict):
                    yield from [(number, *path)] * (rule["id"] == words[2])
