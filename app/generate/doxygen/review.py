"""Compares the phrases and tables of one source with the matrix, and corrects those that have drifted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from opmatrix.generate.doxygen.claim_edits import Edit, applied, corrected_condition, corrected_list
from opmatrix.generate.doxygen.claims import Claim, UnreadableError
from opmatrix.generate.doxygen.comments import Comment, read_comments
from opmatrix.generate.doxygen.phrases import Phrase, phrases_in
from opmatrix.generate.doxygen.support import NoDataError, Support, UnboundError
from opmatrix.generate.doxygen.table_edits import table_edits, uncovered
from opmatrix.generate.doxygen.tables import DocTable, tables_in
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.model import Matrix, Types

Kind = Literal["phrase", "table"]
Status = Literal["right", "drifted", "unbound", "unreadable", "no_data"]
_SKIPS: dict[type[Exception], Status] = {UnboundError: "unbound", UnreadableError: "unreadable", NoDataError: "no_data"}


@dataclass(slots=True)
class Statement:
    """A phrase or a table, and what became of it. A phrase's drift is in types, and a table's in rows."""

    file: str
    line: int
    kind: Kind
    owner: str
    parameter: str = ""
    status: Status = "right"
    operators: tuple[str, ...] = ()
    promised_but_refused: tuple[str, ...] | tuple[Types, ...] = ()
    supported_but_missing: tuple[str, ...] | tuple[Types, ...] = ()
    reason: str = ""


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
        self._names = TypeNames(matrix.data_types)
        self._supports = [Support(matrix, binding, target) for binding in matrix.bindings if target in binding.targets]

    def review(self, text: str, path: str) -> Review:
        review = Review(path, text)
        for comment in read_comments(text):
            for phrase in phrases_in(comment, self._names):
                line = comment.line_at(phrase.offset)
                self._judge(phrase, Statement(path, line, "phrase", comment.owner, phrase.parameter), comment, review)
            for table in tables_in(comment, self._names):
                self._judge(table, Statement(path, table.line, "table", comment.owner), comment, review)
        review.statements.sort(key=lambda statement: statement.line)
        return review

    def _judge(self, subject: Phrase | DocTable, statement: Statement, comment: Comment, review: Review) -> None:
        edits: Iterable[Edit] = ()
        try:
            if not (support := next((each for each in self._supports if each.binds(comment, statement.file)), None)):
                owner = comment.owner
                raise UnboundError(f"no binding names {owner}" if owner else "it documents no class or function")
            statement.operators = support.operators
            if isinstance(subject, DocTable):
                edits = self._table(subject, statement, comment, support)
            elif _is_about_a_setting(subject, support):
                return
            else:
                edits = self._phrase(subject, statement, comment, support)
        except (UnboundError, UnreadableError, NoDataError) as error:
            statement.status, statement.reason = _SKIPS[type(error)], str(error)
        if statement.promised_but_refused or statement.supported_but_missing:
            statement.status = "drifted"
        review.statements.append(statement)
        review.edits += [Edit(comment.start + start, comment.start + end, text) for start, end, text in edits]

    def _table(self, table: DocTable, statement: Statement, comment: Comment, support: Support) -> Iterable[Edit]:
        if table.problem:
            raise UnreadableError(table.problem)
        supported, rows = support.combinations(table.columns), table.rows
        statement.promised_but_refused = tuple(uncovered(rows, supported))
        statement.supported_but_missing = tuple(uncovered(supported, rows))
        return list(table_edits(table, comment.raw, supported, self._names))

    def _phrase(self, phrase: Phrase, statement: Statement, comment: Comment, support: Support) -> Iterable[Edit]:
        wanted = support.types(phrase.parameter)
        if phrase.claim is None:
            raise UnreadableError(phrase.problem)
        # "Same as @p x" means what x supports: were it what x's comment says, one mistake would be reported twice.
        surely, possibly = phrase.claim.promised(support.types)
        if surely <= wanted <= possibly:
            return ()
        statement.promised_but_refused = self._names.in_order(surely - wanted)
        statement.supported_but_missing = self._names.in_order(wanted - possibly)
        return [self._corrected(phrase, phrase.claim, comment.raw, wanted, support)]

    def _corrected(self, phrase: Phrase, claim: Claim, raw: str, wanted: frozenset[str], support: Support) -> Edit:
        if not claim.references:
            return Edit(claim.start, claim.end, corrected_list(claim, raw, wanted, self._names))
        if edit := corrected_condition(claim, wanted, support.types, self._names):
            return edit
        leader = claim.references[0]
        text = "Data types supported: " * phrase.bare + self._names.spelled(wanted)
        if phrase.shared:
            text += f" (the rest as for @p {leader})"
        elif support.is_sometimes_barred(phrase.parameter, leader):
            text += f", for other types of @p {leader} this must be absent"
        return Edit(claim.start, claim.end, text)


def _is_about_a_setting(phrase: Phrase, support: Support) -> bool:
    """ "@param pad_y Same as @p pad_x" says nothing of types."""
    references = phrase.claim.references if phrase.claim else []
    return phrase.bare and not any(map(support.tensors, [phrase.parameter, *references]))
