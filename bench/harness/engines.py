"""Firesteel and its peers behind one interface, for the suites of queries."""

import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import chdb.session
import datafusion
import duckdb
import polars as pl
import pyarrow as pa

from .bench import RELEASE, timed
from .report import US

Frames = Mapping[str, pl.LazyFrame]

# The peers share the harness's process, so a query that takes all the memory would end the run.
QUERY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 3


@dataclass(frozen=True)
class Table:
    """A Parquet file under a name."""

    name: str
    path: Path
    cached: bool = True
    # String columns with few values, which each engine may keep as codes.
    categories: Sequence[str] = ()
    has_nulls: bool = False


@dataclass(frozen=True)
class Query:
    """One piece of work, as each engine is best asked for it."""

    name: str
    sql: str
    # Without one, Polars is given the SQL.
    polars: Callable[[Frames], pl.LazyFrame] | None = None
    # The SQL for engines that need or gain by another, or None for one that cannot do the work.
    dialects: Mapping[str, str | None] = field(default_factory=dict)
    # The columns of the result whose order is part of the answer.
    ordered: Sequence[int] = ()
    # The only columns that are compared, if a LIMIT chooses among ties.
    compared: Sequence[int] | None = None


class Engine(ABC):
    name: str

    @abstractmethod
    def load(self, table: Table) -> None: ...

    @abstractmethod
    def answer(self, query: Query) -> pa.Table: ...

    def time(self, query: Query) -> float:
        """The seconds that it takes to compute the whole result."""
        return timed(lambda: self.answer(query))()

    @abstractmethod
    def close(self) -> None: ...

    def can_run(self, query: Query) -> bool:
        return query.dialects.get(self.name, query.sql) is not None

    def sql(self, query: Query) -> str:
        return query.dialects.get(self.name) or query.sql


class Firesteel(Engine):
    """Talks to a program that runs one statement a line, and keeps each result in memory."""

    def __init__(
        self, name: str = US, program: str = "statements", under: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.start([*under, str(RELEASE / program)])

    def start(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def execute(self, sql: str, save_to: str = "") -> float:
        assert self.process.stdin and self.process.stdout
        line = " ".join(sql.splitlines()).replace("\t", " ")
        print(save_to, line, sep="\t", file=self.process.stdin)
        return float(self.process.stdout.readline())

    def sql(self, query: Query) -> str:
        return query.dialects.get(US) or query.sql

    def load(self, table: Table) -> None:
        kind = "CACHE TABLE" if table.cached else "CREATE TEMPORARY VIEW"
        self.execute(f"{kind} {table.name} AS SELECT * FROM parquet.`{table.path}`")

    def answer(self, query: Query) -> pa.Table:
        with tempfile.TemporaryDirectory() as folder:
            self.execute(self.sql(query), save_to=f"{folder}/answer.arrow")
            return pa.ipc.open_file(f"{folder}/answer.arrow").read_all()

    def time(self, query: Query) -> float:
        return self.execute(self.sql(query))

    def close(self) -> None:
        self.process.communicate()


class ClickHouse(Engine):
    name = "ClickHouse"

    def __init__(self) -> None:
        self.session = chdb.session.Session()
        self.session.query(f"SET max_memory_usage = {QUERY_BYTES}")

    def load(self, table: Table) -> None:
        self.session.query(f"SET schema_inference_make_columns_nullable = {table.has_nulls:d}")
        coded = ", ".join(f"toLowCardinality({name}) AS {name}" for name in table.categories)
        rows = f"SELECT * {f'REPLACE ({coded})' if coded else ''} FROM file('{table.path}')"
        kind = f"TABLE {table.name} ENGINE = Memory" if table.cached else f"VIEW {table.name}"
        self.session.query(f"CREATE {kind} AS {rows}")

    def answer(self, query: Query) -> pa.Table:
        return self.session.query(self.sql(query), "ArrowTable")

    def time(self, query: Query) -> float:
        return timed(lambda: self.session.query(self.sql(query), "Null"))()

    def close(self) -> None:
        self.session.close()


class DuckDB(Engine):
    name = "DuckDB"

    def __init__(self) -> None:
        self.connection = duckdb.connect()
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.execute("SET parquet_metadata_cache = true")
        self.connection.execute("SET default_null_order = nulls_first_on_asc_last_on_desc")

    def load(self, table: Table) -> None:
        for name in table.categories:
            values = f"SELECT DISTINCT {name} FROM '{table.path}' ORDER BY 1"
            self.connection.execute(f"CREATE TYPE {table.name}_{name} AS ENUM ({values})")
        coded = ", ".join(f"{name}::{table.name}_{name} AS {name}" for name in table.categories)
        rows = f"SELECT * {f'REPLACE ({coded})' if coded else ''} FROM '{table.path}'"
        self.connection.execute(
            f"CREATE {'TABLE' if table.cached else 'VIEW'} {table.name} AS {rows}"
        )

    def answer(self, query: Query) -> pa.Table:
        return self.connection.sql(self.sql(query)).to_arrow_table()

    def time(self, query: Query) -> float:
        # A relation that is executed keeps its rows in DuckDB's own form.
        return timed(lambda: self.connection.sql(self.sql(query)).materialize())()

    def close(self) -> None:
        self.connection.close()


class Polars(Engine):
    name = "Polars"

    def __init__(self) -> None:
        self.frames: dict[str, pl.LazyFrame] = {}

    def load(self, table: Table) -> None:
        rows = pl.scan_parquet(table.path)
        if table.cached:
            coded = (pl.col(n).cast(pl.Categorical(f"{table.name}.{n}")) for n in table.categories)
            rows = rows.with_columns(coded).collect().rechunk().lazy()
        self.frames[table.name] = rows

    def plan(self, query: Query) -> pl.LazyFrame:
        if query.polars:
            return query.polars(self.frames)
        return pl.SQLContext(self.frames).execute(self.sql(query))

    def answer(self, query: Query) -> pa.Table:
        return self.plan(query).collect().to_arrow()

    def time(self, query: Query) -> float:
        """The better of its two engines."""
        in_memory = timed(lambda: self.plan(query).collect(engine="in-memory"))
        streaming = timed(lambda: self.plan(query).collect(engine="streaming"))
        return min(in_memory(), streaming())

    def close(self) -> None:
        self.frames.clear()


class DataFusion(Engine):
    name = "DataFusion"

    def __init__(self, lowers_names: bool = True) -> None:
        config = datafusion.SessionConfig()
        config.set("datafusion.sql_parser.enable_ident_normalization", str(lowers_names).lower())
        config.set("datafusion.sql_parser.default_null_ordering", "nulls_min")
        runtime = datafusion.RuntimeEnvBuilder().with_greedy_memory_pool(QUERY_BYTES)
        self.context = datafusion.SessionContext(config, runtime)

    def load(self, table: Table) -> None:
        if table.cached:
            rows = self.context.read_parquet(str(table.path))
            parts = [part for part in rows.collect_partitioned() if part]
            self.context.register_record_batches(table.name, parts)
        else:
            self.context.register_parquet(table.name, str(table.path))

    def answer(self, query: Query) -> pa.Table:
        return self.context.sql(self.sql(query)).to_arrow_table()

    def close(self) -> None:
        del self.context
