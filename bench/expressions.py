"""The groups whose rows are NumPy expressions, which each library evaluates with `np` bound to itself.

After a bar comes PyTorch's spelling if that differs, or a dash if it has none.
"""

import importlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from libraries import Library
from numpy.typing import NDArray

EVERYDAY = """
    a + b
    a * 2 + 1
    a ** 3
    a ** 0.5
    np.exp(a)
    np.log(d)
    np.tanh(h)
    h + h
    a.astype(np.float64) | a.double()
    i // 7
    j % 7
    np.where(a > 0.5, a, b)
    np.clip(a, 0.2, 0.8)
    m - m.mean(axis=0)
    m[1:-1, 1:-1] + m[2:, 1:-1] + m[:-2, 1:-1]
    m + m.T
    np.sum(a)
    np.sum(m, axis=1)
    np.max(m, axis=0) | np.amax(m, 0)
    np.argmax(m, axis=1)
    np.std(d) | d.std(correction=0)
    np.any(a > 2)
    softmax(np, m)
    np.cumsum(a, 0)
    np.sort(a) | a.sort().values
    np.argsort(a)
    np.unique(i)
    np.isin(i, i[:10])
    np.searchsorted(knots, d)
    np.bincount(i)
    a[a > 0.5]
    a[places]
    m[places[: len(m)] % len(m)]
    np.nonzero(a > 0.5)[0] | np.nonzero(a > 0.5)
    np.concatenate([a, b])
    np.stack(pieces)
    np.roll(m, 5, 1)
    np.repeat(a, i % 3) | a.repeat_interleave(i % 3)
    np.pad(m, 2) | np.nn.functional.pad(m, (2, 2, 2, 2))
    np.diff(d)
"""

SMALL = """
    a + b
    a * 2.0
    np.sqrt(a)
    np.maximum(a, b)
    np.where(mask, a, b)
    a.astype(np.float64) | a.double()
    np.sum(a)
    float(np.sum(d))
    np.mean(m, axis=0)
    np.argmax(a)
    np.cumsum(a, 0)
    np.sort(a) | a.sort().values
    a @ b
    m @ m
    a[3:50]
    a.reshape(10, 10)
    a[3]
    assign(a, 3, 0.5)
    a[places]
    a[mask]
    np.concatenate([a, b])
    np.zeros_like(a)
"""

NUMPY = """
    np.histogram(x, 100)[0] | -
    np.histogram(x, knots)[0] | -
    np.bincount(few, x) | -
    np.bincount(many, x) | -
    added_at(np, few, x, 1000) | -
    added_at(np, many, x, 1_000_000) | -
    np.convolve(x, knots[:5]) | -
    np.convolve(x, knots[:100]) | -
    np.interp(x, knots, knots * knots) | -
    np.partition(x, 3_000_000)[3_000_000] | -
    x[np.argpartition(x, 100)[100]] | -
    np.median(x) | -
    np.quantile(x, 0.9) | -
"""

FFT = """
    np.fft.fft(z)
    np.fft.fft(c)
    np.fft.fft2(z.reshape(2048, 2048))
    np.fft.fft(z[:4_096_000].reshape(4096, 1000))
    np.fft.rfft(x)
    np.fft.ifft(z)
    np.fft.fft(z[:1_000_003])
"""

RANDOM = """
    rng.random(len(d)) | np.rand_like(d)
    rng.random(len(a), np.float32) | np.rand_like(a)
    rng.standard_normal(len(d)) | np.randn_like(d)
    rng.standard_normal(len(a), np.float32) | np.randn_like(a)
"""

SPECIAL = """
    special.erf(x)
    special.erfc(x)
    special.erfcx(x)
    special.erfinv(d)
    special.erfinv(a)
    special.ndtr(x)
    special.ndtri(d)
    special.log_ndtr(x)
    special.expit(x)
    special.logit(d)
    special.xlogy(x, d)
    special.entr(d)
    special.gamma(x) | -
    special.gammaln(w)
    special.gammaln(a)
    special.digamma(w)
    special.i0(x)
    special.i1e(w)
    special.betaln(w, d) | -
    special.gammainc(w, w2)
    special.betainc(w, w2, d) | -
    special.softmax(m, 1)
"""


