"""SciPy with SCIPY_ARRAY_API=1."""

import numpy as np
import pytest
from helpers import assert_same_outcome, expressions, tables

import usmarray as xp

scipy = pytest.importorskip("scipy")


def names(place):
    a = tables(np.asarray)["a"]
    data = {"a": a, "v": a[0], "w": a[1], "p": abs(a[0]) / abs(a[0]).sum()}
    modules = {
        name: getattr(scipy, name) for name in ("fft", "integrate", "ndimage", "signal", "special", "stats")
    }
    return modules | {name: place(values) for name, values in data.items()}


@expressions("""
    stats.zscore(a); stats.gmean(abs(a)); stats.hmean(abs(a)); stats.moment(a, 3); stats.skew(a)
    stats.kurtosis(a); stats.sem(a); stats.variation(a); stats.describe(a)[2:]; stats.tmean(a, axis=0)
    stats.trim_mean(a, 0.2); stats.rankdata(v); stats.circmean(a, axis=0); stats.quantile(a, 0.3)
    stats.iqr(a, 0); stats.mode(a)[0]; stats.median_abs_deviation(a); special.logsumexp(a, axis=0)
    special.softmax(a, axis=1); special.log_softmax(a); special.xlogy(p, p); special.rel_entr(p, p * 2)
    integrate.trapezoid(a); integrate.simpson(a); integrate.cumulative_trapezoid(a)
    integrate.cumulative_simpson(a); integrate.romb(a[:, :5])
    stats.false_discovery_control(p); integrate.tanhsinh(lambda x: x * x, v, w).integral
    integrate.cubature(lambda x: x * x, p[:2], p[:2] + 1).estimate
    special.erf(a); special.expit(a); special.gammaln(p); special.ndtr(a); special.gammaincc(p, p)
    stats.entropy(p); stats.ttest_ind(v, w)[:2]; stats.pearsonr(v, w)[:2]; stats.chisquare(p)[:2]
    fft.fft(a); fft.irfftn(a); fft.fftshift(a); signal.fftconvolve(v, w); signal.fftconvolve(a, a, "same")
""")
def test_array_api_code_runs_on_device_memory(code):
    assert_same_outcome(code, names)


@expressions("""
    special.j0(a); stats.f_oneway(v, w)[:2]; ndimage.gaussian_filter(a, 1)
""")
def test_compiled_code_needs_shared_memory(code):
    with pytest.raises(TypeError, match='usm_type="shared"'):
        eval(code, names(xp.asarray))
    with xp.defaults(usm_type="shared"):
        assert_same_outcome(code, names)
