"""A mapping whose values are built when first asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from threading import RLock
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")
# Builders share their matrix's state. One lock for all keeps a matrix fit to be pickled.
_building = RLock()


class OnDemand(Mapping[_K, _V]):
    def __init__(self, keys: Iterable[_K], build: Callable[[_K], _V]) -> None:
        self._keys, self._build = dict.fromkeys(keys), build
        self._built: dict[_K, _V] = {}

    def __getitem__(self, key: _K) -> _V:
        if key not in self._built:
            if key not in self._keys:
                raise KeyError(key)
            with _building:
                if key not in self._built:
                    self._built[key] = self._build(key)
        return self._built[key]

    def __reduce__(self) -> tuple[object, ...]:
        """Without the values, which another thread may be adding to."""
        return OnDemand, (self._keys, self._build)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[_K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
