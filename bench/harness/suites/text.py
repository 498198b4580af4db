"""Word count and requests per address, through the example programs."""

import os
import tempfile
from pathlib import Path

import chdb
import datafusion
import duckdb
import polars as pl

from .. import report, spark, texts
from ..bench import RELEASE, Bench, Timed, output_of, peak_megabytes, process, timed
from ..report import milliseconds

WORD_COUNT = RELEASE / "examples" / "word_count"
IP_COUNT = RELEASE / "examples" / "ip_count"
BY_HAND = RELEASE / "by_hand"
STYLES = ("dataframe", "sql", "dataset", "rdd")
ALL = 10**9


def run(bench: Bench) -> None:
    if bench.wants("zipf"):
        zipf = bench.input("zipf.txt", texts.write_zipf_text)
        _word_count(bench, "Word count, a million distinct words", zipf)
        _growth(bench, zipf)
    if bench.wants("real"):
        _word_count(bench, "Word count, real text", bench.input("real.txt", texts.write_real_text))
    if bench.wants("addresses"):
        _addresses(bench, bench.input("access.log", texts.write_access_log))


def _word_count(bench: Bench, title: str, path: Path) -> None:
    expected = output_of(BY_HAND, "borrowed", path, ALL)
    for style in STYLES:
        assert output_of(WORD_COUNT, path, "--style", style) == expected, f"{style} is wrong"
    ours = {f"`{s}`": process(WORD_COUNT, path, "--style", s, "--top", 10) for s in STYLES}
    jobs = ("borrowed", "owned", "tokens")
    by_hand = {f"rayon, {job}": process(BY_HAND, job, path, 10) for job in jobs}
    spaced = "regexp_replace(line, '[^a-zA-Z0-9]+', ' ', 'g')"
    peers = _peers(
        path,
        expected,
        clickhouse="arrayJoin(tokens(line))",
        sql="unnest(regexp_extract_all(line, '[a-zA-Z0-9]+'))",
        datafusion_sql=f"unnest(string_to_array({spaced}, ' '))",
        polars=pl.col("line").str.extract_all("[a-zA-Z0-9]+").explode(),
    )
    times = bench.race(ours | by_hand | peers)
    _report(title, times | (spark.word_count(path) if bench.spark else {}))


def _addresses(bench: Bench, path: Path) -> None:
    expected = output_of(BY_HAND, "addresses", path, ALL)
    assert output_of(IP_COUNT, path) == expected, "ip_count is wrong"
    programs = {
        "`ip_count`": process(IP_COUNT, path, "--top", 10),
        "rayon": process(BY_HAND, "addresses", path, 10),
    }
    peers = _peers(
        path,
        expected,
        clickhouse="substringIndex(line, ' ', 1)",
        sql="line[:instr(line, ' ') - 1]",
        datafusion_sql="split_part(line, ' ', 1)",
        polars=pl.col("line").str.split_exact(" ", 0).struct.field("field_0"),
    )
    _report("Requests per address", bench.race(programs | peers))


def _peers(
    path: Path, expected: str, clickhouse: str, sql: str, datafusion_sql: str, polars: pl.Expr
) -> dict[str, Timed]:
    """Each peer's way to the ten commonest keys, given its way to get keys from a line."""

    def top(key: str, lines: str) -> str:
        keys = f"(SELECT {key} AS key FROM {lines})"
        counts = f"SELECT key, count(*) n FROM {keys} WHERE key != '' GROUP BY key"
        return f"{counts} ORDER BY n DESC LIMIT 10"

    as_lines = "header=false, delim='\x01', quote='', escape='', auto_detect=false"
    duckdb_lines = f"read_csv('{path}', {as_lines}, columns={{'line': 'VARCHAR'}})"
    connection, context = duckdb.connect(), datafusion.SessionContext()
    context.sql(
        f"CREATE EXTERNAL TABLE lines(line VARCHAR) STORED AS CSV LOCATION '{path}' OPTIONS "
        "('format.has_header' 'false', 'format.delimiter' '\x01', 'format.quote' '\x02')"
    )
    counts = pl.scan_lines(path, name="line").select(key=polars).drop_nulls().group_by("key").len()
    queries = {
        "ClickHouse": lambda: chdb.query(
            top(clickhouse, f"file('{path}', LineAsString)"), "ArrowTable"
        ),
        "DuckDB": lambda: connection.sql(top(sql, duckdb_lines)).to_arrow_table(),
        "Polars": lambda: counts.top_k(10, by="len").collect(engine="streaming").to_arrow(),
        "DataFusion": lambda: context.sql(top(datafusion_sql, "lines")).to_arrow_table(),
    }
    # ClickHouse keeps letters beyond ASCII inside words, so its counts may be a little lower.
    most = int(expected.split("\n", 1)[0].split("\t")[1])
    for name, query in queries.items():
        assert abs(max(query().column(1).to_pylist()) - most) <= most / 100, f"{name} disagrees"
    return {name: timed(query) for name, query in queries.items()}


def _report(title: str, times: dict[str, float]) -> None:
    fastest = min(times[peer] for peer in report.PEERS if peer in times)
    rows = [[name, milliseconds(time), f"{fastest / time:.2f}x"] for name, time in times.items()]
    report.table(title, ["", "ms", "speed against the fastest peer"], rows)


def _growth(bench: Bench, path: Path) -> None:
    rows = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory(dir=bench.data) as folder:
            for copy in range(copies):
                os.link(path, Path(folder) / f"{copy}.txt")
            command = (WORD_COUNT, folder, "--top", 10)
            time, peak = bench.race({"": process(*command)})[""], peak_megabytes(*command)
        rows.append(
            [f"{copies * path.stat().st_size / 1e6:,.0f} MB", milliseconds(time), f"{peak:.0f}"]
        )
    report.table("Word count, more of the same text", ["text", "ms", "peak MB"], rows)
