"""The experiment files that come with cgplab."""

import json
from collections.abc import Iterator
from pathlib import Path

from cgplab.experiment.schema import json_schema
from cgplab.store.files import write_atomically

_PACKAGE = Path(__file__).parents[1]


def write_bundled(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written: one that exists is the user's. The schema is always brought up to date."""
    source = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"  # A checkout.
    for file in sorted(path for path in source.rglob("*") if path.suffix in (".yaml", ".csv", ".py")):
        target = folder / file.relative_to(source)
        if missing := not target.exists():
            write_atomically(target, file.read_bytes())
        yield target, missing
    write_atomically(folder / "schema.json", json.dumps(json_schema(), indent=1).encode() + b"\n")
    yield folder / "schema.json", True
