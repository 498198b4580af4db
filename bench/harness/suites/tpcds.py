"""The 103 queries of TPC-DS at scale 1, from Snappy Parquet and from memory."""

import re
import sys
from pathlib import Path

from .. import public_queries, report
from ..bench import Bench, output_of
from ..compare import Workload, measure
from ..engines import Query, Table

CLICKHOUSE_SETTINGS = [
    # These ask for the standard's semantics.
    "aggregate_functions_null_for_empty = 1",
    "cast_keep_nullable = 1",
    "except_default_mode = 'DISTINCT'",
    "group_by_use_nulls = 1",
    "intersect_default_mode = 'DISTINCT'",
    "join_use_nulls = 1",
    "joined_subquery_requires_alias = 0",
    "union_default_mode = 'DISTINCT'",
    # A peer that plans a query badly must not hold up the others.
    "max_execution_time = 2",
]

# Where an `ORDER BY` names an alias that is also a column. In the others, the column must win.
PREFER_ALIASES = {"q33", "q56", "q60", "q71"}


def write_tables(folder: Path) -> None:
    generator = Path(sys.executable).with_name("tpcgen-cli")
    output_of(generator, "tpcds", "parquet", "--scale-factor", 1, "--output-dir", folder)


def with_nulls_first(sql: str) -> str:
    """Spells out Spark's place for nulls in the last `ORDER BY`, as no setting says it."""
    found = re.fullmatch(r"(?is)(.*order\s+by\s)(.*?)(\slimit\s+\d+)?", sql)
    if not found or found[2].count("(") != found[2].count(")"):
        return sql
    keys = re.split(r",(?![^(]*\))", found[2])
    keys = [key if re.search(r"(?i)\bdesc\s*$", key) else f"{key} NULLS FIRST" for key in keys]
    return f"{found[1]}{','.join(keys)}{found[3] or ''}"


def with_fractions(sql: str) -> str:
    """Keeps the fractions that DataFusion cuts from integers, and ClickHouse from decimals."""
    return re.sub(r"/(?=([^']*'[^']*')*[^']*$)", "* 1.0 /", sql)


def for_clickhouse(name: str, sql: str) -> str:
    """The same query with ClickHouse's spelling of names and constants, and its settings."""
    sql = sql.replace("SR_FEE", "sr_fee")
    sql = re.sub(r"(?i)(coalesce\(\w+, ?0)\.0\)", r"\1)", sql)
    # It would keep the qualifier in the name of a column that several inputs have.
    sql = re.sub(r"\bv1\.(\w+)(?=\s*,)", r"v1.\1 AS \1", sql)
    if name == "q58":
        sql = re.sub(r"(?i)order by item_id", "ORDER BY ss_items.item_id", sql)
    prefers_columns = f"prefer_column_name_to_alias = {name not in PREFER_ALIASES:d}"
    settings = ", ".join([*CLICKHOUSE_SETTINGS, prefers_columns])
    return f"{with_nulls_first(with_fractions(sql))} SETTINGS {settings}"


def query(name: str, sql: str) -> Query:
    sql = sql.replace("c_last_review_date_sk", "c_last_review_date")
    sql = sql.replace("c_last_review_date", "c_last_review_date_sk")
    standard = sql.replace(") at,", ") as am,").replace("`", '"')
    dialects = {
        "ClickHouse": for_clickhouse(name, standard),
        "DuckDB": standard,
        # It has no limit on time, and on cached tables q72 takes minutes to run out of memory.
        "DataFusion": None if name == "q72" else with_fractions(standard),
        "Polars": None,
    }
    return Query(name, sql, dialects=dialects)


def workloads(bench: Bench) -> list[Workload]:
    queries = [query(*it) for it in public_queries.read("tpcds").items()]
    if not queries:
        return []
    paths = sorted(bench.input("tpcds", write_tables).glob("*.parquet"))

    def workload(title: str, cached: bool) -> Workload:
        tables = [Table(path.stem, path, cached, has_nulls=True) for path in paths]
        return Workload(title, tables, queries, is_common_sql=True)

    return [workload("TPC-DS from Parquet", False), workload("TPC-DS, cached", True)]


def run(bench: Bench) -> None:
    for workload in workloads(bench):
        report.worst(workload.title, measure(bench, workload))
