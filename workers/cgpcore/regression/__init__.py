"""Searching for formulas."""
