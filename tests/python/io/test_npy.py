"""save and load."""

import errno
import fcntl
import gzip
import io
import itertools
import os
import resource
import tempfile
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    DTYPES,
    EXCHANGEABLE_DTYPES,
    LAYOUTS,
    assert_matches,
    each,
    host,
    isolated,
    new,
    sample,
    values_of,
)

import usmarray as xp
import usmarray._io.files

SHAPES = [(), (0, 3), (37,), (3, 5, 7)]


@pytest.fixture(params=[16, 200, 1 << 24])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr("usmarray._io.npy._BLOCK", request.param)


def written(a, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, a, version)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + bytes(64)


@each("layout", LAYOUTS)
def test_numpy_reads_what_we_write_and_we_read_it_back(layout, any_block_size):
    for dtype, shape in itertools.product(DTYPES, SHAPES):
        x, file = new(dtype, shape, layout), io.BytesIO()
        xp.save(file, x)
        assert_matches(x, np.load(io.BytesIO(file.getvalue())))
        assert_matches(xp.load(io.BytesIO(file.getvalue())), host(x))


@each("version", [(1, 0), (2, 0), (3, 0)])
def test_we_read_all_that_numpy_writes(version):
    for dtype, shape, order, endian in itertools.product(EXCHANGEABLE_DTYPES, SHAPES, "CF", "<>"):
        a = sample(dtype, shape)
        x = xp.load(io.BytesIO(written(a.astype(dtype.newbyteorder(endian), order), version)))
        assert_matches(x, a, f"{endian}{dtype} {shape} {order}")
        assert x.flags.f_contiguous if order == "F" else x.flags.c_contiguous
    a = sample(BFLOAT16, (2, 3))
    assert_matches(xp.load(io.BytesIO(written(a, version))), a)


def test_the_keywords_and_the_defaults_place_the_array():
    data, queue = written(np.arange(3)), xp.Queue()
    x = xp.load(io.BytesIO(data), device=queue, usm_type="host")
    assert (x.sycl_queue, x.usm_type) == (queue, "host")
    with xp.defaults(usm_type="shared"):
        assert xp.load(io.BytesIO(data)).usm_type == "shared"


def test_arrays_follow_one_another_in_a_compressed_stream(tmp_path):
    with gzip.open(tmp_path / "two.gz", "wb") as file:
        xp.save(file, xp.arange(3))
        xp.save(file, xp.ones(1))
    with gzip.open(tmp_path / "two.gz") as file:
        assert [values_of(xp.load(file)) for _ in range(2)] == [[0, 1, 2], [1]]


def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=xp.save, args=(pipe, xp.arange(100_000)))
    writer.start()
    with open(pipe, "rb", buffering=0) as file:
        assert_matches(xp.load(file), np.arange(100_000))
    writer.join()
    assert pipe.is_fifo()


def test_the_host_holds_a_few_blocks_at_most(tmp_path):
    x = xp.reshape(xp.arange(1 << 24), (2, -1))[:, ::-1]
    tracemalloc.start()
    xp.save(tmp_path / "large.npy", x)
    y = xp.load(tmp_path / "large.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert xp.all(x == y) and peak < x.nbytes / 3


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    xp.save(path := tmp_path / "x.npy", xp.arange(3))
    x, limits = xp.arange(100_000), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*x\.npy"):
            xp.save(path, x)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert values_of(xp.load(path)) == [0, 1, 2] and list(tmp_path.iterdir()) == [path]


def test_a_save_keeps_links_and_permissions(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    xp.save(str(link), xp.arange(2))
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600 and np.load(real).tolist() == [0, 1]


@each("old_size", [0, 3, 500_000])
def test_whatever_refers_to_a_file_sees_what_is_saved(old_size, tmp_path):
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        os.link(file.name, link := tmp_path / "link")
        for step, name in enumerate([file.name, f"/dev/fd/{file.fileno()}", link], start=1):
            link.write_bytes(b"?" * old_size)
            xp.save(name, xp.arange(0, 999, step))
            file.seek(0)
            assert file.read() == link.read_bytes() == written(np.arange(0, 999, step))
    assert list(tmp_path.iterdir()) == [link]


def test_a_file_without_a_name_is_saved_to_through_its_descriptor(tmp_path):
    with tempfile.TemporaryFile(dir=tmp_path) as file:
        xp.save(f"/dev/fd/{file.fileno()}", xp.arange(3))
        assert np.load(file).tolist() == [0, 1, 2]
    assert list(tmp_path.iterdir()) == []


def test_an_open_file_is_flushed(tmp_path):
    with open(path := tmp_path / "x.npy", "wb") as file:
        xp.save(file, xp.arange(3))
        assert np.load(path).tolist() == [0, 1, 2]


@isolated()
def test_another_users_file_in_a_read_only_folder_is_saved_to_and_stays_theirs():
    x = xp.arange(3)
    xp.save(io.BytesIO(), x)  # loads the code, which the other user may not read
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "x.npy")).touch()
        path.chmod(0o666)
        owner, user = path.stat().st_uid, os.geteuid()
        for mode in 0o777, 0o555:
            os.chmod(folder, mode)
            os.seteuid(user or 65534)  # root ignores permissions
            xp.save(path, x + mode)
            os.seteuid(user)
            assert (np.load(path)[0], path.stat().st_uid, os.listdir(folder)) == (mode, owner, ["x.npy"])


