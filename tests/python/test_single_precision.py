"""Devices without fp64, which USMARRAY_MASK_FP64 imitates."""

from helpers import run_python


def test_without_fp64_the_defaults_are_single_and_doubles_are_refused():
    script = """
        import numpy as np, pytest
        info = xp.__array_namespace_info__()
        assert "float64" not in info.dtypes() and info.default_dtypes()["complex floating"] == xp.complex64
        i = xp.arange(1, 5)
        results = [
            xp.zeros(2), xp.arange(2.0), xp.linspace(0, 1, 3), xp.asarray([0.5]), xp.asarray(np.ones(2)),
            i / 2, i * 0.5, xp.exp(i), xp.mean(i), xp.var(i), xp.median(i), i + xp.ones(4), xp.bincount(i, i),
        ]
        assert {result.dtype for result in results} == {xp.float32}
        assert xp.to_numpy(i / 2).tolist() == [0.5, 1, 1.5, 2]
        for refused in (lambda: xp.astype(i, xp.float64), lambda: xp.ones(1, dtype=xp.complex128)):
            with pytest.raises(TypeError, match="no double precision"):
                refused()
    """
    assert run_python(script, USMARRAY_MASK_FP64="1") == ""
