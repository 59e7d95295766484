"""Words a review for a terminal and for GitHub's annotations."""

from opmatrix.generate.doxygen.statement import Entries, Statement
from opmatrix.generate.doxygen.survey import Counts
from opmatrix.generate.doxygen.tables import ABSENT
from opmatrix.spelling import printable


def _message(statement: Statement) -> str:
    subject = " ".join(filter(None, [statement.owner, statement.parameter or statement.kind]))
    if statement.is_unchecked:
        return f"{statement.status.replace('_', ' ')}: {subject}: {statement.reason}"
    sides = {
        "promised but refused": statement.promised_but_refused,
        "supported but missing": statement.supported_but_missing,
        "could also name": statement.undocumented,
    }
    drift = "; ".join(f"{label}: {listed(entries)}" for label, entries in sides.items() if entries)
    return f"{subject} ({', '.join(statement.operators)}): {drift}" + f"; {statement.reason}" * bool(statement.reason)


def text_line(statement: Statement) -> str:
    """Control characters from a source or its name are shown escaped."""
    # On GitHub Actions, a line that starts with :: would be a command.
    line = "./" * statement.file.lstrip().startswith("::") + f"{statement.file}:{statement.line}: {_message(statement)}"
    return printable(line)


def annotation(statement: Statement) -> str:
    """A workflow command, which GitHub Actions shows on the line in a pull request."""
    file = _escaped(statement.file, "%\r\n:,")
    return f"::error file={file},line={statement.line},title=opmatrix doxygen::{_escaped(_message(statement), '%')}"


def summary(counts: Counts, target: str, corrected: bool) -> str:
    others = {
        "extended with undocumented types" if corrected else "could name undocumented types": counts.offered,
        "exempt": counts.exempt,
        "in the baseline": counts.known,
    }
    return (
        f"{target}: {counts.checked} of {counts.found} phrases and tables checked, "
        f"{counts.drifted} {'corrected' if corrected else 'drifted'}; "
        f"{counts.unbound} unbound, {counts.unreadable} unreadable, {counts.no_data} with no data"
        f"{''.join(f'; {count} {words}' for words, count in others.items() if count)}."
    )


def listed(entries: Entries) -> str:
    return ", ".join(
        entry if isinstance(entry, str) else f"({', '.join(dtype or ABSENT for dtype in entry)})" for entry in entries
    )


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in text)
