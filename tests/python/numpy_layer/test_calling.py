"""NumPy's ways of calling, what is left out, and the names for people who come from dpctl."""

import io
import os
import pickle

import numpy as np
import pytest
from helpers import each, host, run_python, values_of

import usmarray as xp
from usmarray.lib.stride_tricks import as_strided


def test_lists_and_numbers_go_where_the_other_operands_are():
    x = xp.ones(2, device=xp.Queue(), usm_type="host")
    for result in (
        x * [1, 2],
        xp.dot([1, 2], x),
        xp.concat([[1], x]),
        xp.interp(0.5, [0, 1], x),
        xp.einsum("i,i", [1, 2], x),
    ):
        assert (result.device, result.usm_type) == (x.device, "host")


def test_a_list_is_never_written_to():
    for write in xp.put, xp.putmask, xp.place, xp.add.at:
        with pytest.raises(TypeError, match=r"^[\w.]+: "):
            write([1, 2], [0, 1], 5)


def test_the_names_of_dtypes_cast_and_stand_for_the_dtypes():
    assert type(xp.float32(1.5)) is np.float32 and xp.int8([1.5, 2]).dtype == np.int8
    assert xp.float32 == np.dtype("f4") == xp.float32 != xp.float64 and {np.dtype("f4"): 1}[xp.float32] == 1
    assert (xp.float32.itemsize, xp.float32.name, str(xp.float32)) == (4, "float32", "float32")
    assert isinstance(xp.float32, np.dtype) and np.zeros(1, xp.float32).dtype == pickle.loads(
        pickle.dumps(xp.float32)
    )


@each("name", ["str_", "datetime64", "ma", "matrix", "vectorize", "poly1d", "loadtxt", "savetxt", "roots"])
def test_a_name_that_is_left_out_says_what_to_use(name):
    with pytest.raises(AttributeError, match=f"'{name}': .*(use|keep|write|read|pass) "):
        getattr(xp, name)


def test_errors_of_floating_point_are_silent_and_cannot_be_raised():
    with xp.errstate(divide="ignore"):
        assert values_of(1 / xp.zeros(1)) == [np.inf]
    with pytest.raises(ValueError, match=r"^errstate: .*isfinite"), xp.errstate(over="raise"):
        pass


def test_print_options():
    script = """
        xp.set_printoptions(precision=2)
        with xp.printoptions(precision=1):
            print(xp.ones(1) / 3, xp.get_printoptions()["precision"])
        print(xp.ones(1) / 3)
    """
    assert run_python(script) == "[0.3] 1\n[0.33]\n"


def test_assertions_take_device_memory():
    xp.testing.assert_allclose(xp.ones(2) + 1e-9, [1, 1])
    xp.testing.assert_array_equal(xp.arange(2), np.arange(2))
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 2"):
        xp.testing.assert_array_equal(xp.arange(2), xp.ones(2))


def test_asnumpy_copies():
    x = xp.zeros(2, usm_type="shared")
    xp.asnumpy(x)[:] = 1
    assert values_of(x) == [0, 0] and type(xp.asnumpy([1])) is np.ndarray


@each("save", [xp.savez, xp.savez_compressed, np.savez, np.savez_compressed])
def test_archives_are_numpys(save, tmp_path):
    x = xp.reshape(xp.arange(6.0), (2, 3)).T
    save(tmp_path / "data", x, mask=x > 1)
    for load in np.load, xp.load:
        with load(tmp_path / "data.npz") as archive:
            assert sorted(archive) == ["arr_0", "mask"]
            xp.testing.assert_array_equal(archive["arr_0"], x)
            xp.testing.assert_array_equal(archive["mask"], x > 1)


def test_an_archive_of_numpys_loads_from_a_stream():
    np.savez_compressed(stream := io.BytesIO(), a=np.arange(3, dtype=">i2"))
    stream.seek(0)
    assert values_of(xp.load(stream)["a"]) == [0, 1, 2]


