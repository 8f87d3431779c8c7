"""The types of arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Literal, Protocol, SupportsIndex, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._core import Array, Device, Queue

__all__ = ["DTypeLike"]


class SyclQueue(Protocol):
    """A queue of dpctl."""

    def _get_capsule(self) -> object: ...


class SyclDevice(Protocol):
    """A device of dpctl or of dpctl.tensor."""

    def print_device_info(self) -> None: ...


type DType = np.dtype[Any]
type Scalar = bool | int | float | complex | np.generic
type Operand = Array | Scalar
type ArrayLike = Operand | Sequence[Any]
type Target = Array  # which is written to, so that no list may stand for it
type QueueLike = Queue | SyclQueue
type DeviceLike = Device | QueueLike | SyclDevice | str
type UsmType = Literal["device", "shared", "host"]
type Order = Literal["C", "F", "A", "K"]
type Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
type IndexMode = Literal["raise", "clip", "wrap"]
type Ints = int | Sequence[int]
type Index = SupportsIndex | slice | EllipsisType | Array | NDArray[Any] | list[Any] | None
type Subscript = Index | tuple[Index, ...]


class Placement(TypedDict, total=False):
    """Where a new array goes."""

    device: DeviceLike | None
    usm_type: UsmType | None


class Options(TypedDict):
    """The keywords that describe a new array."""

    dtype: DTypeLike | None
    device: DeviceLike | None
    usm_type: UsmType | None
    sycl_queue: QueueLike | None
    order: Order
