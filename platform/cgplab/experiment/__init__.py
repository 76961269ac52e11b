"""From an experiment file to the cells of its comparison."""