def test_numpys_save_completes_the_name(tmp_path):
    np.save(tmp_path / "x", xp.arange(2))
    xp.save(tmp_path / "y", xp.arange(2))
    assert np.load(tmp_path / "x.npy").tolist() == values_of(xp.load(tmp_path / "y.npy")) == [0, 1]


def test_load_does_not_take_an_old_file_for_one_that_was_saved_without_its_suffix(tmp_path):
    np.save(tmp_path / "x", np.zeros(2))
    os.utime(tmp_path / "x.npy", (0, 0))
    (tmp_path / "x").write_text("no array")
    assert values_of(xp.load(tmp_path / "x.npy")) == [0, 0]
    xp.save(tmp_path / "x", xp.ones(2))
    with pytest.raises(ValueError, match=r"^load: .*x\.npy' is older than the array in"):
        xp.load(tmp_path / "x.npy")


def test_einsum_mixes_integers_and_floats_without_fp64():
    assert run_python("print(xp.einsum('i,i', xp.arange(3), xp.ones(3)))", USMARRAY_MASK_FP64="1") == "3.0\n"


def test_the_methods_of_a_ufunc_pickle():
    for method in xp.add.reduce, xp.power.outer, xp.maximum.at:
        assert pickle.loads(pickle.dumps(method)) is method


def test_an_array_over_existing_memory_stays_within_the_block():
    block = xp.arange(12, dtype=xp.int32)
    view = xp.ndarray((2, 2), xp.int32, block, 7, (-4, 2))
    assert values_of(view) == [[7, 9], [3, 5]] and view.base.data_ptr == block.data_ptr
    assert values_of(as_strided(block[1:], (2, 3), (1, 1))) == [[1, 2, 3], [2, 3, 4]]
    for shape, strides, offset in ((13,), (1,), 0), ((2,), (-1,), 0), ((2,), (2**62,), 0), ((), (), 12):
        with pytest.raises(ValueError, match=r"^ndarray: .* leaves the block"):
            xp.ndarray(shape, xp.int32, block, offset, strides)


def test_only_an_array_that_was_made_read_only_can_be_made_writeable():
    x = xp.zeros(2)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    for view in x[:], xp.broadcast_to(xp.zeros(1), 2):
        with pytest.raises(ValueError, match=r"^setflags: "):
            view.setflags(write=True)
    x.setflags(write=True)
    x[0] = 1
    assert values_of(x) == [1, 0]


def test_pythons_round():
    x = xp.asarray([1.25, 2.5])
    assert (round(x[1]), values_of(round(x, 1))) == (2, [1.2, 2.5])


def test_the_functions_of_dpctl():
    assert values_of(xp.reduce_hypot(xp.asarray([[3e200, 4e200], [0, -2]]), axis=1)) == pytest.approx(
        [5e200, 2]
    )
    projected = host(xp.proj(xp.asarray([1 + 2j, complex(-np.inf, -1), complex(np.nan, np.inf)])))
    assert repr(projected.tolist()) == "[(1+2j), (inf-0j), (inf+0j)]"
    out = xp.empty(3)
    assert xp.cumulative_sum(xp.ones(3), out=out) is out and values_of(out) == [1, 2, 3]
    assert (xp.finfo(xp.float32).nmant, xp.finfo(xp.float64).tiny) == (23, np.finfo(float).tiny)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex64"])
def test_python_numbers_adapt_to_the_arrays_that_they_are_joined_with(dtype):
    a = np.ones((2, 2), dtype)
    for others in [1], [1.5, True], [2j], [np.int32(3)], [[1.5], 2]:
        got = xp.concatenate([xp.asarray(a), *others], axis=None)
        np.testing.assert_array_equal(xp.to_numpy(got), np.concatenate([a, *others], axis=None), strict=True)
    assert xp.concatenate([1, 2.5], axis=None).tolist() == [1, 2.5]
    assert xp.concatenate([1, 2.5], None, xp.empty(2, xp.float32)).tolist() == [1, 2.5]
