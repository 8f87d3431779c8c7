"""NumPy's .npz files, which are ZIP archives of .npy files, and `load` for either kind."""

import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Self

from numpy.lib.format import MAGIC_PREFIX

from .._conversion import asarray
from .._core import Array, _call_as
from .._types import DeviceLike, DTypeLike, QueueLike, UsmType
from . import files
from .files import File
from .npy import read_array, save

__all__ = ["load", "savez", "savez_compressed"]


class Archive(Mapping[str, Array]):
    """The arrays of a .npz file by name. Each is read when it is asked for."""

    def __init__(self, file: Any, read: Callable[[File], Array]) -> None:
        try:
            self.zip, self._read = zipfile.ZipFile(file), read
        except zipfile.BadZipFile as error:
            raise ValueError(f"the archive cannot be read ({error}); copy or write it again") from None
        self._members = {name.removesuffix(".npy"): name for name in self.zip.namelist()}
        self.files = list(self._members)

    def __getitem__(self, name: str) -> Array:
        if name.removesuffix(".npy") not in self._members:
            raise KeyError(f"the archive has no {name!r}, only {self.files}")
        with self.zip.open(self._members[name.removesuffix(".npy")]) as member:
            array: Array = _call_as("load", self._read, (member,), {})
            return array

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        self.zip.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_saved(path: str) -> str:
    """A program for NumPy counts on `save` to add .npy to a name, which ours does not."""
    bare = path.removesuffix(".npy")
    if bare == path or not os.path.isfile(bare):
        return path
    if not os.path.exists(path):
        return bare
    if os.path.getmtime(bare) > os.path.getmtime(path):
        with open(bare, "rb") as other:
            if other.read(len(MAGIC_PREFIX)) == MAGIC_PREFIX:
                raise ValueError(
                    f"{path!r} is older than the array in {bare!r}, since save adds no suffix; "
                    "give save the whole name, and delete or rename one of the two"
                )
    return path


def load(
    file: File,
    /,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    sycl_queue: QueueLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    allow_pickle: bool = False,
) -> Any:
    """The array in a .npy file, or a mapping of those in a .npz file, given by its path or as a binary file.

    A binary .npy file is left at the array's end. With `dtype` arrays are cast on the way, which a device
    without double precision needs for doubles.
    """
    if isinstance(file, str | os.PathLike):
        file = _as_saved(os.fspath(file))
    read = partial(read_array, device=device, usm_type=usm_type, sycl_queue=sycl_queue, dtype=dtype)
    with files.reading(file) as stream:
        is_archive = False
        if getattr(stream, "seekable", bool)():
            start = stream.tell()
            is_archive = files.read(stream, 2) == b"PK"
            stream.seek(start)
        return Archive(file, read) if is_archive else read(stream)


def _write_archive(file: File, unnamed: tuple[Any, ...], named: dict[str, Any], compression: int) -> None:
    arrays = {f"arr_{i}": x for i, x in enumerate(unnamed)}
    if clash := arrays.keys() & named.keys():
        raise ValueError(f"{min(clash)} is also the name of an unnamed array; choose another")
    with (
        files.writing(files.with_suffix(file, ".npz")) as stream,
        zipfile.ZipFile(stream, "w", compression) as archive,
    ):
        for name, x in (named | arrays).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                save(member, asarray(x))


def savez(file: File, /, *arrays: Any, allow_pickle: bool = False, **named: Any) -> None:
    """Write arrays to a .npz file, under their keywords or as arr_0, arr_1 and so on.

    A path gets that suffix, and is kept safe as by `save`.
    """
    _write_archive(file, arrays, named, zipfile.ZIP_STORED)


def savez_compressed(file: File, /, *arrays: Any, allow_pickle: bool = False, **named: Any) -> None:
    """`savez` with compression."""
    _write_archive(file, arrays, named, zipfile.ZIP_DEFLATED)
