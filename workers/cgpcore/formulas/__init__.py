"""Formulas as algebra: a normal form, its derivatives, its units, and its losses on rows."""
