"""The engines that read Delta Lake or Iceberg. Their `load` takes the folder of such a table."""

import sys
from pathlib import Path

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from .bench import Bench, output_of
from .engines import ClickHouse, Engine, Firesteel, Polars, Query, Table

# PyPI has these extensions for no later DuckDB, and Sail needs an older client than Spark.
PACKAGES = {
    "DuckDB": [
        f"duckdb{it}==1.5.5"
        for it in ("", "-extension-avro", "-extension-delta", "-extension-iceberg")
    ],
    "Sail": ["pysail==0.7.*", "pyspark-client==4.1.*"],
}


def format_of(table: Table) -> str:
    return "delta" if (table.path / "_delta_log").exists() else "iceberg"


def metadata_of(table: Table) -> Path:
    """The latest metadata file of an Iceberg table."""
    return max(table.path.glob("metadata/*.metadata.json"), key=lambda it: it.stat().st_mtime_ns)


class LakeFiresteel(Firesteel):
    def load(self, table: Table) -> None:
        self.execute(
            f"CREATE TEMPORARY VIEW {table.name} AS FROM {format_of(table)}.`{table.path}`"
        )


class DataFiles(Firesteel):
    """Firesteel on a table's Parquet files, without its log."""

    def __init__(self) -> None:
        super().__init__("as Parquet")

    def load(self, table: Table) -> None:
        # Firesteel refuses to read a table's folder as plain files, so they are linked elsewhere.
        (folder := table.path.with_name(f"{table.name}-files")).mkdir()
        for file in table.path.rglob("part-*.parquet"):
            (folder / file.name).hardlink_to(file)
        super().load(Table(table.name, folder, cached=False))


class PeerProcess(Firesteel):
    """A peer in a process of its own, whose packages are installed beside the inputs."""

    def __init__(self, bench: Bench, name: str) -> None:
        install = [sys.executable, "-m", "pip", "install", "--quiet", *PACKAGES[name], "--target"]
        packages = bench.input(f"packages-{name}", lambda path: output_of(*install, path))
        script = Path(__file__).with_name("peer_statements.py")
        self.name = name
        settings = [f"PYTHONPATH={packages}", "PYTHONWARNINGS=ignore", "RUST_LOG=error"]
        self.start(["env", *settings, sys.executable, str(script), name])

    def sql(self, query: Query) -> str:
        return Engine.sql(self, query)


class LakeDuckDB(PeerProcess):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, "DuckDB")

    def load(self, table: Table) -> None:
        if format_of(table) == "delta":
            self.execute(f"ATTACH '{table.path}' AS {table.name} (TYPE delta, PIN_SNAPSHOT true)")
        else:
            self.execute(f"CREATE VIEW {table.name} AS FROM iceberg_scan('{metadata_of(table)}')")


class Sail(PeerProcess):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, "Sail")

    def load(self, table: Table) -> None:
        self.execute(f"CREATE TABLE {table.name} USING {format_of(table)} LOCATION '{table.path}'")


class LakeClickHouse(ClickHouse):
    def load(self, table: Table) -> None:
        engine = {"delta": "DeltaLakeLocal", "iceberg": "IcebergLocal"}[format_of(table)]
        self.session.query(f"CREATE TABLE {table.name} ENGINE = {engine}('{table.path}')")


class LakePolars(Polars):
    def load(self, table: Table) -> None:
        if format_of(table) == "delta":
            self.frames[table.name] = pl.scan_delta(DeltaTable(table.path))
        else:
            self.frames[table.name] = pl.scan_iceberg(str(metadata_of(table)))


class DeltaRs(Engine):
    """It answers queries with the DataFusion that it has built in."""

    name = "delta-rs"

    def __init__(self) -> None:
        self.tables = QueryBuilder()

    def load(self, table: Table) -> None:
        self.tables.register(table.name, DeltaTable(table.path))

    def answer(self, query: Query) -> pa.Table:
        return pa.table(self.tables.execute(self.sql(query)).read_all())

    def close(self) -> None:
        del self.tables
