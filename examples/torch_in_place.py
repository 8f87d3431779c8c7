"""Standardise the columns of a PyTorch tensor in place, on the GPU if there is one. Nothing is copied."""

import torch

import usmarray as xp

torch.manual_seed(0)
tensor = torch.rand(100_000, 8, device="cuda" if torch.cuda.is_available() else "cpu") * 50 + 7

x = xp.from_dlpack(tensor)
x -= xp.mean(x, axis=0)
x /= xp.std(x, axis=0)

# No synchronisation: on a GPU both libraries use the default stream, and on the CPU our work has ended.
print(f"one block of memory on {x.device}: {x.data_ptr == tensor.data_ptr()}")
print(f"PyTorch sees mean {abs(tensor.mean().item()):.3f} and deviation {tensor.std().item():.3f}")
