"""The drift through mapped circuits: annealing over resubstitutions in standard cells or LUTs.

`costs` and `forms` turn a technology into tables of area, delay and functions, so the `kernels` know no cell by name.
`network` times a circuit, and `episodes` anneals it on its whole table or in a `window`. `rounds` shares the budget
among the starts, which come from the driver and, through `covering`, from the search over gates. `search` checks the
result.
"""
