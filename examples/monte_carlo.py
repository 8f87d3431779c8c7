"""Price a European and an Asian call by simulating a share. The same code runs on usmarray and NumPy."""

import argparse
import math
import time
from typing import Any

import numpy as np

import usmarray

SPOT, STRIKE, RATE, VOLATILITY = 100.0, 105.0, 0.03, 0.25
WEEKS = 52


def simulate(xp: Any, paths: int) -> list[tuple[float, float]]:
    """The price of each option, with its standard error. The Asian one pays on the mean of the weeks."""
    random = xp.random.default_rng(0)
    drift, shock = (RATE - VOLATILITY**2 / 2) / WEEKS, VOLATILITY / math.sqrt(WEEKS)
    share, total = xp.full(paths, SPOT), xp.zeros(paths)
    for _ in range(WEEKS):
        share *= random.lognormal(drift, shock, paths)
        total += share
    payoffs = (math.exp(-RATE) * xp.maximum(level - STRIKE, 0) for level in (share, total / WEEKS))
    return [(float(each.mean()), float(each.std()) / math.sqrt(paths)) for each in payoffs]


def black_scholes() -> float:
    """The exact price of the European call."""
    above = (math.log(SPOT / STRIKE) + RATE) / VOLATILITY + VOLATILITY / 2
    first, second = usmarray.special.ndtr([above, above - VOLATILITY]).tolist()
    return float(SPOT * first - STRIKE * math.exp(-RATE) * second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paths", type=int, default=2_000_000)
    paths = parser.parse_args().paths
    if paths < 2:
        parser.error(f"--paths is {paths}; give 2 or more")
    print(f"Black and Scholes: European {black_scholes():.3f}")
    for xp in usmarray, np:
        simulate(xp, min(paths, 100_000))  # which loads the kernels
        began = time.perf_counter()
        european, asian = (f"{price:.3f} ± {error:.3f}" for price, error in simulate(xp, paths))
        seconds = time.perf_counter() - began
        print(
            f"{xp.__name__} on {xp.empty(0).device}: European {european}, Asian {asian}, in {seconds:.3f} s"
        )


if __name__ == "__main__":
    main()
