"""Time the namespace's functions beside NumPy or CuPy, and list the slow and the greedy.

Our memory is given as a multiple of the peer's, or of the size of `x` if the peer takes less.
Results are not checked here; the tests do that. An expression is left out for a dtype that a library refuses.
"""

import argparse
import math
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import idle_threads  # noqa: F401
import numpy as np
from libraries import Library, libraries
from numpy.typing import NDArray

import usmarray as xp

# `x`, `y` and the sorted `s` are vectors. `m` is square and `t` has three columns. `k` is short and sorted.
CALLS = """
    np.where(mask, x, y); np.clip(x, 2, 7); np.round(x, 1); np.nan_to_num(x); np.isclose(x, y)
    np.allclose(x, x); np.array_equal(x, x); np.angle(x); np.sinc(x); np.i0(x); np.fix(x); np.isposinf(x)
    np.iscomplex(x); x // 3; x % 3; x ** 2; x ** -1.5; x.astype("f8"); x.astype("f4"); x.astype("i8")
    x.astype("u1"); x.astype("?"); np.packbits(mask); np.unpackbits(x); x.copy(); m.T.copy(); x[::-1].copy()
    x[::2].copy(); t.T.copy(); t * t[0]; np.zeros_like(x) + x; np.full_like(x, 3)
    np.arange(len(x), dtype=x.dtype); np.eye(len(m), dtype=x.dtype); np.linspace(0, 1, len(x), dtype=x.dtype)
    np.tri(len(m), dtype=x.dtype); np.tril(m); np.diag(m[0]); np.vander(k); np.meshgrid(m[0], m[1])
    np.indices(m.shape, x.dtype); np.tile(k, 1000); np.repeat(x, 2); np.repeat(x, few % 3); np.roll(x, 5)
    np.roll(m, 5, 1); np.pad(m, 2); np.pad(m, 2, "edge"); np.resize(k, len(x)); np.concatenate([x, y])
    np.stack([x, y], 1); np.hstack([t, t]); np.insert(x, 5, 1); np.delete(x, 5); np.delete(x, places[:100])
    np.trim_zeros(x); x[places]; x[mask]; x[sparse]; t[mask[: len(t)]]; m[:, rows]; m[rows]
    t[places[: len(t)] // 4]; m[few, few]; assign(y, mask, 1); assign(y, mask, x[mask])
    assign(m, m > m[0, 0], m[m > m[0, 0]]); assign(y, places, x)
    np.take_along_axis(m, few[: m.size].reshape(m.shape), 1); np.choose(few % 2, [x, y])
    np.select([mask], [x], y); np.putmask(y, mask, x); np.place(y, mask, k); np.nonzero(x); np.nonzero(m)
    np.argwhere(m); np.nonzero(sparse); np.triu_indices(len(m)); np.unravel_index(places // 2, m.shape)
    np.ravel_multi_index((few, few), (1000, 1000)); np.diff(x); np.gradient(m); np.trapezoid(x); np.unwrap(x)
    np.polyval(k[:4], x); np.polyfit(x, y, 2); np.convolve(x, k[:9]); np.interp(x, k, k)
    np.searchsorted(k, x); np.searchsorted(s, x); np.digitize(x, k); np.histogram(x, 50)
    np.histogram2d(x, y, 50); np.bincount(x); np.isin(x, k); np.isin(x, y); np.unique(x)
    np.unique(x, return_counts=True); np.unique(x, return_inverse=True); np.intersect1d(x, y)
    np.setdiff1d(x, y); np.lexsort(np.stack([x, y])); np.partition(x, 1000); np.argpartition(x, 1000)
    np.percentile(x, [25, 75]); np.nanmedian(x); np.average(x, weights=y); np.cov(t.T); np.corrcoef(x, y)
    np.outer(m[0], m[1]); np.cross(t, t); np.kron(m[:32, :32], m[:32, :32]); np.vdot(x, y); m @ m[0]
    t @ t[:3]; np.einsum("ij,ij->i", m, m); np.einsum("ij,ij->i", t, t); np.linalg.norm(x)
    np.linalg.norm(t, axis=1); np.fft.fftshift(m)
"""
ALONG_AXES = """
    sum prod mean var min argmax any all count_nonzero ptp nansum nanmean nanmax nanstd nanargmax cumsum
    cumprod nancumsum median sort argsort
"""


