"""Sample arrays in every layout, and comparison with the references."""

import copy
import functools
import math
import os
import pickle
import random
import re
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import reference
from reference import BFLOAT16, COMPLEX, HALVES, INTEGER, REAL, Near, Refusal, computed, kind

import usmarray as xp


def dtypes(names):
    return [np.dtype(name) for name in names.split()]


INTEGERS = dtypes("int8 int16 int32 int64 uint8 uint16 uint32 uint64")
REALS = [*HALVES, *dtypes("float32 float64")]
COMPLEXES = dtypes("complex64 complex128")
DTYPES = [np.dtype(bool), *INTEGERS, *REALS, *COMPLEXES]
STANDARD_DTYPES = [dtype for dtype in DTYPES if dtype not in HALVES]
EXCHANGEABLE_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]
ONE_OF_EACH_SIZE = dtypes("uint8 float16 float32 int64 complex128")
USM_TYPES = ["device", "shared", "host"]
WRITABLE_LAYOUTS = ["contiguous", "reversed", "stepped", "transposed", "offset", "padded"]
LAYOUTS = [*WRITABLE_LAYOUTS, "broadcast"]

TESTS = Path(__file__).parent
BUILD = Path(os.environ.get("USMARRAY_BUILD", "build/default")).resolve()

chance = random.Random()  # seeded for each test


def each(name, values):
    """Parametrizes a test, with readable ids."""
    return pytest.mark.parametrize(
        name,
        values,
        ids=lambda value: value.__name__ if callable(value) and hasattr(value, "__name__") else str(value),
    )


def on_cpu():
    return xp.empty(0).device.kind == "cpu"


needs_cpu = pytest.mark.skipif(all(d.kind != "cpu" for d in xp.devices()), reason="no CPU device")


DISGUISE = BUILD / "lib/libdisguise.so"
needs_disguise = pytest.mark.skipif(not DISGUISE.exists(), reason="not in a build tree")


def preloading(library):
    """An environment for a new process. What this one has preloaded, such as a sanitizer, stays first."""
    return {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}


def disguised(device):
    """An environment in which the CPU is the only device, and passes for another. See disguise.cpp."""
    return preloading(DISGUISE) | {
        "DISGUISE": device,
        "ONEAPI_DEVICE_SELECTOR": "opencl:*",
        "USMARRAY_DEVICE": "",
        "USMARRAY_VENDOR": "none" if device == "gpu" else "",  # oneMKL is not deceived
    }


def keep_busy(device):
    """Queues a few milliseconds of work, to vary the timing of a random test. gate.py holds a queue."""
    xp.ones(2**25, dtype=xp.uint8, device=device)  # a CPU's default queue would do less at once


def generator():
    return np.random.default_rng(chance.getrandbits(32))


@functools.cache
def stock(dtype, whole):
    """Samples are cut from these values. Their number is prime, so no tile sees the same ones twice."""
    rng, n = np.random.default_rng(0), 262147
    if kind(dtype) < INTEGER:
        return rng.random(n) < 0.5
    if whole:
        values = rng.integers(1, 4, n) + 1j * rng.integers(-2, 3, n)
    elif kind(dtype) == INTEGER:
        info = np.iinfo(dtype)
        choices = [
            rng.integers(max(info.min, -9), 10, n, dtype),
            rng.integers(info.min, info.max, n, dtype, endpoint=True),
            rng.choice(np.array([info.min, 0, 1, info.max], dtype), n),
        ]
        return np.choose(rng.choice(3, n, p=[0.5, 0.4, 0.1]), choices)
    else:
        values = np.where(rng.random(n) < 0.1, 0, rng.normal(0, 1.5, n) + 1j * rng.normal(0, 1.5, n))
    return (values if kind(dtype) == COMPLEX else values.real).astype(dtype)


def sample(dtype, shape, whole=False):
    """Random NumPy data with some zeros and extreme integers; if `whole`, small non-zero whole numbers."""
    values, size = stock(np.dtype(dtype), whole), math.prod(shape)
    start = chance.randrange(4096)
    values = values[start:] if start + size <= values.size else np.resize(values, start + size)[start:]
    return values[:size].reshape(shape).copy()


