"""The hint that follows an unknown name in any error message."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20
_LONGEST_QUOTED = 80


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Says that `name` is no known `what`, with the nearest valid spelling or else the valid names."""
    name = name[:_LONGEST_QUOTED]
    by_folded = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), by_folded, n=1, cutoff=0.6 if len(by_folded) <= _MOST_LISTED else 0.0)
    if close:
        return f"unknown {what} {name!r}; did you mean {by_folded[close[0]]!r}?"
    return f"unknown {what} {name!r}; expected {', '.join(by_folded.values()) or 'none here'}"
