"""For a board with no Python: writes the cases to a file, and judges the file of answers that comes back."""

from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import cast

from opmatrix.formats.json_text import decode_json
from opmatrix.probe.adapter import Answer, read_answer
from opmatrix.probe.findings import Condition, Finding, spelled_types
from opmatrix.probe.judging import Judgement, Kind, judge
from opmatrix.probe.knobs import TYPES, Config, elements, key_of, tensors_of
from opmatrix.probe.report import OperatorReport, ProbeReport
from opmatrix.probe.run import Run, progress_bar
from opmatrix.probe.space import Space
from opmatrix.probe.trial import all_cases
from opmatrix.validation.errors import ConfigError


def export(run: Run, path: Path) -> int:
    """One config a line, as an adapter reads them. Gives their number."""
    count = 0
    with path.open("wb") as file, progress_bar("operators") as progress:
        for op in progress.track(run.ops):
            for space in run.spaces(op):
                for config in all_cases(run, space):
                    file.write(key_of(space.spelled_out(config)) + b"\n")
                    count += 1
    return count


def judge_answers(run: Run, cases: Path, answers: Path) -> ProbeReport:
    """Nothing more can be asked, so each finding shows the smallest of its cases, and a refusal goes by its types."""
    asked, answered = ([line for line in path.read_bytes().splitlines() if line.strip()] for path in (cases, answers))
    if len(answered) > len(asked):
        raise ConfigError("", f"{answers} has {len(answered):,} lines for {len(asked):,} cases; expected one each")
    spaces = {op: run.spaces(op) for op in run.ops}
    tallies = {op: Counter[str]() for op in run.ops}
    groups: dict[tuple[str, ...], list[tuple[Space, Config, Judgement]]] = {}
    missing = Answer(None, reason=f"{answers} ends before the answer to case {len(answered) + 1:,}", fault="crash")
    for number, (line, answer) in enumerate(zip_longest(asked, answered)):
        try:
            config = decode_json(line)
            op = run.validator.validate(config, suggestions=False).op
        except ConfigError as error:
            raise ConfigError("", f"{cases}, case {number + 1}: {error}") from None
        space = next(
            (each for each in spaces.get(op, ()) if not each.opsets or config.get("opset") in each.opsets), None
        )
        if space is not None and number > len(answered):
            tallies[op]["skipped"] += 1
        elif space is not None:
            judgement = judge(space, config | {"target": space.target}, read_answer(answer) if answer else missing)
            tallies[op][judgement.result] += 1
            if judgement.disagrees:
                groups.setdefault((op, *judgement[:2]), []).append((space, config, judgement))
    findings = [_finding(group) for group in groups.values()]
    reports = [
        OperatorReport.of(op, tally, [f for f in findings if f.op == op]) for op, tally in tallies.items() if tally
    ]
    return ProbeReport.of(run, reports, is_complete=len(answered) == len(asked))


def _finding(group: list[tuple[Space, Config, Judgement]]) -> Finding:
    def size(config: Config) -> tuple[int, int]:
        return sum(elements(tensor) for _, tensor in tensors_of(config)), len(key_of(config))

    space, config, judgement = min(group, key=lambda each: size(each[1]))
    rows = sorted({spelled_types(space, space.types_of(each)) for space, each, _ in group})
    conditions = (Condition(TYPES, among=tuple(rows)),)
    kind = cast(Kind, judgement.result)
    return Finding(space.operator.name, kind, config, judgement.about, conditions, judgement.reason, len(group))
