"""What a report says, in sentences. The terminal, Markdown and HTML all show these."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import floor
from typing import NamedTuple

from opmatrix.check.report import NO_MAPPING, Cause, ModelReport, NodeVerdict
from opmatrix.matrix.english import without_advice
from opmatrix.matrix.schedule import UNDECIDED

HEADINGS = ("Target", "Loads", "Nodes", "Multiply-adds", "Hand-overs", "First cause")
ANSWERS = {True: "yes", False: "no", None: "unknown"}
_LABELS = {"unknown": "no data", "fallback": "falls back", UNDECIDED: "undecided"}
_MOST_NAMED = 4
_LONGEST_IN_A_ROW, _LONGEST_WITHOUT_SUMMARY = 130, 300


class Entry(NamedTuple):
    """The causes that hold of just the same nodes. `extent` says what they cost."""

    label: str
    subject: str
    extent: str
    causes: list[Cause]

    @property
    def suggestion(self) -> str:
        return next((cause.suggestion for cause in self.causes if cause.suggestion), "")


def entries(report: ModelReport) -> list[Entry]:
    groups: dict[tuple[object, ...], list[Cause]] = {}
    for cause in report.causes:
        groups.setdefault((cause.outcome, *cause.nodes), []).append(cause)
    return [Entry(label(each[0]), subject(each[0]), _extent(report, each[0]), each) for each in groups.values()]


def label(cause: Cause) -> str:
    return "no mapping" if cause.kind == NO_MAPPING else _LABELS.get(cause.outcome, cause.outcome)


def subject(cause: Cause) -> str:
    return f"{len(cause.nodes):,} {cause.source_op}" if cause.source_op else "the whole file"


def reason(cause: Cause, longest: int | None = None) -> str:
    """Its message, less what is suggested. A rule's sentence that is over the `longest` is shortened.

    The `because` of a rule that leaves a node says what is wrong. That of one that refuses may say only what follows.
    """
    sentence, because, instead = without_advice(cause.message)
    is_long = longest and len(sentence) > (longest if because else max(longest, _LONGEST_WITHOUT_SUMMARY))
    if is_long and cause.docs.endswith(f"#{cause.rule}") and cause.rule != "types":
        clause, _, seen = sentence.rpartition("; ")
        if longest and 0 < len(clause) <= longest and not (because and cause.outcome == "fallback"):
            return f"{clause}. {_capitalized(because)}".rstrip()
        said = f"{_capitalized(because)[:-1]} (rule {cause.rule})." if because else f"It breaks the rule {cause.rule}."
        return f"{said} Here {seen}" if clause and len(said) + len(seen) <= (longest or 0) else said
    return " ".join(filter(None, (sentence, _capitalized(because), "" if cause.suggestion else instead)))


def headline(report: ModelReport) -> str:
    if not report.reads_file:
        return "not checked"
    outcomes = Counter(node.outcome for node in report.nodes if node.ops or not node.supported)
    counts = [f"{outcomes[how]:,} {how}" for how in ("composed", "emulated") if outcomes[how]]
    if report.supported:
        return ", ".join(["yes", *counts])
    if report.loads is False:
        is_ours = all(cause.kind == NO_MAPPING for cause in report.causes if cause.outcome == "refused")
        return f"no, {counted(outcomes['refused'], 'node')} {'without a mapping' if is_ours else 'refused'}"
    parts = [f"{counted(outcomes['fallback'], 'node')} on the CPU"] * bool(outcomes["fallback"])
    parts += [f"no data on {counted(outcomes['unknown'], 'node')}"] * bool(outcomes["unknown"])
    return f"{'unknown' if report.supported is None else 'in part'}, {' and '.join(parts)}"


def figures(report: ModelReport) -> str:
    taken = sum(bool(node.supported) for node in report.nodes)
    said = f"It takes {taken:,} of {counted(len(report.nodes), 'node')}"
    if report.multiply_add_share is not None:
        said += f" and {percent(report.multiply_add_share)} of {_scaled(report.multiply_adds)} multiply-adds"
    if report.handovers and report.loads is not False:
        said += f", and hands {counted(report.handovers, 'tensor')} to the CPU ({_scaled(report.handover_bytes, 'B')})"
    return f"{said}{', at assumed sizes' * bool(report.assumed_sizes and report.multiply_adds)}."


def open_sizes(report: ModelReport, remedy: str = "Give the inputs' shapes to settle them.") -> str:
    """Empty unless a verdict depends on sizes that the file leaves open."""
    if not (nodes := [node for node in report.nodes if node.depends_on]):
        return ""
    names = Counter(name for node in nodes for name in node.depends_on)
    sizes = report.assumed_sizes
    named = listed(
        [f"{name} (taken as {sizes[name]})" if name in sizes else name for name, _ in names.most_common()], 3
    )
    advice = f" {remedy}" if names.keys() & sizes.keys() else ""
    verdicts = f"The verdicts on {len(nodes):,} nodes depend" if nodes[1:] else "The verdict on 1 node depends"
    return f"{verdicts} on open sizes: {named}.{advice}"


def fix_hint(report: ModelReport) -> str:
    command = f"opmatrix fix MODEL --target {report.target} -o fixed.{report.format}"
    return f"Some of this can be repaired: `{command}`" if report.fixable else ""


def row(report: ModelReport) -> tuple[str, ...]:
    """Under HEADINGS."""
    share, cause = report.multiply_add_share, next(iter(report.causes), None)
    handed = f"{report.handovers:,}, {_scaled(report.handover_bytes, 'B')}" if report.handovers else "0"
    first = ""
    if cause and cause.outcome not in (UNDECIDED, "emulated"):
        first = reason(cause, _LONGEST_IN_A_ROW)
        if cause.source_op:
            # A message starts with its operator, as the matrix spells it.
            first = re.sub(rf"(?i)^{re.escape(cause.source_op)}:? ", "", first)
            first = f"{subject(cause)}: {'warning: ' * (cause.kind == 'warning')}{first}"
    return (
        report.target,
        ANSWERS[report.loads],
        percent(report.node_share or 0),
        "-" if share is None else percent(share),
        "-" if report.loads is False else handed,
        first,
    )


def unread(reports: Sequence[ModelReport]) -> Iterator[str]:
    """Targets of which the same is said share a sentence."""
    groups: dict[str, list[str]] = {}
    for report in (each for each in reports if not each.reads_file):
        groups.setdefault(report.causes[0].message.replace(report.target, "{}", 1), []).append(report.target)
    for said, names in groups.items():
        yield (said.replace("{} reads", "{} read") if names[1:] else said).replace("{}", ", ".join(names), 1)


def node_answer(node: NodeVerdict) -> str:
    rules = ", ".join(dict.fromkeys(finding.rule for finding in node.failures or node.warnings))
    if rules == NO_MAPPING or node.supported is None:
        answer, rules = rules.replace("-", " "), ""
    elif node.outcome == "composed":
        answer = f"composed of {node.composition}"
    else:
        answer = node.outcome if node.ops and node.outcome in ("emulated", "fallback") else ANSWERS[node.supported]
    notes = [rules, f"follows {node.follows}" * (node.follows is not None), "open sizes" * bool(node.depends_on)]
    return answer + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")


def node_name(node: NodeVerdict) -> str:
    return ": ".join(filter(None, (node.graph, node.name)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{floor(round(share * 1000, 6)) / 10:g}%" if share < 0.9999 else "100%" if share == 1 else "99.9%"


def _capitalized(text: str) -> str:
    """Unless it starts with a name."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def _extent(report: ModelReport, cause: Cause) -> str:
    parts = [f"node {cause.nodes[0]}" + " and others" * bool(cause.nodes[1:])] if cause.source_op else []
    if cause.followers:
        parts.append(f"{len(cause.followers):,} more follow{'s' * (len(cause.followers) == 1)} from it")
    if cause.multiply_adds and cause.source_op:
        parts.append(f"{percent(cause.multiply_adds / report.multiply_adds)} of multiply-adds")
    return "; ".join(parts)


def _scaled(number: int, unit: str = "") -> str:
    power = min((len(str(number)) - 1) // 3, 4)
    return f"{number / 1000**power:.{3 + (number / 1000**power >= 999.5)}g} {' kMGT'[power].strip()}{unit}".strip()
