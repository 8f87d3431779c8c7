"""Reduce more data than the workers may hold, on a Dask cluster with a process for each device."""

import argparse
import logging
import math
import sys

import dask.array as da
from dask.utils import format_bytes, parse_bytes
from distributed import Client, Nanny, Scheduler, SpecCluster

import usmarray as xp

COLUMNS = 1024
ROWS_IN_A_CHUNK = 4096
CHUNK_BYTES = ROWS_IN_A_CHUNK * COLUMNS * 4


def cluster(devices: list[str], memory_limit: int) -> SpecCluster:
    """A worker for each device. USMARRAY_DEVICE decides where it makes arrays, and where it receives them."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"nthreads": 1, "memory_limit": memory_limit, "silence_logs": logging.WARNING, **local}
    workers = {
        number: {"cls": Nanny, "options": {"env": {"USMARRAY_DEVICE": device}, **options}}
        for number, device in enumerate(devices)
    }
    return SpecCluster(workers, {"cls": Scheduler, "options": local}, silence_logs=logging.WARNING)


def waves(block_id: tuple[int, int]) -> xp.Array:
    """One chunk, made on the worker's device. Column j is a sine of amplitude j about the level j."""
    rows = xp.arange(ROWS_IN_A_CHUNK, dtype=xp.float32)[:, None]
    phase = rows * (2 * math.pi / ROWS_IN_A_CHUNK) + block_id[0]
    return (xp.sin(phase) + 1) * xp.arange(COLUMNS, dtype=xp.float32)


def usage() -> str:
    return f"{xp.empty(0).device} held at most {format_bytes(xp.memory_stats().peak)}"


def main() -> int:
    gpus = [device.str for device in xp.devices() if device.kind == "gpu" and device.has_kernels]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "devices", nargs="*", default=gpus or ["cpu"] * 2, help="default: the GPUs, else cpu cpu"
    )
    parser.add_argument("--size", type=parse_bytes, default="8GiB", help="of the data; default: 8GiB")
    parser.add_argument(
        "--limit", type=parse_bytes, default="2GiB", help="of a worker's memory; default: 2GiB"
    )
    args = parser.parse_args()
    try:
        devices = [xp.Device(name).str for name in args.devices]
    except ValueError as error:
        parser.error(str(error))

    chunks = (ROWS_IN_A_CHUNK,) * max(args.size // CHUNK_BYTES, 1), (COLUMNS,)
    data = da.map_blocks(waves, chunks=chunks, meta=xp.empty((0, 0), dtype=xp.float32))
    with cluster(devices, args.limit) as workers, Client(workers) as client:
        client.wait_for_workers(len(devices))
        means, deviations = client.gather(client.compute([data.mean(axis=0), data.std(axis=0)]))
        print(f"reduced {format_bytes(data.nbytes)} on workers that may hold {format_bytes(args.limit)} each")
        print(*client.run(usage).values(), sep="\n")

    levels = xp.arange(COLUMNS, dtype=xp.float32)
    is_right = xp.allclose(means, levels) and xp.allclose(deviations, levels / math.sqrt(2))
    print(f"means and deviations, on {means.device}, are {'right' if is_right else 'wrong'}")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
