"""What a user's problem said of each program so far, so that it is never asked about the same one twice.

A problem sees only a program's outputs and its number of nodes. So two programs are the same to it if they have the
same unfolded expressions and as many nodes, wherever those are in the genome. The answers lie one after the other in
one array, and a hash table finds them. Its pages cost no memory until they are written, and the table grows in steps.
"""

from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import bits_of, float_of, part
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import mix
from cgpcore.compiler.structs import Callback, Closure, Struct
from cgpcore.graph.program import Program, chained

MEMO_BYTES = 2**27
"""Once it is full, everything is forgotten, and it fills again."""

_KEY, _LOSS, _EXTREME, _SOLVED, _NUMBERS, _CASES, _HEAD = range(7)
"""The words of an entry's head, which its numbers and its cases follow."""
_FIRST_PLACES = 1024


class Memo(Struct):
    evaluate: Closure | Callback
    program: Program
    verdict: Any
    returned: Array
    cases: Array
    seen: Any
    stats: Any
    entries: Array
    table: Array
    """Where each entry starts, plus 1. Its first `state.places` are in use, and at least half of those are 0."""
    state: Any


def new_memo(problem: Any, program: Program, seen: Any, stats: Any, size: int = MEMO_BYTES) -> Memo:
    """For a `PythonProblem` or a `CompiledProblem`."""
    state = record(scalars("is_off", "count", "end", "places"))
    state["places"] = min(_FIRST_PLACES, size // 32)
    entries, table = np.empty(size // 8 * 7 // 8, np.int64), np.zeros(size // 32, np.uint32)
    answer = problem.verdict, problem.returned, problem.cases, seen, stats
    return Memo(problem.evaluate, program, *answer, entries, table, state)


@inline
def _place_of(memo: Memo, key: int) -> int:
    """The place in the table that has this key, or else the free one that it would take."""
    last = memo.state.places - 1
    place = key & last
    while memo.table[place] and memo.entries[memo.table[place] - 1 + _KEY] != key:
        place = (place + 1) & last
    return signed(place)


@noinline
def _make_room(memo: Memo, words: int) -> None:
    state, entries = memo.state, memo.entries
    is_crowded = 2 * (state.count + 1) > state.places
    if state.end + words > entries.size or (is_crowded and state.places == memo.table.size):
        state.count = state.end = 0
    elif is_crowded:
        state.places *= 2
    else:
        return
    memo.table[: state.places] = 0
    start = 0
    while start < state.end:
        memo.table[_place_of(memo, entries[start + _KEY])] = start + 1
        start += _HEAD + entries[start + _NUMBERS] + entries[start + _CASES]


@inline
def _remember(memo: Memo, key: int, loss: float) -> None:
    state, numbers, cases = memo.state, memo.verdict.numbers, memo.verdict.cases
    words = _HEAD + numbers + cases
    if cases > memo.cases.size or words > memo.entries.size:
        return
    _make_room(memo, words)
    entry = part(memo.entries, state.end, words)
    entry[_KEY], entry[_LOSS], entry[_EXTREME] = key, bits_of(loss), memo.seen.extreme
    entry[_SOLVED], entry[_NUMBERS], entry[_CASES] = memo.verdict.solved, numbers, cases
    for i in range(numbers):
        entry[_HEAD + i] = bits_of(memo.returned[i])
    for i in range(cases):
        entry[_HEAD + numbers + i] = bits_of(memo.cases[i])
    memo.table[_place_of(memo, key)] = state.end + 1
    state.count, state.end = state.count + 1, state.end + words


@inline
def _recall(memo: Memo, entry: Array) -> float:
    """Leave all as the problem's own answer did, but for the time that it took."""
    verdict, numbers = memo.verdict, entry[_NUMBERS]
    verdict.solved, verdict.numbers, verdict.cases = entry[_SOLVED], numbers, entry[_CASES]
    memo.seen.extreme, memo.stats.nanoseconds = entry[_EXTREME], entry[_CASES]
    for i in range(numbers):
        memo.returned[i] = float_of(entry[_HEAD + i])
    for i in range(entry[_CASES]):
        memo.cases[i] = float_of(entry[_HEAD + numbers + i])
    return float(float_of(entry[_LOSS]))


@kernel
def _evaluate_once(memo: Memo) -> float:
    totals = memo.program.totals
    key = signed(mix(chained(totals.hash, totals.nodes)))
    start = signed(memo.table[_place_of(memo, key)]) - 1
    if start >= 0 and not memo.state.is_off:
        return _recall(memo, memo.entries[start:])
    loss = memo.evaluate()
    if not memo.state.is_off:
        _remember(memo, key, loss)
    return float(loss)


def remembering(memo: Memo) -> Closure:
    """Stands for the problem's `evaluate()`."""
    return Closure(_evaluate_once, memo, numba.float64())
