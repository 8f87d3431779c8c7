"""The rows of `--cases linalg`: products and decompositions, and their data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Problem:
    """`work` takes a library's namespace and the operands. `witness` makes its result comparable."""

    name: str
    work: Callable[..., Any]
    shapes: tuple[tuple[int, ...], ...]
    dtype: str = "float64"
    definite: bool = False  # the first operand is symmetric and positive definite
    witness: Callable[[Any], Any] = lambda result: result

    def operands(self) -> list[NDArray[Any]]:
        random = np.random.default_rng(0)
        arrays = [random.standard_normal(shape) for shape in self.shapes]
        if self.definite:
            n = self.shapes[0][-1]
            arrays[0] = arrays[0] @ arrays[0].mT / n + np.eye(n)
        phase = np.exp(0.5j) if self.dtype.startswith("complex") else 1
        return [(a * phase).astype(self.dtype) for a in arrays]


def product(_: Any, a: Any, b: Any) -> Any:
    return a @ b


def conjugate_gradients(xp: Any, a: Any, b: Any) -> Any:
    x, r, p, size = xp.zeros_like(b), b, b, b @ b
    for _ in range(20):
        q = a @ p
        step = size / (p @ q)
        x = x + step * p
        r = r - step * q
        size, former = r @ r, size
        p = r + size / former * p
    return x


def products(on_cpu: bool) -> Iterator[Problem]:
    large, long, count = (2048, 1 << 24, 1) if on_cpu else (4096, 1 << 26, 4)
    for dtype in "float32", "float64", "complex64", "complex128", "float16":
        for n in (large,) if on_cpu and dtype == "float16" else (256, 1024, large):
            yield Problem(f"{n}² @ {n}²", product, ((n, n), (n, n)), dtype)
    for dtype in "float32", "float64":
        n = 2 * large
        yield Problem(f"{n}² @ vector", product, ((n, n), (n,)), dtype)
        yield Problem(f"vector @ {n}²", product, ((n,), (n, n)), dtype)
        yield Problem("1024² @ vector", product, ((1024, 1024), (1024,)), dtype)
        yield Problem(f"dot of 2^{long.bit_length() - 1}", product, ((long,), (long,)), dtype)
        yield Problem("dot of 2^16", product, ((1 << 16,), (1 << 16,)), dtype)
        tall = (count * 250_000, 64)
        yield Problem(f"{tall} @ (64, 24)", product, (tall, (64, 24)), dtype)
        yield Problem(f"{tall} @ vector", product, (tall, (64,)), dtype)
        yield Problem(f"x.T @ x of {tall}", lambda _, x: x.T @ x, (tall,), dtype)
        for stack, n in (count * 256, 128), (count * 10_000, 16), (1_000_000, 3):
            yield Problem(f"{stack:,} of {n}² @ {n}²", product, ((stack, n, n),) * 2, dtype)


def decompositions() -> Iterator[Problem]:
    square = (2000, 2000)
    yield Problem("solve, n = 2,000", lambda xp, a, b: xp.linalg.solve(a, b), (square, (2000,)))
    yield Problem("cholesky, n = 2,000", lambda xp, a: xp.linalg.cholesky(a), (square,), definite=True)
    yield Problem("qr, n = 2,000", lambda xp, a: xp.linalg.qr(a), (square,), witness=lambda qr: abs(qr[1]))
    yield Problem(
        "eigh, n = 2,000", lambda xp, a: xp.linalg.eigh(a), (square,), definite=True, witness=lambda wv: wv[0]
    )
    yield Problem("svd, n = 2,000", lambda xp, a: xp.linalg.svd(a), (square,), witness=lambda usv: usv[1])
    for count, n in (1_000_000, 3), (10_000, 16), (1000, 64):
        stack = (count, n, n)
        yield Problem(f"det, {count:,} of {n}²", lambda xp, a: xp.linalg.det(a), (stack,), definite=True)
        yield Problem(f"inv, {count:,} of {n}²", lambda xp, a: xp.linalg.inv(a), (stack,), definite=True)
        yield Problem(
            f"solve, {count:,} of {n}²",
            lambda xp, a, b: xp.linalg.solve(a, b),
            (stack, (count, n, 1)),
            definite=True,
        )
    yield Problem(
        "20 steps of conjugate gradients, n = 2,000", conjugate_gradients, (square, (2000,)), definite=True
    )


def problems(on_cpu: bool) -> list[Problem]:
    return [*products(on_cpu), *decompositions()]
