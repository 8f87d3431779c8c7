"""NumPy's methods, ufuncs and functions run our kernels, or are refused."""

import re

import numpy as np
import pytest
import test_names
from helpers import (
    BFLOAT16,
    COMPLEXES,
    REALS,
    assert_same_outcome,
    each,
    expressions,
    host,
    tables,
    values_of,
)
from numpy.lib.stride_tricks import sliding_window_view

import usmarray as xp
from usmarray._dispatch.functions import FUNCTIONS
from usmarray._dispatch.ufuncs import UFUNCS

METHODS = """
    i.all(); i.any(1); a.argmax(); a.argmin(0, keepdims=True); a.argsort(0); a.astype("f4"); a.clip(0, 1)
    a.clip(max=0); z.conj(); z.conjugate(); a.T.copy(); a.cumprod(1); i.cumsum(); a.diagonal(1); a.dot(a.T)
    a.T.flatten(); a.flatten("F"); a.max((0, 1)); a.mean(0, "f8"); a.min(1); i.nonzero(); i.prod(1)
    a.T.ravel(); a.repeat(2); v.repeat([1, 0, 2, 0, 0, 0, 1, 1]); a.reshape(4, -1)
    a.reshape((3, 16), order="F"); a.reshape(48); a[:1, :1].reshape(()); a.round(); a.round(2)
    (i * 37).round(-1); s.searchsorted(v, "right"); a[None].squeeze(); a.std(ddof=1); i.sum(0, keepdims=True)
    a.swapaxes(0, 1); a.take([0, 7], 1); a.take(3); a.T.tobytes(); a.trace(-1); a.transpose()
    a[None].transpose(2, 0, 1); a.transpose((1, 0)); a.var(1); a.transpose(None); (a.tolist(),)
    a[0, 0].tolist(); a[:1, :1].item(); len(a); list(a); (a.fill(2), a); (a.sort(0), a)
    (a.put([0, 9], [1, 2]), a)
"""
UFUNC_FORMS = """
    np.add(a, 1, out=a); np.add(i, i, dtype="f4"); np.less(a, 0, dtype=bool)
    np.divide(i, np.int8(2), dtype="f8"); np.float32(2) * a; np.float64(0) < a; np.add.reduce(a)
    np.multiply.reduce(i, 1, keepdims=True); np.maximum.reduce(a, None); np.minimum.reduce(a, (0, 1))
    np.logical_and.reduce(i); np.logical_or.reduce(i); np.add.accumulate(a); np.multiply.accumulate(a, 1)
    np.modf(a); np.frexp(n); np.modf(a, out=(None, a)); np.modf(i, dtype="f8")
    np.subtract.outer(v, a); np.fmax(n, n[::-1]); np.fmin(0, n); np.fmin(n, np.nan); np.rint(i); np.fabs(-i)
    np.deg2rad(i); np.matmul(a, a.T); np.vecdot(a, v)
"""
CALLS = """
    np.sum(a, 0, None, v); np.prod(a); np.mean(i); np.std(i, 0, "f8", None, 1); np.var(a, correction=1)
    np.max(a); np.amax(a, 0); np.min(a); np.amin(a, 1); np.all(i); np.any(i, 0); np.argmax(a, 1); np.argmin(a)
    np.median(a, 0); np.ptp(a, 1); np.count_nonzero(i, 0); np.cumsum(a, 0, out=a); np.cumprod(v); np.trace(a)
    np.bincount(i[0]); np.cumulative_sum(v, include_initial=True); np.cumulative_prod(a, axis=0)
    np.clip(a, 0, 1); np.clip(a, min=0); np.round(z, 1); np.around(i, 1); np.nan_to_num(n / (i - 1))
    np.nan_to_num(n + z, nan=7); np.nan_to_num(a / 0, posinf=1, neginf=-2); np.nan_to_num(i); np.real(z)
    np.imag(z); np.angle(z, True); np.isclose(n, a + 1e-5); np.isclose(n, n, equal_nan=True); np.isclose(1, i)
    np.isclose(a / 0, abs(a) / 0); np.allclose(a, a); np.array_equal(n, n); np.array_equal(n, n, True)
    np.array_equal(a, v); np.diff(a, 2, 0); np.dot(v, v); np.dot(a, 2); np.dot(a[None], a.T[None])
    np.outer(a, v); np.tensordot(a, a, (0, 0)); np.iscomplexobj(z); np.isrealobj(z); np.result_type(i, "f4")
    np.shape(a); np.ndim(a); np.size(a, -1); np.reshape(a, (8, 6), "F"); np.ravel(a); np.transpose(a)
    np.moveaxis(a[None], 0, 2); np.flip(a, 1); np.roll(a, 3, 1); np.tile(v, (2, 2)); np.tril(a, 1); np.triu(a)
    np.atleast_1d(v[0]); np.atleast_2d(v); np.atleast_2d(a[None]); np.concatenate([a, i], 1)
    np.stack([a, a], -1); np.concatenate([i, i], dtype="f4"); np.vstack([v, a]); np.hstack([v, v[0]])
    np.hstack([a, a]); np.split(a, 3); np.split(a, [1, 5], -1); np.array_split(a, 3, 1)
    np.broadcast_arrays(a, v); np.broadcast_to(v, (2, 8)); np.expand_dims(a, (0, 2)); np.matrix_transpose(a)
    np.meshgrid(v, s); np.squeeze(a[:1]); np.swapaxes(a, 0, 1); np.unstack(a); np.pad(a, 1)
    np.pad(a, (1, 2), "edge"); np.pad(v, 2, constant_values=np.nan); np.take(a, i, 1)
    np.take(v, [9], mode="wrap"); np.take_along_axis(a, i, 0); np.take_along_axis(a, i[0], None)
    (np.put(a, i[0, :1], 5), a); (np.place(a, i > 2, v), a); np.repeat(a, i[0], 1)
    np.diagonal(a[None], -2, 2, 1); np.where(i > 2, a, 0); np.where(i); np.nonzero(i); np.flatnonzero(i)
    np.argwhere(i); np.extract(i, a); np.unravel_index(i, (2, 3)); np.ravel_multi_index((i[0], i[1]), (6, 7))
    np.searchsorted(s, a); np.sort(n, None); np.argsort(i, kind="stable"); np.isin(i, i[0, :2], invert=True)
    np.unique(i); np.unique(n); np.unique(n, True, True, True)
    np.unique(n, return_counts=True, equal_nan=False); np.unique_all(i); np.unique_counts(i)
    np.unique_inverse(i); np.sort(np.unique_values(i)); np.empty_like(a, "i1", shape=(0, 3)); np.zeros_like(i)
    np.ones_like(a, shape=3); np.full_like(a, 2, "f4"); np.copy(a); (np.copyto(a, v), a); np.astype(i, "u1")
    np.array([1, 2], ndmin=2, like=a); np.asarray([1.5], like=a); np.asanyarray(3, like=a)
    np.arange(3, like=a); np.empty(0, like=a); np.full(2, 1.5, like=a); np.ones(2, like=a)
    np.zeros((2, 1), "i1", like=a); np.nancumsum(n); np.nancumprod(n, 0); np.nanargmax(n, 0)
    np.nanargmin(n, keepdims=True); np.nanargmax(i); np.nanvar(n, 0, ddof=5); np.nanstd(n, 1, ddof=1)
    np.nanmean(n, 0, out=v); np.nanmedian(v[:0])
    np.can_cast(i, "f4"); (np.put_along_axis(a, i[:1], 5, 0), a)
    np.quantile(i, 0.3); np.quantile(n, [0, 0.7, 1], 1); np.nanquantile(n, [[0.1], [0.5]], 0, keepdims=True)
    np.percentile(a, i[0], (0, 1)); np.nanpercentile(n, 90, -1); np.nanquantile(n * np.nan, 0.5)
"""
CORNERS = """
    np.diff(i.astype("u1"), prepend=0); np.diff(i.astype("u1"), append=-1); np.dot(i.astype("i1"), 100)
    np.dot(100, i.astype("i1")); np.outer(i.astype("i1"), 100); np.multiply.outer(i.astype("i1"), 100)
    np.subtract.outer(0, i.astype("u1"))
    np.cumsum(a.astype("f4"), 0, out=a); np.nancumprod(n.astype("f2"), 0, out=a); np.fabs(i > 0)
    np.add.accumulate(a.astype("f2"), out=a); np.maximum.reduce(a, dtype="f4")
    np.logical_or.reduce(i, dtype=bool)
    (u := i.astype("u1"), np.copyto(u, 2)); (np.copyto(a, [1] * 8), a)
    np.pad(v, 2, constant_values=s[:2]); np.pad(a, 1, constant_values=a[:2, :2]); np.pad(v, i[0, :2])
    np.pad(a, 1, constant_values=v[0])
    (a.put([[0, 1], [2, 3]], [[6, 7, 8, 9]]), a); (a.put([[0], [1]], v[:2]), a); np.unravel_index(i, 6)
    np.unravel_index(i.astype("u8"), (2, 3)); np.ravel_multi_index((1, i.astype("u8")), (2, 6))
    (v[::2].ravel().fill(0), v); (a.T.ravel("F").fill(0), a); a.T.tobytes("A")
    np.round(n + 1j, 1).imag; np.round(a / 0 + 1j, -1).imag; (np.nan_to_num(n, copy=False), n)
"""
# `f` is float32([2**24, 0.1]), `b` is int8([-100, 1, 100]) and `w` has infinities.
PROMOTION = """
    np.isin(f, 2**24 + 1); np.isin(f, 0.1); np.isin(2**24 + 1, f); np.isin(b, 2**70); np.isin(b, 1.0)
    np.searchsorted(f[::-1], 2**24 + 1); f[::-1].searchsorted(0.1, "right"); np.array_equal(f[0], 2**24 + 1)
    np.clip(b, i[0, :1] + 300, i[0, :1] + 400); b.clip(np.int16(300)); np.clip(b, -1000, 50)
    np.clip(b, 0.5, 2)
    np.clip(f, np.float64(0.1), None); np.clip(5, b, b + 1); np.clip(b, a_min=0, a_max=None); np.clip(b)
    np.floor_divide(w, w[:, None]); np.floor_divide(1, w); np.floor_divide(b, 7); np.reciprocal(b)
    np.power(b, abs(b) % 3); np.var(f, ddof=2); np.std(a, 0, ddof=7); np.var(v[:1], ddof=1)
    (np.put(a, [[0, 1], [2, 3]], [[9], [8]]), a); (a.put([0, 1, 2], v[:2]), a); (a.put([5], v), a)
    (a.put([5], []), a); (a.put([1, 1, 1], v), a)
    np.floor_divide(b.astype("f2"), 1e-9); np.allclose(f[1].astype("f2"), 0.1); np.nanvar(b, ddof=3)
    np.isin(f, 2**70); np.array_equal(f[0], -(2**70)); np.round(b * 5, -1); np.round(b, -30)
    np.round(i * 5 + 2**40, -1); np.round(b.astype("u1") // 2 + 25, -2)
"""
# `u` makes a NumPy integer.
INTEGER_ARGUMENTS = """
    a.diagonal(u(1)); np.trace(a, u(2), u(1), u(0)); np.round(f, u(2)); np.array_split(np.tile(v, 40), u(3))
    np.split(a, [u(1), u(4)], u(1)); np.array(a, ndmin=u(1), like=a); np.array(v, ndmin=u(3), like=a)
    np.pad(v, (u(1), 2)); np.pad(a, u(2), "reflect"); np.nanvar(f, ddof=u(1)); np.var(f, ddof=u(1))
    np.roll(a, u(3), u(1)); np.tril(a, u(1)); np.diff(a, u(2), u(0)); np.repeat(v, u(2)); np.tile(v, u(2))
    np.percentile(a, u(30)); np.unravel_index(i, (u(100), u(100))); np.bincount(i[0], minlength=u(9))
    a[u(1), u(5) : u(1) : -1]; np.size(a, u(1)); np.moveaxis(a, u(1), u(0)); np.tensordot(a, a.T, u(1))
    a.reshape(u(8), -1); np.take(a, u(3), u(1)); np.arange(u(5), u(1), -1, dtype=int, like=a)
"""
# Our functions take these arguments only by position, or call them otherwise.
KEYWORDS = """
    np.sum(a=a, axis=0); np.flip(m=a); np.tile(v, reps=2); np.moveaxis(a, source=0, destination=1)
    np.allclose(a=a, b=a, rtol=0); np.tensordot(a, b=a.T, axes=1); np.cumsum(a=a, axis=1)
    np.sort(a=a, axis=None)
"""
NAN_REDUCTIONS = ["nansum", "nanprod", "nanmax", "nanmin", "nanmean", "nanvar", "nanstd", "nanmedian"]


