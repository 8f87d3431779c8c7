"""Time usmarray beside its peers in one process, through the public API.

Each call allocates its result and is timed until the queue is empty. Our result is checked first, the
libraries take turns, and medians are reported.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import idle_threads  # noqa: F401
import npbench
import numpy as np
import report
from expressions import GROUPS, Expression, expressions, operand
from libraries import NUMPY, Library, libraries, threaded_scipy
from linear_algebra import Problem, problems
from rows import ROWS, SWEPT_ROWS, Case, Row, sizes, variants

import usmarray

ROUNDS = 9
TURN_SECONDS = 0.005


def median_seconds(calls: dict[Library, Callable[[], Any]], pause: float) -> dict[str, float]:
    """Each turn follows a `pause`, which is for CPUs: another library's threads go to sleep in it."""

    def turn(library: Library, repeats: int) -> float:
        time.sleep(pause)
        call, start = calls[library], time.perf_counter()
        for _ in range(repeats):
            call()
        library.drain()
        return (time.perf_counter() - start) / repeats

    warm = {library: turn(library, 1) for library in calls}
    # A peer's first call on a GPU may compile for seconds. On a CPU, one that long is all work.
    again = [library for library, first in warm.items() if first < 2 or not pause]
    warm |= {library: min(warm[library], turn(library, 1)) for library in again}
    samples: dict[Library, list[float]] = {library: [] for library in calls}
    for _ in range(ROUNDS):
        for library, taken in samples.items():
            # Slow calls get three turns, and none if another peer is much faster.
            others = [warm[peer] for peer in list(calls)[1:]]
            needed = 0 if library is not next(iter(calls)) and warm[library] > 1.5 * min(others) else 3
            if warm[library] < 0.1 or len(taken) < needed:
                taken.append(turn(library, math.ceil(TURN_SECONDS / warm[library])))
    return {library.name: statistics.median(taken or [warm[library]]) for library, taken in samples.items()}


class Bench:
    def __init__(self, device: usmarray.Device, peers: list[str] | None) -> None:
        self.on_cpu = device.kind == "cpu"
        self.ours, self.referee, *others = libraries(device)
        self.peers = [each for each in (self.referee, *others) if not peers or each.name in peers]

    def call(self, library: Library, row: Row, case: Case, exact: bool = False) -> "partial[Any]":
        def upload(a: Any) -> Any:
            return library.upload(a.astype(np.float64) if exact and a.dtype.kind == "f" else a)

        operands = [case.operand(name, library.namespace, upload) for name in row.operands]
        return partial(row.spellings.get(library.name, row.work), library.namespace, *operands)

    def check(self, row: Row, case: Case, result: usmarray.Array) -> None:
        """Against double precision, because a peer's long float32 sums can be far off."""
        xp = self.referee.namespace
        if row.name == "argsort":  # a peer may order equal elements differently
            a = case.operand("a", xp, self.referee.upload)
            expected = xp.argsort(a, stable=True)
        else:
            expected = self.call(self.referee, row, case, exact=True)()
        got = usmarray.astype(result, usmarray.float64)
        got = usmarray.to_numpy(got) if xp is np else xp.from_dlpack(got)
        rtol = 1e-5 if result.dtype.kind == "f" else 0
        if got.shape != expected.shape or not xp.allclose(
            got, xp.asarray(expected, dtype=xp.float64), rtol, 0
        ):
            sys.exit(f"{row.name}, {case.name}: the result is wrong, so it is not timed")

    def measure(self, row: Row, case: Case) -> dict[str, Any]:
        ours = self.call(self.ours, row, case)
        result = ours()
        self.check(row, case, result)
        moved = result.nbytes + sum(operand.nbytes for operand in ours.args[1:])
        del result
        calls = {self.ours: ours} | {peer: self.call(peer, row, case) for peer in self.peers}
        seconds = median_seconds(calls, 0.003 * self.on_cpu)
        return {
            "row": row.name,
            "case": case.name,
            "bytes": moved,
            "in_mean": row.in_mean,
            "seconds": seconds,
        }

    def evaluate(self, group: str, row: Expression, size: int, checks: bool) -> dict[str, Any]:
        """With `checks`, against NumPy; random numbers by their mean and deviation."""
        peers = [*self.peers, *[threaded_scipy()] * (self.on_cpu and group == "fft")]
        calls = {each: row.bind(each, size) for each in (self.ours, *peers) if row.suits(each)}
        if checks:
            got, want = usmarray.asnumpy(calls[self.ours]()), np.asarray(row.bind(NUMPY, size)())
            if group == "random":
                got, want = (np.array([each.mean(), each.std() + 1]) for each in (got, want))
            elif "argsort" in row.text:  # NumPy's is not stable
                got, want = (operand("a", size)[order] for order in (got, want))
            tolerance = (
                1e-3 if got.dtype.kind in "fc" and (got.real.itemsize < 8 or group == "random") else 1e-9
            )
            floor = tolerance * np.max(abs(want * 1.0), where=np.isfinite(want), initial=0)
            if got.shape != want.shape or not np.allclose(got, want, tolerance, floor, equal_nan=True):
                sys.exit(f"{row.text}: the result is wrong, so it is not timed")
        return {"row": row.text, "case": f"{size:,}", "seconds": median_seconds(calls, 0.003 * self.on_cpu)}

    def solve(self, problem: Problem) -> dict[str, Any]:
        """The referee checks our result in double precision. CPU peers get half types as `float32`."""
        operands = problem.operands()

        def call(library: Library, dtype: str) -> "partial[Any]":
            uploaded = (library.upload(a.astype(dtype)) for a in operands)
            return partial(problem.work, library.namespace, *uploaded)

        ours = call(self.ours, problem.dtype)
        got = usmarray.to_numpy(problem.witness(ours()))
        exact = problem.witness(call(self.referee, np.result_type(problem.dtype, float).name)())
        expected = np.asarray(exact if self.on_cpu else exact.cpu())
        if np.linalg.norm(got - expected) > np.finfo(got.dtype).eps ** 0.6 * np.linalg.norm(expected):
            sys.exit(f"{problem.name}, {problem.dtype}: the result is wrong, so it is not timed")
        theirs = "float32" if self.on_cpu and problem.dtype == "float16" else problem.dtype
        calls = {self.ours: ours} | {peer: call(peer, theirs) for peer in self.peers if peer.name != "dpctl"}
        return {
            "row": problem.name,
            "case": problem.dtype,
            "seconds": median_seconds(calls, 0.003 * self.on_cpu),
        }


