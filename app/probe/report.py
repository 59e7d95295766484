"""The result of a run, as text, JSON and JUnit."""

from collections import Counter
from collections.abc import Iterator
from typing import Self
from xml.etree import ElementTree

from msgspec import Struct

from opmatrix.probe.findings import Finding
from opmatrix.probe.run import Run
from opmatrix.spelling import printable


class OperatorReport(Struct):
    """`cases` leaves out those `unanswered`, of which the adapter could not tell, and those `skipped` after a fault."""

    op: str
    cases: int = 0
    agreed: int = 0
    unknown: int = 0
    unanswered: int = 0
    skipped: int = 0
    findings: list[Finding] = []

    @classmethod
    def of(cls, op: str, tally: Counter[str], findings: list[Finding]) -> Self:
        others = tally["unanswered"], tally["skipped"]
        return cls(op, tally.total() - sum(others), tally["agreed"], tally["unknown"], *others, findings)


class ProbeReport(Struct):
    """`agreement` counts a case that the matrix calls unknown as wrong. The findings are in `findings` alone."""

    target: str
    version: str | None
    seed: int
    complete: bool
    cases: int
    agreed: int
    agreement: float | None
    findings: list[Finding]
    operators: dict[str, dict[str, int]]

    @classmethod
    def of(cls, run: Run, operators: list[OperatorReport], is_complete: bool) -> Self:
        cases, agreed = sum(each.cases for each in operators), sum(each.agreed for each in operators)
        findings = [finding for each in operators for finding in each.findings]
        counts = {each.op: {name: getattr(each, name) for name in each.__struct_fields__[1:-1]} for each in operators}
        share = agreed / cases if cases else None
        return cls(run.target, run.version, run.seed, is_complete, cases, agreed, share, findings, counts)

    @property
    def new(self) -> list[Finding]:
        return [each for each in self.findings if not each.known]

    @property
    def disagreeing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.op for each in self.findings))

    @property
    def untried(self) -> list[str]:
        """The operators of which nothing was measured."""
        found = self.disagreeing
        return [op for op, counts in self.operators.items() if not counts["cases"] and op not in found]

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def as_junit(self) -> bytes:
        """A test for each operator that agrees, and one for each finding. Those of the baseline are skipped."""
        suite = ElementTree.Element("testsuite", name=f"opmatrix probe {self.target}")

        def add(op: str, name: str, tag: str = "", message: str = "", lines: list[str] | None = None) -> None:
            case = ElementTree.SubElement(suite, "testcase", classname=f"{self.target}.{op}", name=printable(name))
            if tag:
                text = "\n".join(map(printable, lines or ()))
                ElementTree.SubElement(case, tag, message=printable(message)).text = text

        for op in self.operators:
            own = [each for each in self.findings if each.op == op]
            for each in own:
                add(op, each.title, "skipped" if each.known else "failure", each.reason or each.title, each.details)
            if not own:
                add(op, op, "skipped" * (op in self.untried), self._why_untried(op))
        if not self.complete:
            add("run", "the run is complete", "error", "it was cut short")
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(name, str(len([*suite.iter(tag)])))
        ElementTree.indent(suite)
        return bytes(ElementTree.tostring(suite, "utf-8", xml_declaration=True)) + b"\n"

    def _lines(self) -> Iterator[str]:
        for finding in self.new:
            yield f"{finding.title} ({_counted(finding.cases, 'case')})"
            yield from (f"  {line}" for line in finding.details)
        yield from (f"{op}: not measured: {self._why_untried(op)}" for op in self.untried)
        totals = sum(map(Counter, self.operators.values()), Counter[str]())
        notes = {
            "unknown": "the matrix has no data on",
            "unanswered": "the adapter could not tell for another",
            "skipped": "known crashes or hangs left out",
        }
        parts = [f"{self.agreed:,} of {_counted(self.cases, 'case')} agree"]
        parts += [f"{note} {totals[name]:,}" for name, note in notes.items() if totals[name]]
        known = len(self.findings) - len(self.new)
        parts.append(_counted(len(self.new), "finding") + f", and {known} of the baseline" * bool(known))
        parts += ["the run was cut short"] * (not self.complete)
        yield f"{self.target}{f' ({self.version})' if self.version else ''}, seed {self.seed}: {'; '.join(parts)}."

    def _why_untried(self, op: str) -> str:
        if self.operators[op]["unanswered"]:
            return "the adapter could not tell for any case"
        return "no well-formed config was found; give the operator an `example`"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
