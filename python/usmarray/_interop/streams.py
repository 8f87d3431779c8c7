"""The queues and streams that PyTorch, CuPy and dpctl work on."""

import sys
from typing import Any

_CUDA, _CUDA_MANAGED, _ONE_API = 2, 13, 14  # DLPack's device types
_LEGACY_DEFAULT = 1


def current_streams(gpu: int) -> list[tuple[int, object]]:
    """This thread's CUDA streams, each with an object that keeps it alive.

    Every operation on memory that is shared with a CUDA library asks for them.
    """
    return [found for find in (_of_torch, _of_cupy) if (found := find(gpu))]


def producer_stream(producer: Any, source: tuple[int, int]) -> object:
    """A CUDA stream's number, the capsule or address of a SYCL queue, or None if it cannot be learnt."""
    is_torch = _is_instance(producer, "torch", "Tensor")
    if source[0] == _ONE_API:
        if is_torch:
            return sys.modules["torch"].xpu.current_stream(producer.device).sycl_queue
        return queue_capsule(getattr(producer, "sycl_queue", None))
    if source[0] in (_CUDA, _CUDA_MANAGED) and (is_torch or _is_instance(producer, "cupy", "ndarray")):
        found = (_of_torch if is_torch else _of_cupy)(source[1])
        return found and found[0]
    return None


def queue_capsule(obj: Any) -> object:
    return obj._get_capsule() if hasattr(obj, "_get_capsule") else obj


def _is_instance(obj: object, module: str, name: str) -> bool:
    return isinstance(obj, getattr(sys.modules.get(module), name, ()))


def _of_torch(gpu: int) -> tuple[int, object] | None:
    """PyTorch never destroys its streams. The public `current_stream` takes as long as a launch."""
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "cuda") or not torch.cuda.is_initialized():
        return None
    return torch._C._cuda_getCurrentRawStream(gpu) or _LEGACY_DEFAULT, None


def _of_cupy(gpu: int) -> tuple[int, object] | None:
    cupy: Any = sys.modules.get("cupy")
    if not hasattr(cupy, "cuda"):
        return None
    stream = cupy.cuda.get_current_stream(gpu)
    return stream.ptr or _LEGACY_DEFAULT, stream
