"""`kind: es` on a truth table."""

from typing import TYPE_CHECKING

from cgpcore.boolean.counterexamples import LONGEST_WHOLE, SampledStrategy
from cgpcore.boolean.es import CircuitStrategy
from cgpcore.boolean.gates import GATES
from cgpcore.boolean.semantic import MAX_NODES_TIMES_ROWS, SemanticStrategy
from cgpcore.search import Kind, Search
from cgpcore.settings import Setting, SettingError, Settings
from cgpcore.tasks import TruthTable
from cgpcore.variation.strategy import check_operators, strategy_settings

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

GATES_SETTING = Setting("functions", ["and", "or", "nand", "nor"], "The gates.", words=tuple(GATES))


def _settings(catalogue: "Catalogue") -> list[Setting]:
    return [
        *strategy_settings(catalogue, more_mutations=("semantic",)),
        GATES_SETTING,
        Setting("minimize", False, "Once the circuit is correct, spend the rest of the budget on fewer gates."),
    ]


def _check(task: TruthTable, settings: Settings, catalogue: "Catalogue") -> None:
    check_operators(settings, catalogue)
    most = MAX_NODES_TIMES_ROWS // (64 * len(task.inputs))
    if settings["mutation"] == "semantic" and settings["nodes"] > most:
        raise SettingError("nodes", f"semantic mutation takes at most {most:,} on a table of this size")


def _start(task: TruthTable, settings: Settings, seed: int, catalogue: "Catalogue") -> Search:
    semantic = SampledStrategy if 64 * len(task.inputs) > LONGEST_WHOLE else SemanticStrategy
    strategy = semantic if settings["mutation"] == "semantic" else CircuitStrategy
    return strategy(task, settings, seed, catalogue)


ES = Kind("es", TruthTable.family, _settings, _start, _check)