def arrange(a, layout="contiguous", usm_type="device"):
    """The values of `a` in the given layout. A broadcast array repeats the first row of `a`."""
    a = np.asarray(a)

    def upload(base):
        return xp.asarray(base.copy(), usm_type=usm_type)

    if layout == "contiguous" or a.ndim == 0:
        return upload(a)
    if layout == "reversed":
        return upload(np.flip(a))[(slice(None, None, -1),) * a.ndim]
    if layout == "transposed":
        return xp.permute_dims(upload(a.T), tuple(reversed(range(a.ndim))))
    if layout == "broadcast":
        return xp.broadcast_to(upload(a[:1]), a.shape)
    if layout == "offset":
        return xp.reshape(upload(np.concat([np.ones(1, a.dtype), a.ravel()]))[1:], a.shape)
    n = a.shape[-1]
    width, key = {"stepped": (2 * n, np.s_[..., ::2]), "padded": (n + 3, np.s_[..., 1 : n + 1])}[layout]
    base = np.ones((*a.shape[:-1], width), a.dtype)
    base[key] = a
    return upload(base)[key]


def new(dtype, shape, layout="contiguous", usm_type="device", whole=False):
    return arrange(sample(dtype, shape, whole), layout, usm_type)


def host(value):
    """`value`, with copies in NumPy for our arrays."""
    if isinstance(value, xp.Array):
        return xp.to_numpy(value, copy=True)
    return type(value)(map(host, value)) if type(value) in (list, tuple) else value


def values_of(x):
    return host(x).tolist()


def describe(value):
    if isinstance(value, xp.Array):
        return f"<{value.dtype} {value.shape} strides {value.strides} {value.usm_type}>"
    return f"[{', '.join(map(describe, value))}]" if type(value) in (list, tuple) else repr(value)


def differences(got, want):
    """Where the bits differ, but for those of NaNs."""
    if kind(got.dtype) == COMPLEX:
        return differences(got.real, want.real) | differences(got.imag, want.imag)
    if kind(got.dtype) < REAL:
        return got != want
    got, want = computed(got), computed(want)
    return ((got != want) | (np.signbit(got) != np.signbit(want))) & ~(np.isnan(got) & np.isnan(want))


def outliers(got, near):
    values = np.asarray(near.values)
    got, rounded = computed(got), computed(values.astype(near.dtype))
    wrong = (got != rounded) & ~(np.isnan(got) & np.isnan(rounded))
    if near.ulps and wrong.any():
        info = ml_dtypes.finfo(near.dtype)
        scale = abs(values) if near.scale is None else near.scale
        limit = near.ulps * (reference.epsilon(near.dtype) * scale + float(info.smallest_subnormal))
        if near.dtype in HALVES:  # the one rounding from float32
            limit = limit + float(info.eps) / 2 * abs(values)
        wrong &= ~(np.isfinite(rounded) & (abs(got - values) <= limit))
    if kind(near.dtype) == COMPLEX:  # the kind of infinity or NaN is left to the tests of special values
        return wrong & (np.isfinite(got) | np.isfinite(rounded))
    return wrong | (near.signed_zeros & (values == 0) & (np.signbit(got) != np.signbit(values)))


def assert_matches(x, want, context=""):
    """Our array has the shape, dtype and values of `want`: NumPy data, a `Near`, or a sequence of those."""
    __tracebackhide__ = True
    if isinstance(want, list | tuple):
        assert isinstance(x, tuple) and len(x) == len(want), f"{context}: not a tuple of {len(want)} arrays"
        for i, (part, wanted_part) in enumerate(zip(x, want, strict=True)):
            assert_matches(part, wanted_part, f"{context}[{i}]")
        return
    assert isinstance(x, xp.Array), f"{context}: got a {type(x)}"
    values = np.asarray(want.values if isinstance(want, Near) else want)
    assert x.dtype == want.dtype, f"{context}: dtype {x.dtype}, expected {want.dtype}"
    assert x.shape == values.shape, f"{context}: shape {x.shape}, expected {values.shape}"
    got = host(x)
    if got.tobytes() == values.tobytes() and got.dtype == values.dtype:
        return
    wrong = outliers(got, want) if isinstance(want, Near) else differences(got, values)
    if wrong.any():
        at = [tuple(index) for index in np.argwhere(wrong)[:4].tolist()]
        examples = "; ".join(f"at {i} got {got[i]!s}, expected {values[i]!s}" for i in at)
        raise AssertionError(f"{context}: {wrong.sum()} of {wrong.size} values are wrong: {examples}")


def check(name, *args, **kwargs):
    """Calls one of our functions and compares the outcome with the reference. Returns our result."""
    __tracebackhide__ = True
    shown = [*map(describe, args), *(f"{key}={describe(value)}" for key, value in kwargs.items())]
    context = f"{name}({', '.join(shown)})"
    options = {key: host(value) for key, value in kwargs.items()}
    want = reference.expected(name, *host(args), **options)
    try:
        result = getattr(xp, name)(*args, **kwargs)
    except Exception as error:
        if isinstance(want, Refusal) and isinstance(error, want.error) and str(error).startswith(f"{name}: "):
            return None
        raise AssertionError(f"{context} raised {error!r}") from error
    assert not isinstance(want, Refusal), f"{context} did not raise {want.error.__name__}"
    if type(want) is bool:
        assert result is want, f"{context} gave {result!r}"
    else:
        assert_matches(result, want, context)
    return result


