"""A task as the search needs it. This takes a while to prepare, so all searches of a process on one task share it."""

import threading
from functools import cached_property
from weakref import WeakKeyDictionary

from cgpcore.circuits.builder import rebuilt
from cgpcore.circuits.checking import table_to_check
from cgpcore.circuits.circuit import AND, CODE, MOST_GATES, NAND, NOR, OR, XOR, Circuit
from cgpcore.circuits.decision_diagrams import proved_translation
from cgpcore.circuits.libraries import XAIG, GateLibrary
from cgpcore.circuits.specification import MOST_INPUTS, Specification
from cgpcore.circuits.xors import with_xors
from cgpcore.runs.settings import SettingError
from cgpcore.searches.drift.starts.recipes import Recipes
from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable

_MOST_INPUTS_TO_REBUILD = 16
_LEAST_SHARE_OF_XORS = 0.2


class PreparedTask:
    def __init__(self, task: TruthTable | Netlist) -> None:
        table = table_to_check(task)
        self.table = TruthTable(table.inputs, table.outputs, table.care, table.input_names, table.output_names)
        """What results are checked on. A copy, since the task itself would be kept alive by it."""
        self._given = task.circuit if isinstance(task, Netlist) else None
        self.is_whole = self._given is None or self._given.inputs <= MOST_INPUTS
        """Whether the table has all rows that matter."""
        self._first: dict[GateLibrary, Circuit] = {}

    @cached_property
    def rows(self) -> Specification:
        return Specification.of_table(self.table).shuffled()

    @cached_property
    def recipes(self) -> Recipes | None:
        return Recipes(self.rows) if self._given is None or self._given.inputs <= _MOST_INPUTS_TO_REBUILD else None

    @cached_property
    def xor_circuit(self) -> Circuit | None:
        """A netlist as an XAIG, if many of its gates are XORs."""
        if self._given is None or not len(circuit := with_xors(self._given)):
            return None
        return circuit if (circuit.gates[:, CODE] == XOR).mean() >= _LEAST_SHARE_OF_XORS else None

    def given_depth(self, first: Circuit, library: GateLibrary) -> int:
        """The depth of a netlist as these gates count it, where `first` is its translation into them.

        An XOR that must be taken apart counts as its parts. So do the inverters that the translation adds, unless
        there are gates of every polarity, with which a search can nearly always take them out again.
        """
        assert self._given is not None
        if not library.codes >= {AND, NAND, NOR, OR}:
            return first.depth
        return min(first.depth, max(self._given.depth, rebuilt(self._given, library.has_xor).depth))

    def first_circuit(self, library: GateLibrary) -> Circuit:
        with _LOCK:
            if library not in self._first:
                self._first[library] = self._built(library)
        return self._first[library]

    def _built(self, library: GateLibrary) -> Circuit:
        if self._given is not None:
            mapped = library.mapped_shallow(self._given)
            if library.is_complete or library.has(self._given) or (self.is_whole and self.rows.is_met_by(mapped)):
                return mapped
        if self.recipes and (circuit := self.recipes.first(library)) is not None:
            return circuit
        if self._given is not None and (circuit := proved_translation(self._given, library)) is not None:
            return circuit
        if library.is_complete or (self._given is None and self.recipes and self.recipes.first(XAIG) is None):
            reason = f"this table's first circuit would pass the limit of {MOST_GATES:,} gates"
            raise SettingError("problem", f"{reason}; split it, or start from a netlist")
        lacking = "an inverter, such as not, nand or xor" if library.has_and else "and, or, or another gate like them"
        raise SettingError("functions", f"no circuit of these gates was found for this function; add {lacking}")


_PREPARED: WeakKeyDictionary[TruthTable | Netlist, PreparedTask] = WeakKeyDictionary()
_LOCK = threading.Lock()


def prepared(task: TruthTable | Netlist) -> PreparedTask:
    with _LOCK:
        if task not in _PREPARED:
            _PREPARED[task] = PreparedTask(task)
        return _PREPARED[task]
