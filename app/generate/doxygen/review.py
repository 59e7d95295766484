"""Compares the phrases and tables of one source with the matrix, and corrects those that have drifted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from opmatrix.generate.doxygen.binder import Binder
from opmatrix.generate.doxygen.claim_edits import PhraseCorrector
from opmatrix.generate.doxygen.claims import INPUTS, UnreadableError
from opmatrix.generate.doxygen.comments import Comment, read_comments
from opmatrix.generate.doxygen.drift import Case, drift_of
from opmatrix.generate.doxygen.edits import Edit, applied
from opmatrix.generate.doxygen.layouts import ALL, LayoutList, layout_lists_in
from opmatrix.generate.doxygen.phrases import Phrase, phrases_in
from opmatrix.generate.doxygen.statement import Statement, Status
from opmatrix.generate.doxygen.support import NoDataError, Support, UnboundError
from opmatrix.generate.doxygen.table_edits import table_edits, uncovered
from opmatrix.generate.doxygen.tables import DocTable, tables_in
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.generate.doxygen.wrapping import wrapped
from opmatrix.matrix.model import Matrix

_Subject = Phrase | DocTable | LayoutList
_SKIPS: dict[type[Exception], Status] = {UnboundError: "unbound", UnreadableError: "unreadable", NoDataError: "no_data"}
_INPUT_WORDS = dict(zip(INPUTS, ("the first input", "the second input"), strict=True))


@dataclass(slots=True)
class Review:
    file: str
    text: str
    statements: list[Statement] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)

    def corrected(self) -> str:
        return applied(self.text, self.edits)


class Reviewer:
    def __init__(self, matrix: Matrix, target: str) -> None:
        self._names = TypeNames(matrix.data_types, matrix.type_sets["All"])
        self.binder = Binder(matrix, target)

    def review(self, text: str, path: str, is_known: Callable[[Statement], bool] = lambda _: False) -> Review:
        """What `is_known` is reported as that, and left as it is."""
        review = Review(path, text)

        def judged(subject: _Subject, statement: Statement, comment: Comment) -> list[Edit]:
            if (edits := self._judge(subject, statement, comment)) is None:
                return []
            statement.known = statement.status not in ("right", "exempt") and is_known(statement)
            review.statements.append(statement)
            return [] if statement.known else edits

        for comment in read_comments(text):
            edits: list[Edit] = []
            later: list[Edit] = []
            for phrase in phrases_in(comment, self._names):
                line = comment.line_at(phrase.offset)
                edits += judged(phrase, Statement(path, line, "phrase", comment.owner, phrase.parameter), comment)
            for listed in layout_lists_in(comment):
                statement = Statement(path, comment.line_at(listed.start), "layouts", listed.owner)
                (later if listed.is_whole else edits).extend(judged(listed, statement, comment))
            edits = edits and list(wrapped(comment, edits, self._names))
            for table in tables_in(comment, self._names):
                later += judged(table, Statement(path, table.line, "table", table.owner), comment)
            review.edits += [edit.moved(comment.start) for edit in edits + later]
        review.statements.sort(key=lambda statement: statement.line)
        return review

    def _judge(self, subject: _Subject, statement: Statement, comment: Comment) -> list[Edit] | None:
        """None if it is no statement about this target's types or layouts."""
        owner = statement.owner
        place = (comment.class_name, comment.function) if comment.owner else (owner, "")
        support = self.binder.support(*place, statement.file)
        if support is None and self.binder.is_foreign(*place, statement.file):
            return None
        if support and isinstance(subject, Phrase) and _is_about_a_setting(subject, support):
            return None
        if isinstance(subject, LayoutList) and not (support and support.layouts):
            return None
        if comment.exempt if isinstance(subject, Phrase) else subject.exempt:
            statement.status = "exempt"
            return []
        try:
            if support is None:
                raise UnboundError(f"no binding names {owner}" if owner else "it documents no class or function")
            statement.operators = support.operators
            if isinstance(subject, DocTable):
                edits = self._table(subject, statement, comment, support)
            elif isinstance(subject, LayoutList):
                edits = _layouts(subject, statement, support)
            else:
                edits = self._phrase(subject, statement, comment, support)
        except (UnboundError, UnreadableError, NoDataError) as error:
            statement.status, statement.reason = _SKIPS[type(error)], str(error)
            return []
        if edits:
            has_drift = statement.promised_but_refused or statement.supported_but_missing
            statement.status = "drifted" if has_drift else "offered"
        return edits

    def _table(self, table: DocTable, statement: Statement, comment: Comment, support: Support) -> list[Edit]:
        if table.problem:
            raise UnreadableError(table.problem)
        taken, rows = support.combinations(table.columns), table.rows
        missing = uncovered(taken, rows)
        statement.promised_but_refused = tuple(uncovered(rows, taken))
        statement.supported_but_missing = tuple(types for types in missing if taken[types])
        statement.undocumented = tuple(types for types in missing if not taken[types])
        is_right = not missing and not statement.promised_but_refused
        return [] if is_right else table_edits(table, comment.raw, list(taken), self._names)

    def _phrase(self, phrase: Phrase, statement: Statement, comment: Comment, support: Support) -> list[Edit]:
        support.types(phrase.parameter)
        if phrase.claim is None:
            raise UnreadableError(phrase.problem)
        # "Same as @p x" means what x supports: were it what x's comment says, one mistake would be reported twice.
        if not (drift := drift_of(phrase.claim, partial(support.projection, phrase.parameter))):
            return []
        statement.promised_but_refused = self._names.in_order(drift.promised)
        statement.supported_but_missing = self._names.in_order(drift.missing)
        statement.undocumented = self._names.in_order(drift.offered)
        if drift.contexts and phrase.claim.mentioned:
            statement.reason = self._example(drift.contexts[0])
        return [PhraseCorrector(phrase, phrase.claim, comment, support, self._names).edit()]

    def _example(self, case: Case) -> str:
        where = " and ".join(f"{_INPUT_WORDS.get(name, name)} is {dtype}" for name, dtype in case.context.items())
        return f"when {where}, it is {self._names.spelled(case.taken) or 'absent'}"


def _layouts(listed: LayoutList, statement: Statement, support: Support) -> list[Edit]:
    """A kernel often serves one of its operator's layouts, so only a class's own list must name them all."""
    named = list(support.layouts) if ALL in listed.names else listed.names
    taken = [name for name, is_taken in support.layouts.items() if is_taken]
    kept = [name for name in named if name in taken]
    missing = [name for name in taken if name not in named and (listed.is_whole or not kept)]
    statement.promised_but_refused = tuple(name for name in named if name not in taken)
    statement.supported_but_missing = tuple(missing)
    return [listed.edit(kept + missing)] if missing or statement.promised_but_refused else []


def _is_about_a_setting(phrase: Phrase, support: Support) -> bool:
    """ "@param pad_y Same as @p pad_x" says nothing of types."""
    references = phrase.claim.references if phrase.claim else []
    return phrase.bare and not any(map(support.tensors, [phrase.parameter, *references]))
