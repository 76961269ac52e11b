import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import load, store
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Struct


class Shelves(Struct):
    unchecked = True

    cube: Array
    flags: Array
    words: Array


def shuffle(shelves):
    for i in range(len(shelves.cube)):
        shelves.cube[i, shelves.flags[i], 2] += shelves.cube[0, 1, i]
        shelves.flags[i] = i + 5


@kernel
def invert_second_quad(shelves):
    store(shelves.words, 1, ~load(shelves.words, 0))


def test_unchecked_arrays_are_indexed_as_numpy_does():
    compiled, plain = (
        Shelves(np.arange(24, dtype=np.uint32).reshape(2, 3, 4), np.array([2, 1], np.uint8), np.arange(8, dtype="u8"))
        for _ in range(2)
    )
    kernel(shuffle)(compiled)
    shuffle(plain)
    invert_second_quad(compiled)
    plain.words[4:] = ~plain.words[:4]
    np.testing.assert_equal(compiled.fields(), plain.fields())
