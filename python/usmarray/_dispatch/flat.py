"""`Array.flat`."""

from collections.abc import Iterator, Sequence
from typing import Any

import usmarray as xp

from .._core import Array
from .._numpy.rules import beside


class Flat(Sequence[Array]):
    """The elements of an array in C order, to read and to write."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return iter(xp.reshape(self.base, -1))

    def copy(self) -> Array:
        return xp.reshape(self.base, -1, copy=True)

    def __eq__(self, other: Any) -> Array:  # type: ignore[override]
        return xp.equal(self[...], other)

    def __ne__(self, other: Any) -> Array:  # type: ignore[override]
        return xp.not_equal(self[...], other)

    def __lt__(self, other: Any) -> Array:
        return xp.less(self[...], other)

    def __le__(self, other: Any) -> Array:
        return xp.less_equal(self[...], other)

    def __gt__(self, other: Any) -> Array:
        return xp.greater(self[...], other)

    def __ge__(self, other: Any) -> Array:
        return xp.greater_equal(self[...], other)

    def _positions(self, key: Any) -> Array:
        if isinstance(key, slice) or key is ...:
            return xp.arange(*(slice(None) if key is ... else key).indices(len(self)), **beside(self.base))
        if isinstance(key, int) and -len(self) <= key < len(self):
            return xp.full((), key % len(self), **beside(self.base))
        return xp.arange(len(self), **beside(self.base))[key]

    def __getitem__(self, key: Any) -> Any:
        if self.base.flags.c_contiguous:
            return xp.copy(xp.reshape(self.base, -1)[key])
        return xp.take(self.base, self._positions(key), mode="clip")

    def __setitem__(self, key: Any, values: Any) -> None:
        """The values start over if they run out."""
        self.base.put(self._positions(key), values, "clip")
