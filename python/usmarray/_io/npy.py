"""NumPy's .npy files. The elements pass through the host a block at a time."""

import io
import math
from collections.abc import Iterator
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from .._conversion import asarray, to_numpy
from .._core import Array, empty
from .._types import DeviceLike, DType, DTypeLike, QueueLike, UsmType
from . import files
from .files import File

__all__ = ["save"]

_BLOCK = 16 << 20  # bytes
_LONGEST_HEADER = 10_000  # NumPy's own limit
_LENGTH_FIELD = {(1, 0): 2, (2, 0): 4, (3, 0): 4}  # its bytes, by version of the format


def save(file: File, x: Array, /, allow_pickle: bool = False) -> None:
    """Write `x` in NumPy's .npy format, to a binary file or to exactly the path that is given.

    A file at that path stays as it was until the new contents are complete. It then gets them in place, so
    its links, its owner and whoever has it open stay with it.
    """
    is_fortran = x.flags.f_contiguous and not x.flags.c_contiguous
    descr = x.dtype.name if x.dtype.kind == "V" else x.dtype.str
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": descr, "fortran_order": is_fortran, "shape": x.shape})
    with files.writing(file) as stream:
        files.write(stream, header.getvalue())
        for block in _blocks(x.T if is_fortran else x):
            files.write(stream, to_numpy(block, copy=True).reshape(-1).view(np.uint8).data)


def read_array(
    file: File,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
    dtype: DTypeLike | None = None,
) -> Array:
    """A binary file is left at the end of the array."""
    with files.reading(file) as stream:
        name = repr(stream.name) if getattr(stream, "name", "") else "the file"
        shape, is_fortran, stored = _read_header(stream, name)
        needed, left = math.prod(shape) * stored.itemsize, files.bytes_left(stream)
        if left is not None and left < needed:
            raise _truncated(name, f"has {left} of its {needed} bytes of data")

        like = asarray(np.empty(0, stored), dtype, device=device, usm_type=usm_type, sycl_queue=sycl_queue)
        x = empty(
            shape, like.dtype, order="F" if is_fortran else "C", device=like.device, usm_type=like.usm_type
        )
        for block in _blocks(x.T if is_fortran else x):
            data = _read(
                stream, block.size * stored.itemsize, name, f"ends within its {needed} bytes of data"
            )
            block[...] = np.frombuffer(data, stored).reshape(block.shape)
        return x


def _blocks(x: Array) -> Iterator[Array]:
    """Views of at most _BLOCK bytes that cover `x` in C order."""
    if x.nbytes <= _BLOCK:
        yield x
    elif rows := _BLOCK // (x.nbytes // len(x)):
        yield from (x[start : start + rows] for start in range(0, len(x), rows))
    else:
        for row in range(len(x)):
            yield from _blocks(x[row, ...])


def _truncated(name: str, how: str) -> ValueError:
    return ValueError(f"{name} is truncated: it {how}; copy or write it again")


def _read(stream: IO[bytes], size: int, name: str, how: str = "ends within its header") -> bytes:
    try:
        data = files.read(stream, size)
    except EOFError:  # a compressed stream's way to say so
        data = b""
    if len(data) < size:
        raise _truncated(name, how)
    return data


def _read_header(stream: IO[bytes], name: str) -> tuple[tuple[int, ...], bool, DType]:
    magic = files.read(stream, len(npy.MAGIC_PREFIX))
    if magic.startswith(b"PK"):
        raise ValueError(
            f"{name} is an archive such as .npz, in a stream that cannot seek; "
            "read it into an io.BytesIO first"
        )
    if not npy.MAGIC_PREFIX.startswith(magic):
        raise ValueError(f"{name} is not in the .npy format: it starts with {magic!r}; write it with save")
    major, minor = _read(stream, 2, name)
    if (major, minor) not in _LENGTH_FIELD:
        raise ValueError(f"{name} is in format {major}.{minor}; write it in one from 1.0 to 3.0")
    length = int.from_bytes(_read(stream, _LENGTH_FIELD[major, minor], name), "little")
    if length > _LONGEST_HEADER:
        raise ValueError(f"{name} has a header of {length} bytes, too long for numbers; try numpy.load")

    # NumPy describes bfloat16 as "<V2", and two bytes of no type as "|V2".
    text = _read(stream, length, name).replace(b"'<V2'", b"'bfloat16'")
    try:  # The versions differ only in the length field and in how the names of fields are encoded.
        shape, is_fortran, dtype = npy.read_array_header_2_0(
            io.BytesIO(len(text).to_bytes(4, "little") + text)
        )
    except (IndexError, RecursionError, SyntaxError, TokenError, TypeError, ValueError) as error:
        raise ValueError(f"{name} has a header that cannot be read ({error}); write it again") from None
    if dtype.hasobject:
        raise ValueError(f"{name} holds pickled Python objects; if you trust it, convert it with numpy.load")
    if any(extent < 0 for extent in shape):
        raise ValueError(f"{name} has the impossible shape {shape}; write it again")
    return shape, is_fortran, dtype
