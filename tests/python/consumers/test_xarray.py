"""xarray, with our array as its data."""

import numpy as np
import pytest
from helpers import assert_same_outcome, expressions, tables

import usmarray as xp

xr = pytest.importorskip("xarray")


def names(place):
    coords = {"t": np.arange(6), "s": np.arange(8) * 10, "g": ("t", [0, 1, 0, 1, 2, 2])}
    labelled = {name: xr.DataArray(x, coords, ("t", "s")) for name, x in tables(place).items()}
    return labelled | {"np": np, "xr": xr}


@expressions("""
    a + a.T; np.sin(a); np.maximum(a, 0); a.clip(0, 1); a.round(2); a.astype("float32"); a.copy()
    xr.full_like(a, 2); n.sum(); n.sum("t", min_count=6); n.prod("t"); n.mean("t"); n.std("t")
    n.var("s", ddof=1); n.median("t"); n.min("s"); n.max(); n.argmax("t"); n.count("t"); n.cumsum("t")
    n.std("t", skipna=False); xr.cov(a, n, "t"); i.mean("t"); i.std("t"); i.cumsum("s"); i.cumprod("s")
    i.median("t"); i.argmin("s"); i.any("t"); n.fillna(0); n.isnull(); n.dropna("s"); i.where(i > 2)
    xr.where(a > 0, a, 0); n.combine_first(a); a.sel(s=30); a.sel(s=[10, 30])
    a.isel(t=[0, 2], s=slice(None, None, -2)); a.sortby("s", ascending=False); a.reindex(t=[0, 1, 9])
    a.shift(t=1); a.roll(t=2); a.pad(t=1); a.pad(t=(1, 2), mode="edge"); a.diff("s"); a.stack(z=("t", "s"))
    a.expand_dims("k").squeeze(); xr.concat([a, n], "t"); xr.concat([a, i], "k"); n.groupby("g").mean()
    a.groupby("g") - a.groupby("g").mean(); a.coarsen(t=2).mean(); a.integrate("s")
    a.cumulative_integrate("s"); xr.Dataset({"a": a, "n": n}).mean("t").n; n.quantile(0.3, "t")
    a.quantile([0.1, 0.9]); i.quantile(0.5, "s"); n.quantile(0.3, "t", skipna=False); n.rolling(t=3).mean()
    a.rolling(s=3, center=True, min_periods=1).max(); n.rolling(t=2, s=2).std(); a.rolling(t=2).construct("w")
    a.dot(a); xr.dot(a, i, dim="t"); n.weighted(i).mean("t"); a.weighted(i[:, 0]).sum("t")
    a.weighted(i).std(); a.differentiate("s"); a.differentiate("t", 2); a.isin([0, 1])
""")
def test_the_outcome_is_numpys(code):
    assert_same_outcome(code, names, lambda result: result.data)


def test_data_is_shared_printed_and_fetched_on_request():
    x = xp.zeros(3)
    labelled = xr.DataArray(x, dims="t")
    labelled[1:] = 5
    labelled += 1
    assert labelled.data is x and labelled.equals(labelled.copy())
    assert labelled.to_numpy().tolist() == [1, 6, 6] and "[1., 6., 6.]" in repr(labelled)
    with pytest.raises(TypeError, match="to_numpy"):
        _ = labelled.values
