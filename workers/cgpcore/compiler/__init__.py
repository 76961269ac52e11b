"""All that concerns numba: how kernels are compiled and cached, and the state and intrinsics that they work with."""
