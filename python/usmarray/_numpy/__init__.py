"""NumPy's conveniences, written in terms of the compiled functions."""
