"""The papers' statistics, as functions of arrays."""
