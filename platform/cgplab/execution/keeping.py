"""Before an experiment runs, its folder is given the plug-ins' sources and the checksums of its other files."""

import os
from collections.abc import Iterator
from pathlib import Path

from cgplab.experiment.experiment import Experiment
from cgplab.experiment.included_files import inclusions_of
from cgplab.experiment.named_files import absolute_paths
from cgplab.store.folder import Folder
from cgplab.store.sources import SourceFile, keep_sources


def _named_by_plugins(experiment: Experiment) -> Iterator[SourceFile]:
    """The data files and modules that plug-ins name and the config does not."""
    names = dict.fromkeys(name for problem in experiment.problems for name in getattr(problem.task, "files", ()))
    for plugin in experiment.plugins:
        modules = [str(each.beside) for each in plugin.modules if each.beside and each.name != plugin.path.stem]
        for name in [*names, *modules]:
            if (path := Path(os.path.normpath(plugin.path.parent / name))).is_file():
                yield SourceFile.at(path, needed_by=None if Path(name).is_absolute() else plugin.path)


def keep_sources_of(experiment: Experiment, folder: Folder) -> None:
    plugins = {plugin.path: plugin.source for plugin in experiment.plugins}
    named = dict.fromkeys(map(Path, absolute_paths(dict(experiment.document))))
    data = [SourceFile.at(path) for path in named if path not in plugins and path.is_file()]
    included = [SourceFile.at(each, needed_by=path) for path in named for each in inclusions_of(path).paths]
    keep_sources(folder, plugins, [*data, *included, *_named_by_plugins(experiment)])
