"""NumPy's conveniences, written in terms of the compiled functions, and its ways of calling ours."""
