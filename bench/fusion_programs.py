"""Time awkward programs fused and eagerly, at several sizes. Prints the fused time over the eager one."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from compare import median_seconds
from libraries import libraries

import usmarray as xp
from usmarray import Array


def five_operations(x: Array) -> Array:
    return xp.sqrt(x * x + x) * 2 + 1


def one_operation(x: Array) -> Array:
    return x + 1


def two_operations(x: Array) -> Array:
    return x * 2 + 1


def largest_of_two_operations(x: Array) -> Array:
    return xp.max(x * x + 1)


def sum_of_squares(x: Array) -> Array:
    return xp.sum(x * x)


def softmax(x: Array) -> Array:
    e = xp.exp(x - xp.max(x))
    return e / xp.sum(e)


def scalar_schedule(x: Array) -> Array:
    t = x[0, ...]
    return x * (0.9**t * xp.cos(t) / xp.log(t + 2))


def masked_mean(x: Array) -> Array:
    y = x[x > 0.5]
    return xp.sum(y) / y.size


def update_in_place(x: Array) -> None:
    x += 0.001 * (0.5 - x)


def stencil_in_place(x: Array) -> None:
    x[1:-1] = (x[2:] + x[:-2] + 2 * x[1:-1]) * 0.25


def branches(x: Array) -> Array:
    for _ in range(10):
        x = x * 0.5 + 1 if x[0] > 0 else x
    return x


def rolls(x: Array) -> Array:
    total = x
    for i in range(200):
        total = total + xp.roll(x, i)
    return total


def steps(x: Array) -> Array:
    for i in range(20_000 if x.size < 1 << 16 else 200):
        x = x * 0.999 + i
    return x


PROGRAMS: list[Callable[[Array], Array | None]] = [
    five_operations,
    one_operation,
    two_operations,
    largest_of_two_operations,
    sum_of_squares,
    softmax,
    scalar_schedule,
    masked_mean,
    update_in_place,
    stencil_in_place,
    branches,
    rolls,
    steps,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="default: the first GPU, else the CPU")
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[100, 1 << 11, 1 << 14, 1 << 17, 1 << 20, 1 << 23]
    )
    args = parser.parse_args()
    device = xp.empty(0, device=args.device).device
    eager = libraries(device)[0]
    fused = replace(eager, name="fused")

    print(f"{device.name}, float32, fused time over eager time\n")
    print(f"| elements | {' | '.join(f'{size:,}' for size in args.sizes)} |\n|---|{'--:|' * len(args.sizes)}")
    for program in PROGRAMS:
        cells = []
        for size in args.sizes:
            x = xp.linspace(0.1, 1, size, dtype=xp.float32, device=device)
            seconds = median_seconds({fused: partial(xp.fuse(program), x), eager: partial(program, x)}, 0)
            cells.append(f"{seconds[fused.name] / seconds[eager.name]:.2f}")
        print(f"| {program.__name__.replace('_', ' ')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
