"""The evolutionary algorithms and annealing. Each varies a genome and calls an objective, without knowing which."""
