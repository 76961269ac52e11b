"""Making runs on Ray."""
