"""Run NPBench's NumPy programs with `np` bound to usmarray, check them, and time them beside a peer."""

import argparse
import copy
import json
import runpy
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import idle_threads  # noqa: F401
import numpy as np
import report
from libraries import NUMPY, Library, libraries

import usmarray as xp

LEFT_OUT = {"mandelbrot2"}  # which assigns to `shape`


class Program:
    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        self.info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        stem = checkout / "npbench/benchmarks" / self.info["relative_path"] / self.info["module_name"]
        values = dict(self.info["parameters"][preset])
        if setup := self.info.get("init"):
            made = runpy.run_path(f"{stem}.py")[setup["func_name"]](*map(values.get, setup["input_args"]))
            values.update(
                zip(setup["output_args"], made if isinstance(made, tuple) else [made], strict=False)
            )
        self.inputs = [values[each] for each in self.info["input_args"]]
        self.function: Callable[..., Any] = runpy.run_path(f"{stem}_numpy.py")[self.info["func_name"]]

    def run(self, library: Library, limit: float = 0) -> tuple[float, list[Any]]:
        """The time, and the results with the arguments that may have been written.

        Raises TimeoutError after `limit` seconds, unless that is 0.
        """
        self.function.__globals__["np"] = library.namespace
        arguments = [library.upload(x) if isinstance(x, np.ndarray) else x for x in self.inputs]
        library.drain()
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            results = self.function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            library.drain()
        seconds = time.perf_counter() - start
        outputs = [*(results if isinstance(results, tuple) else [results]), *arguments]
        return seconds, [x for x in outputs if x is not None]

    def is_chaotic(self, want: list[Any]) -> bool:
        """Whether NumPy's own result is off once the inputs have moved by one ULP."""
        nudged = copy.copy(self)
        nudged.inputs = [
            np.nextafter(x, np.inf) if isinstance(x, np.ndarray) and x.dtype.kind == "f" else x
            for x in self.inputs
        ]
        return not self.all_agree(nudged.run(NUMPY)[1], want)

    def all_agree(self, got: list[Any], want: list[Any]) -> bool:
        return all(self.agrees(xp.asnumpy(a), np.asarray(b)) for a, b in zip(got, want, strict=True))

    def agrees(self, got: Any, want: Any) -> bool:
        """By either of NPBench's criteria."""
        if got.shape != want.shape:
            return False
        if np.allclose(got, want, self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8), equal_nan=True):
            return True
        return bool(np.linalg.norm(got - want) < self.info.get("norm_error", 1e-5) * np.linalg.norm(want))


def time_out(*_: object) -> None:
    raise TimeoutError("over the limit")


def times(
    checkout: Path, names: list[str], preset: str, device: xp.Device, limit: float = 0
) -> Iterator[report.Time]:
    """Exits if a result is wrong. Leaves out what the peer cannot run, or what is over the limit."""
    known = {path.stem for path in checkout.glob("bench_info/*.json")}
    if not known or not known >= set(names):
        sys.exit(f"{checkout}/bench_info lacks {', '.join(set(names) - known) or 'programs'}")
    signal.signal(signal.SIGALRM, time_out)
    ours, *peers = libraries(device)
    peer = next((each for each in peers if each.name == "CuPy"), NUMPY)
    for name in names or sorted(known - LEFT_OUT):
        program = Program(checkout, name, preset)
        with xp.defaults(device=device):
            try:
                reference, want = program.run(NUMPY)
                first, got = program.run(ours, limit)
            except TimeoutError:
                print(f"{name} is left out: we are over the limit", file=sys.stderr)
                continue
            if not program.all_agree(got, want):
                if not program.is_chaotic(want):
                    sys.exit(f"{name}: the result is wrong, so it is not timed")
                print(f"{name} is chaotic at this preset, so it is timed unchecked", file=sys.stderr)
            del got, want
            try:
                seconds = {
                    ours: first,
                    peer: reference if peer is NUMPY else program.run(peer, 10 * limit)[0],
                }
            except (AttributeError, TimeoutError, TypeError, ValueError) as error:
                print(f"{name} is left out: {peer.name} gave {error!r}", file=sys.stderr)
                continue
            # A first call loads or compiles kernels.
            for each in [peer] * (peer is not NUMPY) + [
                each for each in (ours, peer) * 2 if seconds[each] < 1
            ]:
                time.sleep(0.01)
                seconds[each] = min(seconds[each], program.run(each)[0])
        timed = {"row": name, "case": preset, "seconds": {each.name: s for each, s in seconds.items()}}
        print(report.progress(timed), file=sys.stderr, flush=True)
        yield timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of spcl/npbench")
    parser.add_argument("names", nargs="*", help="by default, all programs")
    parser.add_argument("--preset", default="S", choices=["S", "M", "L", "paper"])
    parser.add_argument("--limit", type=float, default=0, help="leave out a program after so many seconds")
    given = parser.parse_args()
    print(
        report.ratios_table(
            list(times(given.checkout, given.names, given.preset, xp.empty(0).device, given.limit))
        )
    )


if __name__ == "__main__":
    main()
