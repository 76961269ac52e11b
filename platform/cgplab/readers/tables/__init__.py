"""Tables of numbers, as people and instruments save them."""
