"""Systems of ordinary differential equations: the series that they describe, and their simulation."""
