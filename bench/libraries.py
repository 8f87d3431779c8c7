"""usmarray and its peers behind one face."""

import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import usmarray


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    namespace: Any = field(compare=False)
    upload: Callable[[NDArray[Any]], Any]
    drain: Callable[[], None] = lambda: None


NUMPY = Library("NumPy", np.__version__, np, np.array)


def threaded_scipy() -> Library:
    """Only for its transforms, on all cores."""
    import scipy

    transforms = {
        name: partial(getattr(scipy.fft, name), workers=-1) for name in ("fft", "fft2", "ifft", "rfft")
    }
    return Library("SciPy", scipy.__version__, SimpleNamespace(fft=SimpleNamespace(**transforms)), np.array)


def _cpu_peers() -> list[Library]:
    peers = [NUMPY]
    if importlib.util.find_spec("torch"):
        import torch

        peers.append(Library("PyTorch", torch.__version__, torch, lambda a: torch.from_numpy(np.array(a))))
    if importlib.util.find_spec("dpctl"):
        import dpctl.tensor

        queue = dpctl.SyclQueue("cpu")

        def upload(a: NDArray[Any]) -> Any:
            return dpctl.tensor.asarray(a, sycl_queue=queue)

        peers.append(Library("dpctl", dpctl.__version__, dpctl.tensor, upload, queue.wait))
    return peers


def _cuda_peers(index: int) -> list[Library]:
    import torch

    if not torch.cuda.is_available():
        sys.exit("this PyTorch cannot use the GPU; replace it: ./dev run pip install --force-reinstall torch")
    torch.cuda.set_device(index)
    drain = torch.cuda.synchronize
    peers = [Library("PyTorch", torch.__version__, torch, lambda a: torch.from_numpy(a).cuda(), drain)]
    if importlib.util.find_spec("cupy"):
        import cupy

        cupy.cuda.Device(index).use()
        peers.append(Library("CuPy", cupy.__version__, cupy, cupy.asarray, drain))
    return peers


def libraries(device: usmarray.Device) -> list[Library]:
    """usmarray, then the peer that results are checked against, then the other peers."""

    def upload(a: NDArray[Any]) -> usmarray.Array:
        return usmarray.asarray(a, device=device)

    ours = Library("usmarray", usmarray.__version__, usmarray, upload, device.queue.wait)
    return [ours, *(_cuda_peers(device.index) if device.backend == "cuda" else _cpu_peers())]
