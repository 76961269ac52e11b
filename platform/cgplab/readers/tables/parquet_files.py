"""A Parquet file as a data frame. A few bytes of it can stand for gigabytes, so sizes are counted first."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cgplab.errors import InputError
from cgplab.readers.tables.options import MAX_CELL_LENGTH, check_shape, check_unpacked

_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view())


def _chunks(metadata: Any) -> Iterator[Any]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _coded_text(path: Path, name: str, has_prefixes: bool) -> Iterator[tuple[Any, int]]:
    """A column of text in pieces that hold each different cell once, with the bytes to which each piece unfolds.

    Where each cell is stored as a prefix of the one before it, Arrow unfolds it in reading, so few are read at a time.
    """
    with pq.ParquetFile(path, read_dictionary=None if has_prefixes else [name]) as file:
        for batch in file.iter_batches(32 if has_prefixes else 2**20, columns=[name]):
            column = batch.column(name)
            coded = pc.dictionary_encode(column)
            try:
                words = pc.utf8_slice_codeunits(coded.dictionary.cast(pa.large_string()), 0, MAX_CELL_LENGTH)
            except pa.ArrowInvalid:
                words = pa.repeat(pa.scalar("[bytes]", pa.large_string()), len(coded.dictionary))
            size = pc.sum(pc.binary_length(words).take(coded.indices)).as_py() or 0
            yield pa.DictionaryArray.from_arrays(coded.indices, words), column.nbytes if has_prefixes else size


def read_parquet(path: Path) -> Any:
    with pq.ParquetFile(path) as file:
        metadata, schema = file.metadata, file.schema_arrow
        check_shape(metadata.num_rows, metadata.num_columns)
        if len(set(schema.names)) < len(schema.names):
            raise InputError(f"two columns are called {max(schema.names, key=schema.names.count)!r}; rename one")
        check_unpacked(sum(chunk.total_uncompressed_size for chunk in _chunks(metadata)))
        size = metadata.num_rows * sum(max(0, file.schema.column(i).length) for i in range(metadata.num_columns))
        check_unpacked(size)
        prefixed = {chunk.path_in_schema for chunk in _chunks(metadata) if "DELTA_BYTE_ARRAY" in chunk.encodings}
        columns = {}
        for name, kind in zip(schema.names, schema.types, strict=True):
            kind = getattr(kind, "storage_type", kind) if "pandas" not in getattr(kind, "extension_name", "") else kind
            if pa.types.is_nested(kind):
                columns[name] = pa.repeat("[nested]", metadata.num_rows)
            elif kind in _TEXT or (pa.types.is_dictionary(kind) and kind.value_type in _TEXT):
                pieces = []
                for piece, unfolded in _coded_text(path, name, name in prefixed):
                    check_unpacked(size := size + unfolded)
                    pieces.append(piece)
                columns[name] = pa.chunked_array([each.dictionary_decode() for each in pieces], pa.large_string())
            else:
                columns[name] = file.read([name]).column(name)
    cells = pa.table(columns, metadata=schema.metadata).to_pandas()
    return cells.reset_index(drop=not any(cells.index.names))
