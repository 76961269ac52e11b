"""`cgplab bundle`: one archive with an experiment's config, plug-ins, data, versions and runs."""

import json
import platform
import re
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cgpcore import __version__
from cgplab.errors import without_password
from cgplab.experiment.named_files import with_paths
from cgplab.outputs import OutputFile
from cgplab.sharing.archive import INDEX, is_bundle
from cgplab.sharing.inputs import BundledInputs
from cgplab.sharing.winners import winners_folder
from cgplab.store.cell import Cell
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder
from cgplab.store.runs import RunWriter, parts, read_part, read_runs
from cgplab.store.schema import FORMAT_VERSION
from cgplab.store.sources import PLUGINS

NO_HOST = "withheld"

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "pyarrow", "pandas")
_FOLDERS_IN_A_PATH = re.compile(r"""(?<![\w.)\]/])(?:[A-Za-z]:)?(?:[/\\][^/\\\s"':]+(?: [^/\\\s"':]+)*)+[/\\](?=\S)""")
_READ_ME = """This archive holds the experiment "{name}", made with cgplab {version}.

cgplab report THIS_FILE   writes its tables, statistics and figures, and runs no code from the archive.
cgplab verify THIS_FILE   makes a sample of its runs again, and says whether they agree.

Unpacked, "{name}" is an ordinary folder of results: experiment.yaml is the config, inputs/ has the files
that it names, and runs/ has a row of Parquet for each run.
"""


@dataclass(frozen=True)
class Additions:
    """What a bundle holds only on request, since its runs do not need it."""

    whole_tables: bool = False
    old_runs: bool = False
    """The runs and failures of earlier configs, and the earlier versions of plug-ins."""
    hosts: bool = False


NO_ADDITIONS = Additions()


def _impersonal(error: str, hosts: Collection[str]) -> str:
    """Only the last line of a traceback, with the names of files but not their folders, and without these hosts."""
    line = _FOLDERS_IN_A_PATH.sub("", without_password(error).strip().splitlines()[-1])
    for host in hosts:
        line = re.sub(rf"\b{re.escape(host)}\b", NO_HOST, line)
    return line


def _with_column(runs: pa.Table, name: str, values: list[str]) -> pa.Table:
    return runs.set_column(runs.column_names.index(name), name, pa.array(values, pa.string()))


def _stage_runs(folder: Folder, staged: Folder, current: dict[str, Cell], additions: Additions) -> None:
    writer, wanted = RunWriter(staged.runs), pa.array(list(current), pa.string())
    for part in parts(folder.runs):
        runs = read_part(part)
        if not additions.old_runs:
            runs = runs.filter(pc.is_in(runs["run_id"], wanted))
            cells = [current[run_id] for run_id in runs["run_id"].to_pylist()]
            for name in ("problem", "label"):  # A run may have been made under a name that has been given up.
                runs = _with_column(runs, name, [getattr(cell, name) for cell in cells])
        if len(runs):
            writer.add(runs if additions.hosts else _with_column(runs, "host", [NO_HOST] * len(runs)))
            writer.flush()


def _stage_failures(folder: Folder, staged: Folder, current: dict[str, Cell], additions: Additions) -> None:
    named = {platform.node(), *read_runs(folder.runs, ["host"])["host"].unique().to_pylist()}
    hosts = [] if additions.hosts else sorted(filter(None, named), key=len, reverse=True)
    failures = {}
    for run_id, failure in folder.failures().items():
        if (cell := current.get(run_id)) or additions.old_runs:
            names = {"problem": cell.problem, "label": cell.label} if cell else {}
            failures[run_id] = failure | names | {"error": _impersonal(failure["error"], hosts)}
    staged.write_failures(failures)


def _stage(folder: Folder, staged: Folder, additions: Additions) -> dict[Path, str]:
    """Returns remarks on some of the staged files."""
    inputs = BundledInputs(folder, staged, additions.whole_tables)
    # Without tuning.json, a tuned.yaml is left over from an earlier config.
    tuned = [folder.path / "tuned.yaml"] if folder.read_json("tuning.json") else []
    for config in filter(Path.is_file, (folder.config, *tuned)):
        inputs.add_config(config)
    for name in ("manifest.json", "tuning.json"):
        if stored := folder.read_json(name):
            staged.write_json(name, with_paths(stored, inputs.new_paths))
    current = {run_id: cell for cell in reversed(folder.manifest().cells) for run_id in cell.run_ids(cell.seeds)}
    _stage_runs(folder, staged, current, additions)
    _stage_failures(folder, staged, current, additions)
    for path in (folder.path / PLUGINS).glob("*.py") if additions.old_runs else ():
        write_atomically(staged.path / PLUGINS / path.name, path.read_bytes())
    remarks = {path: f"the columns {', '.join(columns)}" for path, columns in inputs.columns.items()}
    return remarks | {part: f"{len(read_part(part, ['run_id'])):,} runs" for part in parts(staged.runs)}


def _describe(workspace: Path, name: str) -> None:
    """Each run stores the versions that made it. These are the ones that were installed when it was bundled."""
    versions = {"cgplab": __version__, "python": platform.python_version()}
    versions |= {library: metadata.version(library) for library in _LIBRARIES}
    index = {"format_version": FORMAT_VERSION, "experiment": name, "versions": versions}
    write_atomically(workspace / INDEX, json.dumps(index, indent=2).encode())
    write_atomically(workspace / "README.txt", _READ_ME.format(name=name, version=__version__).encode())


def _listing(files: list[Path], workspace: Path, remarks: dict[Path, str]) -> Iterator[str]:
    for path in files:
        remark = f"  ({remarks[path]})" if path in remarks else ""
        yield f"{path.stat().st_size:>13,} bytes  {path.relative_to(workspace).as_posix()}{remark}"


def bundle(
    results: Path,
    out: Path | None = None,
    additions: Additions = NO_ADDITIONS,
    tell: Callable[[str], None] = lambda line: None,
) -> Path:
    """Write the archive, by default `NAME.zip` in the working folder, and `tell` a line for each file in it.

    After tuning, `NAME-tuned` comes along.
    """
    folder, name = Folder(results), results.resolve().name
    folder.manifest()  # Refuses a folder that holds no experiment.
    out = Path(f"{name}.zip") if out is None else out / f"{name}.zip" if out.is_dir() else out
    output = OutputFile(out, "a bundle", is_bundle)
    with tempfile.TemporaryDirectory(prefix="cgplab-bundle-") as scratch:
        workspace = Path(scratch)
        remarks = _stage(folder, Folder(workspace / name), additions)
        if winners := winners_folder(folder):
            remarks |= _stage(winners, Folder(workspace / winners.path.name), additions)
        _describe(workspace, name)
        files = sorted(filter(Path.is_file, workspace.rglob("*")))
        with output.writing() as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in files:
                archive.write(path, path.relative_to(workspace))
        for line in _listing(files, workspace, remarks):
            tell(line)
    return out
