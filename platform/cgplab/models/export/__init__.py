"""An expression in other languages. Each writer takes it with the names of its inputs and of its outputs."""
