"""The report's tables: what each holds, and their formats."""
