"""A saved or stored solution: reading it, predicting with it, printing it and exporting it."""