def cold_seconds(device: usmarray.Device, row: Row) -> tuple[float, float]:
    """In a new process: until a first operation has ended, then the first call of `row` on little data."""
    script = f"""
import time; start = time.perf_counter()
import usmarray as xp
float((xp.ones(8, device="{device}") + 1)[0]); print(time.perf_counter() - start)
from rows import ROWS, Case
row = ROWS[{ROWS.index(row)}]
upload = lambda a: xp.asarray(a, device="{device}")
operands = [Case("", 64).operand(name, xp, upload) for name in row.operands]
with xp.Timer("{device}") as timer: row.work(xp, *operands)
print(timer.seconds)"""
    paths = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": paths})
    start_up, first_call = map(float, output.split())
    return start_up, first_call


def parse_arguments() -> argparse.Namespace:
    cases = [case.name for case in variants(10)] + ["sizes", *GROUPS, "linalg", "cold"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help='such as "cpu" or "gpu:0"; default: the first GPU, else the CPU')
    parser.add_argument("--cases", nargs="*", choices=cases, default=cases, help="default: all")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="rows to time, or parts of expressions")
    parser.add_argument("--npbench", type=Path, metavar="DIR", help="also time this checkout, at preset M")
    parser.add_argument(
        "--peers", nargs="+", choices=["NumPy", "PyTorch", "CuPy", "dpctl"], help="default: all found"
    )
    parser.add_argument(
        "--log2",
        type=int,
        default=26,
        choices=range(10, 30, 2),
        help="elements; default: 26. Sizes go to 4 times that.",
    )
    parser.add_argument(
        "--output", type=Path, default=Path("bench-results"), help="a folder for the JSON and the chart"
    )
    args = parser.parse_args()
    try:
        args.device = usmarray.empty(0, device=args.device).device
    except usmarray.DeviceNotFoundError as error:
        parser.error(str(error))
    return args


def main() -> None:
    args = parse_arguments()
    device, bench = args.device, Bench(args.device, args.peers)
    if not bench.peers:
        sys.exit(f"none of {args.peers} runs on {device}; leave out --peers")
    rows = [row for row in ROWS if not args.only or row.name in args.only]
    plan = [(case, rows) for case in variants(args.log2) if case.name in args.cases]
    if "sizes" in args.cases:
        swept = rows if args.only else [row for row in rows if row.name in SWEPT_ROWS]
        plan += [(case, swept) for case in sizes(args.log2 + 2)]

    results: dict[str, Any] = {
        "device": f"{device} ({device.name.strip()}, {device.compute_units} compute units)",
        "log2": args.log2,
        "versions": {library.name: library.version for library in (bench.ours, *bench.peers)},
        "times": [],
        "groups": {},
        "linalg": [],
        "cold": {},
    }
    args.output.mkdir(parents=True, exist_ok=True)
    file = args.output / f"{device.kind}.json"
    if args.npbench:
        results["groups"]["NPBench"] = list(npbench.times(args.npbench, args.only or [], "M", device))
    for group in filter(args.cases.__contains__, GROUPS):
        table, counts = GROUPS[group]
        for size, each in itertools.product(counts, expressions(table)):
            if not args.only or any(part in each.text for part in args.only):
                timed = bench.evaluate(group, each, size, checks=size == counts[0])
                results["groups"].setdefault(group, []).append(timed)
                print(report.progress(timed), file=sys.stderr, flush=True)
        operand.cache_clear()
        usmarray.release_memory()
        file.write_text(json.dumps(results, indent=1))
    while plan:
        case, chosen = plan.pop(0)  # and with it goes the last one's data
        for row in chosen:
            if row.floats_only and "int" in case.dtype:
                continue
            results["times"].append(bench.measure(row, case))
            print(report.progress(results["times"][-1]), file=sys.stderr, flush=True)
        usmarray.release_memory()
        file.write_text(json.dumps(results, indent=1))
    for problem in problems(bench.on_cpu) if "linalg" in args.cases else []:
        if not args.only or any(part in problem.name for part in args.only):
            results["linalg"].append(bench.solve(problem))
            print(report.progress(results["linalg"][-1]), file=sys.stderr, flush=True)
    if "cold" in args.cases:
        results["cold"] = {row.name: cold_seconds(device, row) for row in rows}
    file.write_text(json.dumps(results, indent=1))
    report.publish(file)


if __name__ == "__main__":
    main()
