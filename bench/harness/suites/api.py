"""What the Rust API costs: closures, a tiny query, and the rebuild after an edit."""

import subprocess
from pathlib import Path

import polars as pl

from .. import report
from ..bench import RELEASE, ROOT, Bench, output_of, timed
from ..compare import compare
from ..engines import Query, Table
from ..report import milliseconds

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


def run(bench: Bench) -> None:
    if bench.wants("closures"):
        _closures(bench)
    table = Table("x", bench.input("tiny.parquet", _write_tiny))
    compare(bench, "1,000 cached rows, planning included", [table], [TINY_QUERY])
    if bench.wants("rebuild"):
        _rebuild(bench)


def _closures(bench: Bench) -> None:
    rows = []
    for line in output_of(RELEASE / "closures", bench.repeats).splitlines():
        job, *seconds = line.split("\t")
        ours, rayon = map(float, seconds)
        rows.append([job, milliseconds(ours), milliseconds(rayon), f"{rayon / ours:.2f}x"])
    title = "Closures that filter, map and group 10M cached structs (ms)"
    report.table(title, ["", report.US, "rayon over a `Vec`", "lead"], rows)


def _write_tiny(path: Path) -> None:
    row = pl.int_range(1000)
    pl.select(city=pl.format("city{}", row % 20), price=row * 37 % 1009 / 10).write_parquet(path)


def _rebuild(bench: Bench) -> None:
    def rebuild() -> None:
        (ROOT / "examples" / "word_count.rs").touch()
        command = ["cargo", "build", "--quiet", "--example", "word_count"]
        subprocess.run(command, cwd=ROOT, check=True)

    time = bench.race({"": timed(rebuild)})[""]
    report.table(
        "Debug rebuild of a touched program", ["", "ms"], [["word_count", milliseconds(time)]]
    )
