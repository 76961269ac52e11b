"""Circuits as networks of gates: building them, their sets of gates, their goals, and checking them."""
