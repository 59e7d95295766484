"""How names from outside appear in messages."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

_MOST_LISTED = 20
_LONGEST_QUOTED = 80


def printable(line: str) -> str:
    """Names come from files and servers, and must not drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def unknown(what: str, name: str, known: Iterable[str], may_be_misspelt: bool = True) -> str:
    """Says that `name` is no known `what`, with the nearest valid spelling or else the valid names."""
    name = name[:_LONGEST_QUOTED]
    by_folded = {candidate.lower(): candidate for candidate in known}
    folded = name.lower()
    close = get_close_matches(folded, by_folded, cutoff=0.6 if len(by_folded) <= _MOST_LISTED else 0.3)
    if close and may_be_misspelt:
        # Of names that are as near, one that starts alike is the likelier.
        nearest = max(close, key=lambda each: (SequenceMatcher(None, each, folded).ratio(), each[:1] == folded[:1]))
        return f"unknown {what} {name!r}; did you mean {by_folded[nearest]!r}?"
    return f"unknown {what} {name!r}; expected {', '.join(by_folded.values()) or 'none here'}"


def invalid_choice(what: str, name: str, choices: Iterable[str]) -> str:
    """As `unknown`, and always with the valid choices."""
    valid = list(choices)
    problem = unknown(what, name, valid)
    return f"{problem} Expected {', '.join(valid)}" if problem.endswith("?") else problem
