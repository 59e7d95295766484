"""The disagreements that a project knows of, so that CI fails only on new ones."""

from pathlib import Path
from typing import Literal

import msgspec

from opmatrix.formats.json_text import decode_json
from opmatrix.probe.findings import Condition, Finding
from opmatrix.probe.judging import Kind
from opmatrix.validation.errors import ConfigError, converted


class Entry(msgspec.Struct, omit_defaults=True):
    """`cause` is for the reader. It holds no config and no count, which would change with the seed."""

    op: str
    kind: Kind
    cause: str = ""
    about: str = ""
    conditions: tuple[Condition, ...] = ()


class Baseline(msgspec.Struct):
    format: Literal[1]
    known: list[Entry]


def read_baseline(path: Path) -> Baseline:
    try:
        baseline: Baseline = converted(decode_json(path.read_bytes()), Baseline)
    except ConfigError as error:
        raise ConfigError("", f"{path} is no baseline of `opmatrix probe`: {error}") from None
    return baseline


def write_baseline(path: Path, findings: list[Finding], ops: tuple[str, ...]) -> None:
    """What the file knows of other operators than `ops` stays. An entry takes one line."""
    entries = [each for each in read_baseline(path).known if each.op not in ops] if path.exists() else []
    entries += [Entry(each.op, each.kind, each.cause, each.about, each.conditions) for each in findings]
    lines = b",\n".join(sorted(map(msgspec.json.encode, entries)))
    path.write_bytes(b'{"format": 1, "known": [\n%b\n]}\n' % lines)


def mark_known(findings: list[Finding], baseline: Baseline) -> None:
    for finding in findings:
        finding.known = any(_covers(entry, finding) for entry in baseline.known)


def _covers(entry: Entry, finding: Finding) -> bool:
    """Another seed may meet the same boundary at another point, but not at one that is nearer in every bound."""
    if (entry.op, entry.kind, entry.about) != (finding.op, finding.kind, finding.about):
        return False
    found = {each.knob: each for each in finding.conditions}
    widenings = []
    for known in entry.conditions:
        new = found.get(known.knob)
        if known.among is not None:
            if new is None or any(each not in known.among for each in new.among or ()):
                return False
        elif new is None or _form(new) != _form(known):
            return False
        else:
            widenings.append((known.least or 0) - (new.least or 0) + (new.most or 0) - (known.most or 0))
    has_other_bounds = sum(each.among is None for each in finding.conditions) > len(widenings)
    return has_other_bounds or not widenings or min(widenings) < 0 or max(widenings) == 0


def _form(bound: Condition) -> tuple[object, ...]:
    return bound.among, bound.no_multiple_of, bound.least is None
