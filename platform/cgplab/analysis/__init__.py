"""The statistics of the report, as functions of arrays.

Of SciPy only `special` is used, and loaded at its first use. `stats` and `optimize` load more slowly than a small
report is computed, so the tests use them as oracles instead.
"""
