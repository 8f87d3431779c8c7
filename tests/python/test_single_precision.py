"""Devices without fp64, which USMARRAY_MASK_FP64 imitates."""

from helpers import disguised, needs_disguise, run_python


def test_without_fp64_the_defaults_are_single_and_doubles_are_refused():
    script = """
        import types, numpy as np, pytest
        info = xp.__array_namespace_info__()
        assert "float64" not in info.dtypes() and info.default_dtypes()["complex floating"] == xp.complex64
        i = xp.arange(1, 5)
        results = [
            xp.zeros(2), xp.arange(2.0), xp.linspace(0, 1, 3), xp.asarray([0.5]), xp.asarray(np.ones(2)),
            i / 2, i * 0.5, xp.exp(i), xp.mean(i), xp.var(i), xp.median(i), i + xp.ones(4), xp.bincount(i, i),
        ]
        producer = types.SimpleNamespace(__dlpack__=np.ones(2).__dlpack__, __dlpack_device__=lambda: (1, 0))
        results += [xp.asarray(producer), xp.asarray(producer, dtype=xp.float32)]
        assert {result.dtype for result in results} == {xp.float32}
        assert xp.to_numpy(i / 2).tolist() == [0.5, 1, 1.5, 2]
        for refused in (lambda: xp.astype(i, xp.float64), lambda: xp.ones(1, dtype=xp.complex128)):
            with pytest.raises(TypeError, match="no double precision"):
                refused()
    """
    assert run_python(script, USMARRAY_MASK_FP64="1") == ""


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
