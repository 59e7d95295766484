"""Where an installed release stands among a matrix's targets."""

from collections.abc import Iterable

from opmatrix.matrix.model import release_of


def nearest_release(family: str, target: str, targets: Iterable[str]) -> str | None:
    """Of that family, the last whose version is no later than the target's, or else the first."""
    return next(iter(neighbours(family, target, targets)), None)


def neighbours(family: str, target: str, targets: Iterable[str]) -> list[str]:
    """Of that family, the target's own release, or else the last before it and the first after it, where they exist."""
    known = sorted((each for each in targets if version_of(each) and family_of(each) == family), key=version_of)
    later = [each for each in known if version_of(each) > version_of(target)]
    last = [each for each in known if each not in later][-1:]
    return last if last and version_of(last[0]) == version_of(target) else last + later[:1]


def family_of(target: str) -> str:
    return (release_of(target) or (target, []))[0]


def version_of(target: str) -> list[int]:
    return (release_of(target) or (target, []))[1]
