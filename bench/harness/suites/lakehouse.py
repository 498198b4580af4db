"""Delta Lake and Iceberg: TPC-H, a merge, and selective queries on a table of many files."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import uuid4

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from .. import delta_tables, report
from ..bench import Bench, timed
from ..compare import Workload, agreeing
from ..engines import Engine, Firesteel, Query, Table
from ..lake_engines import (
    DataFiles,
    DeltaRs,
    LakeClickHouse,
    LakeDuckDB,
    LakeFiresteel,
    LakePolars,
    Sail,
)
from . import tpch

MERGE = """MERGE INTO delta.`{}` t USING (SELECT * FROM parquet.`{}`) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
# The least id that each merge changes.
MERGES = {"in all ten files": 0, "in the last file": 9_000_000}
SELECTIVE = {
    "one id": "SELECT owner, visits, balance FROM {} WHERE id = 1234567",
    "one day": "SELECT state, sum(balance) FROM {} WHERE day = DATE '2026-02-14' GROUP BY state",
}

# How SQL names a Delta table by its path.
BY_PATH = {
    report.US: "delta.`{}`",
    "ClickHouse": "deltaLakeLocal('{}')",
    "DuckDB": "delta_scan('{}')",
    "Sail": "delta.`{}`",
}


def run(bench: Bench) -> None:
    bench.data.mkdir(parents=True, exist_ok=True)
    for table_format in ("Delta", "Iceberg"):
        run_tpch(bench, table_format)
    run_merges(bench)
    run_selective(bench)


def run_tpch(bench: Bench, table_format: str) -> None:
    title, parquet = f"TPC-H on {table_format}", tpch.workloads(bench)[0]
    queries = [query for query in parquet.queries if bench.wants(f"{title} {query.name}")]
    if not queries:
        return
    engines = [LakeFiresteel(), DataFiles(), *peers(bench, table_format)]
    results = {}
    # An Iceberg table cannot be moved, as an input is when it is complete.
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        tables, writer = (
            [Table(it.name, Path(folder, it.name)) for it in parquet.tables],
            Firesteel(),
        )
        for table, source in zip(tables, parquet.tables, strict=True):
            target = f"{table_format.lower()}.`{table.path}`"
            writer.execute(f"CREATE TABLE {target} AS SELECT * FROM parquet.`{source.path}`")
        writer.close()
        with Workload(title, tables, queries).loaded(engines):
            for query in queries:
                runners = {it.name: partial(it.time, query) for it in agreeing(query, engines)}
                results[query.name] = bench.race(runners)
    report.against_peers(title, results)
    ratios = [times[report.US] / times[engines[1].name] for times in results.values()]
    print(f"\nThat is {statistics.geometric_mean(ratios):.2f} of the time as Parquet.")


def peers(bench: Bench, table_format: str) -> list[Engine]:
    engines = [LakeClickHouse(), LakeDuckDB(bench), LakePolars(), Sail(bench)]
    return [*engines, DeltaRs()] if table_format == "Delta" else engines


def run_merges(bench: Bench) -> None:
    title = "Merge 100,000 rows into 10M"
    merges = {name: first for name, first in MERGES.items() if bench.wants(f"{title} {name}")}
    if not merges:
        return
    target, ours, sail = (
        bench.input("accounts", delta_tables.write_accounts),
        Firesteel(),
        Sail(bench),
    )
    engines: dict[str, Callable[[Path, Path], float]] = {
        ours.name: lambda *paths: ours.execute(MERGE.format(*paths)),
        sail.name: lambda *paths: sail.execute(MERGE.format(*paths)),
        DeltaRs.name: lambda *paths: timed(partial(merge_with_delta_rs, *paths))(),
    }

    def merge(engine: str, changes: Path, expected: int) -> float:
        with tempfile.TemporaryDirectory(dir=bench.data) as copy:
            shutil.copytree(target, copy, copy_function=os.link, dirs_exist_ok=True)
            seconds = engines[engine](Path(copy), changes)
            assert checksum(pl.scan_delta(copy)) == expected, f"{engine} leaves other rows"
        return seconds

    results = {}
    for name, first in merges.items():
        changes = bench.input(
            f"changes-{first}.parquet", partial(delta_tables.write_changes, first=first)
        )
        new = pl.scan_parquet(changes)
        expected = checksum(pl.concat([pl.scan_delta(target).join(new, on="id", how="anti"), new]))
        results[name] = bench.race({it: partial(merge, it, changes, expected) for it in engines})
    ours.close()
    sail.close()
    report.against_peers(title, results)


def merge_with_delta_rs(target: Path, changes: Path) -> None:
    # With a source that is not streamed, it skips files by the range of the source's keys.
    source = pq.read_table(changes)
    merge = DeltaTable(target).merge(source, "t.id = s.id", "s", "t", streamed_exec=False)
    merge.when_matched_update_all().when_not_matched_insert_all().execute()


def checksum(rows: pl.LazyFrame) -> int:
    """Of all values, in any order of the rows."""
    return int(rows.select((pl.struct(pl.all()).hash() % 2**32).sum()).collect().item())


def run_selective(bench: Bench) -> None:
    title = "Open and query 10,000 files of 1,000 commits"
    queries = [Query(*it) for it in SELECTIVE.items() if bench.wants(f"{title} {it[0]}")]
    if not queries:
        return
    table = bench.input("many-files", delta_tables.write_many_files)
    engines = [Reopening(it, table) for it in [LakeFiresteel(), *peers(bench, "Delta")]]
    with Workload(title, [], queries).loaded(engines):
        results = {
            query.name: bench.race(
                {e.name: partial(e.time, query) for e in agreeing(query, engines)}
            )
            for query in queries
        }
    report.against_peers(title, results)


class Reopening(Engine):
    """Opens a Delta table for each query, at a new path so that no cache knows it."""

    def __init__(self, engine: Engine, table: Path) -> None:
        self.name, self.engine, self.table = engine.name, engine, table

    def load(self, table: Table) -> None:
        self.table = table.path

    def answer(self, query: Query) -> pa.Table:
        with self.moved() as table:
            return self.engine.answer(self.opened(query, table))

    def time(self, query: Query) -> float:
        if isinstance(self.engine, LakePolars):
            return min(
                self.time_polars(self.engine, query, it) for it in ("in-memory", "streaming")
            )
        with self.moved() as table:
            if isinstance(self.engine, DeltaRs):
                return timed(lambda: self.engine.answer(self.opened(query, table)))()
            return self.engine.time(self.opened(query, table))

    def time_polars(
        self, polars: LakePolars, query: Query, engine: Literal["in-memory", "streaming"]
    ) -> float:
        with self.moved() as table:
            return timed(lambda: polars.plan(self.opened(query, table)).collect(engine=engine))()

    def opened(self, query: Query, table: Table) -> Query:
        """The query with the table's path in it, or else with the name that it is loaded under."""
        if self.name in BY_PATH:
            return Query(query.name, query.sql.format(BY_PATH[self.name].format(table.path)))
        self.engine.load(table)
        return Query(query.name, query.sql.format(table.name))

    @contextmanager
    def moved(self) -> Iterator[Table]:
        path = self.table.rename(self.table.with_name(uuid4().hex))
        try:
            yield Table(f"t{path.name}", path)
        finally:
            path.rename(self.table)

    def close(self) -> None:
        self.engine.close()
