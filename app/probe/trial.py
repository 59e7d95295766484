"""Asks a library about every case, and gathers the disagreements by cause."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from time import monotonic
from typing import cast

from opmatrix.probe.adapter import Adapter, AdapterError
from opmatrix.probe.cases import cases, likely
from opmatrix.probe.findings import UNSHRUNK, Finding, merged
from opmatrix.probe.judging import FAULTS, Judgement, Kind, judge
from opmatrix.probe.knobs import Config
from opmatrix.probe.processes import is_stopping
from opmatrix.probe.report import OperatorReport, ProbeReport
from opmatrix.probe.run import Run
from opmatrix.probe.shrinking import Shrinker
from opmatrix.probe.space import Space
from opmatrix.probe.values.exchange import cases_with_data

_STRAY = "beside its answers"
_UNREPEATED = "not when asked again"
_MOST_CAUSES = 40
_ANCHORS_TRIED, _ANCHOR_HANGS = 60, 6
# After so many cases of one crash, others that it explains are not asked, as each costs a new process.
_ENOUGH = {"crash": 5, "junk": 5, "hang": 1}
# For one version of one operator, after which its other cases are left out.
_MOST_HANGS = 100


def probe(run: Run) -> ProbeReport:
    """Raises AdapterError if the adapter cannot be started."""
    operators: list[OperatorReport] = []
    try:
        operators.extend(run.each(_probe_operator))
    except AdapterError as error:
        if error.fault is None:
            raise
        op = run.ops[len(operators)]
        first = next((start for space in run.spaces(op) for start in space.starts), {"op": op})
        operators.append(OperatorReport(op, findings=[Finding(op, error.fault, first, reason=str(error))]))
        return ProbeReport.of(run, operators, is_complete=False)
    return ProbeReport.of(run, operators, is_complete=not run.interrupted)


def all_cases(run: Run, space: Space) -> Iterator[Config]:
    with_data = cases_with_data(space, run.seed)
    return chain(cases(space, run.seed, run.sample), islice(with_data, run.sample))


def _probe_operator(run: Run, op: str, adapter: Adapter) -> OperatorReport:
    was_in_step, adapter.stray = not adapter.answers_twice, None
    trials = [_Trial(run, space, adapter) for space in run.spaces(op)]
    try:
        for trial in trials:
            trial.run()
        adapter.settle()
    except KeyboardInterrupt:
        for trial in trials:
            trial.give_up_shrinking()
    stray = adapter.stray
    if was_in_step and adapter.answers_twice and not is_stopping():
        # Answers may have been taken for those to later configs. From now on, a second one is waited for.
        report = _probe_operator(run, op, adapter)
        report.findings = [each for each in report.findings if each.about != _STRAY]
    else:
        tally = sum((trial.tally for trial in trials), Counter[str]())
        report = OperatorReport.of(op, tally, merged([each for trial in trials for each in trial.findings]))
    if stray:
        report.findings.append(Finding(op, "junk", stray[0], _STRAY, reason=stray[1]))
    return report


class _Trial:
    def __init__(self, run: Run, space: Space, adapter: Adapter) -> None:
        self._run, self._space, self._adapter = run, space, adapter
        self.tally = Counter[str]()
        self.findings: list[Finding] = []
        self._unshrunk: tuple[Config, Judgement] | None = None
        self._anchor: Config = {}
        self._waited, self._hangs = 0.0, 0

    def run(self) -> None:
        if starts := self._space.starts:
            self._anchor = self._found_anchor()
            # Cases that vary a start which the library refuses would show nothing else.
            self._space.starts = [self._anchor, *(each for each in starts if each != self._anchor)]
        for config in all_cases(self._run, self._space):
            if self._would_fail(config):
                self.tally["skipped"] += 1
                continue
            judgement = self._ask(config)
            if judgement.disagrees:
                self._unshrunk = config, judgement
                judgement = self._record(config, judgement)
                self._unshrunk = None
            self.tally[judgement.result] += 1

    def give_up_shrinking(self) -> None:
        if self._unshrunk:
            self.tally[self._unshrunk[1].result] += 1
            self.findings.append(unshrunk(*self._unshrunk))

    def _would_fail(self, config: Config) -> bool:
        faults = (each for each in self.findings if each.cases >= _ENOUGH.get(each.kind, each.cases + 1))
        is_out_of_time = self._hangs > _MOST_HANGS
        return is_out_of_time or any(not each.about and each.explains(self._space, config) for each in faults)

    def _record(self, config: Config, judgement: Judgement) -> Judgement:
        """Gives the judgement that stands: a fault is asked about again."""
        if known := next((each for each in self.findings if each.explains(self._space, config, judgement)), None):
            known.cases += 1
            return judgement
        if judgement.result in FAULTS:
            is_in_doubt = judgement.result == "hang" and self._waited < self._run.timeout
            if not (again := self._ask(config, patient=is_in_doubt)).is_like(judgement):
                if not is_in_doubt:
                    self._add(unshrunk(config, judgement, _UNREPEATED))
                return self._record(config, again) if again.disagrees and again.result not in FAULTS else again
        has_room = len(self.findings) < _MOST_CAUSES
        self._add(self._shrunk(config, judgement) if has_room else unshrunk(config, judgement))
        return judgement

    def _shrunk(self, config: Config, judgement: Judgement) -> Finding:
        finding = Shrinker(self._space, self._ask, self._anchor, config, judgement).finding(self.findings)
        if judgement.result == "hang":
            # The waits on the way were cut short, and prove nothing.
            if (again := self._ask(finding.config, patient=True)).result != "hang":
                return unshrunk(config, judgement)
            finding.reason = again.reason
        return finding

    def _add(self, finding: Finding) -> None:
        if same := next(
            (each for each in self.findings if (each.title, each.conditions) == (finding.title, finding.conditions)),
            None,
        ):
            same.cases += 1
        else:
            self.findings.append(finding)

    def _found_anchor(self) -> Config:
        """A small config that the matrix claims and the library takes. It does not depend on the seed."""
        space, hangs = self._space, self._hangs
        for config in filter(space.verdict, islice(likely(space), _ANCHORS_TRIED if space.rows else 0)):
            judgement = self._ask(config)
            if judgement.result == "agreed" and judgement.is_claimed:
                return config
            if self._hangs > hangs + _ANCHOR_HANGS:
                break
        return space.starts[0]

    def _ask(self, config: Config, patient: bool = False) -> Judgement:
        began, answer = monotonic(), self._adapter.ask(self._space.spelled_out(config), patient=patient)
        self._waited = monotonic() - began
        self._hangs += answer.fault == "hang"
        return judge(self._space, config, answer)


def unshrunk(config: Config, judgement: Judgement, why: str = UNSHRUNK) -> Finding:
    return Finding(config["op"], cast(Kind, judgement.result), config, why, reason=judgement.reason)
