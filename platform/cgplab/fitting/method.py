"""What `fit` needs to know about a family of problems. The rest of a fit is the same for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from cgpcore.runs.parts import Kind
from cgpcore.runs.search import Outcome
from cgplab.fitting.lanes import Lane

Record = Mapping[str, Any]


class Method(ABC):
    """How one task is fitted, given the options that the user set and perhaps the record of a fit to go on from."""

    subject: ClassVar[str]
    """What it finds, in the plural, as messages call it."""
    accepted: ClassVar[frozenset[str]]
    """The names of the options that it takes."""
    evaluations_a_lane: ClassVar[int]
    """A limit on evaluations is shared among lanes of at least this many."""

    def __init__(self, task: Any, options: Mapping[str, Any], resumed: Record | None = None) -> None:
        self.task, self.options, self.resumed = task, options, resumed

    @abstractmethod
    def what_was_read(self) -> str:
        """The text that is printed before the search."""

    @abstractmethod
    def choose(self) -> tuple[Kind, dict[str, Any]]:
        """The kind, and those of its settings that are not left at their defaults."""

    def flag(self, setting: str) -> str:
        """The option to name when this setting is refused."""
        return f"--{setting.replace('_', '-')}"

    def search(self, lane: Lane) -> list[Outcome]:
        """The outcome of one lane, or none if it has not run. A search that holds the GIL can run elsewhere."""
        return [lane.run()]

    @abstractmethod
    def preview_text(self, preview: Mapping[str, Any]) -> str:
        """A running search's best solution, for the line of progress."""

    def is_final(self, outcome: Outcome) -> bool:
        """Whether the other lanes need not go on."""
        return bool(outcome["stop_reason"] == "solved")

    def completed(self, outcome: Outcome) -> Outcome:
        """The merged result of the searches, with whatever the fit adds to it."""
        return outcome

    @abstractmethod
    def summary(self, record: Record) -> str:
        """The text that is printed after the search."""

    def has_missed_its_goal(self, record: Record) -> bool:
        """Whether the result lies outside a bound that the user set, which the exit status then tells."""
        return False

    def write_files(self, record: Record) -> None:  # noqa: B027
        """Write what the options ask for beside the model."""
