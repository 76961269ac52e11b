"""The rule on consent: results may be someone else's, so they run, import and read nothing of their choice unasked.

Only `verify` reads a stored config as an experiment, and it does so through this module.
"""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cgplab.errors import InputError, reading
from cgplab.experiment.document import as_mapping, read_document
from cgplab.experiment.experiment import Experiment, read_experiment
from cgplab.experiment.imports import chosen_modules
from cgplab.experiment.included_files import inclusions_of
from cgplab.experiment.named_files import possible_paths
from cgplab.store.folder import Folder
from cgplab.store.sources import SourceFile, read_sources

_MOST_LISTED = 10


def _files(document: dict[str, Any], folder: Folder) -> Iterator[str]:
    """A file elsewhere is free to read if the folder has its checksum, since the folder's author then has it too."""
    home, checksums = os.path.abspath(folder.path), {Path(file.path): file.sha256 for file in read_sources(folder)}  # noqa: PTH100

    def is_known(path: Path) -> bool:
        return path in checksums and path.is_file() and SourceFile.at(path).sha256 == checksums[path]

    for text in dict.fromkeys(possible_paths(document | {"plugins": None})):
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for ~nobody)
        if (path.is_absolute() or ".." in path.parts) and not is_known(path):
            yield f"read {text!r:.200}, which lies outside the results"
            continue
        matches = [] if path.is_absolute() or "\0" in text else glob.glob(text, root_dir=home, recursive=True)  # noqa: PTH207
        for file in {Path(home, name) for name in (str(path), *matches)}:
            inclusions = inclusions_of(file)
            if not inclusions.are_certain:
                yield f"read the files that {file.name!r} names, which may lie anywhere"
            for included in inclusions.paths:
                if not included.is_relative_to(home) and not is_known(included):
                    yield f"read {str(included)!r:.200}, which lies outside the results"


def _requests(document: dict[str, Any], folder: Folder) -> Iterator[str]:
    if plugins := document.get("plugins"):
        yield from (f"run the plug-in {each!r:.200}" for each in (plugins if isinstance(plugins, list) else [plugins]))
    yield from (f"import the module {module!r:.200}" for module in chosen_modules(document))
    yield from _files(document, folder)


def stored_experiment(folder: Folder, has_consent: bool) -> Experiment:
    """The experiment of the folder's config. Reading it already runs its plug-ins, so consent is checked first."""
    with reading(folder.config):
        document = as_mapping(read_document(folder.config))
        if not has_consent and (requests := list(dict.fromkeys(_requests(document, folder)))):
            more = [f"and do {len(requests) - _MOST_LISTED:,} more such things"] * (len(requests) > _MOST_LISTED)
            listed = "".join(f"\n  {request}" for request in [*requests[:_MOST_LISTED], *more])
            raise InputError(f"a rerun would, with all your rights,{listed}\nIf you trust all that, add --run-plugins.")
    return read_experiment(folder.config)
