"""Queries that data engineers run, from Parquet. They are in `everyday.sql`.

A line `-- NAME` starts a query, and `-- peers` the form for engines that do not take Spark's.
"""

from pathlib import Path

from .. import report
from ..bench import Bench
from ..compare import Workload, measure
from ..engines import Query, Table
from ..events import write_events, write_logs
from ..report import US
from . import tpch

# The parts of queries that are too long to write out.
LISTS = {
    "sums": ", ".join(
        f"sum(case when l_quantity = {n} then l_extendedprice else 0 end) s{n}" for n in range(40)
    ),
    "arms": " ".join(f"when {n} then 'code {n}'" for n in range(300)),
    "bands": " ".join(f"when l_extendedprice < {n * 2500} then {n}" for n in range(1, 40)),
    "keys": ", ".join(str(n * 197) for n in range(1000)),
}
# Polars runs a join that it has no plan for as a cross join, until memory runs out.
BEYOND_POLARS = {
    "balance between two bounds",
    "keys in ranges",
    "join on either key",
    "pairs in a basket",
    "null-safe match",
}


def query(text: str) -> Query:
    name, _, forms = text.strip().removeprefix("-- ").partition("\n")
    ours, _, theirs = forms.partition("-- peers")
    sql = theirs or ours
    clickhouse = f"{sql} SETTINGS join_use_nulls = 1, max_execution_time = 5"
    polars = None if name in BEYOND_POLARS else sql
    return Query(name, sql, dialects={US: ours, "ClickHouse": clickhouse, "Polars": polars})


def workloads(bench: Bench) -> list[Workload]:
    text = Path(__file__).with_suffix(".sql").read_text()
    text = text.format(logs=bench.input("logs", write_logs), **LISTS)
    events = Table("events", bench.input("events.parquet", write_events), cached=False)
    tables = [*tpch.workloads(bench)[0].tables, events]
    queries = [query(it) for it in text.split(";\n") if it]
    return [Workload("Everyday queries from Parquet", tables, queries, is_common_sql=True)]


def run(bench: Bench) -> None:
    for workload in workloads(bench):
        report.worst(workload.title, measure(bench, workload))