def names(place):
    data = tables(np.asarray)
    a = data["a"]
    data |= {"v": a[0], "s": np.sort(a[1]), "z": a + 1j * a[::-1]}
    data |= {"f": np.float32([2**24, 0.1]), "b": np.int8([-100, 1, 100])}
    data["w"] = np.array([-np.inf, -2, 0, 3, np.inf, np.nan])
    return {"np": np} | {name: place(values) for name, values in data.items()}


@expressions(METHODS + UFUNC_FORMS + CALLS + CORNERS + PROMOTION + KEYWORDS)
def test_the_outcome_is_numpys(code):
    assert_same_outcome(code, names)


@expressions(INTEGER_ARGUMENTS)
def test_a_numpy_integer_is_as_good_as_pythons(code):
    want = eval(code, names(xp.asarray) | {"u": int})
    for integer in np.uint8, np.int8, np.uint64:
        got = eval(code, names(xp.asarray) | {"u": integer})
        assert repr(host(got)) == repr(host(want)), integer


def test_every_function_is_among_the_calls():
    called = {getattr(np, name) for name in re.findall(r"np\.(\w+)\(", CALLS) + NAN_REDUCTIONS}
    called |= {getattr(np, name, None) for name in test_names.NAMES} | {np.save, sliding_window_view}
    assert {
        function.__name__
        for function in FUNCTIONS.keys() - called
        if not function.__module__.startswith(("numpy.linalg", "numpy.fft"))
    } == set()


