"""NumPy's methods, functions and ufuncs, written in terms of our namespace.

In the modules that `functions` lists, a function stands for NumPy's of the same name, and takes those of its
arguments that we can honour.
"""