def copied(x):
    """Copies are free in a fused kernel, so they make it pay where the eager kernels would be chosen."""
    for _ in range(40):
        x = copy.copy(x)
    return x


def arrays_in(value):
    if isinstance(value, list | tuple):
        return [x for item in value for x in arrays_in(item)]
    return [value] if isinstance(value, xp.Array) else []


def assert_as_eager(function, *args, context=""):
    """Fused, `function` gives the same arrays as eagerly, and does the same to its arguments.

    Returns the fused function, or None if both refuse the arguments.
    """
    __tracebackhide__ = True
    fused, given = xp.fuse(function), arrays_in(args)
    before = host(given)
    try:
        want = arrays_in(function(*args)) + given
    except (TypeError, ValueError, OverflowError) as error:
        with pytest.raises(type(error), match=re.escape(str(error))):
            fused(*args)
        return None
    values = host(want)
    for x, old, current in zip(given, before, values[len(want) - len(given) :], strict=True):
        if old.tobytes() != current.tobytes():
            x[...] = old
    got = arrays_in(fused(*args)) + given
    assert_matches(tuple(got), values, context)
    for name in ("strides", "flags", "device", "usm_type"):
        assert [getattr(x, name) for x in got] == [getattr(x, name) for x in want], f"{context}: {name}"
    return fused


def statements(text):
    """Pieces of Python, separated by semicolons and line ends."""
    return [code.strip() for code in re.split(r"[;\n]", text) if code.strip()]


def expressions(text):
    """Parametrizes a test over `code`, the statements of `text`."""
    return pytest.mark.parametrize("code", statements(text))


def assert_same_outcome(code, names, finish=lambda result: result, rtol=1e-10):
    """`code` gives on our arrays what it gives on NumPy's, and leaves it on the device.

    `names(place)` is the scope, in which `place` has turned NumPy data into arrays of the one or the other.
    """
    __tracebackhide__ = True
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        want = finish(eval(code, names(np.copy)))
    got, home = finish(eval(code, names(xp.asarray))), xp.empty(0)
    for ours, theirs in zip(got, want, strict=True) if isinstance(want, tuple | list) else [(got, want)]:
        if isinstance(theirs, np.ndarray | np.generic):
            assert isinstance(ours, xp.Array), f"got a {type(ours)}"
            assert (ours.device, ours.usm_type) == (home.device, home.usm_type)
        if isinstance(theirs, np.ndarray | np.generic | float):
            np.testing.assert_allclose(host(ours), theirs, rtol=rtol, atol=rtol / 100, strict=True)
        else:
            assert type(ours) is type(theirs) and ours == theirs


def tables(place):
    """Data of shape (6, 8) by name: `a` has reals, `n` the same with NaNs, and `i` small integers."""
    rng = np.random.default_rng(0)
    a, i = rng.normal(size=(6, 8)), rng.integers(0, 6, (6, 8))
    n = np.where(i == 0, np.nan, a)
    return {"a": place(a), "n": place(n), "i": place(i)}


def run(command, timeout=60, status=0, cwd=None, **environment):
    """Runs a command, which must end with `status`. Returns all that it printed."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def run_python(script, timeout=60, **environment):
    """Runs a script in a new interpreter, which must succeed. Returns all that it printed."""
    return run(
        [sys.executable, "-c", "import usmarray as xp\n" + textwrap.dedent(script)], timeout, **environment
    )


def run_with_tests(script, timeout=60, status=0, **environment):
    """Runs a script in a new interpreter that can import the tests, and has not imported usmarray."""
    script = f"import sys; sys.path.insert(0, {str(TESTS)!r})\n{textwrap.dedent(script)}"
    return run([sys.executable, "-c", script], timeout, status, **environment)


def run_gated(script, **options):
    """The same with `gate` and `xp`. No device has started."""
    return run_with_tests("import gate, usmarray as xp\n" + textwrap.dedent(script), **options)


def isolated(timeout=60, **environment):
    """Runs the decorated test in a new interpreter, which must end in silence."""

    def decorate(test):
        file = Path(sys.modules[test.__module__].__file__)

        @functools.wraps(test)
        def start(**arguments):
            script = f"""
                import pickle
                sys.path.insert(0, {str(file.parent)!r})
                from {file.stem} import {test.__name__} as test
                test.__wrapped__(**pickle.loads({pickle.dumps(arguments)!r}))
            """
            assert run_with_tests(script, timeout, **environment) == ""

        return start

    return decorate
