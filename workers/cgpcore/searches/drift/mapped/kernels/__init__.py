"""The compiled moves on a mapped circuit, and its static timing analysis."""
