"""Reports on one model, for the terminal. Unless every node is asked for, they fit one screen."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from opmatrix.check import summary
from opmatrix.check.report import ModelReport
from opmatrix.spelling import printable

_WIDTH_WHEN_PIPED, _LEAST_WIDTH, _LINES = 120, 60, 23
_LONGEST_NAME, _LONGEST_REASON, _MOST_SIDE_BY_SIDE = 48, 260, 4
_REMEDY = "--all marks them, and --shape sets an input's."
_GREEN, _RED, _YELLOW, _BOLD = 32, 31, 33, 1
_COLOURS = {"yes": _GREEN, "no": _RED, "refused": _RED}


def reports_text(title: str, reports: Sequence[ModelReport], every_node: bool = False, terminal: bool = False) -> str:
    """For a `terminal`, the text is coloured and fits its width. A model's names are shown, and never obeyed."""
    width = max(shutil.get_terminal_size().columns, _LEAST_WIDTH) if terminal else _WIDTH_WHEN_PIPED
    page, read = _Page(width, terminal, every_node), [report for report in reports if report.reads_file]
    notes = [line for said in summary.unread(reports) for line in page.wrapped(said)]
    if len(reports) == 1 and read:
        lines = page.report(f"{title} on {read[0].target}", read[0], _LINES)
    else:
        count = max((len(report.nodes) for report in read), default=0)
        lines = [printable(f"{title}: {summary.counted(count, 'node') if read else 'not checked'}")]
        lines += ["", *page.table(summary.HEADINGS, [*map(summary.row, read)], not every_node)] * bool(read)
        if len(reports) <= _MOST_SIDE_BY_SIDE or every_node:
            faulty = [report for report in read if report.causes]
            room = (_LINES - len(lines) - len(notes)) // max(len(faulty), 1)
            lines += [line for report in faulty for line in ["", *page.report(report.target, report, room - 1, True)]]
        elif sizes := next((report.assumed_sizes for report in read), None):
            taken = summary.listed([f"{name} as {size}" for name, size in sizes.items()])
            notes += page.wrapped(f"Where an open size must be a number, this takes {taken}. --shape sets them.")
        lines += ["", *notes] * bool(notes)
    if every_node and read:
        lines += ["", *page.nodes(read)]
    return "\n".join(lines)


class _Page:
    def __init__(self, width: int, is_coloured: bool, is_whole: bool) -> None:
        self._width, self._is_coloured, self._is_whole = width, is_coloured, is_whole

    def report(self, title: str, report: ModelReport, room: int, is_brief: bool = False) -> list[str]:
        """The first cause is shown however little `room` there is."""
        colour = {True: _GREEN, False: _RED if report.loads is False else _YELLOW, None: _YELLOW}[report.supported]
        lines = [f"{self._styled(printable(title), _BOLD)}: {self._styled(summary.headline(report), colour)}"]
        lines += [] if is_brief else self.wrapped(summary.figures(report))
        closing, entries = self.wrapped(summary.open_sizes(report, _REMEDY)), summary.entries(report)
        closing += [printable(summary.fix_hint(report))] * bool(report.fixable)
        for count, entry in enumerate(entries):
            block = [""] * (not count and not is_brief) + [*self._entry(entry)]
            rest = self._rest(entries[count + 1 :])
            if count and not self._is_whole and len(lines) + len(block) + len(rest) + len(closing) >= room:
                closing = self._rest(entries[count:]) + closing
                break
            lines += block
        return lines + [""] * (bool(closing) and not is_brief) + closing

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[str]], is_cut: bool) -> Iterator[str]:
        """If it `is_cut`, the last column keeps to what is left of the line."""
        cells = [[*map(printable, row)] for row in (headings, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
        room = max(self._width - sum(widths) - 2 * len(widths), 20) if self._is_coloured else 2 * self._width
        for at, (*leading, last) in enumerate(cells):
            padded = (
                self._styled(cell.ljust(width), _COLOURS.get(cell, 0) if at else _BOLD)
                for cell, width in zip(leading, widths, strict=True)
            )
            yield "  ".join([*padded, self._styled(_cut(last, room) if is_cut else last, 0 if at else _BOLD)]).rstrip()

    def nodes(self, reports: Sequence[ModelReport]) -> Iterator[str]:
        rows = []
        # Only a target in the file's own dialect judges inner graphs, whose nodes come last.
        for position, row in enumerate(zip_longest(*(report.nodes for report in reports))):
            verdicts = list(filter(None, row))
            changes = dict.fromkeys(node.suggestions[0].change for node in verdicts if node.suggestions)
            name = summary.node_name(verdicts[0])
            name = name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"
            answers = (summary.node_answer(node) if node else "" for node in row)
            rows.append((str(position), name, verdicts[0].source_op, *answers, " ".join(changes)))
        return self.table(("#", "Node", "Operator", *(each.target for each in reports), "Suggestion"), rows, False)

    def wrapped(self, text: str, indent: str = "", most: int | None = None) -> list[str]:
        options = {"initial_indent": indent, "subsequent_indent": indent, "placeholder": " ..."}
        limit = None if self._is_whole else most
        return textwrap.wrap(printable(text), self._width, max_lines=limit, break_on_hyphens=False, **options)  # type: ignore[arg-type]

    def _entry(self, entry: summary.Entry) -> Iterator[str]:
        what = _cut(printable(f"{entry.subject} ({entry.extent})" if entry.extent else entry.subject), self._width - 12)
        yield f"{self._styled(entry.label, _COLOURS.get(entry.label, _YELLOW))}: {what}"
        for cause in entry.causes[: None if self._is_whole else 2]:
            yield from self.wrapped(summary.reason(cause, None if self._is_whole else _LONGEST_REASON), "  ", 3)
        # A command must survive being copied, so it is not broken.
        if "`" in entry.suggestion:
            yield f"  Try: {printable(entry.suggestion)}"
        else:
            yield from self.wrapped(entry.suggestion and f"Try: {entry.suggestion}", "  ", 3)

    def _rest(self, entries: Sequence[summary.Entry]) -> list[str]:
        groups: dict[str, dict[str, int]] = {}
        for entry in entries:
            counts, cause = groups.setdefault(entry.label, {}), entry.causes[0]
            counts[cause.source_op] = counts.get(cause.source_op, 0) + len(cause.nodes)
        named = (f"{how}: {summary.listed([f'{n:,} {op}' for op, n in ops.items()])}" for how, ops in groups.items())
        return self.wrapped(f"{len(entries)} more, which --all shows: {'; '.join(named)}.", most=2) if entries else []

    def _styled(self, text: str, style: int) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if style and self._is_coloured else text


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 3]}..."
