"""Searches the neighbourhood of a refused config for configs that pass."""

from collections.abc import Callable, Mapping
from typing import Any

from opmatrix.matrix.model import Operator
from opmatrix.validation.python_prelude import Failure, Result
from opmatrix.validation.repairs import Arguments, Repairs
from opmatrix.validation.verdict import Suggestion

MOST_SUGGESTIONS = 3
_MOST_CHANGES = 4
_MOST_ATTEMPTS = 40

Evaluate = Callable[[str, Mapping[str, Any]], Result]
# Whether, for a config on the first target, the second may be suggested.
Offers = Callable[[str, str], bool]


def any_target(target: str, other: str) -> bool:
    return True


def suggest(
    repairs: Repairs,
    operator: Operator,
    target: str,
    arguments: Arguments,
    failures: list[Failure],
    evaluate: Evaluate,
    offers: Offers,
) -> list[Suggestion]:
    """Repairs the first failure in each known way, and then whatever is left.

    Those that keep every value come first, and then those with the fewest changes. One with a known fault
    is a last resort, and names it.
    """
    keeping: list[Suggestion] = []
    lossy: list[Suggestion] = []
    faulty: list[Suggestion] = []
    pending: list[tuple[Arguments, list[Failure], tuple[str, ...], bool]] = [(arguments, failures, (), False)]
    tried = [arguments]
    while pending:
        current, remaining, changes, was_lossy = pending.pop(0)
        if changes and (keeping or (lossy and was_lossy)):
            continue
        for change, repaired, is_lossy in repairs.of(remaining[0], current):
            is_lossy |= was_lossy
            if len(tried) > _MOST_ATTEMPTS or len(keeping) + len(lossy) * is_lossy >= MOST_SUGGESTIONS:
                break
            if repaired in tried:
                continue
            tried.append(repaired)
            left, warnings, _ = evaluate(target, repaired)
            if faults := [each.rule for each in warnings if any(each.rule == fault.id for fault in operator.warnings)]:
                words = " ".join([*changes, change, f"It then has the known fault {faults[0]}."])
                faulty.append(Suggestion(words, _config(operator, target, repaired)))
            elif not left:
                suggestion = Suggestion(" ".join([*changes, change]), _config(operator, target, repaired))
                (lossy if is_lossy else keeping).append(suggestion)
            elif len(changes) + 1 < _MOST_CHANGES and _cause(remaining[0]) not in map(_cause, left):
                pending.append((repaired, left, (*changes, change), is_lossy))
    found = [*keeping, *lossy][:MOST_SUGGESTIONS]
    if not found:
        # A later release is a smaller step than another back end, and the first target is this service's own.
        names = list(operator.rows)
        for other in [*names[names.index(target) + 1 :], *names[: min(1, names.index(target))]]:
            if offers(target, other) and not evaluate(other, arguments).failures:
                return [Suggestion(f"Use the target {other}.", _config(operator, other, arguments)), *faulty[:1]]
    return found or faulty[:MOST_SUGGESTIONS]


def _cause(failure: Failure) -> tuple[str, str]:
    return failure.rule, failure.field


def _config(operator: Operator, target: str, arguments: Arguments) -> dict[str, Any]:
    config: dict[str, Any] = {"op": operator.name, "target": target}
    sections = (("inputs", operator.inputs), ("outputs", operator.outputs), ("attrs", operator.attrs.values()))
    for section, members in sections:
        stated = config[section] = {}
        for member in members:
            if (value := arguments.get(member.name)) is not None:
                stated[member.name] = value
    if "capabilities" in arguments:
        config["capabilities"] = arguments["capabilities"]
    return config