def softmax(xp: Any, m: Any) -> Any:
    powers = xp.exp(m - xp.amax(m, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


def assign(x: Any, key: Any, value: Any) -> Any:
    x[key] = value
    return x


def added_at(xp: Any, indices: Any, values: Any, size: int) -> Any:
    totals = xp.zeros_like(values[:size])
    xp.add.at(totals, indices, values)
    return totals


SPECIAL_MODULES = {
    "usmarray": "usmarray.special",
    "NumPy": "scipy.special",
    "PyTorch": "torch.special",
    "CuPy": "cupyx.scipy.special",
}

type Draw = Callable[[np.random.Generator, int], NDArray[Any]]

OPERANDS: dict[str, Draw] = {
    "a": lambda random, n: random.random(n, np.float32),
    "b": lambda random, n: random.random(n, np.float32),
    "d": lambda random, n: random.random(n),
    "h": lambda random, n: random.random(n).astype(np.float16),
    "x": lambda random, n: random.normal(size=n),
    "w": lambda random, n: random.uniform(0, 20, n),
    "w2": lambda random, n: random.uniform(0, 20, n),
    "z": lambda random, n: random.normal(size=2 * n).view(np.complex128),
    "c": lambda random, n: random.random(2 * n, np.float32).view(np.complex64),
    "m": lambda random, n: random.random((math.isqrt(n),) * 2, np.float32),
    "i": lambda random, n: random.integers(0, 1000, n, np.int32),
    "j": lambda random, n: random.integers(-(10**9), 10**9, n),
    "few": lambda random, n: random.integers(0, 1000, n),
    "many": lambda random, n: random.integers(0, 1_000_000, n),
    "places": lambda random, n: random.integers(0, n, n),
    "mask": lambda random, n: random.random(n) < 0.5,
    "knots": lambda random, _: np.sort(random.normal(size=1000)),
    "pieces": lambda random, n: random.random((1000, n // 1000), np.float32),
}


@cache
def operand(name: str, size: int) -> NDArray[Any]:
    return OPERANDS[name](np.random.default_rng(list(OPERANDS).index(name)), size)


@dataclass(frozen=True)
class Expression:
    text: str
    in_pytorch: str

    def suits(self, library: Library) -> bool:
        if library.name == "SciPy":
            return ".fft." in self.text
        return library.name != "dpctl" and (library.name != "PyTorch" or self.in_pytorch != "-")

    def bind(self, library: Library, size: int) -> Callable[[], Any]:
        """The call, on operands of `size` elements."""
        xp, text = library.namespace, (library.name == "PyTorch" and self.in_pytorch) or self.text
        scope: dict[str, Any] = {"np": xp} | {each.__name__: each for each in (softmax, assign, added_at)}
        call: Callable[[], Any] = eval(f"lambda: {text}", scope)
        for name in call.__code__.co_names:
            if name == "pieces":
                scope[name] = [library.upload(row) for row in operand(name, size)]
            elif name in OPERANDS:
                scope[name] = library.upload(operand(name, size))
            elif name == "rng":
                scope[name] = xp.random.default_rng(0)
            elif name == "special":
                scope[name] = importlib.import_module(SPECIAL_MODULES[library.name])
        return call


def expressions(table: str) -> Iterator[Expression]:
    for line in table.strip().splitlines():
        text, _, in_pytorch = line.strip().partition(" | ")
        yield Expression(text, in_pytorch)


# The table and the sizes of each group.
GROUPS = {
    "everyday": (EVERYDAY, [3_000_000, 36_000_000]),
    "cached": (EVERYDAY, [1 << 16, 1 << 18, 1 << 20]),
    "small": (SMALL, [100]),
    "numpy": (NUMPY, [10_000_000]),
    "fft": (FFT, [1 << 22]),
    "random": (RANDOM, [1 << 24]),
    "special": (SPECIAL, [1 << 24]),
}
