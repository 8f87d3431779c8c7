"""Let a random flow in a periodic square merge into vortices, by a spectral method, and draw its vorticity.

The same array code runs on usmarray and on NumPy.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import usmarray

type Array = Any  # of either library


def evolve(xp: Any, vorticity: Array, steps: int) -> Array:
    """The Navier-Stokes equations in two dimensions, by Runge-Kutta steps of the third order."""
    n = len(vorticity)
    ky, kx = xp.fft.fftfreq(n, 1 / n)[:, None], xp.fft.rfftfreq(n, 1 / n)[None, :]
    squared = kx**2 + ky**2
    inverse = 1j / xp.maximum(squared, 1)
    # The velocity and the gradient of the vorticity, which take one transform together.
    derivatives = xp.stack(xp.broadcast_arrays(ky * inverse, -kx * inverse, 1j * kx, 1j * ky))
    step = 2.5 / n
    kept = step * (squared < (n / 3) ** 2)  # products would alias the rest
    damping = xp.exp(-((squared / (n / 3) ** 2) ** 4))

    def change(spectrum: Array) -> Array:
        u, v, slope_x, slope_y = xp.fft.irfft2(derivatives * spectrum, (n, n))
        return -kept * xp.fft.rfft2(u * slope_x + v * slope_y)

    spectrum = xp.fft.rfft2(vorticity)
    for _ in range(steps):
        spectrum = damping * (spectrum + change(spectrum + change(spectrum + change(spectrum) / 3) / 2))
    return xp.fft.irfft2(spectrum, (n, n))


def eddies(n: int) -> Array:
    """Noise with about ten waves across the square."""
    xp = usmarray
    waves = xp.hypot(xp.fft.fftfreq(n, 1 / n)[:, None], xp.fft.rfftfreq(n, 1 / n))
    noise = xp.fft.rfft2(xp.random.default_rng(0).standard_normal((n, n)))
    field = xp.fft.irfft2(noise * xp.exp(-((waves - 10) ** 2) / 8), (n, n))
    return 3 * field / xp.std(field)


def picture(vorticity: Array) -> Image.Image:
    """Red where the flow turns one way, and blue where it turns the other."""
    level = np.tanh(vorticity / (2.5 * vorticity.std()))
    channels = 1 - np.stack([np.maximum(-level, 0), 0.8 * abs(level), np.maximum(level, 0)], axis=-1)
    return Image.fromarray((255 * channels).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=512, help="points along a side")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--output", type=Path, default=Path("vorticity.png"))
    given = parser.parse_args()
    if given.size < 32:
        parser.error(f"--size is {given.size}; the eddies need 32 or more")

    start, results = eddies(given.size), []
    for xp, field in (usmarray, start), (np, usmarray.to_numpy(start)):
        float(evolve(xp, field, 1)[0, 0])  # which makes the plans
        began = time.perf_counter()
        results.append(usmarray.asnumpy(evolve(xp, field, given.steps)))
        print(f"{xp.__name__} on {field.device}: {time.perf_counter() - began:.2f} s")
    picture(results[0]).save(given.output)
    difference = np.max(abs(results[0] - results[1])) / np.max(abs(results[1]))
    print(f"They differ by {difference:.1g} of the peak. Wrote {given.output}")
    if not difference < 1e-3:
        sys.exit("That is more than rounding explains, unless the run was long enough for chaos")


if __name__ == "__main__":
    main()
