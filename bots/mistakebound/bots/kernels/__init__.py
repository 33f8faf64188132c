"""The steps of the built-in aggregators, which run under NumPy in a game and compiled on a file.

A kernel is a NamedTuple of arrays, with methods that update them in place. A number that changes is
an array of length 1. The methods use only arithmetic, NumPy's ufuncs and `primitives`, and no
assignment expression, which Numba miscompiles.
"""
