"""The kind `cgp-laws` on a problem with a `time`: it finds the rates of change of the targets.

A system of rates is fitted and judged by simulating it (`shooting`), and the result is the system with the shortest
description (`systems`). Candidates come from sparse regression (`subsets`) on a library of `terms`: first in the
integral form, and then linearised about the trajectory of a good system (`proposals`). The search for laws adds what it
finds on smoothed derivatives (`smoothing`). A system that the user gives is only fitted (`given`).
"""
