"""Our arrays as the chunks of a dask.array. test_examples.py has a cluster of processes."""

import sys

import numpy as np
import pytest
from helpers import assert_same_outcome, each, expressions, run, tables

import usmarray as xp

da = pytest.importorskip("dask.array")


def names(place):
    chunked = {name: da.from_array(x, chunks=(2, 3)) for name, x in tables(place).items()}
    return chunked | {"da": da, "whole": tables(place)["a"]}


@expressions("""
    a; da.exp(a) + 1; a * whole; whole * a; a.astype("f4"); a.clip(0, 1); da.where(a > 0, a, 0)
    da.zeros_like(a); a.sum(); a.prod(1); a.mean(); i.mean(0); a.std(); a.var(0, ddof=1)
    a.mean(0, split_every=2); a.min(); a.max(0); a.argmax(); a.argmin(0); (a > 0).any(); a.cumsum(0)
    da.median(a, 0); da.unique(i); da.bincount(i.ravel()); da.nansum(n); da.nanmean(n); da.nanstd(n, 0)
    da.nanmax(n, 1); a @ a.T; da.tensordot(a, a, (0, 0)); da.cov(a); a[1:5, ::-2]; a[[0, 4, 1]]; a[a > 0]
    a.T.reshape(48); a.rechunk((3, 8)); da.concatenate([a, n]); da.stack([a, a]); da.diff(a); da.pad(a, 1)
    da.roll(a, 1, 0); a.map_overlap(lambda b: b * 2, depth=1, boundary="reflect")
    da.einsum("ij,kj->ik", a, a); da.histogram(a, 5, (-2, 2))[0]; da.percentile(a[0], [10, 50]); da.topk(a, 2)
    da.topk(a, -3, 0); da.nonzero(i)[1]; da.tril(a); da.diag(a[0]); (a * 1j + n[::-1].clip(0, 0)).var(0)
    da.average(a, 0, i + 1)
""")
def test_the_outcome_is_numpys(code):
    assert_same_outcome(code, names, lambda result: result.compute())


@expressions("""
    da.linalg.svd(tall)[1]; abs(da.linalg.svd(tall)[0]); abs(da.linalg.svd(tall.T)[2])
    abs(da.linalg.qr(tall)[0]); abs(da.linalg.qr(tall)[1]); abs(da.linalg.qr(tall.T)[1])
    da.linalg.norm(tall, axis=0)
""")
def test_so_is_that_of_a_decomposition(code):
    def scope(place):
        return {"da": da, "tall": da.from_array(place(tables(np.copy)["a"].reshape(16, 3)), chunks=(4, 3))}

    assert_same_outcome(code, scope, lambda result: result.compute())


def test_numpy_chunks_can_be_brought_over():
    total = da.from_array(xp.arange(4.0), chunks=2) + da.ones(4).map_blocks(xp.asarray)
    assert total.compute().tolist() == [1, 2, 3, 4]


def test_dask_knows_the_size_of_a_chunk():
    from dask.sizeof import sizeof

    assert sizeof(xp.empty(1000, dtype=xp.int16)) == 2000


@each("imports", ["usmarray, dask.array", "dask.array, usmarray"])
def test_the_order_of_the_imports_does_not_matter(imports):
    script = f"import {imports}; print(dask.array.from_array(usmarray.arange(4), chunks=2).mean().compute())"
    assert run([sys.executable, "-c", script]) == "1.5\n"
