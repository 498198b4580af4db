"""Checks that other engines read what Firesteel writes, and that it reads what they write."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq

ROWS = 3000


def column(values: list[Any], data_type: pa.DataType) -> pa.Array:
    return pa.array([[*values, None][row % (len(values) + 1)] for row in range(ROWS)], data_type)


# What every format can hold, and tell the types of.
PLAIN = pa.table(
    {
        "id": pa.array(range(ROWS)),
        "big": column([-(2**63) + 1, 2**53 + 1], pa.int64()),
        "x": column([0.1, -2.5e-10, 1e300], pa.float64()),
        "flag": column([True, False], pa.bool_()),
        "text": column(
            ["plain", " edges ", 'a "quote", a comma', "Zürich ✓" * 30, "0042"], pa.string()
        ),
    }
)
POINT = pa.struct([("n", pa.int32()), ("tags", pa.list_(pa.string()))])
RICH_COLUMNS = {
    "tiny": column([-128, 127], pa.int8()),
    "single": column([1.5, float("nan"), float("-inf")], pa.float32()),
    "price": column([Decimal("-1.25"), Decimal("9999999.99")], pa.decimal128(9, 2)),
    "wide": column([Decimal("-" + "9" * 28 + ".5")], pa.decimal128(38, 10)),
    "raw": column([b"\x00\xff", b""], pa.binary()),
    "day": column([date(1970, 1, 1), date(9999, 12, 31)], pa.date32()),
    "instant": column([datetime(2024, 2, 29, 1, 2, 3, 456789, UTC)], pa.timestamp("us", "UTC")),
    "local": column([datetime(1969, 12, 31, 23, 59, 59, 1)], pa.timestamp("us")),
    "points": column([[], [{"n": 1, "tags": ["a", None]}, None]], pa.list_(POINT)),
    "scores": column([[("a", 1), ("b", None)], []], pa.map_(pa.string(), pa.int64())),
    "place": column(["in/out", "in%2Fout", "k=v", "Zürich"], pa.string()),
}
RICH = pa.table(dict(zip(PLAIN.column_names, PLAIN.columns, strict=True)) | RICH_COLUMNS)


@dataclass
class Firesteel:
    """The command, and a folder to work in."""

    program: Path
    folder: Path
    numbers: Iterator[int]

    def path(self, name: str) -> Path:
        return self.folder / f"{next(self.numbers)}-{name}"

    def sql(self, source: Path, statement: str, *options: object) -> None:
        command = [self.program, "sql", "--table", f"t={source}", *options, statement]
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)

    def read(self, path: Path) -> pa.Table:
        output = self.path("read.arrow")
        self.sql(path, "SELECT * FROM t", "--output", output)
        return pa.ipc.open_file(output).read_all()

    def write(self, table: pa.Table, name: str) -> Path:
        source, output = self.path("source.arrow"), self.path(name)
        pyarrow.feather.write_feather(table, source, compression="uncompressed")
        self.sql(source, "SELECT * FROM t", "--output", output)
        return output


def check(name: str, found: pa.Table, expected: pa.Table) -> None:
    """Compares values by column name, in the order of `id` where there is one."""
    assert sorted(found.column_names) == sorted(expected.column_names), f"{name}: {found.schema}"
    found.validate(full=True)
    found = found.select(expected.column_names)
    for ours, theirs in zip(found.schema, expected.schema, strict=True):
        assert kind(ours.type) == kind(theirs.type), f"{name}: {ours} against {theirs}"
    found = found.cast(expected.schema)
    if expected is PLAIN or expected is RICH:
        found = found.sort_by("id")
    for ours, theirs, column_name in zip(
        found.columns, expected.columns, found.column_names, strict=True
    ):
        # Or else as text, since NaN does not equal itself.
        agrees = ours.equals(theirs) or repr(ours.to_pylist()) == repr(theirs.to_pylist())
        assert agrees, f"{name}, column {column_name}: {ours} against {theirs}"
    print("ok", name)


def kind(data_type: pa.DataType) -> list[bool]:
    """What a type is, whatever its width or layout, so that a cast hides no wrong one."""
    types = pa.types
    tests = [types.is_integer, types.is_floating, types.is_decimal, types.is_temporal]
    return [test(data_type) for test in [*tests, types.is_boolean, types.is_nested]]


def with_pyarrow(us: Firesteel) -> None:
    nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    for name, table, read in [
        ("a.parquet", RICH, pq.read_table),
        ("folder", RICH, pq.read_table),
        ("a.arrow", RICH, pyarrow.feather.read_table),
        ("a.csv.gz", PLAIN, lambda path: pyarrow.csv.read_csv(path, convert_options=nulls)),
        ("a.json.zst", PLAIN, pyarrow.json.read_json),
    ]:
        check(f"pyarrow reads {name}", read(us.write(table, name)), table)
    lines = PLAIN.select(["text"]).drop_null()
    assert us.write(lines, "a.txt").read_text().splitlines() == lines["text"].to_pylist()

    parquet_options: list[dict[str, Any]] = [
        {"write_page_index": True, "write_page_checksum": True, "data_page_size": 500},
        {"data_page_version": "2.0", "compression": "zstd", "row_group_size": 700},
        {"use_dictionary": False, "compression": "lz4", "store_schema": False},
        {"store_decimal_as_integer": True, "compression": "gzip"},
    ]
    for options in parquet_options:
        pq.write_table(RICH, path := us.path("a.parquet"), **options)
        check(f"we read pyarrow's Parquet with {options}", us.read(path), RICH)
    coded = RICH.set_column(4, "text", RICH["text"].dictionary_encode())
    for codec in ["uncompressed", "lz4", "zstd"]:
        pyarrow.feather.write_feather(coded, path := us.path("a.feather"), codec, chunksize=700)
        check(f"we read pyarrow's IPC, {codec}", us.read(path), RICH)
    with pa.ipc.new_stream(path := us.path("stream.arrow"), coded.schema) as stream:
        stream.write_table(coded, max_chunksize=700)
    check("we read pyarrow's IPC stream", us.read(path), RICH)
    pq.write_to_dataset(RICH, path := us.path("folders"), ["place"])
    check("we read pyarrow's partition folders", us.read(path), RICH)
    pyarrow.csv.write_csv(PLAIN, path := us.path("a.csv"))
    check("we read pyarrow's CSV", us.read(path), PLAIN)


def with_duckdb(us: Firesteel) -> None:
    for name, table, options in [
        ("a.parquet", RICH, "FORMAT parquet"),
        ("new.parquet", RICH, "PARQUET_VERSION v2, COMPRESSION zstd"),
        ("folders", RICH, "FORMAT parquet, PARTITION_BY place"),
        ("a.csv", PLAIN, "FORMAT csv"),
        ("a.json", PLAIN, "FORMAT json"),
        ("array.json", PLAIN, "ARRAY true"),
    ]:
        duckdb.register("given", table)
        duckdb.execute(f"COPY given TO '{(path := us.path(name))}' ({options})")
        check(f"we read DuckDB's {name}", us.read(path), table)
    found = duckdb.connect().sql(f"FROM '{us.write(RICH, 'a.parquet')}'").to_arrow_table()
    check("DuckDB reads our Parquet", found, RICH)

    intervals = "SELECT INTERVAL '14 months 3 days 1.5 seconds' AS i, [i] AS list"
    duckdb.execute(f"COPY ({intervals}) TO '{(path := us.path('intervals.parquet'))}'")
    check(
        "we read DuckDB's intervals",
        us.read(path),
        duckdb.connect().sql(intervals).to_arrow_table(),
    )


def with_spark(us: Firesteel) -> None:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.sql.warehouse.dir", str(us.path("warehouse"))).getOrCreate()
    rich = spark.read.parquet(str(us.write(RICH, "a.parquet")))
    check("Spark reads our Parquet", rich.toArrow(), RICH)
    assert rich.where("id = 1234 AND x < 1e301").count() == 1

    rich.write.partitionBy("place").parquet(str(path := us.path("folders")))
    check("we read Spark's partition folders", us.read(path), RICH)
    plain = rich.select(PLAIN.column_names).repartition(2).write
    plain.json(str(path := us.path("json")), compression="gzip")
    check("we read Spark's JSON", us.read(path), PLAIN)
    # Spark's writer trims values unless it is told not to.
    plain.options(ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False)
    plain.csv(str(path := us.path("csv")), header=True, escape='"')
    check("we read Spark's CSV", us.read(path), PLAIN)
    lines = rich.select("text").dropna()
    lines.write.text(str(path := us.path("text")))
    check("we read Spark's text", us.read(path), lines.toDF("value").toArrow())

    intervals = spark.sql("SELECT INTERVAL '1 02' DAY TO HOUR AS i, array(INTERVAL 5 SECOND) AS a")
    intervals.write.parquet(str(path := us.path("intervals")))
    check("we read Spark's intervals", us.read(path), intervals.toArrow())
    spark.stop()


def with_samples(us: Firesteel, folder: Path) -> None:
    # pyarrow lets these timestamps overflow, and reads these maps as lists of keys.
    differ = {"int96_from_spark.parquet", "map_no_value.parquet"}
    for path in sorted(folder.glob("*.parquet")):
        if path.name not in differ:
            check(f"we and pyarrow agree on {path.name}", us.read(path), pq.read_table(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the firesteel command")
    parser.add_argument("--no-spark", action="store_true", help="leave out Spark, which needs Java")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        us = Firesteel(options.program, Path(folder), count())
        with_pyarrow(us)
        with_duckdb(us)
        with_samples(us, Path(os.environ.get("FIRESTEEL_DATA", "../shared/data")) / "parquet")
        if not options.no_spark:
            with_spark(us)


if __name__ == "__main__":
    main()
