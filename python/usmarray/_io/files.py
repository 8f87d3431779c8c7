"""Binary files, given by path or already open."""

import errno
import fcntl
import io
import os
import struct
import tempfile
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

type File = str | os.PathLike[str] | IO[bytes] | io.BufferedIOBase

_PIECE = 1 << 20  # bytes
_F_OFD_SETLKW = 38  # missing from a Python that was built against an old C library


def with_suffix(file: File, suffix: str) -> File:
    """As NumPy completes the name of a file that it writes."""
    return (
        f"{os.fspath(file)}{suffix}"
        if isinstance(file, str | os.PathLike) and not os.fspath(file).endswith(suffix)
        else file
    )


@contextmanager
def reading(file: File) -> Iterator[IO[bytes]]:
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            _lock(stream, fcntl.F_RDLCK)
            yield stream
    else:
        yield _binary(file, "read")


@contextmanager
def writing(file: File) -> Iterator[IO[bytes]]:
    """A path gets its new contents only when the block has ended well and they are on the disk."""
    if not isinstance(file, str | os.PathLike):
        stream = _binary(file, "write")
        yield stream
        if hasattr(stream, "flush"):
            stream.flush()
    elif os.path.exists(file) and not (os.path.isfile(file) and _is_writable(file)):
        with open(file, "wb") as stream:  # a pipe or a device; for anything else this raises the right error
            yield stream
    else:
        try:
            with _drafting(Path(file)) as stream:
                yield stream
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(file)) from None


def _lock(stream: IO[bytes], kind: int) -> None:
    """Keeps other threads' and processes' saves out until `stream` is closed, if its file system has locks.

    Unlike flock, this does not wait for a flock that the caller holds on the same file.
    """
    with suppress(OSError):
        fcntl.fcntl(stream, _F_OFD_SETLKW, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0))


def _is_writable(path: str | os.PathLike[str]) -> bool:
    return os.access(path, os.W_OK, effective_ids=True)


@contextmanager
def _drafting(path: Path) -> Iterator[IO[bytes]]:
    """The draft lies beside the file if it can, where it is found if the process is killed."""
    exists, real = path.exists(), path.resolve()  # /dev/fd/N may lead to a file that has no name
    is_beside = not exists or (real.exists() and _is_writable(real.parent))
    folder = real.parent if is_beside else Path(tempfile.gettempdir())
    draft, is_needed = folder / f".{real.name[:40]}.{os.urandom(6).hex()}.part", False
    mode = 0o600 if exists else 0o666
    try:
        with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            _sync(stream)
            if not exists:
                draft.replace(real)
                return
            with open(path, "wb", buffering=0, opener=lambda name, _: os.open(name, os.O_WRONLY)) as target:
                _lock(target, fcntl.F_WRLCK)
                shared = _extend(target, stream)
                try:
                    _overwrite(target, stream, shared)
                except OSError as error:
                    is_needed = True
                    raise OSError(error.errno, f"{error.strerror}; the new contents are in {draft}") from None
                except BaseException:  # such as Ctrl-C, when the old contents are gone already
                    _overwrite(target, stream, shared)
                    raise
    finally:
        if not is_needed and draft.exists():
            draft.unlink()


def _extend(target: IO[bytes], draft: IO[bytes]) -> int:
    """Appends what `draft` has beyond the length of `target`, or nothing. Returns where that part starts.

    A full disk or quota shows here, while the old contents are whole.
    """
    length = target.seek(0, os.SEEK_END)
    size = draft.seek(0, os.SEEK_END)
    try:
        _copy(target, draft, length, size)
        _sync(target)
    except BaseException:
        target.truncate(length)
        raise
    return min(length, size)


def _overwrite(target: IO[bytes], draft: IO[bytes], stop: int) -> None:
    """The first byte is spoilt until the end, so that no reader takes half of each for a whole file."""
    target.seek(0)
    write(target, b"\0")
    _copy(target, draft, 1, stop)
    target.truncate(draft.seek(0, os.SEEK_END))
    _sync(target)
    _copy(target, draft, 0, 1)
    _sync(target)


def _copy(target: IO[bytes], source: IO[bytes], start: int, stop: int) -> None:
    source.seek(start)
    target.seek(start)
    for position in range(start, stop, _PIECE):
        write(target, source.read(min(_PIECE, stop - position)))


def _sync(stream: IO[bytes]) -> None:
    stream.flush()
    os.fsync(stream.fileno())


def _binary(file: object, method: str) -> IO[bytes]:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"expected a path or a file opened in binary mode, but got a {type(file).__name__}")
    return cast(IO[bytes], file)


def read(stream: IO[bytes], size: int) -> bytes:
    """`size` bytes, or fewer if the file ends. An unbuffered stream may give them in pieces."""
    pieces = []
    while size and (piece := stream.read(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def write(stream: IO[bytes], data: Buffer) -> None:
    """All of `data`. An unbuffered stream may take it in pieces."""
    rest = memoryview(data)
    while rest:
        taken = stream.write(rest)
        if taken is None and isinstance(stream, io.RawIOBase):
            raise BlockingIOError(
                errno.EAGAIN, "the file is non-blocking and full; use os.set_blocking on it"
            )
        rest = rest[len(rest) if taken is None else taken :]


def bytes_left(stream: IO[bytes]) -> int | None:
    """How much there is to read, if that is known without reading it."""
    is_plain = isinstance(getattr(stream, "raw", stream), io.FileIO | io.BytesIO)
    if not (is_plain and stream.seekable()):
        return None
    position, end = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(position)
    return end - position