@each("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_save_that_fails_at_any_write_loses_nothing(error, tmp_path, monkeypatch):
    old, new, real_write = written(np.arange(300)), written(-np.arange(900)), usmarray._io.files.write
    monkeypatch.setattr("usmarray._io.files._PIECE", 1000)
    for failing in itertools.count():
        writes = itertools.count()

        def write(stream, data, failing=failing, writes=writes):
            if next(writes) == failing:
                raise error
            real_write(stream, data)

        (folder := tmp_path / str(failing)).mkdir()
        (path := folder / "x.npy").write_bytes(old)
        monkeypatch.setattr("usmarray._io.files.write", write)
        try:
            xp.save(path, -xp.arange(900))
            break
        except type(error) as raised:
            drafts = [draft for draft in folder.iterdir() if draft != path]
            if drafts:  # the disk failed while it overwrote the old contents
                assert str(drafts[0]) in str(raised) and drafts[0].read_bytes() == new
                assert path.read_bytes().startswith((old, b"\0"))
            else:
                assert path.read_bytes() in (old, new)
    assert failing > 8 and path.read_bytes() == new


def test_saves_and_loads_of_one_file_take_turns(tmp_path):
    path = tmp_path / "x.npy"

    def save_and_load(n):
        xp.save(path, xp.full((n + 1) << 18, n))
        return xp.unique_values(loaded := xp.load(path)).tolist() == [(loaded.size >> 18) - 1]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save_and_load, [0, 1, 2, 3] * 6))


def test_a_file_that_the_caller_has_locked_is_saved_and_loaded(tmp_path):
    with open(tmp_path / "x.npy", "wb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        xp.save(held.name, xp.arange(2))
        assert xp.load(held.name).tolist() == [0, 1]


def test_load_casts_on_request():
    assert_matches(xp.load(io.BytesIO(written(np.arange(3.0))), dtype=xp.int8), np.int8([0, 1, 2]))


def test_a_file_cut_anywhere_is_called_truncated():
    data = written(np.arange(3))
    for length in range(len(data)):
        for file in io.BytesIO(data[:length]), gzip.open(io.BytesIO(gzip.compress(data[:length]))):  # noqa: SIM115
            with pytest.raises(ValueError, match=r"^load: the file is truncated"):
                xp.load(file)


def test_a_cut_compressed_file_is_called_truncated():
    data = gzip.compress(written(np.arange(10_000)))
    with gzip.open(io.BytesIO(data[:-100])) as file, pytest.raises(ValueError, match=r"^load: .*truncated"):
        xp.load(file)


def test_a_file_that_takes_only_a_part_is_reported():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with open(reader, "rb"), open(writer, "wb", buffering=0) as file, pytest.raises(BlockingIOError):
        xp.save(file, xp.arange(1 << 20))


BAD_FILES = {
    "Python objects": written(np.array([{}, 1])),
    "dtype <U1 is not supported": written(np.array(["a"])),
    "V2 is not supported": written(np.zeros(2, "V2")),
    "is not supported": written(np.zeros(2, [("é€", "f4")]), (3, 0)),
    "not in the .npy format": b"1,2,3\n4,5,6\n",
    "archive": b"PK\x03\x04" + bytes(50),
    "format 4.0": b"\x93NUMPY\x04\x00" + bytes(50),
    "header of 4294967295 bytes": b"\x93NUMPY\x02\x00\xff\xff\xff\xff",
    "cannot be read": with_header("{'descr': '<f8', 'shape': ((2,)}"),
    "header that cannot": with_header("{'descr': (), 'fortran_order': False, 'shape': (2,)}"),
    "impossible shape": with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (-1, -2)}"),
    "has 64 of its 8796093022208": with_header(
        str({"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    ),
}


@each("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_the_cause(cause, tmp_path):
    (tmp_path / "bad.npy").write_bytes(BAD_FILES[cause])
    with pytest.raises((TypeError, ValueError), match=f"^load: .*{cause}"):
        xp.load(tmp_path / "bad.npy")


def test_bad_arguments(tmp_path):
    x = xp.ones(1)
    for arguments in (x, tmp_path / "x"), (tmp_path / "x", np.ones(1)), (io.StringIO(), x), (None, x):
        with pytest.raises(TypeError, match=r"^save: "):
            xp.save(*arguments)
    with pytest.raises(FileNotFoundError, match=r"missing/x\.npy"):
        xp.save(tmp_path / "missing/x.npy", x)
    with pytest.raises(IsADirectoryError):
        xp.save(tmp_path, x)
    assert list(tmp_path.iterdir()) == []
