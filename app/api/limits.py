"""The refusal of what is past a limit. `limits` is the settings, or the worker's share of them."""

from collections.abc import Iterable

from opmatrix.api.errors import TooLargeError
from opmatrix.compiler.steps import Graph
from opmatrix.kernels.work import estimated_work
from opmatrix.validation.tensor import Tensor


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def check_limit(limits: object, setting: str, amount: int, seen: str) -> None:
    """`seen` says what was seen, with {} for the amount."""
    if amount > (limit := getattr(limits, setting)):
        raise TooLargeError(f"{seen.format(amount)}, and the limit is {limit} ({flag(setting)})")


def check_run(limits: object, tensors: Iterable[Tensor], work: int = 0) -> None:
    check_limit(limits, "max_elements", sum(tensor.size for tensor in tensors), "the run's tensors have {} elements")
    check_limit(limits, "max_work", work, "the run would take about {} operations")


def check_graph(limits: object, graph: Graph) -> None:
    for step in graph.steps:
        check_run(limits, (*step.call.inputs.values(), *step.call.outputs.values()))
    check_run(limits, (), sum(estimated_work(step.call) for step in graph.giving(graph.outputs).steps))


def check_json_answer(limits: object, tensors: Iterable[Tensor]) -> int:
    """Gives the number of elements."""
    seen = "the answer is too large for JSON, so ask for binary: it has {} elements"
    check_limit(limits, "max_json_elements", elements := sum(tensor.size for tensor in tensors), seen)
    return elements


def check_json_size(limits: object, size: int) -> None:
    """For JSON that is part of a binary body."""
    check_limit(limits, "max_json_bytes", size, "the JSON has {} bytes")
