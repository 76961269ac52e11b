"""Small circuits by simulated annealing over resubstitutions, which starts from a correct circuit and stays correct.

`starts` builds circuits by several decompositions, and `halving` shares the budget among them. Each gets `episodes` of
moves, on its whole table or, if it is large, in `windows`. A move, in `kernels`, rebuilds one gate from other signals
within its observability don't-cares; most keep the size, which is the neutral drift. `balancing` lowers a depth that
counts, and `error_schedule` trades error for gates, as `depth_front` does depth. `search` runs these steps and checks
the result.
"""
