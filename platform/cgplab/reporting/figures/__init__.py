"""The report's figures. Each function yields the plots that a comparison has data for."""
