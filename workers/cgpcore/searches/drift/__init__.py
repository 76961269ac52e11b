"""Small circuits by neutral drift: a search that starts from a correct circuit and visits correct ones only."""
