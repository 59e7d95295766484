"""Finds where an answer changes, in few questions."""

import struct
from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from math import isqrt


def last_true(holds: Callable[[int], bool], good: int, bad: int, hints: Iterable[int] = ()) -> int:
    """A number for which `holds` is true while it is false for the next one toward `bad`. Neither end is tried.

    Each hint is tried with its neighbour, so a right one takes two tries.
    """
    step = 1 if bad > good else -1
    waiting = [each for hint in hints for each in (hint, hint + step)]
    tried_ends = False
    while abs(bad - good) > 1:
        low, high = sorted((good, bad))
        waiting = [each for each in waiting if low < each < high]
        if not waiting and not tried_ends and 16 < high - low <= abs(low):
            # Most limits are a power of two, or one less.
            waiting, tried_ends = [low + 1, high - 1], True
        middle = waiting.pop(0) if waiting else _middle(low, high)
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


def _middle(low: int, high: int) -> int:
    """A power of two while the ends are of different magnitudes."""
    if high <= 0:
        return -_middle(-high, -low)
    power = 1 << (isqrt(max(low, 1) * high).bit_length() - 1)
    return next((each for each in (0, power, 2 * power) if low < each < high), (low + high) // 2)


def ordinal(value: float) -> int:
    """Neighbouring floats get neighbouring integers."""
    bits: int = struct.unpack("<q", struct.pack("<d", abs(value)))[0]
    return -bits if value < 0 else bits


def from_ordinal(number: int) -> float:
    value: float = struct.unpack("<d", struct.pack("<q", abs(number)))[0]
    return -value if number < 0 else value


def roundest(one: float, other: float) -> float:
    """The number with the fewest digits from `one` to `other`, both included. Of integers, an integer."""
    low, high = sorted((one, other))
    if low <= 0 <= high:
        return 0 * abs(low)
    if isinstance(one, int) and 0 < low <= (power := 1 << int(abs(high)).bit_length() - 1):
        return power
    for digits in range(17):
        for end, rounding in ((low, ROUND_CEILING), (high, ROUND_FLOOR)):
            exact = Decimal(repr(end))
            candidate = type(one)(exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits), rounding))
            if low <= candidate <= high:
                return candidate
    return one
