"""Learns one operator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

from opmatrix.matrix.model import Types
from opmatrix.probe.adapter import OutOfTimeError
from opmatrix.probe.cases import cases, drawn
from opmatrix.probe.knobs import Config
from opmatrix.probe.learn.clauses import UNKNOWN, Clause, is_supported
from opmatrix.probe.learn.explaining import Explainer
from opmatrix.probe.learn.exploring import Explorer
from opmatrix.probe.learn.induction import enclosing
from opmatrix.probe.learn.inquiry import Ask, Inquiry
from opmatrix.probe.learn.lines import Reach
from opmatrix.probe.learn.row_table import Form
from opmatrix.probe.learn.survey import Survey
from opmatrix.probe.learn.wording import Statement, Wording
from opmatrix.probe.space import Space
from opmatrix.probe.values.exchange import cases_with_data

_MOST_EXAMPLES = 3
_RARE = 0.1
_UNMEASURED = {"id": "unmeasured", "require": "False", "outcome": UNKNOWN, "because": "Measuring it took too long."}


@dataclass(frozen=True, slots=True)
class Effort:
    """Random cases, and configs to push numbers from. Each clause that is found earns `earned` more of the latter."""

    draws: int
    bases: int
    earned: int
    walks: int
    guesses: int


# A format has hundreds of operators, and its libraries are slow to ask.
_OWN_EFFORT, _DIALECT_EFFORT = Effort(300, 60, 8, 12, 400), Effort(40, 4, 1, 6, 40)


@dataclass(frozen=True, slots=True)
class Unexplained:
    config: Config
    answer: str
    reason: str


@dataclass(frozen=True, slots=True)
class Lesson:
    """`rows` has each row's label by operator set, and `crashing` the refused ones that crash or hang.
    `contradicted` has a config for each rule that the library does not
    keep, and `defining` the ids of the rules of which a part defines the operator."""

    op: str
    opsets: list[int]
    rows: dict[Form, dict[Types, dict[int, str]]]
    crashing: set[Types]
    statements: list[Statement]
    contradicted: dict[str, Config]
    defining: frozenset[str]
    unexplained: list[Unexplained]
    questions: int
    is_cut_short: bool = False


def lesson(
    spaces: Sequence[Space], ask: Ask, seed: int, given: Iterable[Config], rounds: int, is_release: bool
) -> Lesson:
    """`given` are configs that an earlier lesson got wrong. More `rounds` look harder.

    A release is trusted to be much like the one that it inherits from, so a rule goes only if a drawn case that breaks
    it is supported, and at first numbers are pushed to their ends only if the rows or those cases show news.
    """
    operator, inquiry, reach = spaces[-1].operator, Inquiry(spaces, ask, is_release), Reach()
    rng = Random(f"{seed} {operator.name}")
    effort = _DIALECT_EFFORT if spaces[0].is_dialect else _OWN_EFFORT
    explainer = Explainer(inquiry, reach, effort.walks, effort.guesses * rounds)
    explorer = Explorer(inquiry, explainer, reach, rng)
    breaks, sampled, is_surveyed = list[int](), set[int](), False
    # Before the survey gives the spaces the library's rows.
    planned = [*given, *(() if spaces[0].is_dialect else (*cases(spaces[0], seed), *cases_with_data(spaces[0], seed)))]
    surveys = [Survey(inquiry, table, breaks, planned) for table in inquiry.tables]

    def digest(configs: Iterable[Config | None]) -> None:
        for config in configs:
            inquiry.ask(config, is_plain=True)
        for survey in surveys:
            survey.catch_up(list(inquiry.novel))
        inquiry.novel.clear()
        explainer.settle()

    def draw() -> None:
        configs = list(_draws(inquiry, rng, effort.draws))
        digest(configs)
        sampled.update(each.index for each in map(inquiry.ask, configs) if each and is_release)

    try:
        for survey in surveys:
            survey.run()
        is_known = is_release and rounds == 1 and all(inquiry.space(x.config).verdict(x.config) for x in inquiry.novel)
        inquiry.novel.clear()
        for config in planned:
            inquiry.ask(config, is_plain=True)
        is_surveyed = True
        digest(start for space in spaces for start in space.starts)
        for _ in range(rounds):
            draw()
            if is_known and not explainer.explanations and not inquiry.contradicted:
                break
            explorer.explore(effort.bases, effort.earned)
            explainer.reconsider()
            # Until a draw brings no surprise.
            for _ in range(4 if explainer.explanations else 0):
                before = explainer.explanations
                draw()
                if explainer.explanations == before:
                    break
            digest(())
        explainer.reconsider()
    except OutOfTimeError:
        found = replace(_concluded(inquiry, explainer, 0), is_cut_short=True)
        return found if is_surveyed else replace(found, rows={}, contradicted={}, statements=[Statement(_UNMEASURED)])
    return _concluded(inquiry, explainer, sum(1 << index for index in sampled))


def _draws(inquiry: Inquiry, rng: Random, count: int) -> Iterable[Config | None]:
    spaces = [space for space in inquiry.spaces if space.starts]
    for space in spaces:
        is_taken = bool(inquiry.table(space.starts[0]).supported)
        share = max(count // len(spaces), count // 3) // (1 if is_taken else 3)
        yield from islice(drawn(space, rng.getrandbits(32) + (1 << 32)), share)


def _concluded(inquiry: Inquiry, explainer: Explainer, sampled: int) -> Lesson:
    """What stays unexplained makes its surroundings unknown, unless it is rare among the random cases in `sampled`."""
    seen, space = inquiry.seen, inquiry.spaces[-1]
    clauses = [clause for clause in inquiry.clauses if not clause.rule]
    alone = {clause: inquiry.explained_by(clause) & inquiry.unexplained(clause) for clause in clauses}
    examples = []
    # Where the clauses have a config unsupported, and only with another outcome, its support is not in doubt.
    doubtful = (each for each in seen.among(inquiry.unexplained()) if is_supported(inquiry.expected(each.config)))
    if left := sum(1 << each.index for each in doubtful):
        around = enclosing(seen, left, inquiry.in_supported_rows())
        sampled &= seen.where(around) & inquiry.in_supported_rows()
        if (left & sampled).bit_count() >= _RARE * sampled.bit_count():
            clauses.append(Clause(UNKNOWN, around))
        shrunk = [each for each in explainer.failures if left >> each.index & 1]
        examples = list(dict.fromkeys([*shrunk, *islice(seen.among(left), _MOST_EXAMPLES)]))[:_MOST_EXAMPLES]
    matrix = space.validator.matrix
    wording = Wording(inquiry, alone, list(matrix.data_types), matrix.type_sets)
    return Lesson(
        space.operator.name,
        inquiry.opsets or [0],
        {table.form: table.rows() for table in inquiry.tables if table.tried},
        {inquiry.key(each.config) for each in seen.among(inquiry.faults & ~inquiry.in_supported_rows())},
        wording.statements(clauses),
        {name: found.config for name, found in inquiry.contradicted.items()},
        space.definitions,
        [Unexplained(each.config, each.label, each.reason) for each in examples],
        inquiry.questions,
    )
