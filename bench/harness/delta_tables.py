"""Seeded Delta tables, which delta-rs and pyarrow write."""

import json
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from deltalake import DeltaTable, write_deltalake

ROWS, ROWS_OF_LARGE_FILE = 10_000_000, 1_000_000
COMMITS, FILES_OF_COMMIT, FILES_OF_DAY, ROWS_OF_SMALL_FILE = 1000, 10, 100, 200
# Where Spark would have written the last one.
CHECKPOINT = 990


def accounts(ids: np.ndarray, seed: int) -> pl.DataFrame:
    random, count = np.random.default_rng(seed), len(ids)
    states = pl.Series(["open", "closed", "frozen", "new"])
    seconds = 1_700_000_000 + random.integers(0, 10**7, count)
    return pl.DataFrame(
        {
            "id": ids,
            "owner": "customer " + pl.Series(random.integers(0, 10**6, count)).cast(pl.String),
            "state": states[random.integers(0, len(states), count)],
            "visits": random.integers(0, 1000, count, dtype=np.int32),
            "balance": random.exponential(400, count).round(2),
            "seen": pl.Series(seconds * 10**6).cast(pl.Datetime("us", "UTC")),
        }
    )


def write_accounts(path: Path) -> None:
    """Ten files, in the order of `id`."""
    for first in range(0, ROWS, ROWS_OF_LARGE_FILE):
        rows = accounts(np.arange(first, first + ROWS_OF_LARGE_FILE), seed=first)
        write_deltalake(path, rows.to_arrow(), mode="append")


def write_changes(path: Path, first: int) -> None:
    """One row for each hundred accounts. A tenth are new, and the rest have ids from `first` on."""
    count = ROWS // 100
    old = first + np.random.default_rng(5).choice(ROWS - first, count * 9 // 10, replace=False)
    accounts(np.concatenate([old, ROWS + np.arange(count // 10)]), seed=6).write_parquet(path)


def write_many_files(path: Path) -> None:
    """A table with a partition for each day. Its commits are written here, which is far quicker."""
    rows = accounts(np.arange(COMMITS * FILES_OF_COMMIT * ROWS_OF_SMALL_FILE), seed=7)
    empty = rows.clear().with_columns(day=pl.lit(None, pl.Date))
    write_deltalake(path, empty.to_arrow(), partition_by="day")
    files = enumerate(rows.iter_slices(ROWS_OF_SMALL_FILE))
    for version in range(1, COMMITS + 1):
        adds = [_write_file(path, *next(files)) for _ in range(FILES_OF_COMMIT)]
        actions = [{"commitInfo": {"operation": "WRITE"}}, *({"add": add} for add in adds)]
        lines = "".join(f"{json.dumps(action, separators=(',', ':'))}\n" for action in actions)
        (path / "_delta_log" / f"{version:020}.json").write_text(lines)
        if version == CHECKPOINT:
            DeltaTable(path).create_checkpoint()


def _write_file(table: Path, number: int, rows: pl.DataFrame) -> dict[str, Any]:
    """Gives the action that adds it."""
    day = str(date(2026, 1, 1) + timedelta(number // FILES_OF_DAY))
    path = table / f"day={day}" / f"part-{number:05}.parquet"
    rows.write_parquet(path, compression="snappy", mkdir=True)
    columns = rows.to_dict(as_series=False)
    stats = {
        "numRecords": len(rows),
        "minValues": {name: min(values) for name, values in columns.items()},
        "maxValues": {name: max(values) for name, values in columns.items()},
        "nullCount": dict.fromkeys(columns, 0),
    }
    return {
        "path": str(path.relative_to(table)),
        "partitionValues": {"day": day},
        "size": path.stat().st_size,
        "modificationTime": path.stat().st_mtime_ns // 10**6,
        "dataChange": True,
        "stats": json.dumps(stats, separators=(",", ":"), default=lambda it: f"{it:%FT%T}.000Z"),
    }
