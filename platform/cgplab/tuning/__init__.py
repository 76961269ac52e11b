"""Choosing each algorithm's best setting: a grid in full, or ranges by TPE in a database that drivers share."""
