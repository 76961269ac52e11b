"""The compiled part of the search: annealed resubstitution on a circuit whose every signal is simulated."""