@each("name", sorted(ufunc.__name__ for ufunc in UFUNCS if ufunc.signature is None))
def test_a_ufunc_runs_the_kernel_of_the_same_meaning(name):
    ufunc = getattr(np, name)
    operands = (
        ["a", "v"] if any(types.startswith("d" * ufunc.nin) for types in ufunc.types) else ["i", "i[0]"]
    )
    assert_same_outcome(f"np.{name}({', '.join(operands[: ufunc.nin])})", names)


@each("name", NAN_REDUCTIONS)
@each("dtype", ["bool", "int16", "float16", "float32", "float64", "complex128"])
def test_reductions_pass_over_nans(name, dtype):
    data = np.random.default_rng(1).integers(1, 4, (3, 4, 5)).astype(dtype)
    if data.dtype in REALS + COMPLEXES:
        data[1], data[0, 1:, 2] = np.nan, np.nan
    if name == "nanprod" or dtype == "bool":
        data = data[:, :2, 1:3]
    rtol = 4 * np.finfo(dtype).eps if dtype.startswith("float") else 1e-14
    for axis in None, 0, -1, (0, 2):
        code = f"np.{name}(x, {axis}, keepdims={axis != 0})"
        if not (dtype == "bool" and name == "nanmedian"):  # which NumPy cannot do
            assert_same_outcome(code, lambda place: {"np": np, "x": place(data)}, rtol=rtol)


