"""Mutation, reordering and crossover, which serve circuits and formulas alike."""
