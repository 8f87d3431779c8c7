"""Set functions."""

from typing import NamedTuple

from . import _core
from ._core import Array
from ._types import Operand

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


class UniqueAll(NamedTuple):
    """The result of unique_all."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """The result of unique_counts."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """The result of unique_inverse."""

    values: Array
    inverse_indices: Array


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Whether each of `x1` occurs in `x2`, or with `invert` whether it does not."""
    return _core._isin(x1, x2, invert)


def unique_all(x: Array, /) -> UniqueAll:
    """The unique values, where each first occurs, which of them each element is, and their counts."""
    return UniqueAll(*_core._unique_all(x))


def unique_counts(x: Array, /) -> UniqueCounts:
    """The unique values, and how often each occurs."""
    return UniqueCounts(*_core._unique_counts(x))


def unique_inverse(x: Array, /) -> UniqueInverse:
    """The unique values, and which of them each element is."""
    return UniqueInverse(*_core._unique_inverse(x))


def unique_values(x: Array, /) -> Array:
    """The unique values, sorted. Every NaN is one of its own."""
    return _core._unique_values(x)
