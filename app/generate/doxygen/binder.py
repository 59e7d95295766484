"""Finds the binding of a comment, and tells one back end's files from another's."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache, lru_cache
from pathlib import Path

from opmatrix.generate.doxygen.support import Support
from opmatrix.matrix.model import Binding, Matrix


class Binder:
    def __init__(self, matrix: Matrix, target: str) -> None:
        bindings = matrix.bindings
        self._own = [each for each in bindings if target in each.targets]
        own_folders = {folder for each in self._own for folder in each.folders}
        self._foreign = [each for each in bindings if each.folders and own_folders.isdisjoint(each.folders)]
        self._own_folders = _under(own_folders)
        self._foreign_folders = _under({folder for each in self._foreign for folder in each.folders})
        self._support = cache(lambda index: Support(matrix, self._own[index], target))
        self._index = lru_cache(4096)(self._first)

    def support(self, class_name: str, function: str, path: str) -> Support | None:
        index = self._index(class_name, function, path)
        return None if index is None else self._support(index)

    def is_foreign(self, class_name: str, function: str, path: str) -> bool:
        """Whether another back end binds it, as it does half of a page that lists both."""
        return any(_binds(each, class_name, function, path) for each in self._foreign)

    def is_foreign_file(self, path: Path) -> bool:
        place = path.resolve().as_posix()
        return bool(self._foreign_folders.match(place)) and not self._own_folders.match(place)

    def _first(self, class_name: str, function: str, file: str) -> int | None:
        return next((at for at, each in enumerate(self._own) if _binds(each, class_name, function, file)), None)


def _binds(binding: Binding, class_name: str, function: str, file: str) -> bool:
    names = _any_of(binding.names)
    is_named = names.match(class_name or function) or (
        "::" in names.pattern and names.match(f"{class_name}::{function}")
    )
    return bool(is_named) and (not binding.files or any(map(Path(file).absolute().match, binding.files)))


@lru_cache(4096)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def _under(folders: Iterable[str]) -> re.Pattern[str]:
    return _any_of(tuple(f"*/{folder.strip('/')}/*" for folder in folders) or ("",))
