"""Standard cells and LUTs: ABC reads a library and makes the first mappings, which then travel with a run."""
