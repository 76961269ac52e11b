"""Correct circuits to start from. Which of them leads to the smallest is not known until each has been tried."""
