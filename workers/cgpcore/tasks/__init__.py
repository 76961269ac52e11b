"""What a search is given to solve: a truth table, a netlist, a table of numbers or a user's function."""
