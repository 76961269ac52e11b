"""The algorithms. Each works on a genome and calls an objective, without knowing which."""
