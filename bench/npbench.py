"""Run NPBench's NumPy programs with `np` bound to usmarray, check them against NumPy, and time both."""

import argparse
import json
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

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

    def run(self, namespace: Any) -> tuple[float, list[Any]]:
        """The time, and the results with the arguments that may have been written."""
        self.function.__globals__["np"] = namespace
        arguments = [namespace.array(x) if isinstance(x, np.ndarray) else x for x in self.inputs]
        xp.synchronize()
        start = time.perf_counter()
        results = self.function(*arguments)
        xp.synchronize()
        seconds = time.perf_counter() - start
        outputs = [*(results if isinstance(results, tuple) else [results]), *arguments]
        return seconds, [xp.asnumpy(x) for x in outputs if x is not None]

    def agrees(self, got: Any, want: Any) -> bool:
        """By either of NPBench's criteria."""
        if got.shape != want.shape:
            return False
        if np.allclose(got, want, self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8), equal_nan=True):
            return True
        return bool(np.linalg.norm(got - want) < self.info.get("norm_error", 1e-5) * np.linalg.norm(want))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of spcl/npbench")
    parser.add_argument("names", nargs="*", help="by default, all programs")
    parser.add_argument("--preset", default="S", choices=["S", "M", "L", "paper"])
    options = parser.parse_args()
    known = {path.stem for path in options.checkout.glob("bench_info/*.json")}
    if not known or not known >= set(options.names):
        parser.error(
            f"{options.checkout}/bench_info lacks {', '.join(set(options.names) - known) or 'programs'}"
        )

    ratios, wrong = [], []
    print(f"| ms, {xp.empty(0).device.name} | usmarray | NumPy | ratio |\n|---|--:|--:|--:|")
    for name in options.names or sorted(known - LEFT_OUT):
        program = Program(options.checkout, name, options.preset)
        (theirs, want), (ours, got) = program.run(np), program.run(xp)
        if not all(program.agrees(*pair) for pair in zip(got, want, strict=True)):
            wrong.append(name)
            continue
        if ours < 3:  # a first call loads kernels
            theirs, ours = min(theirs, program.run(np)[0]), program.run(xp)[0]
        ratios.append(theirs / ours)
        print(f"| {name} | {ours * 1e3:.3g} | {theirs * 1e3:.3g} | {ratios[-1]:.2f} |", flush=True)
    if wrong:
        sys.exit(f"wrong results: {', '.join(wrong)}")
    print(f"| geometric mean of {len(ratios)} | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
