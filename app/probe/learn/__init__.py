"""`opmatrix probe --learn`: asks a library what it supports, and corrects a matrix to say that."""

import pathlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import Struct

from opmatrix.matrix.diff import Diff, diff_sides, side_of
from opmatrix.matrix.diff_text import as_text
from opmatrix.matrix.lint import Problem
from opmatrix.matrix.loader import load_matrix
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.probe.adapter import Adapter
from opmatrix.probe.comparing import compare
from opmatrix.probe.findings import Finding
from opmatrix.probe.knobs import key_of
from opmatrix.probe.learn.beginning import first_draft
from opmatrix.probe.learn.draft import Draft
from opmatrix.probe.learn.lesson import Lesson, Unexplained, lesson
from opmatrix.probe.learn.revision import Revision
from opmatrix.probe.learn.row_revision import revise_rows
from opmatrix.probe.learn.rule_revision import revise_rules
from opmatrix.probe.learn.tidying import files_at, problems_at, tidy
from opmatrix.probe.report import ProbeReport
from opmatrix.probe.run import Run, tell
from opmatrix.probe.trial import probe
from opmatrix.spelling import printable

_MOST_ROUNDS, _DIALECT_ROUNDS = 4, 2
# The fresh cases of each version of a dialect's operator. Other matrices get all that `probe` would ask.
_DIALECT_SAMPLE = 25
# So that no seed that a user picks gives the draw that measures the agreement.
_FRESH_SEEDS = 1 << 40


class Learnt(Struct):
    """`changes` and `unexplained` are by operator. `cases`, `agreement` and `findings` are of a fresh draw.

    For a release, `diff` is how it differs from the one that it is like, which `diff_text` words.
    """

    target: str
    written: list[str]
    questions: int
    changes: dict[str, list[str]]
    unexplained: dict[str, list[Unexplained]]
    removed: list[str]
    problems: list[str]
    cases: int
    agreement: float | None
    findings: list[Finding]
    unmeasured: list[str]
    out_of_time: list[str]
    complete: bool
    diff: Diff | None = None
    diff_text: str = ""

    def __bool__(self) -> bool:
        return self.complete and self.cases > 0 and not self.findings and not self.out_of_time

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        changes = (f"{op}: {change}" for op, changes in self.changes.items() for change in changes)
        yield from (*self.diff_text.splitlines(), "") if self.diff else changes
        for op, examples in self.unexplained.items():
            yield f"{op}: no rule explains some answers, such as these:"
            for each in examples[: 1 if self.diff else None]:
                yield f"  {each.answer}{f' ({each.reason})' * bool(each.reason)}: {key_of(each.config).decode()}"
        yield from (f"Removed, as {reason}." for reason in self.removed)
        yield from (f"Left for you: {problem}." for problem in self.problems)
        for finding in self.findings:
            yield from (f"Not learnt: {finding.title}", *(f"  {line}" for line in finding.details))
        yield from (f"{op}: not measured, and left as it was." for op in self.unmeasured)
        if ops := ", ".join(self.out_of_time):
            yield f"Time ran out for {ops}; what is left unexplained there is unknown. Give them a larger --budget."
        if not self.complete:
            yield "The run was cut short, so only the operators that were done are corrected."
        share = f" It agrees with the library on {self.agreement:.2%} of a fresh draw." if self.cases else ""
        yield (f"Wrote {', '.join(self.written)}." if self.written else "Nothing to change.") + share


