"""Time fused functions beside the same code run eagerly, and beside the peers' own ways to fuse.

The fused result is first compared with the eager one, bit for bit, and with a peer's. Then each call
allocates its result and is timed until the queue is empty, as in compare.py.
"""

import argparse
import importlib.util
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from compare import median_seconds
from libraries import Library, libraries

import usmarray

type Array = Any  # of the library whose namespace is `xp`


def chain(xp: Any, a: Array, b: Array) -> Array:
    return xp.sqrt(a * a + b * b) * 2 + 1


def chain_and_sum(xp: Any, a: Array, b: Array) -> Array:
    return xp.sum(xp.sqrt(a * a + b * b) * 2, axis=-1)


def gelu(xp: Any, x: Array) -> Array:
    return 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def normal_cdf(xp: Any, d: Array) -> Array:
    """Abramowitz and Stegun's polynomial."""
    k = 1 / (1 + 0.2316419 * xp.abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.3989422804 * xp.exp(-0.5 * d * d) * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes(xp: Any, price: Array, strike: Array, years: Array) -> Array:
    rate, volatility = 0.02, 0.3
    spread = volatility * xp.sqrt(years)
    d = (xp.log(price / strike) + (rate + 0.5 * volatility**2) * years) / spread
    return price * normal_cdf(xp, d) - strike * xp.exp(-rate * years) * normal_cdf(xp, d - spread)


def stencil(xp: Any, u: Array) -> Array:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


def nearest(xp: Any, pixels: Array, palette: Array) -> Array:
    gap = pixels[:, None, :] - palette[:, :, None]
    return xp.argmin(xp.sum(gap * gap, axis=0), axis=0)


@dataclass(frozen=True)
class Workload:
    name: str
    function: Callable[..., Array]
    shapes: list[tuple[int, ...]]
    numexpr: str | None = None  # of a, b and c


def workloads(size: int) -> list[Workload]:
    side = math.isqrt(size)
    return [
        Workload("`sqrt(a*a + b*b)*2 + 1`", chain, [(size,)] * 2, "sqrt(a*a + b*b)*2 + 1"),
        Workload("`sum(sqrt(a*a + b*b)*2, axis=-1)`", chain_and_sum, [(side, side)] * 2),
        Workload("GELU", gelu, [(size,)]),
        Workload("Black-Scholes", black_scholes, [(size // 4,)] * 3),
        Workload("five-point stencil", stencil, [(side, side)]),
        Workload("the demo's distance step", nearest, [(3, size // 64), (3, 16)]),
    ]


def to_host(result: Array) -> Any:
    return (
        usmarray.to_numpy(result)
        if isinstance(result, usmarray.Array)
        else np.asarray(result.cpu() if hasattr(result, "cpu") else result)
    )


class Bench:
    def __init__(self, device: usmarray.Device, compile_seconds: float) -> None:
        self.pause = 0.01 if device.kind == "cpu" else 0
        self.ours, *peers = libraries(device)
        self.peers = [peer for peer in peers if peer.name != "dpctl"]
        self.compile_seconds = compile_seconds
        self.first_calls: dict[str, float] = {}

    def first_call(self, library: Library, call: Callable[[], Array]) -> Array:
        library.drain()
        start = time.perf_counter()
        result = call()
        library.drain()
        self.first_calls[library.name] = time.perf_counter() - start
        return result

    def fusing_peers(
        self, work: Workload, data: dict[Library, list[Array]]
    ) -> dict[Library, Callable[[], Array]]:
        calls: dict[Library, Callable[[], Array]] = {}
        for peer in self.peers:
            if peer.name == "NumPy" and work.numexpr and importlib.util.find_spec("numexpr"):
                import numexpr

                operands = dict(zip("abc", data[peer], strict=False))
                calls[replace(peer, name="numexpr")] = partial(numexpr.evaluate, work.numexpr, operands)
            if peer.name == "PyTorch" and self.compile_seconds > 0:
                compiled = replace(peer, name="torch.compile")
                call = partial(peer.namespace.compile(work.function), peer.namespace, *data[peer])
                try:
                    self.first_call(compiled, call)
                    self.compile_seconds -= self.first_calls[compiled.name]
                    calls[compiled] = call
                except Exception as error:  # it needs a compiler at run time
                    print(f"torch.compile does not work here: {str(error).splitlines()[0]}", file=sys.stderr)
                    self.compile_seconds = 0
        return calls

    def measure(self, work: Workload) -> dict[str, float]:
        # Eighths keep the sums of the distance step exact, so that all libraries break ties alike.
        rng = np.random.default_rng(0)
        arrays = [rng.integers(1, 33, shape, np.uint8) * np.float32(0.125) for shape in work.shapes]
        data = {library: [library.upload(a) for a in arrays] for library in (self.ours, *self.peers)}
        calls = {library: partial(work.function, library.namespace, *data[library]) for library in data}
        fused, fused_call = (
            replace(self.ours, name="fused"),
            partial(usmarray.fuse(work.function), usmarray, *data[self.ours]),
        )

        eager = calls[self.ours]()
        calls[self.ours]()  # leaves the pool with room for a result
        self.first_calls = {}
        result = self.first_call(fused, fused_call)
        agrees = (
            usmarray.allclose(result, eager)
            if work.function is chain_and_sum
            else usmarray.all(result == eager)
        )
        theirs = self.ours.upload(to_host(calls[self.peers[0]]()))
        if not (agrees and usmarray.allclose(result, theirs, rtol=1e-4, atol=1e-4)):
            sys.exit(f"{work.name}: the fused result is wrong")
        del eager, result, theirs
        seconds = median_seconds({fused: fused_call, **calls, **self.fusing_peers(work, data)}, self.pause)
        return seconds | {f"{name}, first call": taken for name, taken in self.first_calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="default: the first GPU, else the CPU")
    parser.add_argument(
        "--log2-size", type=int, default=26, choices=range(8, 31), metavar="N", help="default: 26"
    )
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose name contains this")
    parser.add_argument(
        "--compile-seconds",
        type=float,
        default=15,
        metavar="S",
        help="after which torch.compile gets no more rows; default: 15",
    )
    args = parser.parse_args()
    device = usmarray.empty(0, device=args.device).device
    bench = Bench(device, args.compile_seconds)
    table = {
        work.name: bench.measure(work) for work in workloads(1 << args.log2_size) if args.only in work.name
    }

    columns = list(dict.fromkeys(name for row in table.values() for name in row))
    print(f"{device.name}, 2^{args.log2_size} float32, milliseconds\n")
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        cells = (f"{float(f'{row[column] * 1e3:.3g}'):g}" if column in row else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
