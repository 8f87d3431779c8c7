"""Sorting functions."""

from typing import Literal, NamedTuple

from . import _core
from ._core import Array

__all__ = ["argsort", "sort", "top_k"]


class TopK(NamedTuple):
    """The result of top_k."""

    values: Array
    indices: Array


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x` along an axis. The sort is always stable, and NaNs come last."""
    return _core._argsort(x, axis, descending)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy of `x` along an axis. The sort is always stable, and NaNs come last."""
    return _core._sort(x, axis, descending)


def top_k(x: Array, k: int, /, *, axis: int = -1, mode: Literal["largest", "smallest"] = "largest") -> TopK:
    """The `k` largest or smallest values along an axis, in sorted order, and their indices.

    As in `sort`, NaNs come last in either mode.
    """
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: mode is {mode!r}; use one of 'largest', 'smallest'")
    return TopK(*_core._top_k(x, k, axis, mode == "largest"))
