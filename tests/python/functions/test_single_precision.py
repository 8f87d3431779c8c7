"""Devices without fp64, which USMARRAY_MASK_FP64 imitates."""

import array
import io
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import assert_matches, disguised, isolated, needs_disguise, run_python

import usmarray as xp

pytestmark = pytest.mark.unsanitized

without_fp64 = isolated(USMARRAY_MASK_FP64="1")


def test_without_fp64_the_defaults_are_single_and_doubles_are_refused():
    script = """
        import numpy as np, pytest
        info = xp.__array_namespace_info__()
        assert "float64" not in info.dtypes() and info.default_dtypes()["complex floating"] == xp.complex64
        i = xp.arange(1, 5)
        results = [
            xp.zeros(2), xp.arange(2.0), xp.linspace(0, 1, 3), xp.asarray([0.5]), xp.asarray(0.5),
            i / 2, i * 0.5, xp.exp(i), xp.mean(i), xp.var(i), xp.median(i), i + xp.ones(4), xp.bincount(i, i),
        ]
        results += [xp.asarray([np.float32(1), 0.5]), i * np.float64(2), np.quantile(i, 0.3)]
        assert {result.dtype for result in results} == {xp.float32}
        assert xp.to_numpy(i / 2).tolist() == [0.5, 1, 1.5, 2]
        for refused in (lambda: xp.astype(i, xp.float64), lambda: xp.ones(1, dtype=xp.complex128)):
            with pytest.raises(TypeError, match="no double precision"):
                refused()
    """
    assert run_python(script, USMARRAY_MASK_FP64="1") == ""


@without_fp64
def test_doubles_are_narrowed_only_on_request():
    a = np.float64([16777217])
    sources = [a, a[0], [a], [a[0], 0.5], a.astype(">f8"), array.array("d", a)]
    sources += [SimpleNamespace(__array_interface__=a.__array_interface__)]
    sources += [SimpleNamespace(__dlpack__=a.__dlpack__, __dlpack_device__=a.__dlpack_device__)]
    for source in sources:
        with pytest.raises(TypeError, match="no double precision, so no float64; ask for dtype="):
            xp.asarray(source)
        assert xp.asarray(source, dtype=xp.int32).reshape(-1)[0].item() == 16777217
        assert xp.asarray(source, dtype=xp.float32).reshape(-1)[0].item() == 16777216
    with pytest.raises(TypeError, match="no complex128"):
        xp.asarray(a + 1j)
    with pytest.raises(TypeError, match="imaginary"):
        xp.asarray(a + 1j, dtype=xp.float32)
    with pytest.raises(TypeError, match=r"^full: .*no float64"):
        xp.full(2, a[0])
    table = np.arange(12.0).reshape(3, 4).T[::-1] + 1j
    assert_matches(xp.asarray(table, dtype=xp.complex64), table.astype("complex64"))


@without_fp64
def test_stored_doubles_are_narrowed_only_on_request():
    np.save(file := io.BytesIO(), np.float64([16777217]))
    with pytest.raises(TypeError, match=r"^load: .*no float64"):
        xp.load(io.BytesIO(file.getvalue()))
    assert xp.load(io.BytesIO(file.getvalue()), dtype=xp.int32).item() == 16777217

    class Stored:
        def __reduce__(self):
            return xp.ones(1).__reduce__()[0], (2, np.float64([16777217]), None, "device", "float64")

    with pytest.raises(TypeError, match=r"^pickle: .*no float64"):
        pickle.loads(pickle.dumps(Stored()))


@without_fp64
def test_can_cast_follows_the_device_of_an_array():
    x = xp.ones(1, dtype=xp.float32)
    assert not xp.can_cast(x, xp.float64) and not xp.can_cast(x, xp.complex128)
    assert xp.can_cast(x, xp.complex64) and xp.can_cast(x.dtype, xp.float64)


@needs_disguise
def test_no_function_needs_a_double_kernel_for_other_dtypes():
    script = """
        import inspect, itertools
        assert not xp.empty(0).device.has_fp64
        ran = set()
        for dtype, shape in itertools.product(
            ["bool", "int8", "int64", "uint64", "float16", "float32", "complex64"], [(40, 40), (5000,)]
        ):
            x = xp.ones(shape, dtype=dtype)
            others = dict(indices=xp.zeros(shape, dtype=xp.int32), k=2, condition=x == x, dtype=xp.float32)
            for name in set(xp.__all__) - {"from_dlpack", "meshgrid"}:
                function = getattr(xp, name)
                if not inspect.isroutine(function):
                    continue
                parameters = inspect.signature(function).parameters.values()
                required = [p.name for p in parameters if p.default is p.empty]
                try:
                    function(*(others.get(parameter, x) for parameter in required))
                    ran.add(name)
                except (TypeError, ValueError, IndexError):  # but not DeviceError
                    pass
            xp.arange(5.0), xp.linspace(0, 1j, 5), xp.eye(3), xp.synchronize()
        assert ran >= set("pow atanh floor_divide var logsumexp median cumulative_prod matmul".split())
        assert len(ran) > 120
    """
    assert run_python(script, timeout=600, **disguised("single")) == ""


@needs_disguise
def test_the_second_library_needs_no_double_kernel():
    script = """
        import inspect, scipy.special
        x, rng = xp.linspace(0.1, 0.9, 262), xp.random.default_rng(0)
        for name in xp.special.__all__:
            operands = [x] * sum(p[0] == "x" for p in inspect.signature(getattr(xp.special, name)).parameters)
            want = getattr(scipy.special, name)(*map(xp.to_numpy, operands))
            xp.testing.assert_allclose(getattr(xp.special, name)(*operands), want, 1e-4, 1e-5)
        xp.testing.assert_allclose(xp.fft.irfft(xp.fft.rfft(x)), x, 1e-5, 1e-6)
        n = 9999
        draws = rng.normal(30, 1, n), rng.gamma(30, 1, n), rng.poisson(30, n), rng.binomial(60, 0.5, n)
        assert all(abs(each.mean() - 30) < 0.3 for each in draws) and xp.fft.fftfreq(4).dtype == xp.float32
    """
    assert run_python(script, timeout=600, **disguised("single")) == ""
