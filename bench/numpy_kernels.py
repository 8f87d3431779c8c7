"""Time the kernels behind NumPy's names on ten million elements, beside NumPy or CuPy: python
numpy_kernels.py [DEVICE].
"""

import sys
from functools import partial
from typing import Any

import numpy as np
from compare import median_seconds
from libraries import libraries

import usmarray as xp

N = 10_000_000
# `x` is normal, `few` and `many` are indices below a thousand and a million, and `knots` are a thousand
# uneven points.
ROWS = """
    np.histogram(x, 100)[0]
    np.histogram(x, 100, (-3, 3))[0]
    np.histogram(x, knots)[0]
    np.bincount(few, x)
    np.bincount(many, x)
    added_at(np, few, x, 1000)
    added_at(np, many, x, 1_000_000)
    np.convolve(x, knots[:5])
    np.convolve(x, knots[:100])
    np.interp(x, knots, knots * knots)
    np.partition(x, 3_000_000)[3_000_000]
    x[np.argpartition(x, 100)[100]]
    np.median(x)
    np.quantile(x, 0.9)
"""


def added_at(namespace: Any, indices: Any, values: Any, size: int) -> Any:
    totals = namespace.zeros_like(values[:size])
    namespace.add.at(totals, indices, values)
    return totals


def main(name: str | None = None) -> None:
    device = xp.empty(0, device=name).device
    ours, *peers = libraries(device)
    peer = next(each for each in peers if each.name in ("NumPy", "CuPy"))
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=N), "knots": np.sort(random.normal(size=1000))}
    data |= {"few": random.integers(0, 1000, N), "many": random.integers(0, 1_000_000, N)}
    scopes = {
        each: {"np": each.namespace, "added_at": added_at} | {key: each.upload(a) for key, a in data.items()}
        for each in (ours, peer)
    }
    print(f"| ms, {device.name} | usmarray | {peer.name} | ratio |\n|---|--:|--:|--:|")
    for row in map(str.strip, ROWS.strip().splitlines()):
        calls = {each: partial(eval, compile(row, row, "eval"), scope) for each, scope in scopes.items()}
        xp.testing.assert_allclose(
            calls[ours](), eval(row, {"np": np, "added_at": added_at} | data), 1e-9, 1e-9
        )
        mine, theirs = median_seconds(calls, 0.003 * (device.kind == "cpu")).values()
        print(f"| `{row}` | {mine * 1e3:.3g} | {theirs * 1e3:.3g} | {theirs / mine:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
