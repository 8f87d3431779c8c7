"""The types of arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._core import Array, Device, Queue

__all__ = ["DTypeLike"]

type DType = np.dtype[Any]
type Scalar = bool | int | float | complex | np.generic
type Operand = Array | Scalar
type DeviceLike = Device | Queue | str
type UsmType = Literal["device", "shared", "host"]
type Order = Literal["C", "F", "A", "K"]
type IndexMode = Literal["raise", "clip", "wrap"]
type Ints = int | Sequence[int]
type Index = SupportsIndex | slice | EllipsisType | Array | NDArray[Any] | list[Any] | None
type Subscript = Index | tuple[Index, ...]
