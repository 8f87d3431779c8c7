"""Time `x[indices] = values` beside the peers: python scatter.py [DEVICE].

Our result is checked against NumPy's first. On a GPU the peers keep any one of several values for an element.
"""

import sys
from collections.abc import Iterator
from functools import partial
from operator import setitem
from typing import Any

import numpy as np
from compare import median_seconds
from libraries import libraries

import usmarray as xp


def cases() -> Iterator[tuple[str, tuple[int, ...], tuple[Any, ...]]]:
    """A name, the shape of `x` and the subscript."""
    draw = np.random.default_rng(0).integers
    yield "2^16 into 2^16", (2**16,), (draw(0, 2**16, 2**16),)
    yield "2^16 into 2^24", (2**24,), (draw(0, 2**24, 2**16),)
    yield "2^20 into 50", (50,), (draw(0, 50, 2**20),)
    for count, places in (20, 20), (24, 12), (24, 24), (20, 26), (22, 26):
        yield f"2^{count} into 2^{places}", (2**places,), (draw(0, 2**places, 2**count),)
    yield "2^24 in order", (2**24,), (np.arange(2**24),)
    yield "2^22 in order into 2^26", (2**26,), (np.sort(draw(0, 2**26, 2**22)),)
    yield "2^22 pairs into 2048²", (2048, 2048), tuple(draw(0, 2048, (2, 2**22)))
    yield "2^18 rows of 64 into 50", (50, 64), (draw(0, 50, 2**18),)
    yield "2^18 rows of 64 into 2^19", (2**19, 64), (draw(0, 2**19, 2**18),)
    yield "4096 columns of 4096²", (4096, 4096), (slice(None), draw(0, 4096, 4096))


def main(name: str | None = None) -> None:
    device = xp.empty(0, device=name).device
    ours, peer = libraries(device)[:2]
    print(f"| ms, {device.name} | usmarray | {peer.name} | ratio |\n|---|--:|--:|--:|")
    for case, shape, key in cases():
        want = np.zeros(shape, "float32")
        want[key] = values = np.random.default_rng(1).random(want[key].shape, "float32")
        calls = {
            library: partial(
                setitem,
                library.upload(np.zeros_like(want)),
                tuple(entry if isinstance(entry, slice) else library.upload(entry) for entry in key),
                library.upload(values),
            )
            for library in (ours, peer)
        }
        calls[ours]()
        if not np.array_equal(xp.to_numpy(calls[ours].args[0]), want):
            sys.exit(f"{case}: the result is wrong, so it is not timed")
        mine, theirs = median_seconds(calls, 0.003 * (device.kind == "cpu")).values()
        print(f"| {case} | {mine * 1e3:.3g} | {theirs * 1e3:.3g} | {theirs / mine:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
