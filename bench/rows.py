"""What is timed, and on which data."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Work = Callable[..., Any]


@dataclass(frozen=True)
class Row:
    """`work` takes a library's namespace and then operands, which it names as `Case.operand` does."""

    name: str
    work: Work
    spellings: dict[str, Work] = field(default_factory=dict)  # for the libraries that need their own
    floats_only: bool = False
    in_mean: bool = True

    @property
    def operands(self) -> list[str]:
        return list(inspect.signature(self.work).parameters)[1:]


ROWS = [
    Row("copy", lambda xp, a: xp.asarray(a, copy=True)),
    Row("a + b", lambda xp, a, b: a + b),
    Row("exp", lambda xp, a: xp.exp(a), floats_only=True),
    Row("matrix + row", lambda xp, m, row: m + row),
    Row("a + b.T", lambda xp, m, n: m + n.T),
    Row("transposed copy", lambda xp, m: xp.copy(m.T, order="C"), {"PyTorch": lambda _, m: m.T.contiguous()}),
    Row("a[::2] + b[::2]", lambda xp, a, b: a[::2] + b[::2]),
    Row("int32 + float32", lambda xp, keys, a: keys + a, floats_only=True),
    Row("sum", lambda xp, a: xp.sum(a)),
    Row("sum, axis 0", lambda xp, m: xp.sum(m, axis=0)),
    Row("sum, axis 1", lambda xp, m: xp.sum(m, axis=1)),
    Row("(n, 4) sum, axis 0", lambda xp, narrow: xp.sum(narrow, axis=0)),
    Row("(n, 4) sum, axis 1", lambda xp, narrow: xp.sum(narrow, axis=1)),
    Row("argmax", lambda xp, a: xp.argmax(a)),
    Row("var", lambda xp, a: xp.var(a), {"PyTorch": lambda _, a: a.var(correction=0)}, floats_only=True),
    Row(
        "cumulative sum",
        lambda xp, a: xp.cumulative_sum(a),
        dict.fromkeys(["PyTorch", "CuPy"], lambda _, a: a.cumsum(0)),
    ),
    Row(
        "cumulative sum, axis 0",
        lambda xp, m: xp.cumulative_sum(m, axis=0),
        dict.fromkeys(["PyTorch", "CuPy"], lambda _, m: m.cumsum(0)),
    ),
    Row("sort", lambda xp, a: xp.sort(a), {"PyTorch": lambda _, a: a.sort().values}),
    Row("argsort", lambda xp, a: xp.argsort(a)),
    Row("sort rows", lambda xp, m: xp.sort(m), {"PyTorch": lambda _, m: m.sort().values}),
    Row(
        "unique",
        lambda xp, keys: xp.unique_values(keys),
        dict.fromkeys(["NumPy", "PyTorch", "CuPy"], lambda xp, keys: xp.unique(keys)),
    ),
    Row("a[mask]", lambda xp, a, mask: a[mask]),
    Row("random gather", lambda xp, a, indices: a[indices]),
    Row("16-element add", lambda xp, tiny: tiny + tiny, in_mean=False),
]

# One row for each kind of kernel.
SWEPT_ROWS = ["a + b", "a + b.T", "sum", "cumulative sum", "a[mask]", "sort"]


@dataclass
class Case:
    """`side` squared elements of `dtype`, which start `offset` elements into their memory."""

    name: str
    side: int
    dtype: str = "float32"
    offset: int = 0

    @property
    def size(self) -> int:
        return self.side**2

    def _uniform(self, seed: int) -> NDArray[Any]:
        random, count = np.random.default_rng(seed), self.size + self.offset
        if np.dtype(self.dtype).kind == "f":
            return random.random(count, self.dtype)
        return random.integers(0, np.iinfo(self.dtype).max, count, self.dtype)

    @cached_property
    def a(self) -> NDArray[Any]:
        return self._uniform(0)

    @cached_property
    def b(self) -> NDArray[Any]:
        return self._uniform(1)

    @cached_property
    def keys(self) -> NDArray[Any]:
        return np.random.default_rng(2).integers(0, 1 << 16, self.size + self.offset, np.int32)

    @cached_property
    def mask(self) -> NDArray[Any]:
        return np.random.default_rng(3).integers(0, 2, self.size + self.offset, np.bool_)

    @cached_property
    def indices(self) -> NDArray[Any]:
        return np.random.default_rng(4).integers(0, self.size, self.size + self.offset)

    def operand(self, name: str, xp: Any, upload: Callable[[NDArray[Any]], Any]) -> Any:
        source, shape = {
            "m": ("a", (self.side, self.side)),
            "n": ("b", (self.side, self.side)),
            "row": ("b", (self.side,)),
            "narrow": ("a", (self.size // 4, 4)),
            "tiny": ("a", (16,)),
        }.get(name, (name, (self.size,)))
        memory = upload(getattr(self, source)[: self.offset + math.prod(shape)])
        return xp.reshape(memory[self.offset :], shape)


def variants(log2: int) -> list[Case]:
    """The first is the one that the others depart from."""
    side = 1 << log2 // 2
    return [
        Case("float32", side),
        *(Case(dtype, side, dtype) for dtype in ("float64", "int32", "uint8")),
        Case("odd-shape", side * 31 // 32 | 1),
        Case("odd-offset", side, offset=1),
    ]


def sizes(largest_log2: int) -> list[Case]:
    return [Case(f"2^{log2}", 1 << log2 // 2) for log2 in range(10, largest_log2 + 1, 2)]