def test_nan_reductions_at_the_limits_of_a_dtype():
    halves = xp.full(70_000, 3, dtype=xp.float16)  # more than float16 can count
    assert (float(np.nanmean(halves)), float(np.nanvar(halves))) == (3, 0)
    assert float(np.nanmedian(xp.asarray([1e308, np.nan]))) == 1e308
    assert float(np.nanmax(xp.asarray([-np.inf, np.nan]))) == -np.inf
    with pytest.raises(ValueError, match=r"^nanargmax: .*only NaNs"):
        np.nanargmax(xp.asarray([[1, np.nan], [2, np.nan]]), axis=0)


@expressions("""
    np.sort_complex(v); np.roots(v); np.power.reduce(a); np.add(a, a, where=i); np.add(a, a, dtype=int)
    np.less(a, a, dtype=float); np.add(a, np.ones(8)); np.concatenate([a, np.ones((1, 8))])
    np.dot(a, np.ones(8)); np.add(a, 1, out=np.ones((6, 8))); np.cumsum(v, out=np.ones(8))
    np.copyto(np.ones(8), v); np.ones(8).__iadd__(v)
    np.array_equal(v, np.ones(8))
    np.unravel_index(i / 2, (2, 3)); np.ravel_multi_index((i / 2, i), (6, 6))
    np.copyto(i, a); np.copyto(i, 0.5); np.copyto(i, [0.5]); np.concatenate([a, a], dtype=int)
    np.stack([a], out=i[None]); np.round(a, 1, i); np.cumsum(a, 0, out=i); np.nanmean(n, 0, out=i[0])
    np.var(a, dtype=int); np.std(a, dtype=int); np.nanmean(n, dtype=int); np.nanvar(i, dtype=int)
    np.percentile(z, 5); np.clip(a, 0); np.clip(a, a_max=1)
""")
@each("usm_type", ["device", "shared"])
def test_the_rest_is_refused_by_name(code, usm_type):
    with xp.defaults(usm_type=usm_type), pytest.raises(TypeError, match=r"^[\w.]+: "):
        eval(code, names(xp.asarray))


