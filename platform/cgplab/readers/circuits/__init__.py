"""Truth tables and netlists."""
