"""Seeded tables in the shapes of the db-benchmark."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

ROWS = 10_000_000


def _labels(numbers: np.ndarray, digits: int = 0) -> pl.Series:
    return "id" + pl.Series(numbers).cast(pl.String).str.zfill(digits)


def _write(columns: Mapping[str, object], path: Path) -> None:
    pl.DataFrame(columns).write_parquet(path, compression="snappy")


def write_groups(path: Path, rows: int = ROWS) -> None:
    """Keys with 100 values and with one for each 100 rows, as strings and as integers."""
    random = np.random.default_rng(3)

    def up_to(most: int) -> np.ndarray:
        return random.integers(1, most + 1, rows, dtype=np.int32)

    strings = {"id1": _labels(up_to(100), 3), "id2": _labels(up_to(100), 3)}
    strings["id3"] = _labels(up_to(rows // 100), 10)
    integers = {"id4": up_to(100), "id5": up_to(100), "id6": up_to(rows // 100)}
    values = {"v1": up_to(5), "v2": up_to(15), "v3": random.uniform(0, 100, rows).round(6)}
    _write({**strings, **integers, **values}, path)


JOIN_ROWS = {"x": ROWS, "small": ROWS // 10**6, "medium": ROWS // 10**3, "big": ROWS}


def write_join_side(name: str, path: Path) -> None:
    """Table `x`, or one that it joins. Nine tenths of each side's keys are on the other too."""
    rows, random = JOIN_ROWS[name], np.random.default_rng([4, len(name)])
    keys = []
    for count in (JOIN_ROWS[side] for side in ("small", "medium", "big")):
        if count <= rows:
            pool = np.random.default_rng(count).permutation(count + count // 10).astype(np.int32)
            own = 1 + (pool[:count] if name == "x" else pool[-count:])
            keys.append(random.permutation(np.concatenate([own, random.choice(own, rows - count)])))
    columns: dict[str, object] = {f"id{1 + at}": key for at, key in enumerate(keys)}
    columns |= {f"id{4 + at}": _labels(key) for at, key in enumerate(keys)}
    columns["v1" if name == "x" else "v2"] = random.uniform(0, 100, rows).round(6)
    _write(columns, path)
