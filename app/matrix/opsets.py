"""Ranges of operator set versions, as files write them: 7, 7-12 and 13+."""

import re
from collections.abc import Iterable
from itertools import pairwise

ENDLESS = 1 << 31
EVERY_OPSET = range(1, ENDLESS)
_WRITTEN = re.compile(r"([1-9][0-9]{0,5})(?:(\+)|-([1-9][0-9]{0,5}))?")


def read_opsets(written: object) -> range | None:
    """None if it is no range."""
    if not (match := _WRITTEN.fullmatch(str(written))):
        return None
    first, endless, last = match.groups()
    return range(int(first), ENDLESS if endless else int(last or first) + 1) or None


def spelled(opsets: range) -> str:
    if not opsets:
        return ""
    if opsets.stop == ENDLESS:
        return f"{opsets.start}+"
    return f"{opsets.start}-{opsets[-1]}" if len(opsets) > 1 else str(opsets.start)


def spelled_together(ranges: Iterable[range]) -> str:
    """With neighbours joined: "7-12, 14+"."""
    joined: list[range] = []
    for each in sorted(ranges, key=lambda each: each.start):
        if joined and each.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, each.stop))
        else:
            joined.append(each)
    return ", ".join(map(spelled, joined))


def spans(ranges: Iterable[range]) -> list[range]:
    """The stretches in which none of the ranges starts or ends."""
    ends = sorted({end for each in ranges if each for end in (each.start, each.stop)})
    return [range(start, stop) for start, stop in pairwise(ends)]
