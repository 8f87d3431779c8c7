"""With `np` bound to usmarray, each of NumPy's names gives NumPy's values, dtypes and errors.

Each expression runs for every dtype and form of `x`. `y` is like `x`, `v` and `w` are vectors of 6 and 3 of
that dtype, `s` is `v` sorted, `m` is a mask like `x`, and `i` has the integers 0 to 2 in that shape.
"""

import itertools
import re
import warnings

import numpy as np
from helpers import LAYOUTS, USM_TYPES, arrange, dtypes, expressions, generator, host, statements

import usmarray as xp

CREATION = """
    np.ascontiguousarray(x).flags.c_contiguous; np.asfortranarray(x); np.asarray_chkfinite(x)
    np.asanyarray(x); np.frombuffer(x.tobytes(), x.dtype); np.fromiter(v, x.dtype); np.identity(3, x.dtype)
    np.diag(x); np.diag(x, -2); np.fromfunction(lambda a, b: a * 2 - b, (2, 3)); np.diagflat(x, 1)
    np.tri(3, 4, -1, x.dtype); np.vander(w); np.vander(x, 3, True); np.logspace(0, 2, 5, base=2)
    np.geomspace(1, 1000, 4); np.geomspace(-8, -1, 3, False); np.indices(x.shape)
    np.indices(x.shape, sparse=True); np.mgrid[0:3, -1:1:5j]; np.mgrid[:4]; np.ogrid[0:2, 1:2:0.25]
    np.r_[v, 1, w]; np.r_[0:5:2, 1.5]; np.r_["0,2", w, w]; np.c_[w, w]; np.c_[x, y]; x[np.s_[...]]
    x[np.index_exp[None]]; np.ndarray((0, 3), x.dtype); np.linspace(0, 1); np.linspace(1, 2, 4, False, True)
    np.linspace([0, 1], [2, 4], 3, axis=1); np.meshgrid(v, w, sparse=True)
    np.meshgrid(v, w, copy=False, indexing="ij"); np.zeros_like(x, shape=(2, 3)); np.eye(2, 3, 1, x.dtype)
    np.arange(0, 6, 2, "f4"); np.array([[1, 2], [3.5, 4]]); np.array([v, v]); np.full(2, 3, "i1")
"""
SHAPES = """
    np.atleast_3d(x); np.atleast_1d(x, y); np.column_stack([x, y]); np.dstack([x, y])
    np.block([[x, y], [y, x]]); np.block([v, 1]); np.hsplit(x, [2]); np.vsplit(x, [1, 3]); np.dsplit(x, 2)
    np.append(x, y); np.append(x, y, 0); np.append(v, [1.5]); np.insert(v, 2, 1); np.insert(v, [0, 4, 4], w)
    np.insert(x, 0, 1, -1); np.insert(v, -1, w); np.delete(v, [0, -1]); np.delete(x, slice(1, None, 2), 0)
    np.delete(x, 1); np.resize(x, (3, 20)); np.fliplr(x); np.flipud(x); np.rot90(x); np.rot90(x, -1, (1, 0))
    np.rollaxis(x, -1); np.rollaxis(x, 0, 2); np.trim_zeros(v * (v == v[2]))
    np.apply_along_axis(np.sort, 0, x); np.apply_along_axis(lambda a: a[:2, None], -1, x); np.ravel(x, "K")
    np.lib.stride_tricks.sliding_window_view(x, 2, -1); np.lib.stride_tricks.sliding_window_view(x, (2, 3))
    np.stack([x, y], 0, dtype=complex); np.hstack([v, [1, 2]]); np.vstack((w, [1, 2, 3]))
    np.concatenate((v, [1]))
"""
INDEXING = """
    np.ix_(i.ravel(), [1, 2]); np.ix_(v != 0); list(np.ndindex(x.shape)); np.choose(i, [x, y, x])
    np.choose(i + 2, [x, y], mode="wrap"); np.compress([0, 1, 1], x, 0); np.compress(m.ravel(), x)
    np.select([m, i > 0], [x, y]); np.select([m], [x], y); np.piecewise(x, [m], [lambda a: a * a, 1])
    (np.putmask(c := x.copy(), m, v), c); (np.fill_diagonal(c := x.copy(), w), c)
    (np.fill_diagonal(c := x.T.copy()[..., :2], 1, True), c); np.diag_indices(3); np.diag_indices_from(x)
    np.tril_indices(3, 1, 4); np.triu_indices(4, 1); np.tril_indices_from(x); np.triu_indices_from(x, -1)
    np.unravel_index(i, (2, 2), "F"); np.ravel_multi_index((i, i), (2, 2), "clip"); np.take(v, [0, -1])
    np.take(v, [1], out=w[:1].copy()); np.argwhere(x)
"""
ELEMENTWISE = """
    np.divmod(x, y); np.mod(x, y); np.ldexp(x, i - 1); np.float_power(abs(x), i); np.true_divide(x, 2)
    np.fix(x); np.heaviside(x * m, y); np.logaddexp2(x, y); np.spacing(x); np.sinc(x * m); np.i0(x)
    np.i0(x * np.float64(5)); np.bitwise_count(x); np.isposinf(x / m); np.isneginf(x / m); np.isreal(x)
    np.iscomplex(x); np.packbits(x); np.packbits(m, 0, "little"); np.unpackbits(x)
    np.unpackbits(v, -1, 5, "little"); np.power(x, i); np.absolute(x); np.arccos(x); np.arccosh(x)
    np.arcsin(x); np.arcsinh(x); np.arctan(x); np.arctanh(x); np.arctan2(x, y); np.bitwise_not(x)
    np.invert(x); np.conjugate(x * 1); np.degrees(x); np.radians(x); np.left_shift(x, i); np.right_shift(x, i)
    np.round(x * 1, 1); np.angle(x * 1, deg=True); np.sqrt(2.0); np.add(1, 2.5); np.maximum(w, [1, 2, 3])
    w * [1, 2, 3]; np.where([True, False, True], w, 0); np.add(x, y, c := y.copy(), where=m)
    np.multiply(x, y, dtype=complex); np.multiply(x.real, 1.5, i.copy(), casting="unsafe")
    np.multiply(i, 2.5, dtype="i2", casting="unsafe"); np.power(i, 1.5, i.copy(), casting="unsafe")
    np.floor_divide(x, 0.5, i.copy(), casting="unsafe"); np.add(x, y, np.zeros(x.shape, "f4"), casting="safe")
    np.rint(x.real, i.copy(), where=m, casting="unsafe"); np.add(x, y, dtype=float, casting="no")
    np.power(i, 2.5, dtype=int, casting="unsafe"); np.ldexp(x, i, dtype=float); np.add(x, i, casting="equiv")
    np.einsum("i,i", v, v, dtype="f4")
    np.einsum("i,i", v.real, s.real, out=np.zeros((), int), casting="unsafe")
    np.concatenate([v.real, s.real], dtype=int, casting="unsafe"); np.hstack([x, i], casting="no")
    np.stack([x.real, i], 0, np.stack([i, i]), casting="unsafe"); np.vstack([x], dtype="f4", casting="safe")
"""
UFUNC_METHODS = """
    np.add.reduce(x, None, initial=2); np.maximum.reduce(x, -1, initial=1, where=m); np.subtract.reduce(x)
    np.bitwise_xor.reduce(x, None); np.logical_xor.reduce(x); np.gcd.reduce(x)
    np.hypot.reduce(x, -1, keepdims=True); np.fmax.reduce(x); np.minimum.accumulate(x)
    np.bitwise_or.accumulate(x, -1); np.subtract.accumulate(x); np.logical_or.accumulate(x)
    np.less.outer(x, w); np.add.reduceat(v, [0, 4, 1, 5]); np.maximum.reduceat(x, [0, 2], -1)
    (np.add.at(c := v.copy(), i, x), c); (np.maximum.at(c := w.copy(), i, x), c)
    (np.subtract.at(c := x * 1, ([0, 0, 1],), 1), c); (np.multiply.at(c := x.copy(), m, y[m]), c)
"""
PRODUCTS = """
    np.einsum("ij,kj", x, y); np.einsum("...i,...i->...", x, y); np.einsum("ii->i", x[:3, :3].T @ x[:3, :3])
    np.einsum("ii", x); np.einsum("i...->...", x); np.einsum("ij,kj,kl->il", x, y, x)
    np.einsum("i,j,...->j...i", v, w, x); np.einsum(x, [1, 0], y, [2, 0], [2, 1]); np.vdot(x, y)
    np.inner(x, y); np.kron(x, w); np.cross(v.reshape(2, 3), w); np.cross(w, v.reshape(3, 2), axisb=0)
    np.matvec(x, y.T[..., 0]); np.vecmat(w, v.reshape(3, 2)); np.matmul(w, w, dtype=complex)
    np.dot(w, [1, 2, 3])
"""
STATISTICS = """
    np.average(v, weights=abs(v) + 1); np.average(x, 0, returned=True)
    np.average(v.reshape(2, 3), 1, [1, 2, 3], True); np.cov(v, s)
    np.cov(v.reshape(2, 3), rowvar=False, ddof=0); np.cov(v, fweights=[1, 2] * 3, aweights=[0.5, 1, 2] * 2)
    np.corrcoef(v, s); np.histogram(x.real); np.histogram(x.real, [-2, 0, 0.5, 9], weights=y * 1)
    np.histogram(v.real, 4, (-9, 9), True); np.histogram_bin_edges(x.real, "auto")
    np.histogram2d(v.real, s.real, 3); np.histogramdd(v.real.reshape(3, 2), (2, 3), density=True)
    np.digitize(x, s); np.digitize(x, s[::-1], True); np.amax(x, initial=1); np.amin(x, where=m, initial=1)
    np.sum(x, where=m); np.prod(w, initial=2); np.mean(x, where=m); np.var(x, where=m); np.any(x, where=m)
    np.all(a=x, where=m); np.cumsum([1, 2])
    [np.quantile(v * 1, q, method=method) for method in METHODS for q in (0.0, 0.3, 0.5, 1.0)]
    np.median(v, None, None, True)
"""
ORDER = """
    np.partition(v, 2)[2]; np.partition(x, (0, 1), None)[:2]; v[np.argpartition(v, -2)[-2]]
    np.lexsort((x, i)); np.unique(x[i > 0], axis=0); np.unique(i, True, True, True, -1); np.intersect1d(x, v)
    np.intersect1d(i, [2, 0], return_indices=True); np.union1d(x, v); np.setdiff1d(x, v); np.setxor1d(x, v)
    np.isin(x, [1, 2], False, True)
"""
SIGNALS = """
    np.convolve(x, w); np.convolve(w, v, "same"); np.convolve(v, w, "valid"); np.correlate(v, w)
    np.correlate(w, v, "full"); np.correlate(w[:2], v, "same"); np.interp(x.real, [-2, 0, 3], w)
    np.interp(x.real, [0, 1], [2, 3], -1, 9); np.interp(x.real, [5, 1, 3], w, period=6); np.gradient(x * 1)
    np.gradient(v * 1, [0, 1, 3, 4, 8, 9], edge_order=2); np.gradient(x * 1, 0.5, axis=-1); np.trapezoid(x)
    np.trapezoid(v, [0, 1, 3, 4, 8, 9]); np.ediff1d(x, to_end=w); np.unwrap(v.real * 2.0)
    np.unwrap(i * 3, period=4); np.polyval(w, x); np.polyfit([-5, -3, -1, 0, 2, 5], v * 1j, 2)
    np.polyfit([-5, -3, -1, 0, 2, 5], v.real + np.ones(6), 1, cov=True); np.bartlett(x.size)
    np.blackman(x.size); np.hamming(x.size); np.hanning(x.size); np.kaiser(x.size, 14)
"""
ABOUT_ARRAYS = """
    np.may_share_memory(v[::2], v[1::2]); np.shares_memory(v[::2], v[1::2]); np.shares_memory(x, x.T)
    np.array_equiv(x, x[None]); np.array_equiv(v, w); np.isscalar(x); np.iterable(x)
    np.promote_types(x.dtype, "i2") == np.result_type(x, np.int16)
    [np.issubdtype(x.dtype, kind) for kind in (np.floating, np.integer, np.number, np.float32)]
    np.shape([[1, 2]])
"""
METHODS_OF_ARRAYS = """
    x.view("u1"); x.copy().view("u2"); v.view(); list(x.flat); x.flat[1::2]
    (setattr(c := x.copy(), "flat", w), c); (c := v.copy(), c.partition(3), c[3])[2]; v[v.argpartition(3)[3]]
    i.choose([x, y, y]); v.compress([1, 0, 1]); x.copy().base is None; (setattr(c := x.copy(), "real", 1), c)
    (setattr(c := x.copy(), "imag", y.real), c); divmod(x, y); divmod(7, y); v.item(-1)
"""
CORNERS = """
    np.histogram2d(np.float32([0.7]), np.float32([0.7]), 10, [[0, 1], [0, 1]])
    np.histogram(i + 2**60, [2**60, 2**60 + 1, 2**60 + 2]); np.gradient(v * 1, np.uint8(2))
    np.gradient(v / (v != v[2]), np.arange(6)); np.convolve(v.real, [1, np.inf, 1])
    np.correlate(n := v * [np.nan, 1, 1, 1, 1, 1], n, "full"); np.convolve(v, [np.nan, 1, 2, 3], "same")
    np.einsum("i,i", w.real, w.real, out=np.zeros(())); x.flat == y.ravel(); v.flat > 1; np.array(v.flat)
    np.linspace(np.float32(0), 1, 3); v.reshape(2, 3).item(1, 2); x.flags["C_CONTIGUOUS"] or x.size == 0
    np.split(v, np.array(2)); np.split(v, 6 / 2); np.pad(v, (np.array(2), 1))
    np.percentile(v.real * 1, [np.array(30.0), 50]).astype(float); np.arange(start=1, stop=4)
    np.complex128(1, 2); np.mgrid[0 : 1 : np.array(3) * 1j]
    np.rint(x, c := np.zeros(x.shape, complex), where=m); np.fabs(x, dtype=float)
    (np.add.at(c := np.zeros(3, "u1"), i, i), c)
    np.delete(v, -1); np.delete(x, 5); np.delete(v, slice(-4, 9)); np.delete(v, slice(4, 2))
    np.insert(v, 6, w); np.insert(x, -5, 1); np.insert(x, [-1], 2, 0); np.insert(x, 1, y[..., 0], -1)
    np.pad(x, 7, "reflect"); np.pad(x, (0, 9), "symmetric"); np.pad(x, (8, 1), "wrap"); np.pad(x, 2, "edge")
    np.unique(np.real(x) / m, return_counts=True); np.unique(np.real(x) * 0 / m, False, True)
    np.packbits(np.tile(m, 3), -1); np.unpackbits(x, 0); np.bitwise_count(~x)
"""
TABLE = "\n".join(
    [
        CREATION,
        SHAPES,
        INDEXING,
        ELEMENTWISE,
        UFUNC_METHODS,
        PRODUCTS,
        STATISTICS,
        ORDER,
        SIGNALS,
        ABOUT_ARRAYS,
        METHODS_OF_ARRAYS,
        CORNERS,
    ]
)
# Those of test_calling.py are not NumPy's, or have no result to compare.
NAMES = set(re.findall(r"np\.(\w+)", TABLE)) | {
    "asnumpy",
    "errstate",
    "get_printoptions",
    "printoptions",
    "proj",
    "reduce_hypot",
    "savez",
    "savez_compressed",
    "set_printoptions",
}