def calls() -> Iterator[str]:
    for name in sorted(dir(xp)):
        function = getattr(np, name, None)
        if isinstance(function, np.ufunc) and function.__name__ == name and not function.signature:
            yield f"np.{name}({', '.join('xy'[: function.nin])})"
    for name in ALONG_AXES.split():
        for operands in "x", "m, 0", "m, 1", "t, 0", "t, 1":
            yield f"np.{name}({operands})"
    for line in CALLS.strip().splitlines():
        yield from line.strip().split("; ")


def assign(x: Any, key: Any, value: Any) -> None:
    x[key] = value


def operands(dtype: np.dtype[Any], size: int) -> dict[str, NDArray[Any]]:
    random = np.random.default_rng(0)

    def draw(*shape: int) -> NDArray[Any]:
        if dtype.kind == "b":
            return random.random(shape) < 0.5
        real, imag = random.uniform(*((1, 100) if dtype.kind in "iu" else (0.5, 1.5)), (2, *shape))
        return np.asarray(real + 1j * imag if dtype.kind == "c" else real, dtype)

    side = math.isqrt(size)
    return {
        "x": draw(size),
        "y": draw(size),
        "s": np.sort(draw(size)),
        "m": draw(side, side),
        "t": draw(size // 3, 3),
        "k": np.sort(draw(1000)),
        "mask": random.random(size) < 0.5,
        "sparse": random.random(size) < 0.01,
        "places": random.integers(0, size, size),
        "rows": random.integers(0, side, side),
        "few": random.integers(0, 1000, size),
    }


def best_seconds(library: Library, call: Callable[[], Any]) -> float:
    """Of six calls, or of as few as two if they are slow."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 6 and sum(times) < 0.03):
        start = time.perf_counter()
        call()
        library.drain()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(library: Library, call: Callable[[], Any]) -> int:
    """The memory that a call takes, with its result. A pool keeps all that it has lent."""
    if library.name == "usmarray":
        xp.release_memory()
        call()
        return xp.memory_stats().cached
    if library.name == "CuPy":
        pool = library.namespace.get_default_memory_pool()
        pool.free_all_blocks()
        before = pool.total_bytes()
        call()
        return int(pool.total_bytes() - before)
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="default: the first GPU, else the CPU")
    parser.add_argument("--dtypes", nargs="+", type=np.dtype, default=[np.dtype(float)])
    parser.add_argument("--size", type=int, default=2_000_000, help="elements; at least a million")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of expressions")
    parser.add_argument("--below", type=float, default=0.5, help="the ratio under which a row is listed")
    args = parser.parse_args()
    device = xp.empty(0, device=args.device).device
    pair = [each for each in libraries(device) if each.name in ("usmarray", "NumPy", "CuPy")]
    warnings.simplefilter("ignore")

    print(f"| {device.name.strip()} | dtype | ms | {pair[1].name} | ratio | memory |")
    print("|---|---|--:|--:|--:|--:|")
    for dtype in args.dtypes:
        data = operands(dtype, args.size)
        scopes = [
            {"np": each.namespace, "assign": assign} | {name: each.upload(a) for name, a in data.items()}
            for each in pair
        ]
        ratios = []
        for text in (text for text in calls() if any(part in text for part in args.only)):
            bound = [eval(f"lambda: {text}", scope) for scope in scopes]
            try:
                with xp.defaults(device=device):
                    taken, needed = map(peak_bytes, pair, bound)
                    ours, theirs = map(best_seconds, pair, bound)
            except (TypeError, ValueError, OverflowError, AttributeError, NotImplementedError):
                continue
            ratios.append(theirs / ours)
            memory = taken / max(needed, data["x"].nbytes)
            if ratios[-1] < args.below or memory > 3:
                cells = f"{ours * 1e3:.3g} | {theirs * 1e3:.3g} | {ratios[-1]:.2f} | {memory:.1f}"
                print(f"| `{text}` | {dtype} | {cells} |", flush=True)
        mean = math.exp(np.mean(np.log(ratios)))
        print(f"| geometric mean of {len(ratios)} | {dtype} | | | {mean:.2f} | |", flush=True)


if __name__ == "__main__":
    main()
