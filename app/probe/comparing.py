"""A quick look at where a release differs from a target: few cases, in a bounded time, and nothing is shrunk."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from random import Random

from opmatrix.probe.adapter import Adapter, OutOfTimeError
from opmatrix.probe.cases import cases
from opmatrix.probe.findings import Finding
from opmatrix.probe.judging import judge
from opmatrix.probe.knobs import OPSET, TYPES, Config
from opmatrix.probe.report import OperatorReport, ProbeReport
from opmatrix.probe.run import Run
from opmatrix.probe.space import Space
from opmatrix.probe.trial import unshrunk

_MOST_ROWS, _MOST_NON_ROWS = 40, 20
# Most combinations of types make no valid node.
_NON_ROWS_TRIED = 150
# An operator that the target lacks gets this share of the random cases.
_LACKING_SHARE = 5


def compare(run: Run, with_rows: bool = False) -> ProbeReport:
    """On `run.sample` random cases of each version of an operator. Raises AdapterError."""
    operators = list(run.each(partial(_compare_operator, with_rows), "comparing"))
    return ProbeReport.of(run, operators, is_complete=not run.interrupted)


def _compare_operator(with_rows: bool, run: Run, op: str, adapter: Adapter) -> OperatorReport:
    tally, findings, ask = Counter[str](), dict[object, Finding](), adapter.for_seconds(run.budget, patient=True)
    try:
        for space in (each for each in run.spaces(op) if each.starts):
            count = max((run.sample or 1) // (1 if space.rows else _LACKING_SHARE), 1)
            for config in chain(_rows(space, run.seed) if with_rows else (), cases(space, run.seed, count)):
                judgement = judge(space, config, ask(space.spelled_out(config)))
                tally[judgement.result] += 1
                if judgement.disagrees:
                    cause = judgement.result, judgement.about, space.types_of(config)
                    findings.setdefault(cause, unshrunk(config, judgement, judgement.about))
    except OutOfTimeError:
        findings["late"] = Finding(op, "hang", config, reason=f"its cases took over {run.budget:g} s")
    return OperatorReport.of(op, tally, list(findings.values()))


def _rows(space: Space, seed: int) -> Iterator[Config]:
    """The target's own, those of other targets, which are the likeliest to be gained, and some that none has."""
    first = space.starts[0]
    first, rng = space.changed(first, OPSET, space.opsets[-1]) or first, Random(seed)
    others = dict.fromkeys(row.types for rows in space.operator.rows.values() for row in rows)
    foreign = [row for row in others if row not in space.rows]
    for rows in (space.rows, foreign):
        for row in rng.sample(rows, min(len(rows), _MOST_ROWS)):
            if config := space.changed(first, TYPES, row):
                yield space.claimed(config) or config
    retyped = (space.changed(first, TYPES, row) for row in space.non_rows[:_NON_ROWS_TRIED] if row not in others)
    yield from islice(filter(None, retyped), _MOST_NON_ROWS)
