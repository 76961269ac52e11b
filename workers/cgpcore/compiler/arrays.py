"""The arrays that searches keep their state in."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def aligned(size: int, dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    length = size * np.dtype(dtype).itemsize
    raw = np.zeros(length + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + length].view(dtype)


def scalars(*names: str, floats: tuple[str, ...] = ()) -> np.dtype[Any]:
    """The type of a record of named numbers, which a kernel can change in place."""
    return np.dtype((np.record, [(name, np.int64) for name in names] + [(name, np.float64) for name in floats]))


def record(dtype: np.dtype[Any]) -> Any:
    """A zeroed record. Its `base` is the one-element array that holds it."""
    return np.zeros(1, dtype)[0]
