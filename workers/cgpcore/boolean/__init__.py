"""Searching for circuits."""
