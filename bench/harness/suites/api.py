"""What the Rust API costs: each interface, encoders, closures, a tiny query and a rebuild."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from .. import report
from ..bench import RELEASE, ROOT, Bench, output_of, process, timed
from ..compare import Workload, compare
from ..engines import Query, Table
from ..report import milliseconds
from .tpch import tables_folder

TINY_QUERY = Query(
    "filter, group and sort",
    "SELECT city, sum(price) AS total FROM x WHERE price > 10 GROUP BY city ORDER BY total",
    lambda t: (
        t["x"]
        .filter(pl.col("price") > 10)
        .group_by("city")
        .agg(total=pl.col("price").sum())
        .sort("total")
    ),
    ordered=[1],
)


INTERFACES = ["SQL", "DataFrame", "typed columns", "closures", "RDD"]


def run(bench: Bench) -> None:
    if bench.wants("interfaces"):
        _interfaces(bench)
    if bench.wants("encoding"):
        title = "2M structs to and from Arrow, on one thread (ms)"
        _against("`serde_arrow`", title, _lines("encoding", bench.repeats))
    if bench.wants("closures"):
        _closures(bench)
    tiny = bench.input("tiny.parquet", _write_tiny)
    compare(
        bench, Workload("1,000 cached rows, planning included", [Table("x", tiny)], [TINY_QUERY])
    )
    if bench.wants("waits"):
        _waits(bench, tiny)


def _lines(program: str, *arguments: object) -> dict[str, list[float]]:
    """The jobs that a program did, and the times that it gives for each."""
    lines = (line.split("\t") for line in output_of(RELEASE / program, *arguments).splitlines())
    return {job: [*map(float, seconds)] for job, *seconds in lines}


def _interfaces(bench: Bench) -> None:
    rows = [
        [f"{job}, {count:,} rows", *map(milliseconds, seconds)]
        for count in (1000, 10_000_000)
        for job, seconds in _lines("interfaces", count, bench.repeats).items()
    ]
    report.table("The same jobs through each interface (ms)", ["", *INTERFACES], rows)


def _closures(bench: Bench) -> None:
    inputs = ("narrow", tables_folder(bench) / "lineitem.parquet")
    rows = [
        [job, *map(milliseconds, (plain, views, typed, rayon)), f"{rayon / views:.2f}x"]
        for source in inputs
        for job, (plain, views, typed, rayon) in _lines("closures", bench.repeats, source).items()
    ]
    header = ["", "`&T`", "`view!`", "typed columns", "rayon over a `Vec`", "lead of `view!`"]
    report.table("Closures that filter, map and group structs (ms)", header, rows)


def _against(other: str, title: str, jobs: Mapping[str, Sequence[float]]) -> None:
    rows = [
        [job, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}x"]
        for job, (ours, theirs) in jobs.items()
    ]
    report.table(title, ["", report.US, other, "lead"], rows)


def _write_tiny(path: Path) -> None:
    row = pl.int_range(1000)
    pl.select(city=pl.format("city{}", row % 20), price=row * 37 % 1009 / 10).write_parquet(path)


def _waits(bench: Bench, tiny: Path) -> None:
    def rebuild() -> None:
        (ROOT / "examples" / "word_count.rs").touch()
        command = ["cargo", "build", "--quiet", "--example", "word_count"]
        subprocess.run(command, cwd=ROOT, check=True)

    query = process(RELEASE / "firesteel", "sql", "--table", f"x={tiny}", TINY_QUERY.sql)
    waits = {
        "that query by `firesteel sql`, from start to exit": query,
        "a debug build of `word_count` after an edit": timed(rebuild),
    }
    rows = [[name, milliseconds(time)] for name, time in bench.race(waits).items()]
    report.table("What a user waits for", ["", "ms"], rows)
