"""Where an installed release stands among a matrix's targets."""

from collections.abc import Iterable

from opmatrix.matrix.model import release_of


def nearest_release(family: str, target: str, targets: Iterable[str]) -> str | None:
    """Of that family, the last whose version is no later than the target's, or else the first."""
    known = sorted((release[1], each) for each in targets if (release := release_of(each)) and release[0] == family)
    earlier = [each for each in known if each[0] <= version_of(target)]
    return (earlier[-1] if earlier else known[0])[1] if known else None


def family_of(target: str) -> str:
    return (release_of(target) or (target, []))[0]


def version_of(target: str) -> list[int]:
    return (release_of(target) or (target, []))[1]
