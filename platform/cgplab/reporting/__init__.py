"""The report on an experiment: a page, tables and figures, made from stored runs alone."""
