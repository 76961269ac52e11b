"""The shortest way from a table to a formula or a circuit: threads on this machine, with no Ray and no config."""