METHODS = [
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
DTYPES = dtypes("bool uint8 int16 int64 float16 float32 float64 complex128")
SHAPES_OF_X = [(5, 7), (4, 4), (0, 3), (), (0,), (9,), (3, 4, 2)]


def draw(dtype, shape):
    """Small enough for every dtype, and never zero."""
    rng = generator()
    values = rng.integers(1, 9, shape) + (0 if dtype.kind in "iu" else rng.integers(0, 8, shape) / 8)
    values = values * (1 if dtype.kind == "u" else rng.choice([-1, 1], shape))
    return np.asarray(
        values > 0
        if dtype.kind == "b"
        else values + 1j * rng.normal(size=shape)
        if dtype.kind == "c"
        else values
    ).astype(dtype)


def scopes():
    for n, (dtype, shape) in enumerate(itertools.product(DTYPES, SHAPES_OF_X)):
        data = {"x": draw(dtype, shape), "y": draw(dtype, shape), "v": draw(dtype, 6), "w": draw(dtype, 3)}
        data |= {
            "s": np.sort(data["v"]),
            "m": draw(np.dtype(bool), shape),
            "i": generator().integers(0, 3, shape),
        }
        layout = LAYOUTS[n % (len(LAYOUTS) - 1)]
        yield (
            f"{dtype} {shape} {layout}",
            {name: arrange(a, layout, USM_TYPES[n % 3]) for name, a in data.items()},
        )


def mirror(x):
    """A NumPy array with the same values and strides."""
    if x.size == 0:
        return host(x)
    reaches = [(length - 1) * stride * x.itemsize for length, stride in zip(x.shape, x.strides, strict=True)]
    block, start = (
        bytearray(sum(map(abs, reaches)) + x.itemsize),
        -sum(reach for reach in reaches if reach < 0),
    )
    twin = np.ndarray(x.shape, x.dtype, block, start, [stride * x.itemsize for stride in x.strides])
    twin[...] = host(x)
    return twin


def outcome(code, namespace, arrays):
    try:
        return eval(code, {"np": namespace, "METHODS": METHODS, **arrays})
    except (TypeError, ValueError, IndexError, ZeroDivisionError) as error:
        return error


def assert_alike(got, want, precision, context):
    if isinstance(want, list | tuple):
        assert isinstance(got, list | tuple) and len(got) == len(want), f"{context}: {got!r}"
        for ours, theirs in zip(got, want, strict=True):
            assert_alike(ours, theirs, precision, context)
    elif isinstance(got, xp.Array):
        got, want = host(got), np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), context
        if want.dtype.kind in "biu":
            assert np.array_equal(got, want), context
        else:
            tolerance = 16 * max(np.finfo(want.dtype).eps, precision)
            scale = np.max(abs(want), where=np.isfinite(want), initial=1)
            np.testing.assert_allclose(got, want, 0, float(tolerance) * float(scale), err_msg=context)
    else:
        assert not isinstance(want, np.ndarray) and got == want, f"{context}: {got!r}, and not {want!r}"