def learn(run: Run, output: pathlib.Path) -> Learnt:
    """Learns again from whatever a fresh draw shows to be wrong. Raises AdapterError, MatrixError or OSError."""
    with tempfile.TemporaryDirectory(prefix="opmatrix-") as folder:
        start = pathlib.Path(folder, "start.yaml")
        first, is_new = first_draft(run, start)
        asking = replace(run, matrix=start, like=None)
        is_dialect = run.validator.matrix.dialect is not None
        sample = run.sample or (_DIALECT_SAMPLE if is_dialect else None)
        lessons, missed = dict[str, Lesson](), list[Finding]()
        changes, removed, problems = dict[str, list[str]](), list[str](), list[Problem]()
        draft, questions, ops, report = first, 0, run.ops, None
        if run.is_release:
            like = first.target(run.target)["like"] if run.like != run.target else run.target
            tell(f"Comparing {len(ops)} operators of release {run.version} with {like}.")
            report = compare(replace(asking, sample=sample), with_rows=True)
            ops, missed = report.disagreeing, [*report.findings]
        known = {each.message for each in problems_at(start)} if ops and not is_new else set()
        for turn in range(1, (_DIALECT_ROUNDS if is_dialect else _MOST_ROUNDS) + 1):
            if run.interrupted or not ops:
                break
            if run.is_release:
                tell(f"Learning {len(ops)} that disagree{' on a fresh draw' * (turn > 1)}: {', '.join(ops)}.")
            for each in replace(asking, ops=ops).each(partial(_lesson, missed, turn, run.is_release), "learning"):
                questions += each.questions
                if not (each.is_cut_short and each.op in lessons):
                    lessons[each.op] = each
            draft, result = first.copy(), pathlib.Path(folder, f"round-{turn}.yaml")
            changes = _revise(draft, start, run.target, lessons)
            removed, problems = tidy(draft, result, known)
            checking = replace(asking, matrix=result, seed=run.seed + turn * _FRESH_SEEDS, sample=sample)
            report = None if run.interrupted else (compare if run.is_release else probe)(checking)
            if report:
                missed += report.findings
                late = {op for op, each in lessons.items() if each.is_cut_short}
                ops = tuple(op for op in report.disagreeing if report.complete and op not in late)
    is_complete = bool(report and report.complete)
    if report and is_complete:
        _record(draft, run, report)
    elif is_new:
        draft.data[0]["operators"] = {op: each for op, each in draft.data[0]["operators"].items() if op in lessons}
    return Learnt(
        run.target,
        [str(place) for place in reversed(draft.write(output))],
        questions,
        {} if is_new else changes,
        {op: each.unexplained for op, each in lessons.items() if each.unexplained},
        [] if is_new else removed,
        [each.message for each in problems],
        report.cases if report else 0,
        report.agreement if report else None,
        report.findings if report else [],
        [op for op, each in lessons.items() if not each.rows and not each.is_cut_short],
        [op for op, each in lessons.items() if each.is_cut_short],
        is_complete,
        *(_difference(run, like, output) if is_complete and run.is_release else ()),
    )


def _difference(run: Run, like: str, output: pathlib.Path) -> tuple[Diff, str]:
    old, new = run.validator.matrix, load_matrix(output)
    diff = diff_sides(side_of(old, like), side_of(new, run.target, str(output) * (like == run.target)))
    return diff, as_text(diff, old, new)


def _lesson(missed: Sequence[Finding], rounds: int, is_release: bool, run: Run, op: str, adapter: Adapter) -> Lesson:
    ask = adapter.for_seconds(run.budget, patient=is_release)
    return lesson(run.spaces(op), ask, run.seed, (each.config for each in missed if each.op == op), rounds, is_release)


def _revise(draft: Draft, start: pathlib.Path, target: str, lessons: Mapping[str, Lesson]) -> dict[str, list[str]]:
    revision = Revision(draft, Vocabulary(files_at(start)), target, {op: each.opsets for op, each in lessons.items()})
    revise_rows(revision, lessons)
    revise_rules(revision, lessons)
    revision.finish()
    return {op: revision.changes[op] for op in revision.vocabulary.operators if op in revision.changes}


def _record(draft: Draft, run: Run, report: ProbeReport) -> None:
    """The evidence of a matrix that needed no change stands, if it is of this version."""
    was_changed, entry = draft.is_changed, draft.target(run.target)
    known = entry.get("evidence") or {}
    is_current = not was_changed and "agreement" in known and run.version in (None, known.get("version"))
    if report.agreement is not None and not is_current:
        version = {"version": run.version} if run.version else {}
        # Rounded down, so that it reads 1.0 only if every case agreed.
        agreement = report.agreed * 10_000 // report.cases / 10_000
        measured = {"seed": run.seed, "cases": report.cases, "agreement": agreement}
        entry["evidence"] = version | known | version | measured
