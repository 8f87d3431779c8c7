"""NumPy's methods, functions and ufuncs, written in terms of our namespace.

A public function of `arithmetic`, `creation`, `indexing`, `nans`, `reductions` or `shapes` stands for
NumPy's function of the same name, and takes those of its arguments that we can honour.
"""