@expressions(TABLE)
def test_the_outcome_is_numpys(code):
    successes = 0
    for context, arrays in scopes():
        with warnings.catch_warnings(action="ignore"):
            want = outcome(code, np, {name: mirror(x) for name, x in arrays.items()})
        got, dtype = outcome(code, xp, arrays), arrays["x"].dtype
        if isinstance(want, Exception):
            assert isinstance(got, Exception), f"{context}: NumPy raises {want!r}"
        else:
            assert not isinstance(got, Exception), f"{context}: {got!r}"
            assert_alike(got, want, np.finfo(dtype).eps if dtype.kind == "f" else 0, context)
            successes += 1
    assert successes > 0


def is_dispatched(code):
    call = re.match(r"\(?np\.([\w.]+)\(\[?[xvw][,)\]]", code)
    return (
        call
        and not re.search(r".np\.(array|zeros)", code)
        and not re.match("as|array$|from|isscalar|iterable", call[1])
    )  # which NumPy keeps to itself


@expressions(";".join(filter(is_dispatched, statements(TABLE))))
def test_numpys_function_reaches_ours(code):
    for context, arrays in itertools.islice(scopes(), 6 * len(SHAPES_OF_X), 7 * len(SHAPES_OF_X), 3):
        ours = outcome(code, xp, arrays)
        if not isinstance(ours, Exception):
            assert repr(outcome(code, np, arrays)) == repr(ours), context
