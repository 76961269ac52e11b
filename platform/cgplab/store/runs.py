"""The folder `runs/`: each run once at every instant, in few files, and nothing there but Parquet.

The newest file is rewritten, outside the folder and then renamed into it, until it is large enough. Rows are only ever
added at its end.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cgplab.errors import InputError, gist
from cgplab.store.files import write_atomically
from cgplab.store.schema import SCHEMA, check_version

MAX_PART_BYTES = 2**31
"""What one file may expand to in memory. Those that cgplab writes stay far below it."""

_VALUE_BYTES = 8
_TEXT_COLUMNS = [field.name for field in SCHEMA if field.type in (pa.string(), pa.list_(pa.string()))]
_FULL_BYTES = 3 * 2**20
_FULL_BYTES_IN_MEMORY = 64 * 2**20


def parts(folder: Path) -> list[Path]:
    """Hidden files are left out, such as the `._part-000000.parquet` that macOS adds to an archive."""
    return sorted(folder.glob("[!.]*.parquet"))


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{path}: is no readable file of runs ({gist(error)}); move it away to make its runs again"
        ) from None


def _text_bytes(values: pa.Array) -> int:
    """The size of the texts in an array, once each use of a dictionary's entry is written out."""
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices), min_count=0).as_py())
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    return _text_bytes(values.values) if pa.types.is_nested(values.type) else 0


def _check_size(path: Path, size: int) -> int:
    if size > MAX_PART_BYTES:
        raise InputError(f"{path}: expands to {size:,} bytes, and the limit for a file of runs is {MAX_PART_BYTES:,}")
    return size


def _read_compactly(path: Path, columns: Sequence[str]) -> tuple[pa.Table, int]:
    """The columns with their texts still in dictionaries, and the bytes that the file expands to with those texts.

    The file is opened once, so a rewrite meanwhile does no harm.
    """
    with pa.OSFile(os.fspath(path)) as source:
        metadata = pq.read_metadata(source)
        check_version(int((metadata.metadata or {}).get(b"cgplab_format_version", 0)), path)
        leaves = list(metadata.schema)
        size = _VALUE_BYTES * metadata.num_rows
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk, leaf in zip(map(group.column, range(group.num_columns)), leaves, strict=True):
                size += max(0, chunk.total_uncompressed_size, chunk.num_values * max(_VALUE_BYTES, leaf.length))
        _check_size(path, size)
        texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(source, metadata=metadata, read_dictionary=texts, page_checksum_verification=True)
        runs = file.read(columns)
    return runs, _check_size(path, size + sum(_text_bytes(each) for column in runs.columns for each in column.chunks))


def expanded_bytes(path: Path) -> int:
    with _refusing_damage(path):
        return _read_compactly(path, _TEXT_COLUMNS)[1]


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    wanted = list(columns or SCHEMA.names)
    with _refusing_damage(path):
        return _read_compactly(path, wanted)[0].cast(pa.schema([SCHEMA.field(name) for name in wanted]))


def records_with_ids(folder: Path, run_ids: pa.Array) -> Iterator[dict[str, Any]]:
    """These runs with all their columns, without the memory that all runs would take."""
    for part in parts(folder):
        if pc.any(pc.is_in(read_part(part, ["run_id"])["run_id"], run_ids)).as_py():
            runs = read_part(part)
            yield from runs.filter(pc.is_in(runs["run_id"], run_ids)).to_pylist()


def read_runs(folder: Path, columns: Sequence[str] | None = None) -> pa.Table:
    tables = [read_part(path, columns) for path in parts(folder)]
    return pa.concat_tables(tables) if tables else SCHEMA.empty_table().select(columns or SCHEMA.names)


class RunWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        numbered = sorted(folder.glob(f"part-{'[0-9]' * 6}.parquet"))
        self._number = int(numbered[-1].stem[5:]) if numbered else 0
        self._written: list[pa.Table] = []
        self._waiting: list[pa.Table] = []
        self.waiting_bytes = 0
        if numbered and self._path.stat().st_size < _FULL_BYTES:
            self._written = [read_part(self._path)]
        elif numbered:
            self._number += 1

    @property
    def _path(self) -> Path:
        return self._folder / f"part-{self._number:06d}.parquet"

    def add(self, runs: pa.Table) -> None:
        self._waiting.append(runs)
        self.waiting_bytes += runs.nbytes

    def flush(self) -> None:
        if not self._waiting:
            return
        table = pa.concat_tables(self._written + self._waiting).combine_chunks()
        sink = pa.BufferOutputStream()
        pq.write_table(
            table.replace_schema_metadata(SCHEMA.metadata), sink, compression="zstd", write_page_checksum=True
        )
        content = sink.getvalue()
        write_atomically(self._path, memoryview(content), staging=self._folder.parent)
        full = content.size >= _FULL_BYTES or table.nbytes >= _FULL_BYTES_IN_MEMORY
        self._written, self._waiting, self.waiting_bytes = [] if full else [table], [], 0
        self._number += full
