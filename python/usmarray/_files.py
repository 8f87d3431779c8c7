"""Binary files, given by path or already open."""

import errno
import io
import os
import shutil
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

type File = str | os.PathLike[str] | IO[bytes] | io.BufferedIOBase


@contextmanager
def reading(file: File) -> Iterator[IO[bytes]]:
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            yield stream
    else:
        yield _binary(file, "read")


@contextmanager
def writing(file: File) -> Iterator[IO[bytes]]:
    """A path gets its new contents only when the block has ended well and they are on the disk."""
    if not isinstance(file, str | os.PathLike):
        yield _binary(file, "write")
    elif os.path.exists(file) and not (os.path.isfile(file) and os.access(file, os.W_OK)):
        with open(file, "wb") as stream:  # a pipe or a device; for anything else this raises the right error
            yield stream
    else:
        with _replacing(Path(file).resolve()) as stream:
            yield stream


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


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
