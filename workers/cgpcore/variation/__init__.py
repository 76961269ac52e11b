"""The one-row genome of the (1+λ) strategy and its operators, which serve circuits and formulas alike."""
