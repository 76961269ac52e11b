"""The kind `cgp-laws`, which `fit` uses on tables: it looks for the law behind the rows, and returns it simplified."""
