"""Reduce a photograph to a few colours by k-means. The same array code runs on usmarray and on NumPy."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import usmarray

ROUNDS = 10
BLOCK = 1 << 19  # pixels at a time, which bounds the memory that a large photograph needs

type Array = Any  # of any library that implements the array API


def nearest(xp: Any, pixels: Array, palette: Array) -> Array:
    """For each of (3, n) pixels, the index of the closest of (3, k) colours."""
    gap = pixels[:, None, :] - palette[:, :, None]
    return xp.argmin(xp.sum(gap * gap, axis=0), axis=0)


fused_nearest = usmarray.fuse(nearest)  # never writes the (3, k, n) gaps to memory


def quantise(image: Array, colors: int) -> Array:
    """A (height, width, 3) image of bytes, redrawn in at most `colors` colours.

    Colours stay whole numbers, so all the arithmetic is exact and every library gets the same picture.
    """
    xp = image.__array_namespace__()
    label = fused_nearest if xp is usmarray else nearest
    channels = xp.permute_dims(xp.reshape(image, (-1, 3)), (1, 0))
    pixels = xp.asarray(channels, dtype=xp.float32, order="C")
    count = pixels.shape[1]
    sample = pixels[:, :: -(-count // BLOCK)]
    whole = xp.astype(sample, xp.uint8)[:, None, :]

    numbers = xp.arange(colors, device=image.device)
    palette = xp.take(sample, numbers * sample.shape[1] // colors, axis=1)
    for _ in range(ROUNDS):
        members = label(xp, sample, palette) == numbers[:, None]
        totals = xp.sum(xp.where(members, whole, 0), axis=2, dtype=xp.int64)
        sizes = xp.sum(members, axis=1)
        means = (totals + sizes // 2) // xp.maximum(sizes, 1)
        palette = xp.where(sizes > 0, xp.astype(means, xp.float32), palette)

    labels = xp.concat([label(xp, pixels[:, i : i + BLOCK], palette) for i in range(0, count, BLOCK)])
    return xp.reshape(xp.take(xp.astype(palette.T, xp.uint8), labels, axis=0), image.shape)


def timed(work: Callable[[], NDArray[np.uint8]]) -> tuple[NDArray[np.uint8], float]:
    """The result and the seconds of a second run; the first loads kernels and fills the allocators."""
    work()
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def load(path: Path | None) -> NDArray[np.uint8]:
    if path is None:
        from sklearn.datasets import load_sample_image

        return np.asarray(load_sample_image("china.jpg"))
    with Image.open(path) as photo:
        return np.asarray(ImageOps.exif_transpose(photo).convert("RGB"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="default: a photograph that scikit-learn ships")
    parser.add_argument("--device", help='such as "cpu" or "gpu:0"; default: the first GPU, else the CPU')
    parser.add_argument("--colors", type=int, default=16, metavar="K", help="default: 16")
    parser.add_argument("--output", type=Path, default=Path("kmeans.png"), help="default: kmeans.png")
    args = parser.parse_args()
    if not 1 <= args.colors <= 256:
        parser.error(f"--colors is {args.colors}; use a number from 1 to 256")
    try:
        device = usmarray.empty(0, device=args.device).device
        before = load(args.image)
    except (OSError, usmarray.DeviceNotFoundError) as error:
        parser.error(str(error))

    after, ours = timed(
        lambda: usmarray.to_numpy(quantise(usmarray.asarray(before, device=device), args.colors))
    )
    expected, theirs = timed(lambda: quantise(before, args.colors))
    differing = np.count_nonzero(np.any(after != expected, axis=2))
    try:
        Image.fromarray(np.concat([before, after], axis=1)).save(args.output)
    except (OSError, ValueError) as error:
        parser.error(f"cannot write {args.output}: {error}")

    print(f"device    {device} ({device.name})")
    print(f"image     {before.shape[1]} x {before.shape[0]} pixels, reduced to {args.colors} colours")
    print(f"usmarray  {ours * 1e3:7.1f} ms, transfers included")
    print(f"NumPy     {theirs * 1e3:7.1f} ms, {theirs / ours:.1f} times as long")
    print(f"results   {f'differ in {differing} pixels' if differing else 'agree in every pixel'}")
    print(f"wrote     {args.output}, before and after")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
