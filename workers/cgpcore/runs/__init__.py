"""What a run is made of: the interface of a search, its settings and parts, its budget, curve and archive."""
