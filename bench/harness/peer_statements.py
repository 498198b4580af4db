"""Runs SQL on DuckDB or Sail as `bin/statements.rs` does on Firesteel, with packages of its own."""

import os
import sys
import time
from collections.abc import Callable
from importlib import resources

import pyarrow as pa
import pyarrow.feather

# Runs a statement, and gives its rows if they are wanted.
Run = Callable[[str, bool], pa.Table | None]


def start_duckdb() -> Run:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    for name in ("avro", "delta", "iceberg"):
        folder = resources.files(f"duckdb_extension_{name}") / "extensions"
        connection.execute(f"LOAD '{folder}/v{duckdb.__version__}/{name}.duckdb_extension'")

    def run(sql: str, is_wanted: bool) -> pa.Table | None:
        result = connection.execute(sql)
        return result.to_arrow_table() if is_wanted else None

    return run


def start_sail() -> Run:
    from pysail.spark import SparkConnectServer
    from pyspark.sql import SparkSession

    server = SparkConnectServer(ip="127.0.0.1")
    server.start()
    spark = SparkSession.builder.remote(f"sc://127.0.0.1:{server.listening_address[1]}").create()

    def run(sql: str, _: bool) -> pa.Table | None:
        assert server.running
        result = spark.sql(sql)
        # Any other statement has run by now.
        return result.toArrow() if sql.lower().startswith(("select", "with")) else None

    return run


def main() -> None:
    run = {"DuckDB": start_duckdb, "Sail": start_sail}[sys.argv[1]]()
    for line in sys.stdin:
        path, sql = line.rstrip("\n").split("\t")
        start = time.perf_counter()
        try:
            rows = run(sql, bool(path))
        except Exception as error:
            # The harness fails to read this as a time, and shows it.
            print(" ".join(str(error).split()), flush=True)
            continue
        seconds = time.perf_counter() - start
        if path:
            pyarrow.feather.write_feather(rows, path)
        print(seconds, flush=True)
    # At a normal exit, Sail's client waits for ever for a server that has stopped.
    os._exit(0)


if __name__ == "__main__":
    main()
