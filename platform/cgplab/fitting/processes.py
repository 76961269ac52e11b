"""Further lanes of a search for a formula, each in a process of its own, since NumPy on small arrays holds the GIL.

The child sends its outcome whenever it has a newer one. So it can be ended at any moment, even while it compiles, and
what it has reported is kept.
"""

import time
from collections import deque
from threading import Event, Thread

from cgpcore.catalogue import BUILT_IN
from cgpcore.compiler.jit import search_clock
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.search import Outcome
from cgplab.errors import say
from cgplab.fitting.lanes import Lane, start_lane
from cgplab.processes import ONE_THREAD, Channel, ChildError, ChildProcess

_HEAD_START, _WORTH_STARTING = 0.5, 3.0
"""Most exact laws are found before a process could start, and a brief fit would be over before it had."""
_REPORT_SECONDS, _LOOK_UP_SECONDS = 0.5, 0.05


def search_in_process(lane: Lane) -> list[Outcome]:
    """Its last outcome, or none if the fit ended before it had one. A crash is reported, and ends only this lane."""
    seconds, began = lane.budget.seconds or 0.0, search_clock()
    if seconds < _WORTH_STARTING or lane.stop.wait(_HEAD_START):
        return []
    child, latest, dismissed = ChildProcess(_search, ONE_THREAD), deque[Outcome](maxlen=1), Event()

    def listen() -> None:
        try:
            child.send((lane.kind.name, lane.task, dict(lane.settings), lane.seed, lane.number))
            while not (latest and latest[0]["stop_reason"]):
                latest.append(child.receive())
        except ChildError as error:
            if not dismissed.is_set():
                say(f"The fit goes on without worker {lane.number + 1}, which {error}")

    listener = Thread(target=listen)
    listener.start()
    try:
        while listener.is_alive() and lane.spent < 1 and not lane.stop.wait(_LOOK_UP_SECONDS):
            lane.spent = (search_clock() - began) / seconds
    finally:
        dismissed.set()
        child.end()
        listener.join()
    return [outcome | {"stop_reason": outcome["stop_reason"] or "seconds"} for outcome in latest]


def _search(parent: Channel) -> None:
    name, task, *others = parent.receive()
    search = start_lane(BUILT_IN.kinds[name, task.family], task, *others)
    run, pause, ended = Run(search, Budget()), _REPORT_SECONDS, False
    while not ended:
        ended, began = run.advance(pause), time.perf_counter()
        parent.send(run.outcome())
        pause = max(_REPORT_SECONDS, 10 * (time.perf_counter() - began))
