"""Keeps one library's idle threads from spinning through the next one's turn. Import it before NumPy."""

import os

os.environ.setdefault("KMP_BLOCKTIME", "1")
os.environ.setdefault("GOMP_SPINCOUNT", "20000")  # about a millisecond too
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
