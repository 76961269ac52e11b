"""What an experiment needs on a worker beside cgplab. Each worker checks it before its first run."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from cgpcore.compiler.kernel_cache import SOURCE_HASH
from cgpcore.tasks.custom import CustomTask
from cgplab.errors import InputError
from cgplab.experiment.experiment import Experiment
from cgplab.experiment.imports import chosen_modules
from cgplab.experiment.modules import checksum, user_modules
from cgplab.experiment.plugins import Plugin, contributions


@dataclass(frozen=True)
class Needs:
    plugins: tuple[Plugin, ...]
    packages: tuple[str, ...]
    definitions: tuple[Callable[[], object], ...]
    """What sets up each environment or problem of the user's own. All of them have worked on the driver."""
    modules: str
    """It changes with any edit to a module of the user's own. A warm worker that had another is not used again."""
    core: str = SOURCE_HASH

    @classmethod
    def of(cls, experiment: Experiment) -> "Needs":
        chosen = set(chosen_modules(dict(experiment.document)))
        modules = checksum(user_modules(chosen))
        modules += "".join(plugin.identity.removeprefix(plugin.hash) for plugin in experiment.plugins)
        packages = {module.partition(".")[0] for module in chosen}
        packages -= {plugin.path.stem for plugin in experiment.plugins}  # Those travel with the work.
        tasks = (problem.task for problem in experiment.problems)
        definitions = dict.fromkeys(task.find_definition for task in tasks if isinstance(task, CustomTask))
        return cls(experiment.plugins, tuple(sorted(packages)), tuple(definitions), modules)

    def unmet(self) -> str | None:
        """What this process lacks, as the end of a sentence that begins with its machine."""
        if self.core != SOURCE_HASH:
            return "has another cgpcore than this program, which must be started again"
        for plugin in self.plugins:  # They come first, because one may extend the places where Python looks.
            try:
                contributions(plugin)
            except InputError as error:
                cause = error.__context__
                # Any other error is the plug-in's own, and is recorded with the runs that it fails.
                return f"lacks a package for {plugin.path.name} ({cause})" if isinstance(cause, ImportError) else None
        if lacking := [name for name in self.packages if name not in sys.modules and not find_spec(name)]:
            return f"lacks the package {' and '.join(lacking)}"
        try:
            for set_up in self.definitions:
                set_up()
        except InputError as error:
            return f"lacks what a problem needs ({error})"
        return None
