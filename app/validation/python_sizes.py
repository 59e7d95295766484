"""What generated Python adds for operators whose sizes may be 0 or symbolic. It needs only the standard library."""

import itertools as _itertools
from collections.abc import Callable as _Callable
from typing import Any as _Any
from typing import NoReturn as _NoReturn


class _UndecidedError(LookupError):
    pass


class _Size:
    """A size that is not known. It equals one of the same symbol, and arithmetic on it gives another."""

    def __init__(self, symbol: object = None) -> None:
        self.symbol = symbol

    def _undecided(self, *_: object) -> _NoReturn:
        raise _UndecidedError

    def _another(self, *_: object) -> "_Size":
        return _Size()

    def __eq__(self, other: object) -> bool:
        return _is_same(self, other) or self._undecided()

    def __mul__(self, other: object) -> object:
        return 0 if _is_same(other, 0) else self if _is_same(other, 1) else _Size()

    def __add__(self, other: object) -> "_Size":
        return self if _is_same(other, 0) else _Size()

    def __str__(self) -> str:
        return self.symbol if isinstance(self.symbol, str) else "?"

    __rmul__, __radd__, __sub__ = __mul__, __add__, __add__
    __rsub__ = __neg__ = __abs__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _another
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __float__ = __hash__ = _undecided


def _is_same(left: object, right: object) -> bool:
    """Whether two sizes surely are."""
    if isinstance(left, _Size) and isinstance(right, _Size):
        return left is right or (left.symbol is not None and left.symbol == right.symbol)
    return isinstance(left, int) and isinstance(right, int) and left == right


def _settled(condition: _Callable[[], object], otherwise: bool) -> bool:
    try:
        return bool(condition())
    except _UndecidedError:
        return otherwise


def _sizes(tensor: _Any) -> _Any:
    if tensor.shape is None:
        raise _UndecidedError
    sizes = enumerate(tensor.shape)
    return tuple([size if isinstance(size, int) else _Size(size or (id(tensor), axis)) for axis, size in sizes])


def _data(tensor: _Any) -> _Any:
    return () if 0 in (tensor.shape or ()) else tensor.data


def _is_static(tensor: _Any) -> bool:
    return tensor.shape is not None and all(isinstance(size, int) for size in tensor.shape)


def _clash(left: _Any, right: _Any) -> bool:
    """Whether two sizes, shapes or lists of shapes surely differ."""
    if isinstance(left, tuple):
        return len(left) != len(right) or any(map(_clash, left, right))
    return isinstance(left, int) and isinstance(right, int) and left != right


def _same_sizes(left: _Any, right: _Any) -> bool:
    return not _clash(left, right) and bool(left == right)


def _pairs_from_end(left: _Any, right: _Any) -> list[tuple[_Any, _Any]]:
    return list(_itertools.zip_longest(left[::-1], right[::-1], fillvalue=1))


def _broadcastable_sizes(left: _Any, right: _Any) -> bool:
    stretched = [(a, b) for a, b in _pairs_from_end(left, right) if not (_is_same(a, 1) or _is_same(b, 1))]
    return _same_sizes(tuple(a for a, _ in stretched), tuple(b for _, b in stretched))


def _broadcast_sizes(left: _Any, right: _Any) -> _Any:
    def wider(a: _Any, b: _Any) -> _Any:
        if _is_same(a, 1) or _is_same(b, 1) or _is_same(a, b):
            return b if _is_same(a, 1) else a
        return max([size for size in (a, b) if isinstance(size, int)], default=_Size())

    return tuple([wider(a, b) for a, b in _pairs_from_end(left, right)][::-1])


def _as_stated(inferred: _Any, stated: _Any) -> _Any:
    """A size, a shape or a list of shapes in a config's form. What is stated fills in what cannot be inferred."""
    if isinstance(inferred, tuple):
        return tuple(map(_as_stated, inferred, stated or [None] * len(inferred)))
    if isinstance(inferred, int) or isinstance(stated, int | str):
        return inferred if isinstance(inferred, int) else stated
    return inferred.symbol if isinstance(inferred.symbol, str) else None


def _symbols(*operands: _Any) -> str:
    """A sentence that names those in the operands' shapes, if there are any."""
    tensors = [each for one in operands if one is not None for each in ([one] if hasattr(one, "shape") else one)]
    names = dict.fromkeys(size for each in tensors for size in each.shape or () if size and isinstance(size, str))
    return f" Symbols: {', '.join(names)}." if names else ""
