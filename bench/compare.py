"""Time usmarray beside its peer in one process: PyTorch on an NVIDIA GPU, NumPy otherwise.

Every call goes through the public API, allocates its result and is timed until the queue is empty.
Results are checked before they are timed, the two libraries take turns, and the medians are reported.
"""

import argparse
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import usmarray

type Work = Callable[[Any, SimpleNamespace], Any]


@dataclass(frozen=True)
class Row:
    name: str
    work: Work
    in_torch: Work | None = None  # where PyTorch spells it differently


ENGINES = [
    Row("a + b", lambda xp, d: d.a + d.b),
    Row("exp", lambda xp, d: xp.exp(d.a)),
    Row("sum", lambda xp, d: xp.sum(d.a)),
    Row("sum, axis 0", lambda xp, d: xp.sum(d.m, axis=0)),
    Row("sum, axis 1", lambda xp, d: xp.sum(d.m, axis=1)),
    Row("a + b.T", lambda xp, d: d.m + d.n.T),
]
OTHERS = [
    Row("transposed copy", lambda xp, d: xp.copy(d.m.T, order="C"), lambda _, d: d.m.T.contiguous()),
    Row("matrix + row", lambda xp, d: d.m + d.n[0]),
    Row("a[::2] + b[::2]", lambda xp, d: d.a[::2] + d.b[::2]),
    Row("(n, 4) sum, axis 0", lambda xp, d: xp.sum(d.narrow, axis=0)),
    Row("(n, 4) sum, axis 1", lambda xp, d: xp.sum(d.narrow, axis=1)),
    Row("argmax", lambda xp, d: xp.argmax(d.a)),
    Row("var", lambda xp, d: xp.var(d.a)),
    Row("cumulative sum", lambda xp, d: xp.cumulative_sum(d.a), lambda _, d: d.a.cumsum(0)),
    Row("cumulative sum, axis 0", lambda xp, d: xp.cumulative_sum(d.m, axis=0), lambda _, d: d.m.cumsum(0)),
    Row("a[mask]", lambda xp, d: d.a[d.mask]),
    Row("random gather", lambda xp, d: d.a[d.indices]),
    Row("sort", lambda xp, d: xp.sort(d.a), lambda _, d: d.a.sort().values),
    Row("sort rows", lambda xp, d: xp.sort(d.m), lambda _, d: d.m.sort().values),
    Row("argsort", lambda xp, d: xp.argsort(d.a, stable=True)),
    Row("matmul", lambda xp, d: d.square @ d.square),
    Row("16-element add", lambda xp, d: d.tiny + d.tiny),
]


@dataclass(frozen=True)
class Library:
    name: str
    namespace: Any
    upload: Callable[[NDArray[Any]], Any]
    download: Callable[[Any], NDArray[Any]]
    drain: Callable[[], None]

    def prepare(self, row: Row, data: SimpleNamespace) -> Callable[[], Any]:
        work = (self.name == "PyTorch" and row.in_torch) or row.work
        return lambda: work(self.namespace, data)

    def seconds(self, call: Callable[[], Any], repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        self.drain()
        return (time.perf_counter() - start) / repeats


def peer_for(device: usmarray.Device) -> Library:
    if device.backend == "cuda":
        import torch

        if not torch.cuda.is_available():
            sys.exit(
                "this PyTorch cannot use the GPU; replace it: ./dev run pip install --force-reinstall torch"
            )
        torch.cuda.set_device(device.index)
        return Library(
            "PyTorch",
            torch,
            lambda a: torch.from_numpy(a).cuda(),
            lambda t: t.cpu().numpy(),
            torch.cuda.synchronize,
        )
    return Library("NumPy", np, np.array, np.asarray, lambda: None)


def make_data(upload: Callable[[NDArray[Any]], Any], xp: Any, size: int, square_side: int) -> SimpleNamespace:
    random = np.random.default_rng(0)
    side = math.isqrt(size)
    a, b = (upload(random.random(size, np.float32)) for _ in range(2))
    return SimpleNamespace(
        a=a,
        b=b,
        m=xp.reshape(a, (side, side)),
        n=xp.reshape(b, (side, side)),
        narrow=xp.reshape(a, (-1, 4)),
        square=xp.reshape(a[: square_side**2], (square_side, square_side)),
        tiny=a[:16],
        mask=a > 0.5,
        indices=upload(random.integers(0, size, size)),
    )


def check(row: Row, result: NDArray[Any], expected: NDArray[Any]) -> None:
    if result.shape != expected.shape or not np.allclose(
        result, expected, rtol=1e-5 * (result.dtype.kind == "f")
    ):
        sys.exit(f"{row.name}: the result is wrong, so it is not timed")


def compare(calls: list[tuple[Library, Callable[[], Any]]]) -> list[float]:
    """The median seconds of each call, over rounds of about 20 ms."""
    slowest = max(min(library.seconds(call, 1) for _ in range(2)) for library, call in calls)
    repeats = math.ceil(0.02 / slowest)
    rounds = [
        [library.seconds(call, repeats) for library, call in calls] for _ in range(3 if slowest > 1 else 15)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def start_up_seconds(device: usmarray.Device) -> float:
    script = (
        "import time; start = time.perf_counter(); import usmarray as xp\n"
        f"float((xp.ones(8, device='{device}') + 1)[0]); print(time.perf_counter() - start)"
    )
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help='such as "cpu" or "gpu:0"; default: the first GPU, else the CPU')
    parser.add_argument("--all", action="store_true", help="also time scans, sorts, gathers, matmul and more")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="time just the rows with these names")
    parser.add_argument(
        "--log2", type=int, default=26, choices=range(10, 30, 2), help="elements; default: 26"
    )
    args = parser.parse_args()
    try:
        device = usmarray.empty(0, device=args.device).device
    except usmarray.DeviceNotFoundError as error:
        parser.error(str(error))
    rows = ENGINES + OTHERS if args.all or args.only else ENGINES
    if unknown := set(args.only or []) - {row.name for row in rows}:
        parser.error(f"there is no row {unknown.pop()!r}; the rows are {[row.name for row in rows]}")

    ours = Library(
        "usmarray",
        usmarray,
        lambda a: usmarray.asarray(a, device=device),
        usmarray.to_numpy,
        device.queue.wait,
    )
    peer = peer_for(device)
    size = 1 << args.log2
    square_side = math.isqrt(size) // (4 if device.kind == "cpu" else 2)
    data, peer_data = (make_data(each.upload, each.namespace, size, square_side) for each in (ours, peer))
    # Long float32 sums in a peer can be far off, so the check is against its double precision.
    exact_data = make_data(
        lambda a: peer.upload(a.astype(np.float64) if a.dtype.kind == "f" else a),
        peer.namespace,
        size,
        square_side,
    )

    print(f"{device} ({device.name}), 2^{args.log2} float32, {peer.name} {peer.namespace.__version__}\n")
    print(f"| {'':24} | usmarray ms | {peer.name:>8} ms | ratio |")
    print(f"|{'-' * 26}|------------:|------------:|------:|")
    for row in rows:
        if args.only and row.name not in args.only:
            continue
        check(row, ours.download(ours.prepare(row, data)()), peer.download(peer.prepare(row, exact_data)()))
        mine, theirs = compare([(ours, ours.prepare(row, data)), (peer, peer.prepare(row, peer_data))])
        print(
            f"| {row.name:24} | {mine * 1e3:11.4g} | {theirs * 1e3:11.4g} | {theirs / mine:5.2f} |",
            flush=True,
        )
    print(f"\nImport and a first operation: {start_up_seconds(device):.2f} s")


if __name__ == "__main__":
    main()
