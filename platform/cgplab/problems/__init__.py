"""From a problem's name or file to the task that a search is given."""
