"""The one schema of every stored run. docs/format.md says what the columns mean."""

import pyarrow as pa

from cgplab.errors import InputError

FORMAT_VERSION = 1

_POINT = pa.struct([("evaluations", pa.int64()), ("seconds", pa.float64()), ("loss", pa.float64())])
_GENOME = pa.struct([("genes", pa.list_(pa.int32())), ("constants", pa.list_(pa.float64()))])

SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("run_id", "problem", "label", "problem_hash", "kind", "params", "budget")),
        ("seed", pa.int64()),
        ("stop_reason", pa.string()),
        ("solved", pa.bool_()),
        ("iterations", pa.int64()),
        ("evaluations", pa.int64()),
        ("seconds", pa.float64()),
        ("loss", pa.float64()),
        ("active_nodes", pa.int64()),
        ("active_positions", pa.list_(pa.int32())),
        ("train_r2", pa.float64()),
        ("test_r2", pa.float64()),
        ("length", pa.int64()),
        ("reuse", pa.int64()),
        ("features", pa.list_(pa.string())),
        ("expression", pa.string()),
        ("genome", _GENOME),
        ("curve", pa.list_(_POINT)),
        *((name, pa.string()) for name in ("extra", "versions", "host", "cpu")),
        ("started", pa.timestamp("ms", tz="UTC")),
        ("format_version", pa.int32()),
    ],
    metadata={"cgplab_format_version": str(FORMAT_VERSION)},
)


def check_version(version: int, where: object) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{where}: has format version {version}, and this cgplab reads {FORMAT_VERSION}; upgrade cgplab"
        )
