"""NumPy's `lib`. The compiled libraries lie in the same folder."""

from . import stride_tricks as stride_tricks