@expressions("""
    np.split(a, 4); np.array_split(a, 0); np.cumsum(a, out=v); np.unravel_index(i, (2, 2))
    np.ravel_multi_index((i, i), (2, 9)); np.hstack([a, v]); np.quantile(a, 50)
    np.ravel_multi_index((i, i), (2**40, 2**40)); np.ravel_multi_index((i, i), 6)
    np.round(a, 400); np.clip(a, 0, 9, max=1); np.clip(a, 0, None, min=1); np.power(b, b)
""")
def test_bad_values_are_refused_by_name(code):
    with pytest.raises(ValueError, match=f"^{code[3:].partition('(')[0]}: "):
        eval(code, names(xp.asarray))


@expressions("""
    np.add(a, 1, subok=False); np.quantile(a, 0.5, weights=a); np.var(a, mean=0)
    np.broadcast_to(a, (6, 8), True)
""")
def test_an_argument_that_we_lack_is_named_with_the_remedy(code):
    with pytest.raises(TypeError, match=r"^[\w.]+: [^()]* (the keyword '\w+'|3 positional).*to_numpy\(x\)$"):
        eval(code, names(xp.asarray))


def test_bfloat16_is_of_the_kind_of_the_other_floats():
    x = xp.ones(2, dtype=BFLOAT16)
    assert np.add(x, x, dtype="f2").dtype == np.cumsum(x, out=xp.empty(2, dtype="f2")).dtype == xp.float16


def test_results_stay_on_the_queue_and_in_the_kind_of_memory_of_the_input():
    x = xp.ones((2, 2), device=xp.Queue(), usm_type="host")
    results = np.nanmedian(x), np.pad(x, 1, "wrap"), np.isclose(x, 1), x.trace(), np.zeros(2, like=x)
    assert {(result.device, result.usm_type) for result in results} == {(x.device, "host")}


def test_a_library_that_wraps_ours_goes_first():
    class Wrapper:
        def __array_ufunc__(self, *_call, **_options):
            return "theirs"

        __array_function__ = __array_ufunc__

    assert np.add(xp.ones(1), Wrapper()) == np.concatenate([xp.ones(1), Wrapper()]) == "theirs"


def test_methods_copy_and_view_as_numpys_do():
    x = xp.arange(6)
    assert x.astype(x.dtype, copy=False) is x and x.reshape(2, 3).ravel().data_ptr == x.data_ptr
    for twin in x.astype(x.dtype), x.copy(), x.flatten():
        twin.fill(0)
    assert values_of(x) == [0, 1, 2, 3, 4, 5] and np.array_equal(x.to_numpy(), host(x))
    with pytest.raises(TypeError, match=r"^astype: going from int64 to int8 is not 'safe'"):
        x.astype(xp.int8, casting="safe")


def test_measures_of_an_array():
    x = xp.ones((2, 3))
    assert (xp.shape(x), xp.ndim(x), xp.size(x), xp.size(x, -1)) == ((2, 3), 2, 6, 3)


def test_parts_are_views():
    x = xp.arange(6)
    assert [values_of(part) for part in xp.array_split(x, 4)] == [[0, 1], [2, 3], [4], [5]]
    xp.split(x, 3)[1][...] = 0
    assert [values_of(part) for part in xp.split(x, [1, 4])] == [[0], [1, 0, 0], [4, 5]]


def test_copyto_broadcasts_and_keeps_the_kind():
    x = xp.zeros((2, 2), xp.int8)
    xp.copyto(x, xp.asarray([1, 2]))
    assert values_of(x) == [[1, 2], [1, 2]]
    with pytest.raises(TypeError, match=r"^copyto: going from float64 to int8"):
        xp.copyto(x, 0.5)


def test_a_method_is_the_public_function():
    for name in "all", "argmax", "cumsum", "diagonal", "dot", "mean", "ravel", "sum", "to_numpy", "trace":
        assert getattr(xp.Array, name) is getattr(xp, name)


def test_a_join_names_the_cast_that_it_refuses():
    small, floats = xp.ones(2, dtype=xp.int8), xp.ones(2, dtype=xp.float32)
    with pytest.raises(TypeError, match=r"^concatenate: going from int8 to float32 .*'no'"):
        xp.concatenate([small, floats], casting="no")
    with pytest.raises(TypeError, match=r"^stack: both out and dtype"):
        xp.stack([small], out=floats[None], dtype=xp.int16)
