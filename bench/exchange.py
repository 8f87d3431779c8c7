"""Time the exchange of tensors with PyTorch and, on a GPU, copies between the host and the device."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import usmarray as xp


def median_seconds(calls: list[Callable[[], Any]], repeats: int, drain: Callable[[], None]) -> list[float]:
    """The calls take turns, and each result is dropped within the time of its call."""

    def seconds(call: Callable[[], Any]) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        drain()
        return (time.perf_counter() - start) / repeats

    rounds = [[seconds(call) for call in calls] for _ in range(6)]
    return [statistics.median(times[1:]) for times in zip(*rounds, strict=True)]


def time_sharing(device: xp.Device, where: str, size: int) -> None:
    tensor, array = torch.zeros(size, device=where), xp.zeros(size, dtype=xp.float32, device=device)
    calls = [
        lambda: xp.from_dlpack(tensor),
        lambda: (array.__dlpack_device__(), array.__dlpack__(max_version=(1, 0))),
        lambda: torch.from_dlpack(array),
        lambda: torch.from_dlpack(tensor),
    ]
    times = median_seconds(calls, 2000, device.queue.wait)
    print(f"| {size:11,} |" + "".join(f" {seconds * 1e6:11.1f} |" for seconds in times))


def time_copies(device: xp.Device, where: str) -> None:
    data = np.ones(1 << 28, np.float32)
    array, tensor = xp.asarray(data, device=device), torch.from_numpy(data).to(where)
    directions = {
        "to the GPU": [lambda: xp.asarray(data, device=device), lambda: torch.from_numpy(data).to(where)],
        "to the host": [lambda: xp.to_numpy(array), tensor.cpu],
    }
    print("\n| 1 GiB       | usmarray ms |  PyTorch ms | ratio |")
    print("|-------------|------------:|------------:|------:|")
    for name, calls in directions.items():
        mine, theirs = median_seconds(calls, 1, device.queue.wait)
        print(f"| {name:11} | {mine * 1e3:11.1f} | {theirs * 1e3:11.1f} | {theirs / mine:5.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help='such as "cpu" or "gpu:0"; default: the first GPU, else the CPU')
    device = xp.empty(0, device=parser.parse_args().device).device
    where = f"cuda:{device.index}" if device.backend == "cuda" else "cpu"
    print(f"{device} ({device.name}), PyTorch {torch.__version__}\n")
    heads = ["elements", "import µs", "export µs", "to torch µs", "its own µs"]
    print("".join(f"| {head:>11} " for head in heads) + "|\n" + "|------------:" * len(heads) + "|")
    for size in 16, 1 << 26:
        time_sharing(device, where, size)
    if device.backend == "cuda":
        time_copies(device, where)


if __name__ == "__main__":
    main()
