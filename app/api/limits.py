"""Refuses what is past a limit, and says which setting raises it."""

from collections.abc import Iterable

from opmatrix.api.settings import Settings, flag
from opmatrix.api.worker.errors import TooLargeError
from opmatrix.validation.tensor import Tensor


def check_limit(settings: Settings, setting: str, amount: int, seen: str) -> None:
    """`seen` says what was seen, with {} for the amount."""
    if amount > (limit := getattr(settings, setting)):
        raise TooLargeError(f"{seen.format(amount)}, and the limit is {limit} ({flag(setting)})")


def check_run(settings: Settings, tensors: Iterable[Tensor], work: int = 0) -> None:
    check_limit(settings, "max_elements", _elements(tensors), "the run's tensors have {} elements")
    check_limit(settings, "max_work", work, "the run would take about {} operations")


def check_json_answer(settings: Settings, tensors: Iterable[Tensor]) -> int:
    """Gives the number of elements."""
    seen = "the answer is too large for JSON, so ask for binary: it has {} elements"
    check_limit(settings, "max_json_elements", elements := _elements(tensors), seen)
    return elements


def check_json_size(settings: Settings, size: int) -> None:
    """For JSON that is part of a binary body."""
    check_limit(settings, "max_json_bytes", size, "the JSON has {} bytes")


def _elements(tensors: Iterable[Tensor]) -> int:
    return sum([tensor.size for tensor in tensors])
